import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import type { ObjectChange, Plan, PlanCall } from '../../lambdas/contract/plan.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';

/** All that CloudFormation tells about a stack. It does not tell resources' properties or attributes. */
export interface DeployedStack {
  id: string;
  status: string;
  template: Template;
  /** A NoEcho parameter is left out. */
  parameters: Map<string, { given: string; resolved?: string }>;
  physicalIds: Map<string, string>;
  outputs: Map<string, string>;
}

/** The reads that `diff` and `drift` make. */
export interface Cloud {
  stack(nameOrId: string): Promise<DeployedStack>;
  exports(): Promise<Map<string, string>>;
  readSsm(name: string): Promise<string | undefined>;
  /** Rejects with the worker's reason when it cannot plan. */
  plan(serviceToken: string, call: PlanCall): Promise<Plan>;
  /** `Resource`, `Resource.Attribute` or an export's name, as the user gave them. */
  values: ReadonlyMap<string, string>;
  rehearsal?: Rehearsal;
}

/** Under `try` we are CloudFormation, and so know what it would not tell. */
export interface Rehearsal {
  parameterFallback?(template: Template, name: string): string | undefined;
  adapt?(definition: ResourceDefinition, properties: JsonObject): Promise<JsonObject>;
  noEchoValues: Iterable<string>;
  importValue(name: string): string;
  deployedProperties(stackId: string, logicalId: string): JsonObject | undefined;
  deployedValue(stackId: string, logicalId: string, attribute?: string): Json | undefined;
  /** What a skipped resource will give. Undefined for any other. */
  skippedValue(definition: ResourceDefinition, properties: JsonObject, attribute?: string): string | undefined;
}

export interface ResourceDiff {
  /** The logical id, after those of the nested stacks that hold it. */
  resource: string;
  type: string;
  /** What CloudFormation would do with the resource. Absent for drift. */
  action?: 'create' | 'update' | 'replace' | 'delete' | 'retain';
  changes: ObjectChange[];
  note?: string;
  error?: string;
}

export interface Comparison {
  mode: PlanCall['Plan'];
  stack: string;
  /** Only those that differ or could not be compared. */
  resources: ResourceDiff[];
}
