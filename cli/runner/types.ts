import type { JsonObject } from '../../lambdas/contract/json.ts';
import type { ParameterStore } from '../stack/parameter-store.ts';
import type { OutputReference } from '../template/evaluate.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';

/** A resource as a template wants it. */
export interface DesiredResource {
  stackId: string;
  template: Template;
  definition: ResourceDefinition;
  properties: JsonObject;
  needs: string[];
  deletionPolicy: string;
  updateReplacePolicy: string;
}

export interface Resource extends DesiredResource {
  physicalId: string;
  attributes: JsonObject;
  noEcho?: boolean;
  status: string;
}

export interface ProviderResult {
  failure?: string;
  /** After a failed Create, no id means that there is nothing to delete. */
  physicalId?: string;
  attributes?: JsonObject;
  noEcho?: boolean;
}

/** Carries out one kind of resource. Aborting the signal cancels the wait, not the work. */
export interface Provider {
  create(desired: DesiredResource, signal: AbortSignal): Promise<ProviderResult>;
  update(desired: DesiredResource, current: Resource, signal: AbortSignal): Promise<ProviderResult>;
  delete(current: Resource, isCreateRollback: boolean): Promise<ProviderResult>;
  /** Only for a resource with resources of its own, which follow their parent's phases. */
  nested?: {
    rollBack(current: Resource): Promise<ProviderResult>;
    cleanUp(current: Resource): Promise<void>;
    contents(current: Resource): Resource[];
  };
}

export interface StackEvent {
  time: string;
  /** The root stack's name, then the logical id of each nested stack. */
  stack: string;
  logicalId: string;
  type: string;
  status: string;
  reason?: string;
  physicalId?: string;
}

export interface StackResult {
  succeeded: boolean;
  status: string;
  /** The first failure, which is the one to fix. */
  reason?: string;
  /** With NoEcho values masked. */
  outputs: Record<string, string>;
}

export interface RunnerOptions {
  /** The function behind a ServiceToken; undefined skips the resource. By default our Kubernetes types go to `gateway`. */
  functionFor?(type: string, serviceToken: string): string | undefined;
  /** `Resource`, `Resource.Attribute` or an export's name, for what is skipped or belongs to no stack here. */
  values?: ReadonlyMap<string, string>;
  /** A value for a parameter that has none. */
  parameterFallback?(template: Template, name: string): string | undefined;
  /** May change a resource's properties once they are evaluated. */
  adapt?(definition: ResourceDefinition, properties: JsonObject): Promise<JsonObject>;
  /** Reads a nested stack's template, in place of the search for a local file. */
  readNested?(url: string): Promise<Template>;
  /** Runs before any resource is touched, for root and nested templates. Throw to refuse one. */
  checkTemplate?(template: Template): void;
  /** After a failure nothing is cancelled or undone, and the stack waits for a retry or a delete. */
  disableRollback?: boolean;
  /** How long running resources get to finish after another has failed. */
  cancelAfterMs?: number;
  /** Whether a replacement that rolls back gets a reverse Update before its Delete. AWS does not say. */
  reversesReplacements?: boolean;
  onEvent?(event: StackEvent): void;
  onWarning?(message: string): void;
}

/** What a stack needs of the account that it is in. */
export interface AccountContext {
  readonly options: RunnerOptions;
  readonly ssm: ParameterStore;
  providerOf(resource: Pick<DesiredResource, 'definition' | 'properties'>): Provider;
  exporterOf(name: string): { id: string; name: string } | undefined;
  importerOf(name: string): { name: string } | undefined;
  importValue(name: string): string;
  stackOutput(reference: OutputReference): string;
  /** Resolves when no function is at work for this root stack or its nested ones. */
  idle(rootId: string): Promise<void>;
  hide(value: string): void;
  mask(text: string): string;
}

/** What the work on a resource needs of the stack that it is in. */
export interface StackContext {
  readonly account: AccountContext;
  readonly id: string;
  readonly resources: Map<string, Resource>;
  /** What DeletionPolicy, UpdateReplacePolicy or OnDelete said to retain. */
  readonly retained: Resource[];
  announce(
    subject: Pick<ResourceDefinition, 'logicalId' | 'type'>,
    status: string,
    reason?: string,
    physicalId?: string,
  ): void;
}
