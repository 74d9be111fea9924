// kstatus, made stricter where it would let a stack go on too early. Every rule is a pure function of the object.
import { mapsAt, textAt, valueAt } from '../fields.ts';
import { CRD, groupKind, isBuiltIn, JOB, type KubeObject } from '../object.ts';
import { cloudReadiness } from './cloud.ts';
import { conditionIs, conditionsOf, describeCondition, needsConditions, observedGeneration } from './conditions.ts';
import { customObject } from './custom.ts';
import { type ExpectedStatus, expectedStatusOf } from './expected-status.ts';
import { failed, READY, type Readiness, waiting } from './readiness.ts';
import { daemonSet, deployment, job, pod, replicaSet, statefulSet } from './workloads.ts';

/** With the value "false", the object counts as ready whatever its status says. */
export const WAIT_ANNOTATION = 'cfn-kube.io/wait';
const PAUSED = /^((reconciliation)?paused|suspended|hibernated)$/i;

/** What the object itself cannot tell. */
export interface Surroundings {
  /** It is a volume claim that binds only once a pod uses it. */
  waitsForConsumer?: boolean;
  /** What its CRD says will come. */
  expected?: ExpectedStatus;
}

type Rule = (object: KubeObject, surroundings: Surroundings) => Readiness;

/** Kinds whose controller always reports the generation that it has seen. */
const OBSERVED_RULES: Record<string, Rule> = {
  'Deployment.apps': deployment,
  'StatefulSet.apps': statefulSet,
  'DaemonSet.apps': daemonSet,
  'ReplicaSet.apps': replicaSet,
  ReplicationController: replicaSet,
  'PodDisruptionBudget.policy': () => READY,
};

const RULES: Record<string, Rule> = {
  ...OBSERVED_RULES,
  Pod: pod,
  PersistentVolumeClaim: volumeClaim,
  Service: (object) => (textAt(object, 'spec.type') === 'LoadBalancer' ? address(object) : READY),
  'Ingress.networking.k8s.io': address,
  [CRD]: crd,
};

export function readinessOf(object: KubeObject, surroundings: Surroundings = {}): Readiness {
  const kind = groupKind(object);
  if (isExempt(object)) return READY;
  // A Job's outcome stands even while it is being cleaned up.
  if (kind === JOB) return job(object);
  if (object.metadata.deletionTimestamp) return waiting('being deleted');
  if (isToldToPause(object)) return READY;
  const { generation = 0 } = object.metadata;
  const expected = expectedStatusOf(object, surroundings.expected);
  const observed = observedGeneration(object.status, Object.hasOwn(OBSERVED_RULES, kind) ? 0 : generation);
  if (observed < generation && kind !== 'Pod' && !expected.isStatic) {
    return waiting('its controller has not seen the latest change');
  }
  const stalled = conditionIs(object, 'Stalled', 'True');
  if (stalled) return failed(describeCondition(stalled));
  if (!isBuiltIn(object) && hasPaused(object)) return READY;
  const own = Object.hasOwn(RULES, kind) ? RULES[kind]?.(object, surroundings) : cloudReadiness(object);
  const readiness = own ?? (isBuiltIn(object) ? anyOther(object) : customObject(object, expected));
  const reconciling = conditionIs(object, 'Reconciling', 'True');
  return reconciling && readiness.state === 'ready' ? waiting(describeCondition(reconciling)) : readiness;
}

export function isExempt({ metadata }: KubeObject): boolean {
  return String(metadata.annotations?.[WAIT_ANNOTATION]).toLowerCase() === 'false';
}

/** Its controller will do nothing, and may not even acknowledge the change. */
function isToldToPause(object: KubeObject): boolean {
  const isFlagged = ['paused', 'suspend', 'suspended'].some((flag) => valueAt(object, `spec.${flag}`) === true);
  return isFlagged || object.metadata.annotations?.['crossplane.io/paused'] === 'true';
}

function hasPaused(object: KubeObject): boolean {
  const phases = [textAt(object, 'status.phase'), textAt(object, 'status.state')];
  const conditions = conditionsOf(object).filter(({ status, isStale }) => status === 'True' && !isStale);
  return [...phases, ...conditions.map(({ type }) => type)].some((word) => PAUSED.test(word));
}

function anyOther(object: KubeObject): Readiness {
  return conditionsOf(object).some(({ type }) => type === 'Ready') ? needsConditions(object, ['Ready']) : READY;
}

function address(object: KubeObject): Readiness {
  const hasAddress = mapsAt(object, 'status.loadBalancer.ingress').some(({ ip, hostname }) => ip || hostname);
  return hasAddress ? READY : waiting('no load balancer address');
}

function volumeClaim(object: KubeObject, { waitsForConsumer }: Surroundings): Readiness {
  const phase = textAt(object, 'status.phase') || 'Pending';
  return phase === 'Bound' || (phase === 'Pending' && waitsForConsumer) ? READY : waiting(phase);
}

function crd(object: KubeObject): Readiness {
  const conflict = conditionIs(object, 'NamesAccepted', 'False');
  return conflict ? failed(describeCondition(conflict)) : needsConditions(object, ['Established']);
}
