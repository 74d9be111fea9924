// The side of a function that faces CloudFormation. Only this code sees `ResponseURL`.
import { setTimeout as sleep } from 'node:timers/promises';
import { isJsonObject } from '../contract/json.ts';
import type { PlanCall, PlanResult } from '../contract/plan.ts';
import type { ResourceRequest, StackState } from '../contract/request.ts';
import { type FunctionRole, ROUTES, routeOf } from '../contract/routing.ts';
import type { StatusCall, StatusResult } from '../contract/status.ts';
import { Clock } from './clock.ts';
import { beginProgress } from './deadline.ts';
import { drive, type Invocation, type Outcome } from './driver.ts';
import { messageOf } from './errors.ts';
import {
  type CloudFormationEvent,
  type Envelope,
  type FollowEnvelope,
  type Incoming,
  packHandOver,
  readIncoming,
} from './event.ts';
import { follow, LEFT_FOR_LATER } from './follower.ts';
import { requestLog } from './log.ts';
import { isPlanAlias, refusalOnAlias } from './plan-alias.ts';
import { type Delivery, type InvocationContext, logsOf, margin, type StepInput, type StepResult } from './protocol.ts';
import { Redactor } from './redactor.ts';
import type { Scope } from './resource.ts';
import { putResponse, responseBody } from './response.ts';

/** The id of a Create that failed before its first write. Its Delete has nothing to do. */
const NOTHING_WRITTEN = 'cfn-kube:nothing-was-created';
/** The id of a Create whose worker never told us one. Its Delete is treated like that of a cancelled Create. */
const NOT_REPORTED = 'cfn-kube:id-not-reported';
const NOTHING_TO_DELETE: Outcome = { status: 'done', physicalId: NOTHING_WRITTEN, data: {}, noEcho: false };

type WorkerCall = (
  input: StepInput,
  context: InvocationContext,
) => Promise<Delivery<StepResult | PlanResult | StatusResult>>;

type StackReader = (scope: Pick<Scope, 'clock' | 'log'>, stackId: string) => Promise<StackState>;

export interface GatewayPorts {
  workers: Partial<Record<FunctionRole, WorkerCall>>;
  /** What the role may not find out is unknown. Trouble that may pass is tried again until the clock runs out. */
  deploymentOf: StackReader;
  stateOfRoot: StackReader;
  /** Invokes this same function asynchronously. */
  handOver(payload: string, context: InvocationContext): Promise<void>;
}

export type Gateway = (event: unknown, context: InvocationContext) => Promise<PlanResult | StatusResult | undefined>;

export function createGateway(ports: GatewayPorts): Gateway {
  return async (payload, context) => {
    const refusal = isPlanAlias(context) && refusalOnAlias(payload);
    if (refusal) return refusal;
    if (isJsonObject(payload) && 'Plan' in payload) {
      const call = payload as unknown as PlanCall | StatusCall;
      return call.Plan === 'status' ? status(call, ports, context) : plan(call, ports, context);
    }
    const incoming = readIncoming(payload);
    await ('following' in incoming ? goOnFollowing(incoming, ports, context) : serve(incoming, ports, context));
    return undefined;
  };
}

async function serve(incoming: Incoming<Envelope>, ports: GatewayPorts, context: InvocationContext): Promise<void> {
  const { event, deathCause } = incoming;
  const request = requestOf(event);
  const remainingMs = context.getRemainingTimeInMillis();
  const killedAt = Date.now() + remainingMs;
  const progress = incoming.progress ?? beginProgress(request, event.ResponseURL, Date.now());
  const log = requestLog(request, new Redactor());
  const returnBy = returnTimeOf(context);
  const invocation: Invocation = {
    request,
    progress,
    log,
    returnBy,
    callWorker: (input) => callWorker(ports, input, context) as Promise<Delivery<StepResult>>,
    describeStack: () =>
      ports.deploymentOf({ clock: clockUntil(Math.min(returnBy, progress.deadline)), log }, request.StackId),
  };

  let outcome: Outcome | undefined;
  try {
    outcome = incoming.outcome ?? shortCut(request);
    if (!outcome && deathCause !== undefined) throw new Error(deathCause);
    outcome ??= await drive(invocation);
    while (!outcome) {
      const handedOver = await handOver({ event, progress }, invocation, ports, context);
      if (handedOver) return;
      outcome = await drive(invocation);
    }
  } catch (error) {
    progress.lostStep = true;
    outcome = {
      status: 'failed',
      reason: `The cfn-kube gateway failed: ${new Redactor().redact(messageOf(error))}. Try the operation again`,
    };
  }

  const answer = { logs: logsOf(context), ...outcome, physicalId: physicalIdFor(invocation) };
  const body = responseBody(request, answer);
  if (outcome.status === 'failed') log.error('Answering FAILED', { reason: outcome.reason });
  try {
    await putResponse(event.ResponseURL, body, killedAt - margin(remainingMs, 0.05, 5000));
  } catch (error) {
    // An answer that is worked out already gets a whole invocation of its own, once.
    if (incoming.outcome || deathCause !== undefined) throw error;
    await ports.handOver(packHandOver({ event, progress, outcome }), context);
    return;
  }
  log.info('Answered', { status: outcome.status, physicalId: answer.physicalId });
  if (outcome.status !== 'done' || !outcome.followWith) return;

  // In an invocation of its own, since the death of this one would be answered as a failure of the request.
  const following = {
    request: { ...request, ResourceProperties: outcome.followWith, OldResourceProperties: undefined },
    stack: progress.stackState ?? { phase: 'forward' as const, readAt: progress.startedAt },
    since: Date.now(),
    setbacks: 0,
  };
  await ports
    .handOver(packHandOver({ following }), context)
    .catch((error) => log.warn(`Cannot follow the deployment: ${messageOf(error)}. ${LEFT_FOR_LATER}`));
}

async function goOnFollowing(
  { following, deathCause }: Incoming<FollowEnvelope>,
  ports: GatewayPorts,
  context: InvocationContext,
): Promise<void> {
  const { request, stack } = following;
  const log = requestLog(request, new Redactor());
  if (deathCause !== undefined) return log.warn(`${deathCause}. ${LEFT_FOR_LATER}`);
  const returnBy = returnTimeOf(context);
  const isOver = await follow(following, {
    log,
    returnBy,
    callWorker: (input) => callWorker(ports, input, context) as Promise<Delivery<StepResult>>,
    describeStack: () => ports.stateOfRoot({ clock: clockUntil(returnBy), log }, stack.root ?? request.StackId),
  });
  if (!isOver) await ports.handOver(packHandOver({ following }), context);
}

/** When this invocation must turn to answering or handing over. */
function returnTimeOf(context: InvocationContext): number {
  const remainingMs = context.getRemainingTimeInMillis();
  return Date.now() + remainingMs - margin(remainingMs, 0.15, 20_000);
}

function clockUntil(endsAt: number): Clock {
  return new Clock({ startedAt: Date.now(), deadline: endsAt, pauseAt: endsAt, cutOffAt: endsAt });
}

async function callWorker(
  { workers }: GatewayPorts,
  input: StepInput,
  context: InvocationContext,
): ReturnType<WorkerCall> {
  const type = input.request.ResourceType;
  const route = routeOf(type);
  const worker = route && workers[route.runsIn];
  if (worker) return worker(input, context);
  const cause = route
    ? `${type} needs the ${route.runsIn === 'helpers' ? 'helpers' : 'gateway'} function as its ServiceToken`
    : `${type} is not a cfn-kube type. Use one of ${Object.keys(ROUTES).join(', ')}`;
  // A type that we do not serve has made nothing, so its Delete must not block a rollback.
  if (input.request.RequestType !== 'Delete' || input.plan) return { is: 'refused', cause };
  return { is: 'returned', result: NOTHING_TO_DELETE };
}

/** False when the hand-over failed and this invocation has time to go on by itself. */
async function handOver(
  envelope: Envelope,
  invocation: Invocation,
  ports: GatewayPorts,
  context: InvocationContext,
): Promise<boolean> {
  try {
    await ports.handOver(packHandOver(envelope), context);
    return true;
  } catch (error) {
    if (invocation.returnBy - Date.now() < 3000) throw error;
    invocation.log.warn(`Could not hand over: ${messageOf(error)}`);
    return false;
  }
}

function shortCut({ RequestType, PhysicalResourceId }: ResourceRequest): Outcome | undefined {
  return RequestType === 'Delete' && PhysicalResourceId === NOTHING_WRITTEN ? NOTHING_TO_DELETE : undefined;
}

function physicalIdFor({ request, progress }: Invocation): string {
  const known =
    request.RequestType === 'Delete' ? request.PhysicalResourceId : (progress.physicalId ?? request.PhysicalResourceId);
  return known || (progress.lostStep ? NOT_REPORTED : NOTHING_WRITTEN);
}

/** Copies field by field, so that nothing else in the event can reach a worker. */
function requestOf(event: CloudFormationEvent | ResourceRequest): ResourceRequest {
  return {
    RequestType: event.RequestType,
    RequestId: event.RequestId,
    StackId: event.StackId,
    LogicalResourceId: event.LogicalResourceId,
    ResourceType: event.ResourceType,
    PhysicalResourceId: event.PhysicalResourceId,
    ResourceProperties: event.ResourceProperties ?? {},
    OldResourceProperties: event.OldResourceProperties,
  };
}

async function status(call: StatusCall, ports: GatewayPorts, context: InvocationContext): Promise<StatusResult> {
  const result = (await plan(call, ports, context)) as StatusResult;
  if (result.status === 'planned' && context.logGroupName) result.logGroups.push(context.logGroupName);
  return result;
}

async function plan(call: PlanCall | StatusCall, ports: GatewayPorts, context: InvocationContext): Promise<PlanResult> {
  const request = requestOf(call.Request);
  const remainingMs = context.getRemainingTimeInMillis();
  const returnBy = Date.now() + remainingMs - margin(remainingMs, 0.1, 5000);
  const progress = { ...beginProgress(request, '', Date.now()), deadline: returnBy };
  const mode = call.Plan === 'drift' || call.Plan === 'status' ? call.Plan : 'diff';
  for (;;) {
    const delivery = await callWorker(
      ports,
      { request, progress, stepId: mode, returnBy, plan: mode, isReadOnly: isPlanAlias(context) },
      context,
    );
    if (delivery.is === 'returned') return delivery.result as PlanResult;
    // A worker that was idle for weeks needs time to wake up.
    const mayRecover = delivery.is === 'unavailable' || delivery.is === 'throttled';
    if (!mayRecover || returnBy - Date.now() < 5000) return { status: 'failed', reason: delivery.cause };
    await sleep(1000);
  }
}
