// The settings of a resource that CloudFormation itself reads.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import type { Evaluator } from './evaluate.ts';
import type { ResourceDefinition } from './template.ts';

const LONGEST_WAIT_SECONDS = 3600;
const POLICIES = {
  DeletionPolicy: ['Delete', 'Retain', 'RetainExceptOnCreate', 'Snapshot'],
  UpdateReplacePolicy: ['Delete', 'Retain', 'Snapshot'],
};

export function policyOf(
  evaluator: Evaluator,
  { logicalId, body }: ResourceDefinition,
  key: keyof typeof POLICIES,
): string {
  const policy = evaluator.text(body, key) || 'Delete';
  if (POLICIES[key].includes(policy)) return policy;
  throw evaluator.template.source.failure(`${logicalId}: ${key} must be one of ${POLICIES[key].join(', ')}`, body, key);
}

export function serviceTimeoutOf({ ServiceTimeout = LONGEST_WAIT_SECONDS }: JsonObject): number {
  const seconds = Number(ServiceTimeout);
  if (Number.isInteger(seconds) && seconds >= 1 && seconds <= LONGEST_WAIT_SECONDS) return seconds;
  throw new Failure(`ServiceTimeout must be a whole number of seconds from 1 to ${LONGEST_WAIT_SECONDS}`);
}
