import { isBuiltIn, type ObjectRef } from '../object.ts';

type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const STAGE = {
  foundations: 0,
  configuration: 1,
  bindings: 2,
  earlyCustom: 3,
  rest: 4,
  finalized: 5,
  custom: 6,
  hooks: 7,
};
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

/** Deletion runs through these backwards. Custom objects follow workloads, so they go while their operator runs, as does any other that needs one. */
export function inStages<T extends Typed>(objects: T[], needsController: (object: T) => boolean = () => false): T[][] {
  return grouped(objects, (object) => (needsController(object) ? STAGE.finalized : stageOf(object)));
}

/** The same, but custom objects listed before the first workload go before it: they may decide how its pods are admitted. */
export function inApplyOrder<T extends Typed>(objects: T[]): T[][] {
  const firstWorkload = objects.findIndex(isWorkload);
  return grouped(objects, (object, index) =>
    index < firstWorkload && !isBuiltIn(object) ? STAGE.earlyCustom : stageOf(object),
  );
}

export function isWorkload({ apiVersion, kind }: Typed): boolean {
  return /^(apps|batch)\/|^v1 Pod$/.test(`${apiVersion} ${kind}`);
}

/** Whether it would go with the workloads or after them, but does not have to wait for them. */
export function mayGoBeforeWorkloads(object: Typed): boolean {
  const stage = stageOf(object);
  return stage > STAGE.foundations && stage <= STAGE.rest && !/^PersistentVolume/.test(object.kind);
}

/** Whether the object makes the API server ask someone else about other objects. */
export function isAdmissionHook(object: Typed): boolean {
  return stageOf(object) === STAGE.hooks;
}

function grouped<T>(objects: T[], stage: (object: T, index: number) => number): T[][] {
  return [...Map.groupBy(objects, stage)].sort(([a], [b]) => a - b).map(([, members]) => members);
}

function stageOf(object: Typed): number {
  const { kind } = object;
  if (!isBuiltIn(object)) return STAGE.custom;
  if (FOUNDATIONS.includes(kind)) return STAGE.foundations;
  if (CONFIGURATION.includes(kind) || kind.endsWith('Class')) return STAGE.configuration;
  if (BINDINGS.includes(kind)) return STAGE.bindings;
  return HOOKS.test(kind) ? STAGE.hooks : STAGE.rest;
}
