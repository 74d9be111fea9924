// A stack and its resources, for the types that act when it is deleted.
import type { Stack, StackResourceSummary } from '@aws-sdk/client-cloudformation';
import { stackName } from '../contract/request.ts';
import type { Failure } from '../runtime/errors.ts';
import { allPages } from './paging.ts';
import { type AwsCall, awsErrorCode, callAws, ignoring, type Timed } from './sdk.ts';

/** Undefined for a stack that CloudFormation does not know. */
export async function describeStack(scope: Timed, StackName: string): Promise<Stack | undefined> {
  const { CloudFormationClient, DescribeStacksCommand } = await import('./clients/cloudformation.ts');
  const output = await callAws(scope, about(StackName, 'DescribeStacks'), (config) =>
    new CloudFormationClient(config).send(new DescribeStacksCommand({ StackName })),
  ).catch(ignoring('ValidationError'));
  return output?.Stacks?.[0];
}

export function isDenied(error: unknown): error is Failure {
  return /AccessDenied/.test(awsErrorCode(error) ?? '');
}

export async function resourcesOf(scope: Timed, StackName: string): Promise<StackResourceSummary[]> {
  const { CloudFormationClient, ListStackResourcesCommand } = await import('./clients/cloudformation.ts');
  return allPages(async (NextToken) => {
    const page = await callAws(scope, about(StackName, 'ListStackResources'), (config) =>
      new CloudFormationClient(config).send(new ListStackResourcesCommand({ StackName, NextToken })),
    );
    return { items: page.StackResourceSummaries, next: page.NextToken };
  });
}

function about(stackId: string, operation: string): AwsCall {
  const doing = `tell whether the stack ${stackName(stackId)} is rolling back`;
  return { service: 'CloudFormation', action: `cloudformation:${operation}`, resource: stackId, doing };
}
