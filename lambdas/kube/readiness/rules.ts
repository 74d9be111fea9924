// kstatus, made stricter where it would let a stack go on too early. Every rule is a pure function of the object.
import { mapsAt, numberAt, textAt } from '../fields.ts';
import { CRD, groupKind, JOB, type KubeObject } from '../object.ts';
import { cloudRuleFor } from './cloud.ts';
import { conditionIs, conditionsOf, describeCondition, needsConditions } from './conditions.ts';
import { failed, READY, type Readiness, waiting } from './readiness.ts';
import { daemonSet, deployment, job, pod, replicaSet, statefulSet } from './workloads.ts';

/** What the object itself cannot tell. */
export interface Surroundings {
  /** It is a volume claim that binds only once a pod uses it. */
  waitsForConsumer?: boolean;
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
  // A Job's outcome stands even while it is being cleaned up.
  if (kind === JOB) return job(object);
  if (object.metadata.deletionTimestamp) return waiting('being deleted');
  const { generation = 0 } = object.metadata;
  const observed = numberAt(object, 'status.observedGeneration', Object.hasOwn(OBSERVED_RULES, kind) ? 0 : generation);
  if (observed < generation && kind !== 'Pod') return waiting('its controller has not seen the latest change');
  const stalled = conditionIs(object, 'Stalled', 'True');
  if (stalled) return failed(describeCondition(stalled));
  const readiness = (Object.hasOwn(RULES, kind) ? RULES[kind] : cloudRuleFor(object))?.(object, surroundings);
  if (readiness?.state === 'failed') return readiness;
  const reconciling = conditionIs(object, 'Reconciling', 'True');
  return reconciling ? waiting(describeCondition(reconciling)) : (readiness ?? anyOther(object));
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
