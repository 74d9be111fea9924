// A stored revision holds what a patch's references gave then, which they may no longer give.

import { isJsonObject, type Json, stringsIn } from '../../contract/json.ts';
import { hasSecretReference } from '../../contract/secret-reference.ts';
import { keysOfPointer, leavesOf, type ValuePath, valueAt } from '../../kube/fields.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import { isTarget, type TargetedPatch } from './patches.ts';

/** Where a value is, as far as that holds in both a patch and an object: its key, and the name beside it. */
interface Place {
  key: string | undefined;
  name: Json | undefined;
}

/** Hides what the `stored` objects have where these unresolved patches have a reference. */
export function hideFormerPatchSecrets(stored: KubeObject[], patches: TargetedPatch[], redactor: Redactor): void {
  for (const { target, patch } of patches) {
    if (![...stringsIn(patch.body)].some(hasSecretReference)) continue;
    const parts = patch.type === 'json' ? patch.body.map(asFragment) : [patch.body];
    const places = parts.flatMap((part) =>
      [...leavesOf(part)].filter(([, value]) => hasSecretReference(String(value))).map(([path]) => placeOf(part, path)),
    );
    for (const object of stored.filter((one) => isTarget(one, target))) {
      for (const [path, value] of leavesOf(object)) {
        const { key, name } = placeOf(object, path);
        if (places.some((place) => place.key === key && (place.name ?? name) === name)) redactor.add(String(value));
      }
    }
  }
}

/** What an operation writes, under the last key of its path. */
function asFragment(operation: Json): Json {
  if (!isJsonObject(operation)) return null;
  const key = keysOfPointer(String(operation.path)).findLast((one) => !/^(\d+|-)$/.test(one));
  return { [key ?? '']: operation.value };
}

function placeOf(root: Json, path: ValuePath): Place {
  const key = path.findLast((one) => typeof one === 'string');
  return { key, name: key === 'name' ? undefined : valueAt(root, [...path.slice(0, -1), 'name']) };
}
