import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import type { Plan, PlanCall } from '../../lambdas/contract/plan.ts';
import type { ResourceReport, StatusCall } from '../../lambdas/contract/status.ts';
import type { OutputReference } from '../template/evaluate.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';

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
  /** By logical id. CloudFormation keeps these to itself, and what is not here is worked out from the template. */
  records: Map<string, ResourceRecord>;
}

export interface ResourceRecord {
  properties: JsonObject;
  /** `Ref` when there is no attribute. */
  value(attribute?: string): Json | undefined;
}

/** What a template reads from other stacks. Undefined where that cannot be told. */
export interface OtherStacks {
  importValue(name: string): Promise<string | undefined>;
  stackOutput(reference: OutputReference): Promise<string | undefined>;
}

/** Where stacks are deployed, as `diff`, `drift` and `status` read it. */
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
  deployer: Deployer;
}

/** How a template is deployed there. */
export interface Deployer {
  /** Whether a root stack's parameter that is not given keeps its value, as with `aws cloudformation deploy`. */
  keepsParameters: boolean;
  /** For a parameter that has neither a value nor a default. */
  impliedParameter(template: Template, name: string): string | undefined;
  /** What `Fn::GetAZs` gives. */
  zones(region: string): Json;
  /** The properties that a resource is sent, from those that its template gives. */
  sent(definition: ResourceDefinition, properties: JsonObject): Promise<JsonObject>;
  /** What a resource that is not ours will give once it has these properties, if that can be told. */
  foretell(definition: ResourceDefinition, properties: JsonObject, attribute?: string): Json | undefined;
}
