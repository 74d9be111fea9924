// What differs between renderings of the same inputs was drawn at random. It gives way to what was drawn before. Pure.
import { canonicalJson, isJsonObject, type Json } from '../../contract/json.ts';
import { valueAt } from '../../kube/fields.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { HOOK_ANNOTATION } from '../marks.ts';
import type { Rendered } from '../release/documents.ts';

export interface Draws {
  /** Other renderings. A draw from a small range may repeat, so two tell more than one. */
  twins: KubeObject[][];
  /** The objects of the revision that has the same inputs. */
  deployed: KubeObject[];
}

export function undoRedraws(rendering: Rendered[], { twins, deployed }: Draws): void {
  const [earlier, others] = [byKey(deployed), twins.map(byKey)];
  const hasFixedName = (object: KubeObject): boolean => others.every((all) => all.has(keyOf(refOf(object))));
  for (const one of rendering) {
    const { object } = one;
    const old = object && earlier.get(keyOf(refOf(object)));
    if (!old || !hasFixedName(object)) continue;
    const now = asStored(object);
    const kept = withEarlierDraws(
      now,
      old,
      others.map((all) => all.get(keyOf(refOf(object)))),
    );
    if (!isSame(kept, now)) one.object = kept as KubeObject;
  }

  // A hook with a drawn name is meant to be new in each run.
  const hasDrawnName = (object: KubeObject | undefined): boolean =>
    object !== undefined && !hasFixedName(object) && !object.metadata.annotations?.[HOOK_ANNOTATION];
  const named = Map.groupBy(rendering, ({ object }) => object && hasDrawnName(object) && groupKind(object));
  for (const [kind, olds] of Map.groupBy(deployed.filter(hasDrawnName), groupKind)) {
    const news = named.get(kind) ?? [];
    if (news.length === olds.length) for (const [at, one] of news.entries()) one.object = olds[at];
  }
}

function withEarlierDraws(
  value: Json | undefined,
  old: Json | undefined,
  twins: (Json | undefined)[],
): Json | undefined {
  if (old === undefined || twins.every((twin) => isSame(twin, value))) return value;
  const within = (key: string | number): (Json | undefined)[] => twins.map((twin) => valueAt(twin, [key]));
  if (isJsonObject(value) && isJsonObject(old)) {
    const keys = Object.keys(value);
    const hasDrawnKey = keys.some((key) => value[key] !== undefined && within(key).includes(undefined));
    if (hasDrawnKey) return old;
    return Object.fromEntries(keys.map((key) => [key, withEarlierDraws(value[key], old[key], within(key))]));
  }
  if (!Array.isArray(value) || !Array.isArray(old)) return old;
  const isFixed = (item: Json, at: number): boolean => within(at).every((twin) => isSame(twin, item));
  // A lookup or a patch may have moved the items since.
  const isAligned =
    value.length === old.length && value.every((item, at) => !isFixed(item, at) || isSame(item, old[at]));
  const nameOf = (item: Json): Json | undefined => valueAt(item, 'name');
  return value.map((item, at) => {
    const namesake = nameOf(item) === undefined ? undefined : old.find((one) => nameOf(one) === nameOf(item));
    return withEarlierDraws(item, namesake ?? (isAligned ? old[at] : undefined), within(at)) ?? null;
  });
}

function byKey(objects: KubeObject[]): Map<string, KubeObject> {
  return new Map(objects.map((object) => [keyOf(refOf(object)), asStored(object)]));
}

function isSame(a: Json | undefined, b: Json | undefined): boolean {
  return canonicalJson([a]) === canonicalJson([b]);
}
