import type { V1Condition } from '@kubernetes/client-node';
import type { Json } from '../../contract/json.ts';
import { mapsAt, numberAt, textAt } from '../fields.ts';
import type { KubeObject } from '../object.ts';
import { READY, type Readiness, waiting } from './readiness.ts';

export interface Condition extends Pick<V1Condition, 'type' | 'status' | 'reason' | 'message'> {
  /** It speaks of an earlier version of the spec. */
  isStale: boolean;
}

/** Of a status or a condition. Some controllers write the number as text, and some put a hash there. */
export function observedGeneration(holder: Json | undefined, fallback: number): number {
  const text = textAt(holder, 'observedGeneration');
  return /^[1-9]\d*$/.test(text) ? Number(text) : numberAt(holder, 'observedGeneration', fallback);
}

export function conditionsOf(object: KubeObject): Condition[] {
  const generation = object.metadata.generation ?? 0;
  const observed = observedGeneration(object.status, generation);
  return mapsAt(object, 'status.conditions').map((condition) => ({
    type: textAt(condition, 'type'),
    status: String(condition.status ?? ''),
    reason: textAt(condition, 'reason'),
    message: textAt(condition, 'message'),
    isStale: observedGeneration(condition, observed) < generation,
  }));
}

/** The condition of this type, if it has this status and is not stale. */
export function conditionIs(object: KubeObject, type: string, status: 'True' | 'False'): Condition | undefined {
  return conditionsOf(object).find((found) => found.type === type && found.status === status && !found.isStale);
}

export function describeCondition({ type, status, reason, message }: Condition): string {
  return [`${type}=${status}`, reason !== type && reason, message].filter(Boolean).join(': ');
}

/** Ready once each of these conditions is true. */
export function needsConditions(object: KubeObject, types: string[]): Readiness {
  const unmet = types.find((type) => !conditionIs(object, type, 'True'));
  if (!unmet) return READY;
  const condition = conditionsOf(object).find(({ type }) => type === unmet);
  if (!condition) return waiting(`no ${unmet} condition yet; check that its controller runs`);
  return waiting(condition.isStale ? `${unmet} is not updated for the latest change` : describeCondition(condition));
}
