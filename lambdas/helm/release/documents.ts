// Edits to a manifest, as it is stored or as it passes through a post-renderer. A document that nothing changed goes back as it came.
import { canonicalJson, isJsonObject, type Json } from '../../contract/json.ts';
import type { KubeObject } from '../../kube/object.ts';
import { valuesText } from '../values/serialize.ts';
import type { Release } from './release.ts';

/** Safe without quotes, unless YAML 1.1 takes it for a boolean or null. */
const PLAIN = /^(?!(y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*$/i;

/** One object of the stream. Set `object` to change it, or to undefined to drop it. */
export interface Rendered {
  object: KubeObject | undefined;
}

export async function editDocuments(
  release: Release,
  stream: string,
  edit: (all: Rendered[]) => Promise<void>,
): Promise<string> {
  const documents = [];
  for (const text of stream.split(/^---(?:[ \t].*)?\r?\n/m).filter((part) => part.trim())) {
    const before = await release.objectsIn(text);
    documents.push({ text, before, after: before.map((object): Rendered => ({ object })) });
  }
  await edit(documents.flatMap(({ after }) => after));
  const texts = documents.flatMap(({ text, before, after }) => {
    const objects = after.flatMap(({ object }) => object ?? []);
    const isSame = after.every(({ object }, at) => object === before[at]);
    if (isSame || canonicalJson(objects) === canonicalJson(before)) return [text.replace(/\n?$/, '\n')];
    const source = /^# Source: .*\n/.exec(text)?.[0] ?? '';
    return objects.map((object) => `${source}${linesOf(object).join('\n')}\n`);
  });
  // Helm refuses an empty answer.
  return texts.map((text) => `---\n${text}`).join('') || '# no objects\n';
}

/** Block YAML, so that `helm get manifest` reads as it does for any release. */
export function linesOf(value: Json): string[] {
  const entries = isJsonObject(value) ? Object.entries(value).filter(([, item]) => item !== undefined) : [];
  if (Array.isArray(value) && value.length > 0) {
    return value.flatMap((item) => linesOf(item).map((line, at) => `${at === 0 ? '-' : ' '} ${line}`));
  }
  if (entries.length === 0) return [scalarOf(value)];
  return entries.flatMap(([key, item = null]) =>
    isBlock(item)
      ? [`${scalarOf(key)}:`, ...linesOf(item).map((line) => `  ${line}`)]
      : `${scalarOf(key)}: ${scalarOf(item)}`,
  );
}

function isBlock(value: Json): boolean {
  return typeof value === 'object' && value !== null && Object.values(value).some((item) => item !== undefined);
}

function scalarOf(value: Json): string {
  return typeof value === 'string' && PLAIN.test(value) ? value : valuesText(value).trimEnd();
}
