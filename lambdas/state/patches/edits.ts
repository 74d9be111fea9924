// What a patch overwrote, field by field, and how to put it back without touching what others changed since.
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { valueAt, withValueAt } from '../../kube/fields.ts';
import { digest } from '../../runtime/digest.ts';
import { depthOf, type Item, indexOfItem, itemsOf, keysOf, type Path, positionOf } from './paths.ts';

// The first that every item of a list has, with no value twice, identifies the items.
const LIST_KEYS = ['mountPath', 'name', 'containerPort', 'port', 'uid', 'ip', 'topologyKey', 'type'];
// The server changes these on any write.
const SERVERS_OWN = [
  'metadata/resourceVersion',
  'metadata/generation',
  'metadata/managedFields',
  'metadata/annotations/deprecated.daemonset.template.generation',
];

export type Edit = {
  path: Path;
  /** Absent if the patch added it. */
  was?: Json;
  /** The digest of what the patch left there. */
  now: string;
  /** How much of the path existed before. Deeper maps and lists go once they are empty. */
  depth: number;
};

/** The earlier order of a list that lost items or was rearranged. */
export type Order = { path: Path; items: Item[] };

export type Edits = { edits: Edit[]; orders: Order[] };

interface Differences {
  paths: Path[];
  orders: Order[];
}

export function differences(before: JsonObject, after: JsonObject): Differences {
  const found: Differences = { paths: [], orders: [] };
  compare(before, after, [], found);
  return found;
}

export function editAt(path: Path, before: JsonObject, after: JsonObject): Edit {
  return { path, was: valueAt(before, keysOf(path)), now: fingerprint(after, path), depth: depthOf(before, path) };
}

export function fingerprint(object: JsonObject, path: Path): string {
  const value = valueAt(object, keysOf(path));
  return value === undefined ? 'absent' : digest(value);
}

export function isIntact(edit: Pick<Edit, 'path' | 'now'>, object: JsonObject): boolean {
  return fingerprint(object, edit.path) === edit.now;
}

export function undo({ edits, orders }: Edits, object: JsonObject): JsonObject {
  const intact = edits.filter((edit) => isIntact(edit, object));
  let result: Json | undefined = object;
  // Backwards, so that removing one of several equal items does not renumber the rest.
  for (const { path, was } of intact.toReversed()) result = withValueAt(result, keysOf(path), was);
  for (const { path, depth } of intact) {
    for (let length = path.length - 1; length > depth; length--) {
      if (isEmpty(valueAt(result, keysOf(path.slice(0, length)))))
        result = withValueAt(result, keysOf(path.slice(0, length)), undefined);
    }
  }
  for (const { path, items } of orders) {
    const list = valueAt(result, keysOf(path));
    if (Array.isArray(list)) result = withValueAt(result, keysOf(path), inOrder(list, items));
  }
  return result as JsonObject;
}

/** `onto`, with what `source` has at each edited path. */
export function redo({ edits }: Edits, source: JsonObject, onto: JsonObject): JsonObject {
  const set = (result: Json | undefined, { path }: Edit): Json | undefined =>
    withValueAt(result, keysOf(path), valueAt(source, keysOf(path)), positionOf(source, path));
  return edits.reduce(set, onto) as JsonObject;
}

function compare(before: Json | undefined, after: Json | undefined, path: Path, found: Differences): void {
  if (SERVERS_OWN.includes(path.join('/')) || isSame(before, after)) return;
  const comesOrGoes = before === undefined || after === undefined;
  const isOnePiece = comesOrGoes && (typeof path.at(-1) === 'object' || isEmpty(before ?? after));
  if (!isOnePiece) {
    if (isJsonObject(after) && (before === undefined || isJsonObject(before))) {
      compareMaps(before ?? {}, after, path, found);
      return;
    }
    // The server drops a map of labels or the like with its last key.
    if (
      after === undefined &&
      isJsonObject(before) &&
      Object.values(before).every((value) => typeof value === 'string')
    ) {
      compareMaps(before, {}, path, found);
      return;
    }
    const [from, to] = [before === undefined ? [] : before, after === undefined ? [] : after];
    if (Array.isArray(from) && Array.isArray(to) && compareLists(from, to, path, found)) return;
  }
  found.paths.push(path);
}

function compareMaps(before: JsonObject, after: JsonObject, path: Path, found: Differences): void {
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    compare(valueAt(before, [name]), valueAt(after, [name]), [...path, name], found);
  }
}

/** False for a list that can only be restored whole: one with no key, to which the patch did more than add. */
function compareLists(before: Json[], after: Json[], path: Path, found: Differences): boolean {
  const by = LIST_KEYS.find((key) => identifies(key, before) && identifies(key, after));
  const [old, fresh] = [itemsOf(before, by), itemsOf(after, by)];
  const keepsOrder = isSame(
    old,
    fresh.filter((item) => indexOfItem(old, item) >= 0),
  );
  if (!by && !keepsOrder) return false;
  for (const item of [...fresh, ...old.filter((gone) => indexOfItem(fresh, gone) < 0)]) {
    compare(before[indexOfItem(old, item)], after[indexOfItem(fresh, item)], [...path, item], found);
  }
  if (!keepsOrder) found.orders.push({ path, items: old });
  return true;
}

function identifies(key: string, list: Json[]): boolean {
  const values = list.map((item) => (isJsonObject(item) ? item[key] : undefined));
  return (
    values.every((value) => value !== undefined && typeof value !== 'object') && new Set(values).size === list.length
  );
}

/** Items that the order does not know keep their places. */
function inOrder(list: Json[], order: Item[]): Json[] {
  const ranked = itemsOf(list, order[0]?.by).map((item, at) => ({
    rank: indexOfItem(order, item),
    value: list[at] ?? null,
  }));
  const known = ranked.filter(({ rank }) => rank >= 0).sort((a, b) => a.rank - b.rank);
  return ranked.map(({ rank, value }) => (rank < 0 ? value : (known.shift()?.value ?? null)));
}

function isSame(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}

function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}
