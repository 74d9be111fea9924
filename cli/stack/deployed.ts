// The deployed side. CloudFormation keeps properties and attributes to itself, so they are worked out again.
import { randomUUID } from 'node:crypto';
import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import type { Plan, PlanCall } from '../../lambdas/contract/plan.ts';
import type { ResourceRequest } from '../../lambdas/contract/request.ts';
import { Failure, orElse } from '../../lambdas/runtime/errors.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { parameterValue } from '../template/parameters.ts';
import { referencesIn } from '../template/references.ts';
import { isKubernetesType, SSM_PARAMETER } from '../template/resource-types.ts';
import { callOf } from '../template/source.ts';
import { holdsUnknown, unknownValue, withoutOrigins } from '../template/stand-ins.ts';
import type { ResourceDefinition } from '../template/template.ts';
import { emptyStack } from './empty-stack.ts';
import { NotPlannable } from './failures.ts';
import { remembered } from './remembered.ts';
import { Side } from './side.ts';
import type { Cloud, DeployedStack } from './types.ts';

const LOCATING = ['ServiceToken', 'ClusterName', 'KubeConfigPath', 'KubeConfigKmsContext', 'KubeContext', 'RoleArn'];
const FETCHED = ['Url', 'Chart', 'RepoUrl', 'Version', 'ChartBucket', 'ChartKey', 'CustomValueYaml'];

export class Deployed {
  readonly cloud: Cloud;
  readonly stack: DeployedStack;
  readonly side: Side;
  /** Those that CloudFormation hides and the user did not give are unknown values. */
  readonly noEchoValues: string[];
  readonly #parameters: Map<string, Json>;
  readonly #drifts = new Map<string, Promise<Plan>>();
  readonly #children = new Map<string, Promise<Deployed>>();

  /** `passed` stands in for the values of NoEcho parameters. */
  constructor(cloud: Cloud, stack: DeployedStack, passed: ReadonlyMap<string, string> = new Map()) {
    this.cloud = cloud;
    this.stack = stack;
    const values = [...stack.template.parameters].map(([name, definition]): [string, Json] => {
      const { given, resolved } = stack.parameters.get(name) ?? {};
      return [name, parameterValue(definition, resolved ?? given ?? passed.get(name) ?? this.hiddenValue(name))];
    });
    this.noEchoValues = values.filter(([name]) => !stack.parameters.has(name)).map(([, value]) => String(value));
    this.#parameters = new Map(values);
    this.side = this.#sideWith(this.#parameters);
  }

  get definitions(): ResourceDefinition[] {
    return [...this.stack.template.resources.values()].filter(({ logicalId }) => this.has(logicalId));
  }

  has(logicalId: string): boolean {
    return this.stack.physicalIds.has(logicalId) && this.side.graph.has(logicalId);
  }

  hiddenValue(parameter: string): string {
    return unknownValue(this.stack.id, parameter);
  }

  /** This side, if the NoEcho parameters that it hides had these values already. */
  assuming(parameters: ReadonlyMap<string, Json>): { side: Side; assumed: string[] } {
    const assumed = [...parameters].filter(
      ([name, value]) => holdsUnknown(this.#parameters.get(name)) && !holdsUnknown(value),
    );
    const side = assumed.length > 0 ? this.#sideWith(new Map([...this.#parameters, ...assumed])) : this.side;
    return { side, assumed: assumed.map(([name]) => name) };
  }

  #sideWith(parameters: Map<string, Json>): Side {
    const { cloud, stack } = this;
    const resource = (id: string, attribute?: string): Promise<Json> => this.value(id, attribute);
    return new Side(cloud, stack.id, stack.template, { parameters, resource, otherStacks: cloud });
  }

  async properties(logicalId: string, side = this.side): Promise<JsonObject> {
    const definition = this.side.definition(logicalId);
    const recorded = this.stack.records.get(logicalId)?.properties;
    return recorded ?? side.properties(definition, !isInterpreted(definition.type));
  }

  async value(logicalId: string, attribute?: string): Promise<Json> {
    const found = this.has(logicalId) ? await this.#find(logicalId, attribute) : undefined;
    return found ?? unknownValue(this.stack.id, logicalId, attribute ?? '');
  }

  child(logicalId: string): Promise<Deployed> {
    return remembered(this.#children, logicalId, async () => {
      const { Parameters } = this.side.graph.has(logicalId) ? await this.properties(logicalId) : {};
      const passed = Object.entries(Parameters ?? {}).map(([name, value]): [string, string] => [name, String(value)]);
      return new Deployed(
        this.cloud,
        await this.cloud.stack(this.stack.physicalIds.get(logicalId) ?? ''),
        new Map(passed),
      );
    });
  }

  /** A nested stack that the deployment would create. */
  newChild(logicalId: string): Deployed {
    return new Deployed(this.cloud, emptyStack(this.stack.id.replace(/\/[^/]*$/, `-${logicalId}/new`)));
  }

  drift(logicalId: string): Promise<Plan> {
    return remembered(this.#drifts, logicalId, async () =>
      this.plan('drift', 'Update', this.side.definition(logicalId), await this.properties(logicalId)),
    );
  }

  /** Asks the gateway about the event that CloudFormation would send. */
  async plan(
    mode: PlanCall['Plan'],
    RequestType: ResourceRequest['RequestType'],
    definition: ResourceDefinition,
    properties: JsonObject,
  ): Promise<Plan> {
    const Request = await this.#request(RequestType, definition, properties);
    return this.cloud.plan(String(properties.ServiceToken), { Plan: mode, Request });
  }

  /** While an update runs, a resource may be in only one of two templates. It is then looked for where its siblings are. */
  async status(logicalId: string, type: string): ReturnType<Cloud['status']> {
    const isKnown = this.side.graph.has(logicalId);
    const model = isKnown ? logicalId : this.definitions.find((other) => isKubernetesType(other.type))?.logicalId;
    if (!model) throw new Failure('It is not in the template that CloudFormation shows. Ask again after the update');
    const all = await this.properties(model);
    const place = Object.entries(all).filter(([name]) => [...LOCATING, 'StateNamespace'].includes(name));
    const properties = isKnown ? all : { ...Object.fromEntries(place), Wait: 'true' };
    const Request = await this.#request('Delete', { logicalId, type }, properties);
    return this.cloud.status(String(all.ServiceToken), { Plan: 'status', Request });
  }

  async #request(
    RequestType: ResourceRequest['RequestType'],
    { logicalId, type }: Pick<ResourceDefinition, 'logicalId' | 'type'>,
    properties: JsonObject,
  ): Promise<ResourceRequest> {
    const open = [...LOCATING, ...(RequestType === 'Delete' ? [] : FETCHED)].find((name) =>
      holdsUnknown(properties[name]),
    );
    if (open) throw new NotPlannable(`${open} is not known yet. Give it with -p or --set to see the objects`);
    if (typeof properties.ServiceToken !== 'string') throw new Failure('ServiceToken is required');
    return {
      RequestType,
      RequestId: randomUUID(),
      StackId: this.stack.id,
      LogicalResourceId: logicalId,
      ResourceType: type,
      PhysicalResourceId: RequestType === 'Create' ? undefined : this.stack.physicalIds.get(logicalId),
      ResourceProperties: withoutOrigins(properties),
      OldResourceProperties: RequestType === 'Update' ? withoutOrigins(await this.properties(logicalId)) : undefined,
    };
  }

  async #find(logicalId: string, attribute?: string): Promise<Json | undefined> {
    const { records, physicalIds } = this.stack;
    const known = records.get(logicalId)?.value(attribute);
    if (known !== undefined) return known;
    if (attribute === undefined) return physicalIds.get(logicalId);
    const { type } = this.side.definition(logicalId);
    if (type === NESTED_STACK)
      return (await this.child(logicalId)).stack.outputs.get(attribute.replace('Outputs.', ''));
    if (type === SSM_PARAMETER) return (await this.properties(logicalId))[attribute];
    const output = this.#outputOf(logicalId, attribute);
    if (output !== undefined) return output;
    if (isKubernetesType(type)) return (await this.drift(logicalId).catch(orElse(undefined)))?.attributes[attribute];
    return attribute === 'Arn' ? this.#arnOf(logicalId, type) : undefined;
  }

  #outputOf(logicalId: string, attribute: string): string | undefined {
    const [name = ''] =
      [...this.stack.template.outputs].find(([, { Value }]) => {
        const [reference] = callOf(Value)?.[0] === 'Fn::GetAtt' ? referencesIn(Value) : [];
        return reference?.name === logicalId && reference.attribute === attribute;
      }) ?? [];
    return this.stack.outputs.get(name);
  }

  /** The ARNs that follow from a physical id. The first is how a provider in the same stack is reached. */
  async #arnOf(logicalId: string, type: string): Promise<string | undefined> {
    const [, partition, , region, account] = this.stack.id.split(':');
    const name = this.stack.physicalIds.get(logicalId);
    if (type === 'AWS::Lambda::Function') return `arn:${partition}:lambda:${region}:${account}:function:${name}`;
    if (type === 'AWS::S3::Bucket') return `arn:${partition}:s3:::${name}`;
    if (type === 'AWS::KMS::Key') return `arn:${partition}:kms:${region}:${account}:key/${name}`;
    if (type === 'AWS::IAM::Role')
      return `arn:${partition}:iam::${account}:role${(await this.properties(logicalId)).Path ?? '/'}${name}`;
    return undefined;
  }
}

/** Whether the properties' values matter here, beyond being equal or not. */
export function isInterpreted(type: string): boolean {
  return isKubernetesType(type) || type === NESTED_STACK || type === SSM_PARAMETER;
}
