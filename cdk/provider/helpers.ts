import { CustomResource, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { TypeName } from '../../lambdas/contract/routing.ts';
import { acknowledge } from '../acknowledge.ts';
import type { IHelpers } from './props.ts';
import {
  allowReadingStacks,
  type FunctionSettings,
  fipsSettingOf,
  functionRole,
  ProviderFunction,
} from './provider-function.ts';

const SINGLETON_ID = 'CfnKubeHelpers';

/** The helpers function, one for each stack. */
export class Helpers extends Construct implements IHelpers {
  static of(scope: Construct, settings: FunctionSettings = {}): Helpers {
    const stack = Stack.of(scope);
    return (stack.node.tryFindChild(SINGLETON_ID) as Helpers | undefined) ?? new Helpers(stack, settings);
  }

  readonly serviceToken: string;
  readonly role: iam.IRole;
  readonly grantPrincipal: iam.IPrincipal;

  private constructor(stack: Stack, { codeLocation, logRetention, environment }: FunctionSettings) {
    super(stack, SINGLETON_ID);
    this.role = functionRole(this, 'Role');
    this.grantPrincipal = this.role;
    const helpers = new ProviderFunction(this, 'Default', {
      name: 'helpers',
      role: this.role,
      codeLocation,
      logRetention,
      options: { environment: fipsSettingOf({ environment }) },
    });
    helpers.allowHandOver();
    allowReadingStacks(this.role, ['cloudformation:DescribeStacks', 'cloudformation:ListStackResources']);
    this.serviceToken = helpers.function.functionArn;
  }
}

interface HelperResourceProps {
  readonly type: TypeName;
  readonly properties: Record<string, unknown>;
  readonly statements: iam.PolicyStatement[];
  /** Why the statements need a wildcard, if they have one. */
  readonly wildcardReason?: string;
}

/** A helper resource with a policy of its own, so that the shared function depends on none of its users. */
export class HelperResource extends Construct {
  readonly resource: CustomResource;

  constructor(scope: Construct, id: string, { type, properties, statements, wildcardReason }: HelperResourceProps) {
    super(scope, id);
    const helpers = Helpers.of(this);
    const policy = new iam.Policy(this, 'Policy', { roles: [helpers.role], statements });
    if (wildcardReason) acknowledge(policy, 'AwsSolutions-IAM5', wildcardReason);
    this.resource = new CustomResource(this, 'Resource', {
      resourceType: type,
      serviceToken: helpers.serviceToken,
      properties,
    });
    this.resource.node.addDependency(helpers, policy);
  }
}
