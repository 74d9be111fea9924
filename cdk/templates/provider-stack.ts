import { Annotations, type App, Aws, CfnCondition, type CfnResource, Fn } from 'aws-cdk-lib';
import * as ec2 from 'aws-cdk-lib/aws-ec2';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as s3 from 'aws-cdk-lib/aws-s3';
import { acknowledge, acknowledgeWildcard } from '../acknowledge.ts';
import { KubeConfig, KubeProvider } from '../index.ts';
import { allowPublicEcrLogin } from '../kubernetes/registries.ts';
import { Helpers } from '../provider/helpers.ts';
import { allow } from '../provider/provider-function.ts';
import { choose, KEY_PREFIX, onlyIf, PlainStack } from './plain-stack.ts';
import {
  CLUSTER_NAME,
  GRANTS,
  grantParameter,
  requireKeyWithPath,
  SETTINGS,
  SHARED,
  SUBNET_IDS,
  VPC_ID,
} from './shared-parameters.ts';

/** KubeProvider, with parameters in place of props. */
export class ProviderStack extends PlainStack {
  constructor(app: App) {
    super(app, 'provider', 'cfn-kube: the functions behind Custom::KubeManifest and Custom::HelmRelease');
    const clusterName = this.text('ClusterName', CLUSTER_NAME);
    const vpc = this.#importVpc();
    const controlPlaneGroupId = this.text('ControlPlaneSecurityGroup', {
      description:
        "The group that gets a rule admitting the workers. Default: the cluster's own; none with KubeConfigPath.",
      default: '',
      allowedPattern: '(sg-[0-9a-f]+)?',
      constraintDescription: "must be empty or a security group's id",
    });
    const bucketName = this.text('CodeBucket', {
      description: 'The bucket, in this region, that "cfn-kube publish" filled.',
    });
    const prefix = this.text('CodeKeyPrefix', {
      description: 'The prefix that it printed. A new one upgrades.',
      ...KEY_PREFIX,
    });
    const codeLocation = { bucket: s3.Bucket.fromBucketName(this, 'Code', bucketName), prefix };
    const logRetention = this.parameter('LogRetentionDays', SETTINGS.LogRetentionDays).valueAsNumber;
    Helpers.of(this, { codeLocation, logRetention });

    const path = this.text('KubeConfigPath', SHARED.KubeConfigPath);
    const keyArn = this.text('KubeConfigKmsKeyArn', SHARED.KubeConfigKmsKeyArn);
    const kmsContext = this.text('KubeConfigKmsContext', SHARED.KubeConfigKmsContext);
    requireKeyWithPath(this, path, keyArn);
    const writesConfig = new CfnCondition(this, 'WritesKubeConfig', { expression: Fn.conditionEquals(path, '') });
    const objectKey = 'kubeconfig.enc';
    const own = new KubeConfig(this, 'KubeConfig', { clusterName, kmsContext, objectKey });
    onlyIf(writesConfig, own);

    const hasGroup = this.isSet('HasControlPlaneGroup', controlPlaneGroupId);
    const groupId = choose(hasGroup, controlPlaneGroupId, own.clusterSecurityGroupId);
    const provider = new KubeProvider(this, 'Provider', {
      vpc,
      clusterName,
      codeLocation,
      logRetention,
      workerMemorySize: this.parameter('WorkerMemorySize', SETTINGS.WorkerMemorySize).valueAsNumber,
      clusterSecurityGroup: ec2.SecurityGroup.fromSecurityGroupId(this, 'ControlPlane', groupId),
      kubeConfig: KubeConfig.fromKubeConfigAttributes(this, 'ChosenKubeConfig', {
        path: choose(writesConfig, own.bucket.s3UrlForObject(objectKey), path),
        key: kms.Key.fromKeyArn(this, 'ChosenKey', choose(writesConfig, own.key.keyArn, keyArn)),
        kmsContext,
      }),
    });
    const knowsGroup = new CfnCondition(this, 'KnowsControlPlaneGroup', {
      expression: Fn.conditionOr(hasGroup, writesConfig),
    });
    onlyIf(knowsGroup, provider.node.findChild('ControlPlaneIngress'));
    const createEntry = this.flag('CreateAccessEntry', true, SHARED.CreateAccessEntry.description);
    onlyIf(createEntry, provider.node.findChild('AccessEntry'));
    // cfn-lint tries the key's empty default, which the rule above forbids wherever the key is used.
    this.addMetadata('cfn-lint', { config: { ignore_checks: ['W1030'] } });
    this.#addGrants(provider);
    this.#addProxy(provider);
    this.#addBoundary();
    this.#addOutputs(provider);
    acknowledge(this, 'CloudFormation-Validate::W1001', 'Fn::If guards the reference.');
    acknowledge(this, 'CloudFormation-Validate::W1030', 'Fn::If leaves out an empty permissions boundary.');
    Annotations.of(this).acknowledgeWarning('@aws-cdk/aws-lambda:codeFromBucketObjectVersionNotSpecified');
  }

  #importVpc(): ec2.IVpc {
    const vpcId = this.text('VpcId', VPC_ID);
    // CDK passes a list that is not known yet on whole, since nothing here picks one subnet.
    const privateSubnetIds = this.parameter('SubnetIds', SUBNET_IDS).valueAsList;
    return ec2.Vpc.fromVpcAttributes(this, 'Vpc', { vpcId, availabilityZones: Fn.getAzs(), privateSubnetIds });
  }

  #addGrants(provider: KubeProvider): void {
    allowPublicEcrLogin(provider);
    for (const [name, { actions }] of Object.entries(GRANTS)) {
      const arns = this.parameter(name, { type: 'CommaDelimitedList', ...grantParameter(name) }).valueAsList;
      const statements = [allow(actions, arns)];
      const policy = new iam.Policy(this, name.replace(/Arns$/, 'Policy'), { roles: [provider.role], statements });
      if (name === 'ChartRepositoryArns') {
        policy.addStatements(allow(['ecr:GetAuthorizationToken'], ['*']));
        acknowledge(policy, 'AwsSolutions-IAM5[Resource::*]', 'A login takes no resource.');
      }
      onlyIf(this.isSet(`Has${name}`, Fn.join('', arns)), policy);
    }
  }

  #addProxy({ manifestFunction, helmFunction }: KubeProvider): void {
    const proxy = this.text('HttpsProxy', SETTINGS.HttpsProxy);
    const Variables = { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: this.text('NoProxy', SETTINGS.NoProxy) };
    const environment = Fn.conditionIf(this.isSet('HasProxy', proxy).logicalId, { Variables }, Aws.NO_VALUE);
    for (const { node } of [manifestFunction, helmFunction]) {
      (node.defaultChild as CfnResource).addPropertyOverride('Environment', environment);
    }
  }

  #addBoundary(): void {
    const arn = this.text('PermissionsBoundary', SETTINGS.PermissionsBoundary);
    const boundary = choose(this.isSet('HasPermissionsBoundary', arn), arn, Aws.NO_VALUE);
    for (const role of this.node.findAll()) if (role instanceof iam.CfnRole) role.permissionsBoundary = boundary;
  }

  #addOutputs(provider: KubeProvider): void {
    const exported = (name: string, value: string, description: string): void =>
      this.output(name, value, description, `${Aws.STACK_NAME}-${name}`);
    exported('ServiceToken', provider.serviceToken, 'For every Kubernetes type.');
    exported('KubeConfigPath', provider.kubeConfigPath, 'The encrypted kubeconfig.');
    exported('KubeConfigKmsContext', provider.kubeConfigKmsContext, 'Its encryption context.');
    exported('WorkerRoleArn', provider.role.roleArn, "The provider's identity in the cluster.");
    exported('WorkerRoleName', provider.role.roleName, 'Attach policies to it for what the workers may read.');
    exported('WorkerSecurityGroupId', provider.securityGroup.securityGroupId, "The workers' security group.");
    const planPolicy = new iam.ManagedPolicy(this, 'PlanPolicy', {
      description: 'cfn-kube: diff, drift and status with --read-only',
    });
    provider.grantPlan(planPolicy);
    const stacks = this.formatArn({ service: 'cloudformation', resource: 'stack', resourceName: '*' });
    const bootstrap = this.formatArn({ service: 'ssm', resource: 'parameter', resourceName: 'cdk-bootstrap/*' });
    for (const arn of ['*', stacks, bootstrap])
      acknowledgeWildcard(planPolicy, arn, 'A plan reads whichever stack it is asked about, and what that imports.');
    exported(
      'PlanPolicyArn',
      planPolicy.managedPolicyArn,
      'Attach it to a role that runs diff, drift or status with --read-only.',
    );
    exported('HelpersServiceToken', provider.helpers.serviceToken, 'For the helper types.');
    exported('HelpersRoleName', provider.helpers.role.roleName, 'Attach policies to it for the helper types you use.');
  }
}
