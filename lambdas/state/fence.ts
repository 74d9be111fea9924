// Which of two requests for one resource is newer. Events come late and twice, and the older request must then stop.
import { Failure } from '../runtime/errors.ts';

const REMEMBERED_REQUESTS = 20;

/** A request's id, and when CloudFormation issued it. */
export type Stamp = { request: string; requestedAt: number };

/**
 * The newest request that has written. CloudFormation gives times only to the second, so a second copy of an older
 * request could pass for new. Its id, in `pastRequests`, cannot.
 */
export type Fence = Stamp & { pastRequests: string[] };

/** What is left of a fence once its record is gone. */
export type Tombstone = {
  deletedAt: number;
  requests: string[];
  /** For a patch: the API paths of the objects that it was taken off. */
  paths?: string[];
};

export class Superseded extends Failure {
  constructor() {
    super('A newer request for this resource has taken over, so this one stopped');
  }
}

export function stampOf(step: { request: { RequestId: string }; requestedAt: number }): Stamp {
  return { request: step.request.RequestId, requestedAt: step.requestedAt };
}

export function isSuperseded({ request, requestedAt }: Stamp, fence?: Fence, tombstone?: Tombstone): boolean {
  if (tombstone && (requestedAt < tombstone.deletedAt || tombstone.requests.includes(request))) return true;
  if (!fence || fence.request === request) return false;
  return requestedAt < fence.requestedAt || fence.pastRequests.includes(request);
}

/** The fence with this request as its newest. */
export function advanced(fence: Fence | undefined, stamp: Stamp): Fence {
  if (!fence) return { ...stamp, pastRequests: [] };
  const { request, requestedAt, pastRequests } = fence;
  if (request === stamp.request) return { request, requestedAt, pastRequests };
  return { ...stamp, pastRequests: remembering(pastRequests, request) };
}

/** The fence with a superseded request among its past ones. Undefined if it knows that request already. */
export function withSuperseded<F extends Fence>(fence: F, request: string): F | undefined {
  if (fence.request === request || fence.pastRequests.includes(request)) return undefined;
  return { ...fence, pastRequests: remembering(fence.pastRequests, request) };
}

/** A repeated Delete finds no fence, and must not wipe what the first one knew. */
export function mergeTombstones(earlier: Tombstone | undefined, later: Tombstone): Tombstone {
  return {
    deletedAt: Math.max(later.deletedAt, earlier?.deletedAt ?? 0),
    requests: remembering(earlier?.requests ?? [], ...later.requests),
    paths: later.paths ?? earlier?.paths,
  };
}

function remembering(requests: string[], ...more: string[]): string[] {
  return [...new Set([...requests, ...more])].slice(-REMEMBERED_REQUESTS);
}
