// The CloudFormation calls that read a stack, in the service's own XML.
import { isJsonObject, type Json, type JsonObject } from '../../../lambdas/contract/json.ts';
import { stackName } from '../../../lambdas/contract/request.ts';
import type { AwsCall, AwsHandler, HttpReply, StackDescription } from '../types.ts';

type Stacks = ReadonlyMap<string, StackDescription>;

export function describeStacks(stacks: Stacks): AwsHandler {
  return (call) => {
    if (call.operation !== 'DescribeStacks' && call.operation !== 'ListStackResources') return undefined;
    const [id, stack] = stackAskedFor(stacks, call) ?? [];
    if (!id || !stack) return noSuchStack(call);
    if (call.operation === 'DescribeStacks') return queryResult(call, { Stacks: [described(id, stack)] });
    return queryResult(call, { StackResourceSummaries: summaries(stack) });
  };
}

export function noSuchStack(call: AwsCall): HttpReply {
  return queryRefusal('ValidationError', `Stack with id ${stackNameIn(call)} does not exist`);
}

function stackNameIn({ body }: AwsCall): string {
  return new URLSearchParams(body.toString()).get('StackName') ?? '';
}

/** A deleted stack answers to its id only. */
export function stackAskedFor(stacks: Stacks, call: AwsCall): [id: string, stack: StackDescription] | undefined {
  const asked = stackNameIn(call);
  return [...stacks].findLast(
    ([id, { status }]) => id === asked || (stackName(id) === asked && status !== 'DELETE_COMPLETE'),
  );
}

function described(id: string, stack: StackDescription): Json {
  const { status, reason, creationTime, lastUpdatedTime, rootId, parentId, parameters = [], outputs = {} } = stack;
  return {
    StackId: id,
    StackName: stackName(id),
    StackStatus: status,
    StackStatusReason: reason,
    CreationTime: creationTime,
    LastUpdatedTime: lastUpdatedTime,
    DisableRollback: stack.disableRollback ?? false,
    RootId: rootId,
    ParentId: parentId,
    Parameters: parameters.map(({ name, value, resolved }) => ({
      ParameterKey: name,
      ParameterValue: value,
      ResolvedValue: resolved,
    })),
    Outputs: Object.entries(outputs).map(([OutputKey, OutputValue]) => ({ OutputKey, OutputValue })),
  };
}

function summaries({ resources = [] }: StackDescription): Json {
  return resources.map((resource) => ({
    LogicalResourceId: resource.logicalId,
    PhysicalResourceId: resource.physicalId,
    ResourceType: resource.type,
    ResourceStatus: resource.status,
    ResourceStatusReason: resource.reason,
    LastUpdatedTimestamp: resource.time,
  }));
}

export function queryResult({ operation }: AwsCall, content: JsonObject): HttpReply {
  return reply(200, { [`${operation}Response`]: { [`${operation}Result`]: content } });
}

export function queryRefusal(Code: string, Message: string): HttpReply {
  return reply(400, { ErrorResponse: { Error: { Type: 'Sender', Code, Message } } });
}

function reply(status: number, content: JsonObject): HttpReply {
  return { status, headers: { 'content-type': 'text/xml' }, body: xml(content) };
}

function xml(value: Json): string {
  if (Array.isArray(value)) return value.map((member) => xml({ member })).join('');
  if (!isJsonObject(value)) return String(value).replace(/[<>&\r]/g, (char) => `&#${char.charCodeAt(0)};`);
  return Object.entries(value)
    .map(([tag, item]) => (item === undefined ? '' : `<${tag}>${xml(item)}</${tag}>`))
    .join('');
}
