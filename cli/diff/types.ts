import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import type { ObjectChange, Plan, PlanCall } from '../../lambdas/contract/plan.ts';
import type { ResourceReport, StatusCall } from '../../lambdas/contract/status.ts';
import type { OutputReference } from '../template/evaluate.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';

/** All that CloudFormation tells about a stack. It does not tell resources' properties or attributes. */
export interface DeployedStack {
  id: string;
  status: string;
  template: Template;
  /** A NoEcho parameter is left out. */
  parameters: Map<string, { given: string; resolved?: string }>;
  physicalIds: Map<string, string>;
  /** By logical id. A resource whose Create is still running is here, and has no physical id yet. */
  statuses: Map<string, { type: string; status: string; reason?: string }>;
  outputs: Map<string, string>;
}

/** What a template reads from other stacks. Undefined where that cannot be told. */
export interface OtherStacks {
  importValue(name: string): Promise<string | undefined>;
  stackOutput(reference: OutputReference): Promise<string | undefined>;
}

/** The reads that `diff`, `drift` and `status` make. */
export interface Cloud extends OtherStacks {
  /** Rejects with NoSuchStack when there is none. */
  stack(nameOrId: string): Promise<DeployedStack>;
  /** An id such as CloudFormation would give a new stack of this name. */
  newStackId(name: string): Promise<string>;
  readSsm(name: string): Promise<string | undefined>;
  /** Rejects with the worker's reason when it cannot plan. */
  plan(serviceToken: string, call: PlanCall): Promise<Plan>;
  status(serviceToken: string, call: StatusCall): Promise<{ report: ResourceReport; logGroups: string[] }>;
  /** `Resource`, `Resource.Attribute` or an export's name, as the user gave them. */
  values: ReadonlyMap<string, string>;
  emulator?: Emulator;
}

/** Under `try` we are CloudFormation, and so know what it would not tell. */
export interface Emulator {
  parameterFallback?(template: Template, name: string): string | undefined;
  adapt?(definition: ResourceDefinition, properties: JsonObject): Promise<JsonObject>;
  noEchoValues: Iterable<string>;
  importValue(name: string): string;
  deployedProperties(stackId: string, logicalId: string): JsonObject | undefined;
  deployedValue(stackId: string, logicalId: string, attribute?: string): Json | undefined;
  /** What a skipped resource will give. Undefined for any other. */
  skippedValue(definition: ResourceDefinition, properties: JsonObject, attribute?: string): Json | undefined;
}

export interface ResourceDiff {
  /** The logical id, after those of the nested stacks that hold it. */
  resource: string;
  type: string;
  /** Only when several stacks are compared. */
  stack?: string;
  /** What CloudFormation would do with the resource. Absent for drift. */
  action?: 'create' | 'update' | 'replace' | 'delete' | 'retain';
  changes: ObjectChange[];
  note?: string;
  warnings?: string[];
  error?: string;
  /** The deployment is sure to fail with that error. */
  willFail?: boolean;
}

export interface Comparison {
  mode: PlanCall['Plan'];
  /** Of several, the names with commas between them. */
  stack: string;
  /** The stacks that do not exist yet. */
  newStacks?: string[];
  /** Only those that differ or could not be compared. */
  resources: ResourceDiff[];
}
