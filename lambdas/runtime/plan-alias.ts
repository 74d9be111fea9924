// The gateway's alias for callers who may only look. IAM tells it from the bare function, and so does the context.
import { isJsonObject } from '../contract/json.ts';
import { PLAN_ALIAS, type PlanResult } from '../contract/plan.ts';
import type { InvocationContext } from './protocol.ts';

export function isPlanAlias({ invokedFunctionArn = '' }: InvocationContext): boolean {
  return invokedFunctionArn.split(':')[7] === PLAN_ALIAS;
}

/** It is returned and not thrown, since Lambda would pass the payload of a call that fails on to another function. */
export function refusalOnAlias(payload: unknown): PlanResult | undefined {
  if (isJsonObject(payload) && 'Plan' in payload && isJsonObject(payload.Request)) return undefined;
  const reason = `The alias ${PLAN_ALIAS} serves only diff, drift and status. A ServiceToken is the function without it`;
  return { status: 'failed', reason };
}
