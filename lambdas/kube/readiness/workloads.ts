import { numberAt, textAt, valueAt } from '../fields.ts';
import type { KubeObject } from '../object.ts';
import { conditionIs, needsConditions } from './conditions.ts';
import { failed, READY, type Readiness, waiting } from './readiness.ts';

export function deployment(object: KubeObject): Readiness {
  const wanted = numberAt(object, 'spec.replicas', 1);
  if (conditionIs(object, 'Progressing', 'False')?.reason === 'ProgressDeadlineExceeded') {
    return failed(`progress deadline exceeded, ${numberAt(object, 'status.availableReplicas')}/${wanted} available`);
  }
  return (
    shortfall(object, wanted, { availableReplicas: 'available', updatedReplicas: 'updated', readyReplicas: 'ready' }) ??
    surplus(object, wanted) ??
    needsConditions(object, ['Available'])
  );
}

export function statefulSet(object: KubeObject): Readiness {
  if (textAt(object, 'spec.updateStrategy.type') === 'OnDelete') return READY;
  const wanted = numberAt(object, 'spec.replicas', 1);
  const partition = numberAt(object, 'spec.updateStrategy.rollingUpdate.partition');
  const isRolledOut = textAt(object, 'status.currentRevision') === textAt(object, 'status.updateRevision');
  return (
    shortfall(object, wanted, { readyReplicas: 'ready' }) ??
    surplus(object, wanted) ??
    shortfall(object, wanted - partition, { updatedReplicas: 'updated' }) ??
    (partition > 0 || isRolledOut ? READY : waiting('the rollout is not finished'))
  );
}

export function daemonSet(object: KubeObject): Readiness {
  const wanted = numberAt(object, 'status.desiredNumberScheduled');
  const rolls = textAt(object, 'spec.updateStrategy.type') !== 'OnDelete';
  return (
    shortfall(object, wanted, { numberAvailable: 'available', numberReady: 'ready' }) ??
    shortfall(object, rolls ? wanted : 0, { updatedNumberScheduled: 'updated' }) ??
    READY
  );
}

export function replicaSet(object: KubeObject): Readiness {
  const wanted = numberAt(object, 'spec.replicas', 1);
  return (
    shortfall(object, wanted, { availableReplicas: 'available', readyReplicas: 'ready' }) ??
    surplus(object, wanted) ??
    READY
  );
}

export function job(object: KubeObject): Readiness {
  if (conditionIs(object, 'Complete', 'True')) return READY;
  // FailureTarget comes first, while the pods that explain the failure are still there.
  const failure = conditionIs(object, 'Failed', 'True') ?? conditionIs(object, 'FailureTarget', 'True');
  if (failure) return failed([failure.reason, failure.message].filter(Boolean).join(': ') || 'Failed');
  if (valueAt(object, 'spec.suspend') === true) return READY;
  return waiting(`${numberAt(object, 'status.succeeded')}/${numberAt(object, 'spec.completions', 1)} completed`);
}

export function pod(object: KubeObject): Readiness {
  const phase = textAt(object, 'status.phase') || 'Pending';
  if (phase === 'Failed') return failed(textAt(object, 'status.reason') || 'phase Failed');
  if (phase === 'Succeeded' || (phase === 'Running' && conditionIs(object, 'Ready', 'True'))) return READY;
  return waiting(phase);
}

/** `counters` maps a field of the status to the word for it. */
function shortfall(object: KubeObject, wanted: number, counters: Record<string, string>): Readiness | undefined {
  for (const [field, word] of Object.entries(counters)) {
    const count = numberAt(object, `status.${field}`);
    if (count < wanted) return waiting(`${count}/${wanted} ${word}`);
  }
  return undefined;
}

function surplus(object: KubeObject, wanted: number): Readiness | undefined {
  const extra = numberAt(object, 'status.replicas') - wanted;
  if (extra <= 0) return undefined;
  return waiting(`${numberAt(object, 'status.updatedReplicas', wanted)} updated, ${extra} old still running`);
}
