// The read-only `status` call: invoke the gateway synchronously with a StatusCall and get a StatusResult.
import type { PlanFailure } from './plan.ts';
import type { ResourceRequest } from './request.ts';

export interface StatusCall {
  Plan: 'status';
  /** The resource's Delete, which is not carried out. Like a Delete, it needs no manifest or chart, and refuses nothing. */
  Request: ResourceRequest;
}

export type StatusResult =
  { status: 'planned'; report: ResourceReport; logGroups: string[] } | ({ status: 'failed' } & PlanFailure);

export interface ResourceReport {
  objects: ObjectHealth[];
  /** What a request for this resource would now be waiting for. */
  waitingFor: string[];
  /** What an Update has dropped, and is still there. `failure` says why it could not be pruned. */
  pending?: { objects: string[]; failure?: string };
  /** What any resource of the stack has left in the cluster instead of deleting it. */
  kept?: KeptObject[];
  /** The ConfigMap that records what the resource holds. */
  inventory?: string;
  /** For `kubectl get -l`. */
  selector?: string;
}

export interface ObjectHealth {
  /** `Kind/namespace/name`, or `Kind/name`. A release itself is `HelmRelease/namespace/name`. */
  object: string;
  /** `failed` is a state that waiting will not cure. */
  health: 'ready' | 'unready' | 'failed' | 'missing';
  /** What its own status says, and what its pods and events say. */
  reason?: string;
  diagnosis?: string;
  /** It is annotated not to be waited for, so it does not make the stack unhealthy. */
  exempt?: boolean;
}

export interface KeptObject {
  object: string;
  /** The logical id that kept it. */
  resource: string;
  why: string;
}
