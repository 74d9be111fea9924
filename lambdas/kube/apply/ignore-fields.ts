import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import type { KubeObject } from '../object.ts';
import { appliedContent } from './managed-fields.ts';

/**
 * `body` with these fields left as they are in `live`. Leaving out a field that we still own would make the server
 * remove it, so that one gets its live value instead.
 */
export function leavingFields(pointers: string[], body: KubeObject, live: KubeObject, isAdopting = false): KubeObject {
  if (pointers.length === 0) return body;
  const owned = appliedContent(live, isAdopting);
  return pointers.reduce((result, pointer) => {
    const keys = keysOfPointer(pointer);
    const isInList = keys.some((_, depth) => Array.isArray(fieldAt(live, keys.slice(0, depth))));
    const value = isInList || fieldAt(owned, keys) !== undefined ? fieldAt(live, keys) : undefined;
    return withField(result, keys, value) as KubeObject;
  }, body);
}

export function keysOfPointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function fieldAt(root: Json | undefined, keys: string[]): Json | undefined {
  return keys.reduce(
    (value, key) =>
      typeof value === 'object' && value && Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined,
    root,
  );
}

/** A copy with the field set, or removed for undefined. Nothing is added where its parent is missing. */
export function withField(root: Json | undefined, [key, ...rest]: string[], value: Json | undefined): Json | undefined {
  if (key === undefined) return value;
  if (Array.isArray(root))
    return root.map((item, index) => (String(index) === key ? (withField(item, rest, value) ?? item) : item));
  if (!isJsonObject(root)) return root;
  return { ...root, [key]: withField(fieldAt(root, [key]), rest, value) };
}
