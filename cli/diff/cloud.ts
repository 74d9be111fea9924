import {
  CloudFormationClient,
  DescribeStacksCommand,
  GetTemplateCommand,
  paginateListExports,
  paginateListStackResources,
} from '@aws-sdk/client-cloudformation';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { Plan, PlanCall, PlanResult } from '../../lambdas/contract/plan.ts';
import { stackName } from '../../lambdas/contract/request.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { ParameterStore } from '../runner/parameter-store.ts';
import type { Aws } from '../sandbox/types.ts';
import { NO_ECHO } from '../template/parameters.ts';
import { parseTemplate } from '../template/read.ts';
import type { Cloud, DeployedStack } from './types.ts';

/** Each takes a gateway and a worker, and a new account may run only about ten functions at once. */
const PARALLEL_PLANS = 4;
const READ_MS = 30_000;
/** A little over the longest that a function can run. */
const PLAN_MS = 910_000;

/** With no `config`, the SDK finds the account, the region and the endpoint in its usual places. */
export function connect(values: Cloud['values'], config: Partial<Aws['clientConfig']> = {}): Cloud {
  const within = (requestTimeout: number) => ({
    ...config,
    requestHandler: { connectionTimeout: 10_000, requestTimeout, throwOnRequestTimeout: true },
  });
  const client = new CloudFormationClient(within(READ_MS));
  const lambda = new LambdaClient(within(PLAN_MS));
  const ssm = new ParameterStore(within(READ_MS));
  const lanes: unknown[] = Array.from({ length: PARALLEL_PLANS });
  let exports: Promise<Map<string, string>> | undefined;
  return {
    values,
    stack: (name) => readStack(client, name).catch(explained(`Cannot read the stack ${stackName(name)}`)),
    exports: () => (exports ??= readExports(client).catch(explained("Cannot list the region's exports"))),
    readSsm: (name) => ssm.read(name).catch(explained(`Cannot read the SSM parameter ${name}`)),
    plan(serviceToken, call) {
      const planning = Promise.resolve(lanes.shift()).then(() => plan(lambda, serviceToken, call));
      lanes.push(planning.catch(() => undefined));
      return planning;
    },
  };
}

function explained(what: string): (error: unknown) => never {
  return (cause) => {
    const advice = /Region is missing/.test(messageOf(cause)) ? '. Give --region, or set AWS_REGION' : '';
    throw new Failure(`${what}: ${messageOf(cause)}${advice}`, { cause });
  };
}

async function readStack(client: CloudFormationClient, name: string): Promise<DeployedStack> {
  const [stack] = (await client.send(new DescribeStacksCommand({ StackName: name }))).Stacks ?? [];
  const { StackId: id = name, StackStatus: status = '', Parameters = [], Outputs = [] } = stack ?? {};
  const { TemplateBody = '' } = await client.send(
    new GetTemplateCommand({ StackName: id, TemplateStage: 'Processed' }),
  );
  const physicalIds = new Map<string, string>();
  for await (const page of paginateListStackResources({ client }, { StackName: id })) {
    for (const { LogicalResourceId = '', PhysicalResourceId, ResourceStatus } of page.StackResourceSummaries ?? []) {
      if (PhysicalResourceId && ResourceStatus !== 'DELETE_COMPLETE')
        physicalIds.set(LogicalResourceId, PhysicalResourceId);
    }
  }
  const visible = Parameters.filter(({ ParameterValue }) => ParameterValue !== NO_ECHO);
  return {
    id,
    status,
    template: parseTemplate(TemplateBody, `the deployed template of ${stackName(id)}`),
    parameters: new Map(
      visible.map(({ ParameterKey = '', ParameterValue: given = '', ResolvedValue: resolved }) => [
        ParameterKey,
        { given, resolved },
      ]),
    ),
    physicalIds,
    outputs: new Map(
      Outputs.flatMap(({ OutputKey = '', OutputValue = '' }) =>
        /^\*{4,5}$/.test(OutputValue) ? [] : [[OutputKey, OutputValue]],
      ),
    ),
  };
}

async function readExports(client: CloudFormationClient): Promise<Map<string, string>> {
  const exports = new Map<string, string>();
  for await (const page of paginateListExports({ client }, {})) {
    for (const { Name = '', Value = '' } of page.Exports ?? []) exports.set(Name, Value);
  }
  return exports;
}

async function plan(lambda: LambdaClient, FunctionName: string, call: PlanCall): Promise<Plan> {
  const { Payload, FunctionError } = await lambda
    .send(new InvokeCommand({ FunctionName, Payload: JSON.stringify(call) }))
    .catch(explained(`Cannot invoke ${FunctionName}`));
  const result: PlanResult | { status?: undefined; errorMessage?: string } | null = JSON.parse(
    Payload?.transformToString() || 'null',
  );
  if (result?.status === 'planned') return result;
  if (result?.status === 'failed') throw new Failure(result.reason);
  const detail = FunctionError ? `: ${result?.errorMessage}` : '';
  throw new Failure(`${FunctionName} gave no plan${detail}. Is it cfn-kube's gateway?`);
}
