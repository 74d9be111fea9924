import { textAt } from '../fields.ts';
import { groupKind, type KubeObject } from '../object.ts';

/** Each type is assigned all that the ones before it are. */
const ASSIGNED = new Map([
  ['ExternalName', ''],
  ['ClusterIP', 'cluster IP'],
  ['NodePort', 'node ports'],
  ['LoadBalancer', 'load balancer'],
]);

/** The warning for a Service that goes back to a type whose addresses it has given up. Undefined for any other object. */
export function reassignmentWarning(written: KubeObject, live: KubeObject): string | undefined {
  if (groupKind(live) !== 'Service') return undefined;
  const [wanted = '', type = ''] = [written, live].map((service) => textAt(service, 'spec.type') || 'ClusterIP');
  const types = [...ASSIGNED.keys()];
  if (types.indexOf(type) >= types.indexOf(wanted)) return undefined;
  return `it gave up its ${ASSIGNED.get(wanted)} when it became ${type}, and the cluster assigns that anew`;
}
