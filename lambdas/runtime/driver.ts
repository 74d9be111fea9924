// Takes one request as far as this invocation can: step by step to an answer, or to a hand-over.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { looksNested, type ResourceRequest, type StackState } from '../contract/request.ts';
import { formatDuration } from './clock.ts';
import { graceMs, workEndsAt } from './deadline.ts';
import { Failure } from './errors.ts';
import type { Log } from './log.ts';
import type { Delivery, Progress, StepInput, StepResult } from './protocol.ts';

const MOST_DEATHS = 3;
/** With less time left, another invocation would only repeat the call that was throttled. */
const LAST_PAUSE_MS = 10_000;
const THROTTLED_TRIES_PER_INVOCATION = 2;

export type Outcome = Exclude<StepResult, { status: 'pending' }>;

/** One request, within one invocation of the function that answers it. */
export interface Invocation {
  request: ResourceRequest;
  /** Changed in place. */
  progress: Progress;
  log: Log;
  /** When this invocation must turn to answering or handing over. */
  returnBy: number;
  callWorker(input: StepInput): Promise<Delivery<StepResult>>;
  /** Fails only for trouble that outlasts the invocation. */
  describeStack(): Promise<StackState>;
}

type Failed = Extract<Outcome, { status: 'failed' }>;

/** Undefined means that a fresh invocation should go on. */
export async function drive(invocation: Invocation): Promise<Outcome | undefined> {
  const { request, progress, log } = invocation;
  // Each step gets most of an invocation, since a Helm hook cannot span two.
  const handOverAt = Date.now() + (invocation.returnBy - Date.now()) / 4;
  const lastMoment = progress.deadline + graceMs(request);
  let setbacks = 0;
  do {
    if (Date.now() >= workEndsAt(request, progress)) return gaveUp(progress);
    if (needsStackState(request)) progress.stackState ??= await invocation.describeStack().catch(noting(progress));
    if (needsStackState(request) && !progress.stackState) {
      return Date.now() < progress.deadline - LAST_PAUSE_MS ? undefined : gaveUp(progress);
    }
    const stepId = randomUUID();
    const returnBy = Math.min(invocation.returnBy, lastMoment);
    const delivery = await invocation.callWorker({ request, progress, stepId, returnBy });
    const outcome = record(delivery, stepId, progress);
    if (outcome) return outcome;
    log.info(progress.waitingFor ?? '', { step: delivery.is });
    if (delivery.is === 'returned' && progress.troubleSince === undefined) continue;

    if (Date.now() >= progress.deadline) return gaveUp(progress);
    const pauseMs = Math.min(200 * 2 ** setbacks++, 4000) * (0.5 + Math.random());
    await sleep(Math.max(0, Math.min(pauseMs, progress.deadline - Date.now(), (invocation.returnBy - Date.now()) / 2)));
    // A waiting gateway holds a concurrency slot that its worker may need.
    if (delivery.is === 'throttled' && setbacks >= THROTTLED_TRIES_PER_INVOCATION) return undefined;
  } while (Date.now() < handOverAt);
  return undefined;
}

/** A Create is always forward. It needs to know only whether its stack is nested, if the name leaves that open. */
function needsStackState({ RequestType, StackId }: ResourceRequest): boolean {
  return RequestType !== 'Create' || looksNested(StackId);
}

function noting(progress: Progress): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof Failure)) throw error;
    progress.waitingFor = error.message;
  };
}

function record(delivery: Delivery<StepResult>, stepId: string, progress: Progress): Outcome | undefined {
  if (delivery.is === 'returned') {
    const { result } = delivery;
    progress.physicalId = result.physicalId ?? progress.physicalId;
    if (result.status !== 'pending') return result.status === 'failed' ? withLastTrouble(result, progress) : result;
    progress.checkpoint = result.checkpoint;
    progress.waitingFor = result.waitingFor;
    progress.troubleSince = result.troubleSince;
    return undefined;
  }
  if (delivery.is === 'refused') return { status: 'failed', reason: delivery.cause };
  progress.lostStep ||= delivery.is === 'died' || delivery.is === 'lost';
  // What the worker last said it was waiting for tells more than that its final step was cut off.
  const wasCutOff = delivery.is === 'lost' && Date.now() >= progress.deadline;
  progress.waitingFor = wasCutOff ? (progress.waitingFor ?? delivery.cause) : delivery.cause;
  if (delivery.is === 'died' && progress.deadSteps.push(stepId) >= MOST_DEATHS) {
    return {
      status: 'failed',
      reason: `${delivery.cause}. It died ${MOST_DEATHS} times; see its logs, and give it more memory if it ran out`,
    };
  }
  return undefined;
}

/** A step that begins as the time runs out fails before it meets the trouble that has used that time up. */
function withLastTrouble(failed: Failed, { troubleSince, waitingFor = '', deadline }: Progress): Failed {
  const isUntold = troubleSince !== undefined && Date.now() >= deadline && !failed.reason.includes(waitingFor);
  return isUntold ? { ...failed, reason: `${failed.reason}. The time went on this: ${waitingFor}` } : failed;
}

function gaveUp({ waitingFor = 'the worker was never reached', deadline, startedAt }: Progress): Outcome {
  return { status: 'failed', reason: `Gave up after ${formatDuration(deadline - startedAt)}: ${waitingFor}` };
}
