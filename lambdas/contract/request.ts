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

/** What CloudFormation says of a request's stack. It is unknown if the gateway's role may not ask. */
export interface StackState {
  /** Of the deployment that the root stack is in. */
  direction: 'forward' | 'rollback' | 'unknown';
  isNested?: boolean;
}

export type Direction = StackState['direction'];

export function stackName(stackId: string): string {
  return stackId.split('/')[1] ?? stackId;
}

/** The stack's ARN without its unique tail: the same for a stack that is deleted and made again. */
export function stackLineage(stackId: string): string {
  return stackId.split('/').slice(0, 2).join('/');
}
