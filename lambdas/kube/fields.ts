// Reading and writing raw JSON, whose shape the cluster, a controller or a chart decides. Any key is data.
import { isJsonObject, type Json, type JsonObject } from '../contract/json.ts';

export type ValuePath = (string | number)[];
/** A key, an index, or a function that gives the index of an item, and -1 if the list lacks it. */
export type PathKey = string | number | ((list: Json[]) => number);

/** The value at a path, if there is one. A text is a path with dots. */
export function valueAt(root: Json | undefined, path: string | PathKey[]): Json | undefined {
  return (typeof path === 'string' ? path.split('.') : path).reduce(childOf, root);
}

export function textAt(root: Json | undefined, path: string): string {
  const value = valueAt(root, path);
  return typeof value === 'string' ? value : '';
}

export function numberAt(root: Json | undefined, path: string, fallback = 0): number {
  const value = valueAt(root, path);
  return typeof value === 'number' ? value : fallback;
}

export function mapsAt(root: Json | undefined, path: string): JsonObject[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}

/** Each scalar with its path. */
export function* leavesOf(value: Json | undefined, path: ValuePath = []): Generator<[ValuePath, Json]> {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* leavesOf(item, [...path, index]);
  else if (isJsonObject(value)) for (const [key, item] of Object.entries(value)) yield* leavesOf(item, [...path, key]);
  else if (value !== undefined) yield [path, value];
}

/** A copy with the value set, or removed if undefined. A new list item goes to `position`, by default the end. */
export function withValueAt(
  root: Json | undefined,
  [key, ...rest]: PathKey[],
  value: Json | undefined,
  position?: number,
): Json | undefined {
  if (key === undefined) return value;
  const current = childOf(root, key);
  const isItem = typeof key !== 'string' || (Array.isArray(root) && current !== undefined);
  // Missing maps and lists are made on the way, but never half of a list item.
  const isOutOfReach = current === undefined && isItem && rest.length > 0;
  const next = isOutOfReach ? undefined : withValueAt(current, rest, value, position);
  if (next === current) return root;
  if (!isItem) {
    if (root !== undefined && !isJsonObject(root)) return root;
    return Object.fromEntries(Object.entries({ ...root, [key]: next }).filter(([, item]) => item !== undefined));
  }
  if (root !== undefined && !Array.isArray(root)) return root;
  const list = root ?? [];
  const replacement = next === undefined ? [] : [next];
  return current === undefined
    ? list.toSpliced(position ?? list.length, 0, ...replacement)
    : list.toSpliced(indexIn(list, key), 1, ...replacement);
}

/** The same, but nothing is added where its parent is missing, and no list grows or shrinks. */
export function withField(root: Json | undefined, keys: string[], value: Json | undefined): Json | undefined {
  const parent = valueAt(root, keys.slice(0, -1));
  const fits = Array.isArray(parent) ? value !== undefined : isJsonObject(parent);
  return fits ? withValueAt(root, keys, value) : root;
}

export function keysOfPointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function pointerTo(keys: string[]): string {
  return keys.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}

function childOf(parent: Json | undefined, key: PathKey): Json | undefined {
  if (Array.isArray(parent)) return parent[indexIn(parent, key)];
  return typeof key === 'string' && isJsonObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;
}

/** A JSON pointer gives an index as text. */
function indexIn(list: Json[], key: PathKey): number {
  if (typeof key === 'function') return key(list);
  return /^(0|[1-9]\d*)$/.test(String(key)) ? Number(key) : -1;
}
