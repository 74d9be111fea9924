// The CloudFormation calls that `diff` and `drift` make, in the service's own XML.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import type { AwsHandler, HttpReply } from '../sandbox/types.ts';
import { type Account, NO_ECHO } from './account.ts';
import type { Stack } from './stack.ts';

const STACK_READS: Record<string, (stack: Stack) => JsonObject> = {
  DescribeStacks: (stack) => ({ Stacks: [describe(stack)] }),
  GetTemplate: ({ deployment }) => ({ TemplateBody: deployment?.template.text }),
  ListStackResources: ({ resources }) => ({
    StackResourceSummaries: [...resources.values()].map(({ definition, physicalId, status }) => ({
      LogicalResourceId: definition.logicalId,
      PhysicalResourceId: physicalId,
      ResourceType: definition.type,
      ResourceStatus: status,
    })),
  }),
};

export function serveReads(account: Account): AwsHandler {
  return ({ body }) => {
    const query = new URLSearchParams(body.toString());
    const [action, name] = [query.get('Action') ?? '', query.get('StackName') ?? ''];
    const result = (content: JsonObject): HttpReply =>
      reply(200, { [`${action}Response`]: { [`${action}Result`]: content } });
    if (action === 'ListExports') return result({ Exports: exportsOf(account) });
    const read = Object.hasOwn(STACK_READS, action) ? STACK_READS[action] : undefined;
    if (!read)
      return refusal('InvalidAction', `The sandbox serves only ListExports, ${Object.keys(STACK_READS).join(', ')}`);
    const stack = account.find(name);
    return stack ? result(read(stack)) : refusal('ValidationError', `Stack with id ${name} does not exist`);
  };
}

function describe(stack: Stack): JsonObject {
  return {
    StackId: stack.id,
    StackName: stack.name,
    StackStatus: stack.status,
    Parameters: [...(stack.deployment?.parameters ?? [])].map(([ParameterKey, { given, resolved, noEcho }]) => ({
      ParameterKey,
      ParameterValue: noEcho ? NO_ECHO : given,
      ResolvedValue: noEcho ? undefined : resolved,
    })),
    Outputs: Object.entries(stack.shownOutputs).map(([OutputKey, OutputValue]) => ({ OutputKey, OutputValue })),
  };
}

/** With those that were only imported, whose values were made up. */
function exportsOf(account: Account): JsonObject[] {
  const names = account.stacks.flatMap(({ deployment }) =>
    deployment ? [...deployment.exports.keys(), ...deployment.imports] : [],
  );
  return [...new Set(names)].map((Name) => ({
    ExportingStackId: account.exporterOf(Name)?.id,
    Name,
    Value: account.importValue(Name),
  }));
}

function refusal(Code: string, Message: string): HttpReply {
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
