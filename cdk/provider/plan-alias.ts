// The way in for callers who may only look. A grant on an alias does not cover the bare function.
import { Stack } from 'aws-cdk-lib';
import type * as iam from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { PLAN_ALIAS } from '../../lambdas/contract/plan.ts';
import { allow } from './provider-function.ts';

export function addPlanAlias(scope: Construct, { functionName }: lambda.IFunction): void {
  new lambda.CfnAlias(scope, 'PlanAlias', {
    name: PLAN_ALIAS,
    description: 'cfn-kube: serves only diff, drift and status, and reveals no Secret',
    functionName,
    functionVersion: '$LATEST',
  });
}

export function allowPlanning(principal: iam.IPrincipal, gateway: lambda.IFunction): void {
  const arnOf = (service: string, resource: string, resourceName: string): string =>
    Stack.of(gateway).formatArn({ service, resource, resourceName });
  const statements = [
    allow(['lambda:InvokeFunction'], [`${gateway.functionArn}:${PLAN_ALIAS}`]),
    allow(
      ['cloudformation:DescribeStacks', 'cloudformation:GetTemplate', 'cloudformation:ListStackResources'],
      [arnOf('cloudformation', 'stack', '*')],
    ),
    allow(['cloudformation:ListExports'], ['*']),
    // Every stack of a CDK app reads its bootstrap version.
    allow(['ssm:GetParameter'], [arnOf('ssm', 'parameter', 'cdk-bootstrap/*')]),
  ];
  for (const statement of statements) principal.addToPrincipalPolicy(statement);
}
