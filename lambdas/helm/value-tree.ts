// How Helm merges values. Any key is data, `__proto__` included.
import { isJsonObject, type Json, type JsonObject } from '../contract/json.ts';
import { type ValuePath, valueAt } from '../kube/fields.ts';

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

function mergeOne(base: Json | undefined, over: Json): Json {
  return isJsonObject(base) && isJsonObject(over) ? mergeValues(base, over) : over;
}
