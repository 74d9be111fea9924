// Where a stack's deployment stands, which a custom resource's event does not say. Every Update and Delete asks, so this
// is a signed call with no SDK client to load.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Phase, type StackState, stackName } from '../contract/request.ts';
import { Failure, TransientFailure } from '../runtime/errors.ts';
import type { Scope } from '../runtime/resource.ts';
import { signedCall } from './signing.ts';

const CALL_TIMEOUT_MS = 10_000;
const THROTTLED = /Throttl|TooManyRequests|RequestLimitExceeded/;

type Asker = Pick<Scope, 'clock' | 'log'>;

export interface Described {
  StackStatus?: string;
  StackStatusReason?: string;
  RootId?: string;
}

/** `OnStackFailure=DELETE` undoes a failed creation by deleting the stack, which only the reason tells. */
export function isUndoingCreation({ StackStatus, StackStatusReason = '' }: Described): boolean {
  const hasFailed = StackStatus === 'DELETE_IN_PROGRESS' && /failed to create/.test(StackStatusReason);
  return hasFailed || StackStatus === 'ROLLBACK_IN_PROGRESS';
}

export function phaseOf(stack: Described): Phase {
  const { StackStatus: status = '', RootId } = stack;
  if (status.endsWith('_FAILED')) return 'stopped';
  if (status.includes('ROLLBACK') || isUndoingCreation(stack)) return isBusy(stack) ? 'rollback' : 'rolledBack';
  if (status.startsWith('DELETE_')) return 'teardown';
  // A nested stack waits in its clean-up until the stacks above it have succeeded too.
  const isCommitted = status.endsWith('_COMPLETE') || (status.includes('_CLEANUP_') && !RootId);
  return isCommitted ? 'committed' : 'forward';
}

/** For a request. A parent rolls back by updating or deleting its nested stacks, so only the root's status tells. */
export async function deploymentOf(scope: Asker, stackId: string): Promise<StackState> {
  const readAt = Date.now();
  const own = await describe(scope, stackId);
  if (!own?.RootId) return stateOf(stackId, own, readAt);
  const root = await describe(scope, own.RootId);
  // Someone has updated the nested stack by itself.
  const isAlone = root !== undefined && isBusy(own) && !isBusy(root);
  const state = isAlone ? stateOf(stackId, own, readAt) : stateOf(own.RootId, root, readAt);
  return { ...state, isNested: true, ...(phaseOf(own) === 'rollback' && { phase: 'rollback' }) };
}

/** For a follower, which knows the root already. */
export async function stateOfRoot(scope: Asker, root: string): Promise<StackState> {
  const readAt = Date.now();
  return stateOf(root, await describe(scope, root), readAt);
}

function stateOf(root: string, stack: Dated | undefined, readAt: number): StackState {
  if (!stack) return { phase: 'unknown', readAt };
  const { StackStatus, RootId, deployment, isRollbackOff } = stack;
  const hasRollbackFailed = StackStatus?.endsWith('ROLLBACK_FAILED') || undefined;
  return {
    phase: phaseOf(stack),
    readAt,
    hasRollbackFailed,
    isRollbackOff,
    root,
    deployment,
    isNested: RootId !== undefined,
  };
}

function isBusy({ StackStatus = '' }: Described): boolean {
  return StackStatus.endsWith('_IN_PROGRESS');
}

type Dated = Described & Pick<StackState, 'deployment' | 'isRollbackOff'>;

/** Undefined if the role may not ask, or there is no such stack. Trouble that may pass is never taken for that. */
async function describe({ clock, log }: Asker, stackId: string): Promise<Dated | undefined> {
  const doing = `tell whether the stack ${stackName(stackId)} is rolling back`;
  for (let attempt = 0; ; attempt++) {
    const { status, text } = await call(stackId, clock.budget(CALL_TIMEOUT_MS));
    // Users' own texts are escaped in the XML, so none can pass for a tag.
    const field = (tag: string): string | undefined => new RegExp(`<${tag}>([^<]+)</`).exec(text)?.[1];
    if (status === 200 && field('StackStatus')) {
      const deployment = Date.parse(field('LastUpdatedTime') ?? field('CreationTime') ?? '') || undefined;
      const [StackStatus, StackStatusReason, RootId] = ['StackStatus', 'StackStatusReason', 'RootId'].map(field);
      const isRollbackOff = field('DisableRollback') === 'true' || undefined;
      return { StackStatus, StackStatusReason, RootId, deployment, isRollbackOff };
    }
    const cause = status === 0 ? text : `CloudFormation answered ${field('Code') ?? `HTTP ${status}`}`;
    if (status > 0 && status < 500 && status !== 429 && !THROTTLED.test(cause)) {
      log.warn(`Cannot ${doing}: ${cause}. Grant cloudformation:DescribeStacks on it to this function's role`);
      return undefined;
    }
    const pauseMs = Math.min(100 * 2 ** attempt, 5000) * (0.5 + Math.random());
    if (pauseMs >= clock.remainingMs) throw new TransientFailure(`Cannot ${doing}: ${cause}`);
    await sleep(pauseMs);
  }
}

/** The status is 0 when no answer came. */
async function call(StackName: string, timeoutMs: number): Promise<{ status: number; text: string }> {
  try {
    const { status, body } = await signedCall('cloudformation', {
      method: 'POST',
      path: '/',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams({ Action: 'DescribeStacks', Version: '2010-05-15', StackName }).toString(),
      timeoutMs,
      peer: 'CloudFormation',
    });
    return { status, text: body.toString() };
  } catch (error) {
    if (error instanceof Failure) return { status: 0, text: error.message };
    throw error;
  }
}
