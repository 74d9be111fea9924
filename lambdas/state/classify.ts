// What a request is. It is decided here alone, once, and stored with the request so that a second copy agrees. Pure.
import type { ResourceRequest, StackState } from '../contract/request.ts';
import { digest } from '../runtime/digest.ts';
import type { Classification, Direction, Generation, InventoryRecord, Journal } from './inventory-record.ts';

/** After a failure with rollback off, what was made runs on and gathers data. */
const JUST_MADE_MS = 3600_000;

export interface Asked {
  request: ResourceRequest;
  requestedAt: number;
  stack: StackState;
}

type Known = Pick<InventoryRecord, 'generations' | 'journal' | 'requestedAt'>;

/** `isMadeUp`: the physical id is one that CloudFormation invented for a Create that it gave up on. */
export function classify(asked: Asked, known: Known | undefined, isMadeUp = false): Classification {
  const { RequestType } = asked.request;
  if (RequestType === 'Create') return { kind: 'forward', direction: 'forward' };
  return RequestType === 'Update' ? classifyUpdate(asked, known) : classifyDelete(asked, known, isMadeUp);
}

/** A deployment that has stopped no longer says which way it was going. */
export function directionOf({ phase }: StackState): Direction {
  if (phase === 'rollback') return 'rollback';
  return phase === 'unknown' || phase === 'stopped' ? 'unknown' : 'forward';
}

/** Whether this Update asks for what was there before the journal's request. `hasFailed`: that one never succeeded. */
export function isUndoOf({ request, stack }: Asked, journal: { from?: string; hasFailed: boolean }): boolean {
  const direction = directionOf(stack);
  if (journal.from !== digest(request.ResourceProperties) || direction === 'forward') return false;
  // Without CloudFormation's word, a template that was reverted by hand looks just like a rollback.
  return direction === 'rollback' || (journal.hasFailed && changesProperties(request));
}

/** Whether this Update asks for the properties that last succeeded, `inputs`: the request that it undoes wrote nothing. */
export function findsNothingToUndo({ request, stack }: Asked, inputs: string | undefined): boolean {
  const direction = directionOf(stack);
  if (inputs !== digest(request.ResourceProperties) || direction === 'forward') return false;
  return direction === 'rollback' || changesProperties(request);
}

function classifyUpdate(asked: Asked, known: Known | undefined): Classification {
  const { request } = asked;
  const { generations = [], journal } = known ?? {};
  const direction = directionOf(asked.stack);
  const undone = generations.find(({ id }) => id === journal?.physicalId);
  if (journal && undone && isUndoOf(asked, { from: journal.from, hasFailed: !journal.succeeded }))
    return { kind: 'undo', direction, returnsTo: undone.id, replays: true };

  const mayBeMeant = ({ id }: Generation): boolean => direction === 'rollback' || id === request.PhysicalResourceId;
  const untouched = generations.filter(mayBeMeant).find(({ data }) => findsNothingToUndo(asked, data?.inputs));
  if (untouched) return { kind: 'undo', direction, returnsTo: untouched.id };

  const goesBack = journal?.from === digest(request.ResourceProperties);
  return { kind: 'forward', direction: direction === 'unknown' && !goesBack ? 'forward' : direction };
}

function classifyDelete(asked: Asked, known: Known | undefined, isMadeUp: boolean): Classification {
  const { request, requestedAt, stack } = asked;
  const direction = directionOf(stack);
  const { generations = [], journal } = known ?? {};
  const made = journal && !journal.before ? generations.find(({ token }) => token === journal.generation) : undefined;
  const isNamed = made?.id === request.PhysicalResourceId;
  const isCancelled = isMadeUp && !generations.some(({ id }) => id === request.PhysicalResourceId);
  if (!known || !journal || !made || !(isNamed || isCancelled)) return { kind: 'teardown', direction };

  const hasFailed = !journal.succeeded || isCancelled;
  if (stack.phase === 'rollback' || (stack.phase === 'unknown' && hasFailed)) {
    const isJustMade = stack.phase === 'rollback' && hasFailed && requestedAt - journal.endedAt <= JUST_MADE_MS;
    return { kind: 'undo', direction, replays: true, isJustMade };
  }
  return { kind: isNamed && isOfFailedTry(asked, known, journal, made) ? 'obsolete' : 'teardown', direction };
}

/** A Create that is tried again answers the same id, and the clean-up of that deployment may still delete the first try. */
function isOfFailedTry({ request, stack }: Asked, known: Known, journal: Journal, made: Generation): boolean {
  if (!journal.isRetry || !journal.succeeded || !['forward', 'committed'].includes(stack.phase)) return false;
  return (
    made.data?.inputs !== digest(request.ResourceProperties) || (stack.deployment ?? Infinity) <= known.requestedAt
  );
}

function changesProperties({ ResourceProperties, OldResourceProperties }: ResourceRequest): boolean {
  return digest(ResourceProperties) !== digest(OldResourceProperties ?? {});
}
