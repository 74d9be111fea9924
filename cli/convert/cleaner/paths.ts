import { isJsonObject, type Json, type JsonObject } from '../../../lambdas/contract/json.ts';
import type { PathStep } from '../../../lambdas/kube/apply/managed-fields.ts';
import { type PathKey, valueAt } from '../../../lambdas/kube/fields.ts';
import { groupKind, type KubeObject } from '../../../lambdas/kube/object.ts';

/** A map inside an object, and the way to it. */
export interface Place {
  map: JsonObject;
  path: PathStep[];
}

/** The maps at a dotted path, in which a list stands for each of its items. An empty path is the root. */
export function placesAt(root: JsonObject, dotted: string): Place[] {
  const into = ({ map, path }: Place, key: string): Place[] => {
    const value = map[key];
    if (!Array.isArray(value)) return isJsonObject(value) ? [{ map: value, path: [...path, key] }] : [];
    return value.flatMap((item, index) =>
      isJsonObject(item) ? { map: item, path: [...path, key, { index, item }] } : [],
    );
  };
  return dotted
    .split('.')
    .filter(Boolean)
    .reduce<Place[]>((places, key) => places.flatMap((place) => into(place, key)), [{ map: root, path: [] }]);
}

export function valueOnPath(root: Json | undefined, path: PathStep[]): Json | undefined {
  const keyOf = (step: PathStep): PathKey => {
    if (typeof step === 'string') return step;
    return isJsonObject(step.item) ? step.index : (list) => list.indexOf(step.item);
  };
  return valueAt(root, path.map(keyOf));
}

const POD_TEMPLATES = new Map([
  ['Pod', ''],
  ['ReplicationController', 'spec.template'],
  ['Deployment.apps', 'spec.template'],
  ['StatefulSet.apps', 'spec.template'],
  ['DaemonSet.apps', 'spec.template'],
  ['ReplicaSet.apps', 'spec.template'],
  ['Job.batch', 'spec.template'],
  ['CronJob.batch', 'spec.jobTemplate.spec.template'],
]);

/** The maps at `dotted` within the object's pod template, if its kind has one. */
export function placesInPod(object: KubeObject, dotted: string): Place[] {
  const template = POD_TEMPLATES.get(groupKind(object));
  return template === undefined ? [] : placesAt(object, `${template}.${dotted}`);
}
