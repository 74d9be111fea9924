// What passes between the gateway and a worker.
import type { JsonObject } from '../contract/json.ts';
import type { PlanCall } from '../contract/plan.ts';
import type { ResourceRequest, StackState } from '../contract/request.ts';
import type { StatusCall } from '../contract/status.ts';

export const PROTOCOL_VERSION = 1;

/** What one step of a request tells the next. Each type has its own keys; hand-overs make them a stored format. */
export type Checkpoint = object;

/** The part of Lambda's context that we use. */
export interface InvocationContext {
  functionName?: string;
  invokedFunctionArn?: string;
  logGroupName?: string;
  logStreamName?: string;
  getRemainingTimeInMillis(): number;
}

/** All that is remembered between steps and across hand-overs. It holds no secret. Times are epoch milliseconds. */
export interface Progress {
  version: typeof PROTOCOL_VERSION;
  requestedAt: number;
  startedAt: number;
  deadline: number;
  checkpoint: Checkpoint;
  physicalId?: string;
  /** Steps known to have ended without returning. */
  deadSteps: string[];
  /** Whether a step may have run without telling us what it did. */
  lostStep?: boolean;
  /** When the present run of transient failures began. */
  troubleSince?: number;
  /** What the last step was waiting for. */
  waitingFor?: string;
  /** Read once, before the first step. */
  stackState?: StackState;
}

export interface StepInput {
  request: ResourceRequest;
  progress: Progress;
  stepId: string;
  /** The caller stops listening then. */
  returnBy: number;
  /** Set for a call that only reads. */
  plan?: (PlanCall | StatusCall)['Plan'];
  /** That call came through the plan alias. */
  isReadOnly?: boolean;
  /** The request has been answered, and the gateway follows its deployment. */
  isFollowing?: boolean;
}

export type StepResult =
  | { status: 'done'; physicalId: string; data: Record<string, string>; noEcho: boolean; followWith?: JsonObject }
  | { status: 'pending'; physicalId?: string; checkpoint: Checkpoint; waitingFor: string; troubleSince?: number }
  | { status: 'failed'; physicalId?: string; reason: string; logs?: string };

/** How a call to a worker ended. */
export type Delivery<R> =
  | { is: 'returned'; result: R }
  /** It ran and is dead: a crash, a timeout or no memory. */
  | { is: 'died'; cause: string }
  /** No answer came. It may have run, and may still be running. */
  | { is: 'lost'; cause: string }
  /** It did not run. `throttled` and `unavailable` are worth another try. */
  | { is: 'throttled' | 'unavailable' | 'refused'; cause: string };

export function logsOf({ logGroupName, logStreamName }: InvocationContext): string | undefined {
  return logGroupName ? `${logGroupName} ${logStreamName ?? ''}`.trim() : undefined;
}

/** A share of the time that is left, kept back for what must follow. It suits any function timeout. */
export function margin(remainingMs: number, share: number, mostMs: number): number {
  return Math.min(remainingMs * share, mostMs);
}
