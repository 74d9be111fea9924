// Which of a plan's values are credentials, though no reference or Secret of the template says so.
import { type Json, mapStrings, stringifyJson, stringsIn } from '../../contract/json.ts';
import { SECRET_VALUE } from '../../contract/plan.ts';
import { credentialsByText } from '../../kube/credentials.ts';
import type { KubeObject } from '../../kube/object.ts';
import { replaceSpans, type Span } from '../../runtime/credentials/shapes.ts';

/** In a file, where other lines have changed too. */
const ANOTHER_SECRET = '(another secret)';
const FROM_SECRET =
  /^(.*?)\.(?:valueFrom\.secretKeyRef|\w*[sS]ecret(?:Key)?Ref|\w*[sS]ecretName|existingSecret)(?:\.|$)/s;
const ALL_FROM_SECRET = /^(.*)\.envFrom\[\d+\]\.secretRef\./s;

export interface Sides<T> {
  before?: T;
  after?: T;
}
export type ChangedValue = Sides<Json> & { path: string };

/** Gives each change as it may be shown, or undefined if it holds no credential. */
export function credentialMasker(
  objects: Sides<KubeObject>,
  changes: ChangedValue[],
): (change: ChangedValue) => Sides<string> | undefined {
  const found = new Map(
    [objects.before, objects.after].flatMap((object) => (object ? [...credentialsByText(object)] : [])),
  );
  const moved = { before: placesOfSecrets(changes, 'after'), after: placesOfSecrets(changes, 'before') };
  const textsIn = (value: Json | undefined): string[] =>
    typeof value === 'number' ? [String(value)] : [...stringsIn(value)];
  const spansIn = (text: string): Span[] => found.get(text) ?? [];
  const isWhole = (value: Json | undefined): boolean =>
    typeof value !== 'object' && spansIn(String(value)).some(({ start, end }) => end - start === String(value).length);

  return ({ path, before, after }) => {
    const hidden = {
      before: before === undefined ? undefined : SECRET_VALUE,
      after: after === undefined ? undefined : SECRET_VALUE,
    };
    const isMoved = (side: 'before' | 'after', value: Json | undefined, other: Json | undefined): boolean =>
      typeof value === 'string' &&
      other === undefined &&
      !path.endsWith('.name') &&
      moved[side].some((isAt) => isAt(path));
    // One side's being secret means that the other once was, or will be.
    if (isWhole(before) || isWhole(after) || isMoved('before', before, after) || isMoved('after', after, before))
      return hidden;
    if (![...textsIn(before), ...textsIn(after)].some((text) => found.has(text))) return undefined;

    const earlier = new Set(
      textsIn(before).flatMap((text) => spansIn(text).map(({ start, end }) => text.slice(start, end))),
    );
    const show = (value: Json | undefined): string | undefined => {
      const maskOf = (secret: string): string =>
        earlier.size === 0 || earlier.has(secret) ? SECRET_VALUE : ANOTHER_SECRET;
      const mask = (text: string): string =>
        replaceSpans(text, spansIn(text), ({ start, end }) => maskOf(text.slice(start, end)));
      return value === undefined ? undefined : stringifyJson(mapStrings(value, mask));
    };
    return { before: show(before), after: show(after) };
  };
}

/** A value that stands where the other side has begun to read a Secret is, or was, what that Secret holds. */
function placesOfSecrets(changes: ChangedValue[], side: 'before' | 'after'): ((path: string) => boolean)[] {
  const added = changes.filter((change) => change[side === 'after' ? 'before' : 'after'] === undefined);
  return added.flatMap(({ path: reference }) => {
    const container = ALL_FROM_SECRET.exec(reference)?.[1];
    if (container) return (path) => path.startsWith(`${container}.env[`) && path.endsWith('].value');
    const parent = FROM_SECRET.exec(reference)?.[1];
    return parent ? (path: string) => path.startsWith(parent) && /^\.\w+$/.test(path.slice(parent.length)) : [];
  });
}
