// After its answer, a request may have work that must wait until the whole deployment has ended. The gateway then follows
// the root stack, and tells a worker how that stands until the worker has nothing left to do.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResourceRequest, StackState } from '../contract/request.ts';
import { pollInterval } from './clock.ts';
import type { Invocation } from './driver.ts';
import { orElse } from './errors.ts';
import { PROTOCOL_VERSION, type Progress } from './protocol.ts';

const LONGEST_DEPLOYMENT_MS = 48 * 3600_000;
/** The first rounds of a poll would come long before CloudFormation has read the answer. */
const FIRST_ROUND = 5;
/** Once the deployment has ended, a worker that fails this often is left to a later request. */
const MOST_SETBACKS = 5;

export const LEFT_FOR_LATER = 'A later request of the stack finishes what is left';

/** It travels in hand-overs, and holds no `ResponseURL`. */
export interface Following {
  request: ResourceRequest;
  /** As last read. */
  stack: StackState;
  since: number;
  setbacks: number;
}

/** Changes `following` in place. True when there is no more to do; false to go on in a fresh invocation. */
export async function follow(
  following: Following,
  { log, returnBy, callWorker, describeStack }: Omit<Invocation, 'request' | 'progress'>,
): Promise<boolean> {
  const { request, since } = following;
  const deadline = since + LONGEST_DEPLOYMENT_MS;
  // The step that does the work gets at least half of an invocation.
  const handOverAt = (Date.now() + returnBy) / 2;
  for (let round = FIRST_ROUND; Date.now() < deadline; round++) {
    const stackState = await describeStack().catch(orElse(undefined));
    if (stackState) {
      following.stack = stackState;
      const times = { requestedAt: since, startedAt: Date.now(), deadline };
      const progress: Progress = { version: PROTOCOL_VERSION, ...times, checkpoint: {}, deadSteps: [], stackState };
      const delivery = await callWorker({ request, progress, stepId: randomUUID(), returnBy, isFollowing: true });
      const result = delivery.is === 'returned' ? delivery.result : undefined;
      if (result?.status === 'done') return true;
      const isSetback = result ? result.status === 'failed' || result.troubleSince : delivery.is !== 'throttled';
      if (isSetback && !['forward', 'rollback'].includes(stackState.phase) && ++following.setbacks >= MOST_SETBACKS)
        break;
      // A waiting gateway holds a concurrency slot that its worker may need.
      if (delivery.is === 'throttled') return sleep(500 * (0.5 + Math.random()), false);
    }
    await sleep(Math.max(0, Math.min(pollInterval(round, Date.now() - since), returnBy - Date.now())));
    if (Date.now() >= handOverAt) return false;
  }
  log.warn(`Stopped following the deployment. ${LEFT_FOR_LATER}`);
  return true;
}
