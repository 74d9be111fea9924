import type { ResourceRequest } from '../contract/request.ts';
import { routeOf } from '../contract/routing.ts';
import { margin, PROTOCOL_VERSION, type Progress } from './protocol.ts';

const LONGEST_SERVICE_TIMEOUT_S = 3600;
const LONGEST_LAMBDA_QUEUE_MS = 6 * 3600_000;
/** A Delete has to wait for things to go, however short the timeout that made the Create fail. */
const SHORTEST_DELETE_MS = 3000;

/** Fixes the one deadline of a request. */
export function beginProgress(request: ResourceRequest, responseUrl: string, now: number): Progress {
  const requestedAt = issueTime(responseUrl, now);
  const serviceMs = serviceTimeoutMs(request);
  const answerBy = requestedAt + serviceMs > now ? requestedAt + serviceMs : now + serviceMs;
  const wantedMs = Math.max(timeoutMs(request), request.RequestType === 'Delete' ? SHORTEST_DELETE_MS : 0);
  const deadline = Math.min(now + wantedMs, answerBy - margin(answerBy - now, 0.3, 45_000));
  return { version: PROTOCOL_VERSION, requestedAt, startedAt: now, deadline, checkpoint: {}, deadSteps: [] };
}

/** How long past the deadline a step may take to stop and say why. It fits into the margin kept above. */
export function graceMs(request: ResourceRequest): number {
  return margin(serviceTimeoutMs(request), 0.2, 15_000);
}

/** When all work ends. The rest of the grace is for the worker's reason to reach the gateway. */
export function workEndsAt(request: ResourceRequest, { deadline }: Progress): number {
  return deadline + graceMs(request) * 0.75;
}

/** An event can wait in Lambda's queue, or come twice. The signature on its URL tells the second of its issue. */
function issueTime(responseUrl: string, now: number): number {
  const parts = /[?&]X-Amz-Date=(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z/.exec(responseUrl);
  if (!parts) return now;
  const [, year, month, day, hour, minute, second] = parts;
  const signedAt = Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}Z`);
  return now - signedAt < LONGEST_LAMBDA_QUEUE_MS ? Math.min(now, signedAt + 999) : now;
}

function serviceTimeoutMs({ ResourceProperties }: ResourceRequest): number {
  return Math.min(positive(ResourceProperties.ServiceTimeout) ?? Infinity, LONGEST_SERVICE_TIMEOUT_S) * 1000;
}

/** A bad value is reported by the worker's validation; here it only gives way to the default. */
function timeoutMs({ ResourceType, ResourceProperties }: ResourceRequest): number {
  const { secondsProperty, defaultTimeoutMinutes = 1 } = routeOf(ResourceType) ?? {};
  const seconds = secondsProperty ? positive(ResourceProperties[secondsProperty]) : undefined;
  const minutes = positive(ResourceProperties.TimeoutMinutes) ?? defaultTimeoutMinutes;
  return (seconds ?? minutes * 60) * 1000;
}

function positive(value: unknown): number | undefined {
  const number = typeof value === 'object' ? Number.NaN : Number(value);
  return number > 0 ? number : undefined;
}
