import { keysOfPointer, valueAt, withField } from '../fields.ts';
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
    const isInList = keys.some((_, depth) => Array.isArray(valueAt(live, keys.slice(0, depth))));
    const value = isInList || valueAt(owned, keys) !== undefined ? valueAt(live, keys) : undefined;
    return withField(result, keys, value) as KubeObject;
  }, body);
}
