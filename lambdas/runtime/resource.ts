// What a resource type is written against.
import type { Contract, PropertiesOf, Shape } from '../contract/fields.ts';
import type { JsonObject } from '../contract/json.ts';
import type { Plan, PlanCall } from '../contract/plan.ts';
import type { ResourceRequest, StackState } from '../contract/request.ts';
import type { ResourceReport } from '../contract/status.ts';
import type { Clock } from './clock.ts';
import type { Log } from './log.ts';
import type { Checkpoint } from './protocol.ts';
import type { ReadOnly } from './read-only.ts';
import type { Redactor } from './redactor.ts';

/** What all code that works for a request needs. */
export interface Scope {
  clock: Clock;
  log: Log;
  redactor: Redactor;
  /** Set in a call through the plan alias. */
  readOnly?: ReadOnly;
}

/** One run of `apply`, `remove` or `plan`. It may be cut short at any point and run again, so it must be idempotent. */
export interface Step<P = unknown> extends Scope {
  request: ResourceRequest;
  /** On Delete nothing is refused: an invalid property is missing, or has its default. */
  properties: P;
  /** On Update, read as leniently as on Delete. */
  oldProperties: P | undefined;
  /** When CloudFormation issued the request. It orders late and duplicate events. */
  requestedAt: number;
  /** Unique to this invocation. */
  id: string;
  /** When Lambda kills this invocation. After that, nothing that it started can be alive. */
  killedAt: number;
  /** Earlier steps of this request that are known to have ended without returning. */
  deadSteps: string[];
  /** Change it in place; the next step gets it. Never put a secret here. */
  checkpoint: Checkpoint;
  /** The id that an earlier step, or this one, fixed. */
  readonly fixedId: string | undefined;
  /** Call before the first write. A Create that fails earlier is known to have written nothing. */
  fixId(physicalId: string): void;
  /** As it stood before the request's first step. A Create is always forward, so CloudFormation is seldom asked. */
  stack: StackState;
}

/** The checkpoint, with the keys that one type keeps in it. */
export function checkpointOf<C>({ checkpoint }: Pick<Step, 'checkpoint'>): Partial<C> {
  return checkpoint;
}

export interface Applied {
  physicalId: string;
  /** The operation fails if these do not fit into the response. */
  attributes?: Record<string, string>;
  /** Dropped from the end until the response fits. */
  spareAttributes?: [name: string, value: string][];
  /** The attribute that says whether any were dropped. */
  truncationFlag?: string;
  noEcho?: boolean;
  /** Has the gateway follow the deployment after the answer, and call `follow` with only these properties. */
  followWith?: JsonObject;
}

export interface ResourceType<S extends Shape = Shape> {
  contract: Contract<S>;
  /** Create and Update. */
  apply(step: Step<PropertiesOf<Contract<S>>>): Promise<Applied>;
  remove(step: Step<PropertiesOf<Contract<S>>>): Promise<void>;
  /** One look at a deployment that the gateway follows. It throws StepPaused to be called again. */
  follow?(step: Step<PropertiesOf<Contract<S>>>): Promise<void>;
  /** Whether the type's own records show that this Update is a rollback. */
  isUndo?(step: Step<PropertiesOf<Contract<S>>>): Promise<boolean>;
  /** Writes nothing. */
  plan?(step: Step<PropertiesOf<Contract<S>>>, mode: PlanCall['Plan']): Promise<Plan>;
  /** Writes nothing. */
  status?(step: Step<PropertiesOf<Contract<S>>>): Promise<ResourceReport>;
}

export function defineResource<S extends Shape>(resource: ResourceType<S>): ResourceType<S> {
  return resource;
}
