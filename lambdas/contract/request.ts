import type { JsonObject } from './json.ts';

/** A CloudFormation event without its `ResponseURL`, which never leaves the function that answers. */
export interface ResourceRequest {
  RequestType: 'Create' | 'Update' | 'Delete';
  RequestId: string;
  StackId: string;
  LogicalResourceId: string;
  ResourceType: string;
  PhysicalResourceId?: string;
  ResourceProperties: JsonObject;
  OldResourceProperties?: JsonObject;
}

/** Where a deployment stands. `stopped`: it has failed, and is not rolling back. `unknown`: the role may not ask. */
export type Phase = 'forward' | 'committed' | 'rollback' | 'rolledBack' | 'stopped' | 'teardown' | 'unknown';

/** What CloudFormation says of the deployment that a request is part of. Times are epoch milliseconds. */
export interface StackState {
  phase: Phase;
  readAt: number;
  /** It has stopped in its rollback, so it can never commit. */
  hasRollbackFailed?: boolean;
  isRollbackOff?: boolean;
  /** The id of the stack that is being deployed, above any nested ones. */
  root?: string;
  /** When that began, which tells one deployment from the next. */
  deployment?: number;
  /** Of the request's own stack. */
  isNested?: boolean;
}

export function stackName(stackId: string): string {
  return stackId.split('/')[1] ?? stackId;
}

/** The stack's ARN without its unique tail: the same for a stack that is deleted and made again. */
export function stackLineage(stackId: string): string {
  return stackId.split('/').slice(0, 2).join('/');
}

/** CloudFormation names a nested stack `<parent>-<logical id>-<random>`. A top-level stack may have such a name too. */
export function looksNested(stackId: string): boolean {
  return /.-[A-Za-z0-9]+-[A-Z0-9]{12,13}$/.test(stackName(stackId));
}
