// What CloudFormation knows, and a custom resource's event does not say.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stack, StackResourceSummary } from '@aws-sdk/client-cloudformation';
import { type StackState, stackName } from '../contract/request.ts';
import { Failure, TransientFailure } from '../runtime/errors.ts';
import type { Scope } from '../runtime/resource.ts';
import { allPages } from './paging.ts';
import { type AwsCall, awsErrorCode, callAws, ignoring, type Timed } from './sdk.ts';

const PATIENCE_MS = 30_000;

/** Undefined for a stack that CloudFormation does not know. */
export async function describeStack(scope: Timed, StackName: string): Promise<Stack | undefined> {
  const { CloudFormationClient, DescribeStacksCommand } = await import('./clients/cloudformation.ts');
  const output = await callAws(scope, about(StackName, 'DescribeStacks'), (config) =>
    new CloudFormationClient(config).send(new DescribeStacksCommand({ StackName })),
  ).catch(ignoring('ValidationError'));
  return output?.Stacks?.[0];
}

/** `OnStackFailure=DELETE` undoes a failed creation by deleting the stack, which only the reason tells. */
export function isUndoingCreation({ StackStatus, StackStatusReason = '' }: Stack): boolean {
  const hasFailed = StackStatus === 'DELETE_IN_PROGRESS' && /failed to create/.test(StackStatusReason);
  return hasFailed || StackStatus === 'ROLLBACK_IN_PROGRESS';
}

export function isRollingBack(stack: Stack): boolean {
  return /ROLLBACK.*IN_PROGRESS/.test(stack.StackStatus ?? '') || isUndoingCreation(stack);
}

/** A parent rolls back by updating or deleting its nested stacks, so only the root's status tells. */
export async function stackState({ clock, log }: Pick<Scope, 'clock' | 'log'>, stackId: string): Promise<StackState> {
  const scope = { clock: clock.within(PATIENCE_MS) };
  let isNested: boolean | undefined;
  for (;;) {
    try {
      const own = await describeStack(scope, stackId);
      isNested = own && own.RootId !== undefined;
      const root = own?.RootId && !isRollingBack(own) ? await describeStack(scope, own.RootId) : own;
      return { direction: root ? (isRollingBack(root) ? 'rollback' : 'forward') : 'unknown', isNested };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (!(error instanceof TransientFailure) || isDenied(error) || scope.clock.remainingMs < 1000) {
        log.warn(`${error.message}. Going on as if it were not`);
        return { direction: 'unknown', isNested };
      }
      await sleep(500);
    }
  }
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
