// The volume claims and Secrets that an object, or its pods, use. Pure.
import { type Json, stringsIn } from '../contract/json.ts';
import { mapsAt, textAt, valueAt } from './fields.ts';
import { groupKind, isBuiltIn, type KubeObject } from './object.ts';

const POD_SPECS = new Map([
  ['Pod', 'spec'],
  ['CronJob.batch', 'spec.jobTemplate.spec.template.spec'],
]);
const OF_SECRETS = /secret|password|credential/i;

/** A pull secret is not among them, since the pod never sees it. */
export function secretsUsedBy(object: KubeObject): string[] {
  const pod = podSpecOf(object);
  const containers = [...mapsAt(pod, 'initContainers'), ...mapsAt(pod, 'containers')];
  const volumes = mapsAt(pod, 'volumes');
  const within = (parents: Json[], list: string): Json[] => parents.flatMap((parent) => mapsAt(parent, list));
  return [
    ...textsAt(within(containers, 'env'), 'valueFrom.secretKeyRef.name'),
    ...textsAt(within(containers, 'envFrom'), 'secretRef.name'),
    ...textsAt(volumes, 'secret.secretName'),
    ...textsAt(within(volumes, 'projected.sources'), 'secret.name'),
    ...(isBuiltIn(object) ? [] : secretsNamedIn(object.spec)),
  ];
}

/** By name. A StatefulSet's pods also use those of its `claimTemplatesOf`. */
export function claimsUsedBy(workload: KubeObject): string[] {
  return textsAt(mapsAt(podSpecOf(workload), 'volumes'), 'persistentVolumeClaim.claimName');
}

export function claimTemplatesOf(workload: KubeObject): Json[] {
  return mapsAt(workload, 'spec.volumeClaimTemplates');
}

/** Operators agree on no field for this, so it may give texts that are no names. */
function secretsNamedIn(spec: Json | undefined): string[] {
  return Object.entries(typeof spec === 'object' && spec ? spec : {}).flatMap(([key, value]) => {
    if (/pull/i.test(key)) return [];
    return OF_SECRETS.test(key) ? [...stringsIn(value)] : secretsNamedIn(value);
  });
}

export function podSpecPathOf(workload: KubeObject): string {
  return POD_SPECS.get(groupKind(workload)) ?? 'spec.template.spec';
}

function podSpecOf(workload: KubeObject): Json | undefined {
  return valueAt(workload, podSpecPathOf(workload));
}

function textsAt(items: Json[], path: string): string[] {
  return items.map((item) => textAt(item, path)).filter(Boolean);
}
