import { isBuiltIn, type ObjectRef } from './object.ts';

type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const FOUNDATIONS = ['CustomResourceDefinition', 'Namespace'];
const CONFIGURATION = [
  'ServiceAccount',
  'Role',
  'ClusterRole',
  'ConfigMap',
  'ResourceQuota',
  'LimitRange',
  'PersistentVolume',
  'CSIDriver',
];
/** These refer to the stage before: a token Secret needs its ServiceAccount, and only an admin may bind an absent Role. */
const BINDINGS = ['Secret', 'RoleBinding', 'ClusterRoleBinding', 'PersistentVolumeClaim', 'NetworkPolicy'];
const HOOKS = /^(\w+WebhookConfiguration|\w+AdmissionPolicy(Binding)?|APIService)$/;

/** The order of applying; deletion runs backwards. Custom objects follow workloads, so they go while their operator runs. */
export function inStages<T extends Typed>(objects: T[]): T[][] {
  return [...Map.groupBy(objects, stageOf)].sort(([a], [b]) => a - b).map(([, stage]) => stage);
}

function stageOf(object: Typed): number {
  const { kind } = object;
  if (!isBuiltIn(object)) return 4;
  if (FOUNDATIONS.includes(kind)) return 0;
  if (CONFIGURATION.includes(kind) || kind.endsWith('Class')) return 1;
  if (BINDINGS.includes(kind)) return 2;
  return HOOKS.test(kind) ? 5 : 3;
}
