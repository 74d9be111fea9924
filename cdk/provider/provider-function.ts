import { Duration, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction, type NodejsFunctionProps } from 'aws-cdk-lib/aws-lambda-nodejs';
import * as logs from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { acknowledge, acknowledgeWildcard } from '../acknowledge.ts';
import { type FunctionName, functionCode } from './code.ts';
import type { KubeProviderProps } from './props.ts';

export type FunctionSettings = Pick<KubeProviderProps, 'codeLocation' | 'logRetention' | 'environment'>;

/** The one variable of the workers' that the functions outside the VPC need too. A proxy there would cut them off. */
export function fipsSettingOf({ environment }: FunctionSettings): Record<string, string> | undefined {
  const { AWS_USE_FIPS_ENDPOINT } = environment ?? {};
  return AWS_USE_FIPS_ENDPOINT === undefined ? undefined : { AWS_USE_FIPS_ENDPOINT };
}

export const MEMORY_MB: Record<FunctionName, number> = { gateway: 512, manifest: 1024, helm: 1024, helpers: 512 };

const DESCRIPTIONS: Record<FunctionName, string> = {
  gateway: 'cfn-kube: takes requests from CloudFormation and answers them',
  manifest: 'cfn-kube: applies, reads and patches Kubernetes objects',
  helm: 'cfn-kube: runs Helm',
  helpers: 'cfn-kube: writes kubeconfigs and cleans up',
};

interface ProviderFunctionProps extends Omit<FunctionSettings, 'environment'> {
  readonly name: FunctionName;
  readonly role: iam.IRole;
  readonly options?: NodejsFunctionProps;
}

/** One of the four functions, with its log group. It has no fixed name, so no update can replace it. */
export class ProviderFunction extends Construct {
  readonly function: NodejsFunction;
  readonly #role: iam.IRole;

  constructor(
    scope: Construct,
    id: string,
    { name, role, options, codeLocation, logRetention }: ProviderFunctionProps,
  ) {
    super(scope, id);
    this.#role = role;
    // Retained: after a failed first deployment, the failure's message points here.
    const logGroup = new logs.LogGroup(this, 'Logs', { retention: logRetention ?? logs.RetentionDays.THREE_MONTHS });
    role.addToPrincipalPolicy(allow(['logs:CreateLogStream', 'logs:PutLogEvents'], [logGroup.logGroupArn]));
    this.function = new NodejsFunction(this, 'Function', {
      description: DESCRIPTIONS[name],
      code: functionCode(name, codeLocation),
      handler: 'index.handler',
      runtime: lambda.Runtime.NODEJS_24_X,
      architecture: lambda.Architecture.X86_64,
      timeout: Duration.minutes(15),
      role,
      logGroup,
      ...options,
      memorySize: options?.memorySize ?? MEMORY_MB[name],
    });
    acknowledge(
      this.function,
      'AwsSolutions-L1',
      'The bundles are built and tested for this runtime; it changes with a release of cfn-kube.',
    );
  }

  /** Lets the function go on in a new invocation of itself, as often as one request needs. */
  allowHandOver(onFailureArn?: string): void {
    // Not in the role's default policy: the function waits for that one, and this one names the function.
    new iam.Policy(this, 'HandOver', {
      roles: [this.#role],
      statements: [allow(['lambda:InvokeFunction'], [this.function.functionArn])],
    });
    this.function.configureAsyncInvoke({
      // Lambda's own limits would go on for hours after CloudFormation has stopped listening.
      maxEventAge: Duration.minutes(30),
      retryAttempts: 1,
      onFailure: onFailureArn ? { bind: () => ({ destination: onFailureArn }) } : undefined,
    });
  }
}

export function functionRole(scope: Construct, id: string): iam.Role {
  return new iam.Role(scope, id, { assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com') });
}

/**
 * An event does not say whether it is part of a rollback, so a function asks about the event's stack and its root.
 * That may be any stack that can invoke it, and CloudFormation invokes only within a region.
 */
export function allowReadingStacks(role: iam.IRole, actions: string[]): void {
  const stacks = Stack.of(role).formatArn({ service: 'cloudformation', resource: 'stack', resourceName: '*' });
  role.addToPrincipalPolicy(allow(actions, [stacks]));
  acknowledgeWildcard(role, stacks, 'Any stack of the account and region may use the provider. It only reads.');
}

export function allow(actions: string[], resources: string[], conditions?: iam.Conditions): iam.PolicyStatement {
  return new iam.PolicyStatement({ actions, resources, conditions });
}
