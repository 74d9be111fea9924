// When what an Update has dropped may be pruned. Pure.
import type { StackState } from '../../contract/request.ts';

/** One resource's place in the queue. Times are epoch milliseconds. */
export interface Queued {
  /** The token of the request that dropped the objects. */
  request: string;
  queuedAt: number;
  /** Of that request: its deployment, and whether that was rolling back. */
  deployment?: number;
  isRollback?: boolean;
  /** The deployment has rollback off, or has stopped. So a later one does not prove that it committed. */
  isHeld?: boolean;
  /** Its deployment was seen to commit, so the stack's status no longer matters. */
  dueAt?: number;
}

/** `cancel`: the rollback never reached the resource, and its objects are wanted again. */
export type Verdict = 'prune' | 'wait' | 'hold' | 'cancel';

export function verdictOn(queued: Queued, { phase, readAt, deployment, hasRollbackFailed }: StackState): Verdict {
  if (queued.dueAt !== undefined) return 'prune';
  if (readAt < queued.queuedAt || phase === 'rollback') return 'wait';
  if (phase === 'committed' || phase === 'teardown') return 'prune';
  // A rollback would have cancelled it, so a deployment that has been followed by another has committed.
  const isEarlier = queued.deployment !== undefined && deployment !== undefined && queued.deployment < deployment;
  if (isEarlier && !queued.isHeld) return 'prune';
  if (phase === 'rolledBack') return queued.isRollback ? 'prune' : 'cancel';
  if (hasRollbackFailed && !queued.isRollback) return 'cancel';
  return phase === 'forward' ? 'wait' : 'hold';
}
