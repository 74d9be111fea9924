import { stackName } from '../contract/request.ts';
import { allPages } from './paging.ts';
import { type AwsCall, callAws, ignoring, type Timed } from './sdk.ts';

/** Undefined for a stack that CloudFormation does not know, as when a template is tried locally. */
export async function stackStatus(scope: Timed, StackName: string): Promise<string | undefined> {
  const { CloudFormationClient, DescribeStacksCommand } = await import('./clients/cloudformation.ts');
  const output = await callAws(scope, about(StackName, 'DescribeStacks'), (config) =>
    new CloudFormationClient(config).send(new DescribeStacksCommand({ StackName })),
  ).catch(ignoring('ValidationError'));
  return output?.Stacks?.[0]?.StackStatus;
}

export async function physicalIdsOf(scope: Timed, StackName: string): Promise<string[]> {
  const { CloudFormationClient, ListStackResourcesCommand } = await import('./clients/cloudformation.ts');
  return allPages(async (NextToken) => {
    const page = await callAws(scope, about(StackName, 'ListStackResources'), (config) =>
      new CloudFormationClient(config).send(new ListStackResourcesCommand({ StackName, NextToken })),
    );
    return {
      items: page.StackResourceSummaries?.flatMap((item) => item.PhysicalResourceId ?? []),
      next: page.NextToken,
    };
  });
}

function about(stackId: string, operation: string): AwsCall {
  const doing = `tell whether the stack ${stackName(stackId)} is being deleted`;
  return { service: 'CloudFormation', action: `cloudformation:${operation}`, resource: stackId, doing };
}
