// Reading and writing trees of values. Any key is data, `__proto__` included.
import { isJsonObject, type Json, type JsonObject } from '../contract/json.ts';

export type ValuePath = (string | number)[];

export function valueAt(root: Json | undefined, path: ValuePath): Json | undefined {
  return path.reduce<Json | undefined>((value, key) => {
    if (typeof key === 'number') return Array.isArray(value) ? value[key] : undefined;
    return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }, root);
}

/** As Helm merges values files: maps key by key, and anything else is replaced. */
export function mergeValues(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).map(([key, value]) => [key, mergeOne(valueAt(base, [key]), value ?? null)]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** Merges `value` in at `path`, changing `root` where it can. A short list is filled with nulls, as by --set. */
export function setValueAt(root: Json | undefined, [key, ...rest]: ValuePath, value: Json): Json {
  if (key === undefined) return mergeOne(root, value);
  const child = setValueAt(valueAt(root, [key]), rest, value);
  if (typeof key === 'string') {
    const property = { value: child, enumerable: true, writable: true, configurable: true };
    return Object.defineProperty(isJsonObject(root) ? root : {}, key, property);
  }
  const list = Array.isArray(root) ? root : [];
  while (list.length < key) list.push(null);
  list[key] = child;
  return list;
}

/** Each scalar with its path. */
export function* leavesOf(value: Json | undefined, path: ValuePath = []): Generator<[ValuePath, Json]> {
  if (Array.isArray(value)) for (const [index, item] of value.entries()) yield* leavesOf(item, [...path, index]);
  else if (isJsonObject(value)) for (const [key, item] of Object.entries(value)) yield* leavesOf(item, [...path, key]);
  else if (value !== undefined) yield [path, value];
}

function mergeOne(base: Json | undefined, over: Json): Json {
  return isJsonObject(base) && isJsonObject(over) ? mergeValues(base, over) : over;
}
