// An AWS account, read through its APIs.
import {
  CloudFormationClient,
  DescribeStacksCommand,
  GetTemplateCommand,
  type Output,
  paginateListExports,
  paginateListStackResources,
} from '@aws-sdk/client-cloudformation';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { stackName } from '../../lambdas/contract/request.ts';
import type { OutputReference } from '../template/evaluate.ts';
import { NO_ECHO } from '../template/parameters.ts';
import { parseTemplate } from '../template/read.ts';
import { SSM_PARAMETER } from '../template/resource-types.ts';
import { unknownValue } from '../template/stand-ins.ts';
import { writtenName } from '../template/written-name.ts';
import { assume, type ClientConfig, callerOf, patient } from './clients.ts';
import { emptyStack } from './empty-stack.ts';
import { explained, isMissingStack } from './failures.ts';
import { gatewayCalls } from './gateway.ts';
import { markLostCharacters } from './lost-characters.ts';
import { ParameterStore } from './parameter-store.ts';
import { remembered } from './remembered.ts';
import type { Cloud, DeployedStack, Deployer } from './types.ts';

/** A little over the longest that a function can run. */
const PLAN_MS = 910_000;

const CLOUDFORMATION: Deployer = {
  keepsParameters: true,
  impliedParameter: () => undefined,
  // Each account has its own, and CloudFormation leaves out those with no default subnet.
  zones: (region) => unknownValue('Fn::GetAZs', region),
  sent: async (_definition, properties) => properties,
  foretell(definition, properties, attribute) {
    if (attribute === undefined) return writtenName({ definition, properties });
    return definition.type === SSM_PARAMETER ? properties[attribute] : undefined;
  },
};

/**
 * With no `config`, the SDK finds the account, the region and the endpoint in its usual places. The `others` are tried
 * in turn if it may not invoke a provider.
 */
export function connect(values: Cloud['values'], config: ClientConfig = {}, others: ClientConfig[] = []): Cloud {
  const client = new CloudFormationClient(patient(config));
  const ssm = new ParameterStore(patient(config));
  const outputs = new Map<string, Promise<Map<string, string>>>();
  let exports: Promise<Map<string, string>> | undefined;
  return {
    values,
    deployer: CLOUDFORMATION,
    stack: (name) => readStack(client, name).catch(explained(`Cannot read the stack ${stackName(name)}`)),
    newStackId: (name) => newStackId(config, name),
    async importValue(name) {
      exports ??= readExports(client).catch(explained("Cannot list the region's exports"));
      return (await exports).get(name);
    },
    async stackOutput(reference) {
      const { outputName, ...stack } = reference;
      return (await remembered(outputs, JSON.stringify(stack), () => readOutputs(config, reference))).get(outputName);
    },
    readSsm: (name) => ssm.read(name).catch(explained(`Cannot read the SSM parameter ${name}`)),
    ...gatewayCalls([config, ...others].map((each) => new LambdaClient(patient(each, PLAN_MS)))),
  };
}

async function readStack(client: CloudFormationClient, name: string): Promise<DeployedStack> {
  const [stack] = (await client.send(new DescribeStacksCommand({ StackName: name }))).Stacks ?? [];
  const { StackId: id = name, StackStatus: status = '', Parameters = [], Outputs } = stack ?? {};
  // A change set for a new stack has made it, and it holds nothing yet.
  if (status === 'REVIEW_IN_PROGRESS') return emptyStack(id, status);
  const { TemplateBody = '' } = await client.send(
    new GetTemplateCommand({ StackName: id, TemplateStage: 'Processed' }),
  );
  const { physicalIds, statuses, records } = emptyStack(id);
  for await (const page of paginateListStackResources({ client }, { StackName: id })) {
    for (const resource of page.StackResourceSummaries ?? []) {
      const { LogicalResourceId = '', PhysicalResourceId, ResourceStatus = '', ResourceStatusReason } = resource;
      if (ResourceStatus === 'DELETE_COMPLETE') continue;
      statuses.set(LogicalResourceId, {
        type: resource.ResourceType ?? '',
        status: ResourceStatus,
        reason: ResourceStatusReason,
      });
      if (PhysicalResourceId) physicalIds.set(LogicalResourceId, PhysicalResourceId);
    }
  }
  const visible = Parameters.filter(({ ParameterValue }) => ParameterValue !== NO_ECHO);
  return {
    id,
    status,
    template: parseTemplate(markLostCharacters(TemplateBody), `the deployed template of ${stackName(id)}`),
    parameters: new Map(
      visible.map(({ ParameterKey = '', ParameterValue: given = '', ResolvedValue: resolved }) => [
        ParameterKey,
        { given, resolved },
      ]),
    ),
    physicalIds,
    statuses,
    outputs: visibleOutputs(Outputs),
    records,
  };
}

function visibleOutputs(outputs: Output[] = []): Map<string, string> {
  return new Map(
    outputs.flatMap(({ OutputKey = '', OutputValue = '' }) =>
      /^\*{4,5}$/.test(OutputValue) ? [] : [[OutputKey, OutputValue]],
    ),
  );
}

/** None of a stack that is not there yet. */
async function readOutputs(config: ClientConfig, reference: OutputReference): Promise<Map<string, string>> {
  const { stackName: StackName, outputName, region = config.region, roleArn } = reference;
  try {
    const credentials = roleArn ? await assume(config, roleArn) : config.credentials;
    const client = new CloudFormationClient(patient({ ...config, region, credentials }));
    return visibleOutputs((await client.send(new DescribeStacksCommand({ StackName }))).Stacks?.[0]?.Outputs);
  } catch (error) {
    if (isMissingStack(error)) return new Map();
    const remedy = `. Or give the value with --set ${StackName}.${outputName}=VALUE`;
    return explained(`Cannot read the outputs of the stack ${StackName}`, remedy)(error);
  }
}

async function newStackId(config: ClientConfig, name: string): Promise<string> {
  const { partition, region, account } = await callerOf(config);
  return `arn:${partition}:cloudformation:${region}:${account}:stack/${name}/new`;
}

async function readExports(client: CloudFormationClient): Promise<Map<string, string>> {
  const exports = new Map<string, string>();
  for await (const page of paginateListExports({ client }, {})) {
    for (const { Name = '', Value = '' } of page.Exports ?? []) exports.set(Name, Value);
  }
  return exports;
}
