import { Aws, Stack } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { acknowledge } from '../acknowledge.ts';
import { helmLayerCode } from './code.ts';
import { HelperResource } from './helpers.ts';
import type { KubeProviderProps } from './props.ts';
import { allow, ProviderFunction } from './provider-function.ts';
import { WorkerRole } from './worker-role.ts';

const NETWORK_INTERFACE_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

/** The two functions in the VPC. They are deleted first, then their network interfaces, then their role and group. */
export class Workers extends Construct {
  readonly role: iam.Role;
  readonly securityGroup: ec2.SecurityGroup;
  readonly manifest: lambda.Function;
  readonly helm: lambda.Function;

  constructor(scope: Construct, id: string, props: KubeProviderProps & { vpc: ec2.IVpc }) {
    super(scope, id);
    const { vpc, vpcSubnets, environment, codeLocation, logRetention, workerMemorySize: memorySize } = props;
    this.role = this.#createRole();
    // A new description would replace the group.
    this.securityGroup = new ec2.SecurityGroup(this, 'SecurityGroup', { vpc, description: 'cfn-kube workers' });
    const cleanup = this.#createCleanup(vpc);

    const worker = (id: string, name: 'manifest' | 'helm', layers?: lambda.ILayerVersion[]): lambda.Function => {
      const options = { vpc, vpcSubnets, securityGroups: [this.securityGroup], environment, layers, memorySize };
      const created = new ProviderFunction(this, id, { name, role: this.role, codeLocation, logRetention, options });
      // The whole VPC: a route out runs through a NAT gateway, public subnets and an internet gateway, or an endpoint.
      created.function.node.addDependency(cleanup, vpc);
      return created.function;
    };
    this.manifest = worker('Manifest', 'manifest');
    this.helm = worker('Helm', 'helm', [props.helmLayer ?? this.#createLayer(props)]);
  }

  #createRole(): iam.Role {
    // Inline, so that Lambda holds these rights for as long as the role exists: it deletes the interfaces with them.
    const statements = [
      allow(NETWORK_INTERFACE_ACTIONS, ['*']),
      // The condition key is set on calls from the function's code, and not on those that Lambda makes for it.
      new iam.PolicyStatement({
        effect: iam.Effect.DENY,
        actions: NETWORK_INTERFACE_ACTIONS,
        resources: ['*'],
        conditions: {
          ArnLike: { 'lambda:SourceFunctionArn': `arn:${Stack.of(this).partition}:lambda:*:*:function:*` },
        },
      }),
    ];
    const role = new WorkerRole(this, 'Role', {
      assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com'),
      inlinePolicies: { NetworkInterfaces: new iam.PolicyDocument({ statements }) },
    });
    acknowledge(
      role,
      'AwsSolutions-IAM5[Resource::*]',
      'Lambda needs the network interface actions on all resources. The code itself is denied them.',
    );
    return role;
  }

  #createCleanup(vpc: ec2.IVpc): Construct {
    const stack = Stack.of(this);
    const arn = (service: string, resource: string, account?: string): string =>
      stack.formatArn({ service, resource, account });
    const cleanup = new HelperResource(this, 'Cleanup', {
      type: 'Custom::LambdaCleanup',
      properties: { SecurityGroupIds: [this.securityGroup.securityGroupId] },
      statements: [
        allow(['ec2:DescribeNetworkInterfaces'], ['*']),
        allow(['ec2:DeleteNetworkInterface'], [arn('ec2', 'network-interface/*')], {
          // A shared VPC belongs to another account.
          ArnLike: { 'ec2:Vpc': arn('ec2', `vpc/${vpc.vpcId}`, '*') },
        }),
        // The workers' own ARNs would make a cycle. A name that was cut short is denied, which does no harm.
        allow(['lambda:GetFunctionConfiguration'], [arn('lambda', `function:${Aws.STACK_NAME}-*`)]),
      ],
      wildcardReason: 'Describe takes no resource, and AWS picks the names. The rest is bound to the VPC or the stack.',
    });
    cleanup.resource.node.addDependency(this.role.node.defaultChild as Construct);
    return cleanup;
  }

  #createLayer({ codeLocation }: KubeProviderProps): lambda.ILayerVersion {
    return new lambda.LayerVersion(this, 'HelmLayer', {
      description: 'cfn-kube: the Helm binary',
      license: 'Apache-2.0',
      code: helmLayerCode(codeLocation),
    });
  }
}
