import type { PlanResult } from '../contract/plan.ts';
import type { StatusResult } from '../contract/status.ts';
import { validate } from '../contract/validate.ts';
import { Clock } from './clock.ts';
import { workEndsAt } from './deadline.ts';
import { Failure, messageOf, StepPaused, TransientFailure } from './errors.ts';
import { requestLog } from './log.ts';
import { isRefusal, missingIn } from './plan-failure.ts';
import { type InvocationContext, logsOf, margin, type StepInput, type StepResult } from './protocol.ts';
import { ReadOnly } from './read-only.ts';
import { runPlan, runStatus } from './read-only-calls.ts';
import { Redactor } from './redactor.ts';
import type { ResourceType, Step } from './resource.ts';
import { checkPhysicalId, fitAttributes } from './response.ts';

type AnyStep = Step<Record<string, unknown>>;
export type Worker = (input: StepInput, context: InvocationContext) => Promise<StepResult | PlanResult | StatusResult>;

/** Runs one step of a request. It returns in every case, and all text that it returns is redacted. */
export function createWorker(resources: ResourceType[], loadOthers?: () => Promise<ResourceType[]>): Worker {
  return async (input, context) => {
    const type = input.request.ResourceType;
    const serves = ({ contract }: ResourceType): boolean => contract.types.some((name) => name === type);
    const resource = resources.find(serves) ?? (await loadOthers?.())?.find(serves);
    if (!resource) return { status: 'failed', reason: `This function does not serve ${type}` };
    const { step, problems, isUsable } = prepare(resource, input, context);
    try {
      if (input.isFollowing) {
        await resource.follow?.(step);
        return fitAttributes(input.request, { physicalId: '' });
      }
      if (problems.length > 0 && !(await isExcused(resource, step, isUsable))) throw new Failure(problems.join('. '));
      if (input.plan === 'status') return await runStatus(resource, step, context);
      if (input.plan) return await runPlan(resource, step, input.plan);
      if (input.request.RequestType === 'Delete') {
        await resource.remove(step);
        return fitAttributes(input.request, { physicalId: input.request.PhysicalResourceId ?? '' });
      }
      const applied = await resource.apply(step);
      step.fixId(applied.physicalId);
      return fitAttributes(input.request, applied);
    } catch (error) {
      const result = resultOfError(error, step, input, context);
      if (!input.plan || result.status !== 'failed') return result;
      return {
        ...result,
        isRefusal: isRefusal(error) && !step.readOnly?.hasSkipped,
        missing: missingIn(result.reason),
      };
    }
  };
}

/** A Delete refuses nothing. Nor does a rollback fail on a misspelt name, which the stack may have been deployed with. */
async function isExcused(resource: ResourceType, step: AnyStep, isUsable: boolean): Promise<boolean> {
  const { request, stack } = step;
  if (request.RequestType !== 'Update') return request.RequestType === 'Delete';
  if (!isUsable || stack.phase !== 'unknown') return isUsable && stack.phase === 'rollback';
  return (await resource.isUndo?.(step)) === true;
}

function prepare(
  resource: ResourceType,
  input: StepInput,
  context: InvocationContext,
): { step: AnyStep; problems: string[]; isUsable: boolean } {
  const { progress } = input;
  const readOnly = input.isReadOnly ? new ReadOnly(input) : undefined;
  const request = readOnly?.request ?? input.request;
  const now = Date.now();
  const killedAt = now + context.getRemainingTimeInMillis();
  const endsAt = Math.min(killedAt, input.returnBy);
  const cutOffAt = Math.min(endsAt - margin(endsAt - now, 0.05, 3000), workEndsAt(request, progress));
  const pauseAt = cutOffAt - margin(endsAt - now, 0.15, 20_000);
  const times = { startedAt: progress.startedAt, deadline: progress.deadline, pauseAt, cutOffAt };

  const redactor = new Redactor();
  const log = requestLog(request, redactor);
  const clock = new Clock(times, (message) => log.info(message, { waiting: true }));
  const old = request.OldResourceProperties;
  const { properties, problems, ignored, isUsable } = validate(resource.contract, request.ResourceProperties);
  if (ignored.length > 0) log.warn('Ignoring unknown properties', { names: ignored });
  let fixedId = progress.physicalId;
  const step: AnyStep = {
    clock,
    log,
    redactor,
    readOnly,
    request,
    properties,
    oldProperties: old && validate(resource.contract, old).properties,
    requestedAt: progress.requestedAt,
    id: input.stepId,
    killedAt,
    deadSteps: progress.deadSteps,
    checkpoint: progress.checkpoint,
    get fixedId() {
      return fixedId;
    },
    fixId(physicalId) {
      checkPhysicalId(physicalId);
      fixedId = physicalId;
    },
    stack: progress.stackState ?? { phase: 'forward', readAt: now },
  };
  return { step, problems, isUsable };
}

/** Turns what a step threw into "call me again" or a failure. */
function resultOfError(error: unknown, step: AnyStep, input: StepInput, context: InvocationContext): StepResult {
  const { clock, checkpoint, fixedId: physicalId, log } = step;
  const message = step.redactor.redact(messageOf(error));
  if (!input.plan && error instanceof StepPaused) {
    return { status: 'pending', physicalId, checkpoint, waitingFor: message };
  }
  if (!input.plan && error instanceof TransientFailure && !clock.isPastDeadline) {
    const troubleSince = (clock.madeProgress ? undefined : input.progress.troubleSince) ?? Date.now();
    if (Date.now() - troubleSince < error.patienceMs) {
      log.warn(`Will try again: ${message}`, { waiting: true });
      return { status: 'pending', physicalId, checkpoint, waitingFor: message, troubleSince };
    }
  }
  const isExpected = error instanceof Failure || error instanceof StepPaused;
  log.error(message, isExpected ? {} : { trace: (error as Error | undefined)?.stack ?? '' });
  const reason = isExpected ? message : `Unexpected error in cfn-kube: ${message}. Please report it`;
  return { status: 'failed', physicalId, reason, logs: logsOf(context) };
}
