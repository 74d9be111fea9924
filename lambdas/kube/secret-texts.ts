import { isUtf8 } from 'node:buffer';
import { isJsonObject, type Json, stringsIn } from '../contract/json.ts';
import type { Redactor } from '../runtime/redactor.ts';
import { groupKind, type KubeObject } from './object.ts';

/** What a Secret holds, or what a patch of one writes: as text where it is text, and else in base64. */
export function secretTexts(secretOrPatch: Json): string[] {
  const under = (field: string): string[] => [
    ...stringsIn(
      Array.isArray(secretOrPatch)
        ? secretOrPatch.map((step) => isJsonObject(step) && String(step.path).startsWith(`/${field}`) && step.value)
        : isJsonObject(secretOrPatch) && secretOrPatch[field],
    ),
  ];
  const decoded = under('data').map((base64) => {
    const bytes = Buffer.from(base64, 'base64');
    // What is not valid base64 is quoted back as it was written.
    return isUtf8(bytes) && bytes.toString('base64') === base64.replace(/\s/g, '') ? bytes.toString() : base64;
  });
  return [...under('stringData'), ...decoded];
}

interface Exceptions {
  /** Those of other objects that a message may name. */
  names?: string[];
  shortest?: number;
}

/** Teaches the redactor what the Secrets among `objects` hold. */
export function hideSecretsAmong(
  redactor: Redactor,
  objects: KubeObject[],
  { names = [], shortest = 0 }: Exceptions = {},
): void {
  const secrets = objects.filter((object) => groupKind(object) === 'Secret');
  if (secrets.length === 0) return;
  const open = [...names, ...objects.map(({ metadata }) => `${metadata.namespace ?? ''} ${metadata.name}`)].join(' ');
  // A value such as `admin` that is part of a name is public already, and masking it would hide which object failed.
  for (const text of secrets.flatMap(secretTexts))
    if (text.length >= shortest && !open.includes(text)) redactor.add(text);
}
