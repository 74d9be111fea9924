// A chart may draw a password at random on each rendering, but the data on a volume opens only with the first one. So
// a Secret for stored data that a release takes back, or takes over, keeps what was drawn for it. Pure.
import { isJsonObject, mapStrings } from '../../contract/json.ts';
import { groupKind, isBuiltIn, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { claimsUsedBy, claimTemplatesOf, secretsUsedBy } from '../../kube/uses.ts';
import type { Rendered } from '../release/documents.ts';

/** Helm's functions that give something else each time: a password, a key, a certificate or a salted hash. */
export const DRAWS =
  /\b(rand[A-Z]\w+|uuidv4|shuffle|gen(PrivateKey|CA|(Self)?SignedCert)\w*|htpasswd|bcrypt|encryptAES)\b/;
/** A shorter text could be part of anything. Two draws may also begin or end alike for a character or two. */
const [SHORTEST_COPY, SHORTEST_CONTEXT] = [8, 3];
const SALTED_HASH = /\$2[aby]\$\d\d\$/;

/** A Secret as one rendering has it, and as the cluster has it. */
export interface Opener {
  rendered: KubeObject;
  live: KubeObject;
}

/** The Secrets that pods with a volume claim use, or that a custom object names for its operator's pods. */
export function secretsForData(objects: KubeObject[]): KubeObject[] {
  const mayHaveData = (object: KubeObject): boolean =>
    !isBuiltIn(object) || claimsUsedBy(object).length + claimTemplatesOf(object).length > 0;
  const namesIn = (object: KubeObject): string[] => (mayHaveData(object) ? secretsUsedBy(object) : []);
  const used = new Set(objects.flatMap((one) => namesIn(one).map((name) => `${one.metadata.namespace}/${name}`)));
  return objects.filter(
    (one) => groupKind(one) === 'Secret' && used.has(`${one.metadata.namespace}/${one.metadata.name}`),
  );
}

export function wouldOverwrite({ rendered, live }: Opener): boolean {
  const stored = contentOf(live);
  return [...contentOf(rendered)].some(([key, value]) => (stored.get(key) ?? value) !== value);
}

/**
 * What differs between `rendering` and the openers' own was drawn. It gives way to what the cluster has in its place,
 * and so do its copies in other objects, such as a URL. Gives the values that were kept.
 */
export function keepDrawnValues(rendering: Rendered[], openers: Opener[]): string[] {
  const byKey = new Map(openers.map((opener) => [keyOf(refOf(opener.rendered)), opener]));
  const kept = new Map<string, string>();
  for (const one of rendering) {
    const opener = one.object && byKey.get(keyOf(refOf(one.object)));
    if (one.object && opener) one.object = withLiveDraws(one.object, opener, kept);
  }
  const copies = [...kept].filter(([drawn]) => drawn.length >= SHORTEST_COPY);
  const restore = (text: string): string => copies.reduce((all, [drawn, old]) => all.split(drawn).join(old), text);
  for (const one of copies.length > 0 ? rendering : []) {
    if (!one.object) continue;
    const isSecret = groupKind(one.object) === 'Secret';
    one.object = isSecret ? mapContent(one.object, restore) : (mapStrings(one.object, restore) as KubeObject);
  }
  return [...kept.values()];
}

function withLiveDraws(secret: KubeObject, { rendered, live }: Opener, kept: Map<string, string>): KubeObject {
  const [other, stored] = [contentOf(rendered), contentOf(live)];
  const drawn = [...contentOf(secret)].filter(([key, value]) => other.get(key) !== value);
  // The hash of a password that the user gave differs each time too, and must follow that password.
  if (drawn.every(([, value]) => SALTED_HASH.test(value))) return secret;
  // A new certificate and its key must match the authority that the chart has drawn with them, and written elsewhere.
  const hasCertificate = [...other.values()].some((value) => value.includes('-----BEGIN CERTIFICATE'));
  return mapContent(secret, (value, key) => {
    const [twin = value, old] = [other.get(key), stored.get(key)];
    const isPem = value.includes('-----BEGIN ');
    if (twin === value || !old || (isPem && hasCertificate)) return value;
    const [lines, twins] = [value.split('\n'), twin.split('\n')];
    const olds = old.split('\n');
    const frames = lines.map((line, at) => frameOf(line, twins[at] ?? ''));
    // A key, or random bytes.
    if (isPem || lines.length !== twins.length || frames.every((frame) => frame?.join('') === '')) {
      kept.set(value, old);
      return old;
    }
    // A file of settings. What is not drawn in it is the user's to change.
    return lines.map((line, at) => oldLine(line, frames[at], olds, kept)).join('\n');
  });
}

/** What stands before and after the drawn part of a line. */
type Frame = [before: string, after: string];

/** Undefined if nothing in the line was drawn. */
function frameOf(line: string, twin: string): Frame | undefined {
  if (line === twin) return undefined;
  const limit = Math.min(line.length, twin.length);
  let [head, tail] = [0, 0];
  while (head < limit && line[head] === twin[head]) head++;
  while (head + tail < limit && line.at(-1 - tail) === twin.at(-1 - tail)) tail++;
  const before = line.slice(0, head).replace(/[a-z\d+/]+$/i, '');
  const after = line.slice(line.length - tail).replace(/^[a-z\d+/=]+/i, '');
  return [before, after].map((text) => (text.length < SHORTEST_CONTEXT ? '' : text)) as Frame;
}

/** Takes the first of `olds` that has the same frame, so that lines which look alike keep their order. */
function oldLine(line: string, frame: Frame | undefined, olds: string[], kept: Map<string, string>): string {
  const [before, after] = frame ?? [line, ''];
  const at = olds.findIndex((old) =>
    frame ? old !== '' && old.startsWith(before) && old.endsWith(after) : old === line,
  );
  const [old = line] = at < 0 ? [] : olds.splice(at, 1);
  const middleOf = (text: string): string => text.slice(before.length, text.length - after.length);
  if (old !== line) kept.set(middleOf(line), middleOf(old));
  return old;
}

/** One character for each byte, since a value need not be text. */
function contentOf(secret: KubeObject): Map<string, string> {
  const { data } = asStored(secret);
  const entries = Object.entries(isJsonObject(data) ? data : {});
  return new Map(entries.map(([key, value]) => [key, Buffer.from(String(value ?? ''), 'base64').toString('latin1')]));
}

function mapContent(secret: KubeObject, edit: (value: string, key: string) => string): KubeObject {
  const edited = [...contentOf(secret)].flatMap(([key, value]) => {
    const result = edit(value, key);
    return result === value ? [] : [[key, Buffer.from(result, 'latin1').toString('base64')]];
  });
  if (edited.length === 0) return secret;
  const stored = asStored(secret);
  return { ...stored, data: { ...(stored.data as object), ...Object.fromEntries(edited) } };
}
