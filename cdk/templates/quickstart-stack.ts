import { type App, Aws, CfnCondition, CfnRule, CfnStack, Fn, Token } from 'aws-cdk-lib';
import { acknowledge } from '../acknowledge.ts';
import { choose, KEY_PREFIX, PlainStack } from './plain-stack.ts';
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

/** A parent with the EKS Quick Start's parameters: the provider, then a workload stack that is deleted before it. */
export class QuickStartStack extends PlainStack {
  constructor(app: App) {
    super(app, 'quickstart', 'cfn-kube: the provider and a nested workload stack, for an existing EKS cluster');
    const clusterName = this.text('KubeClusterName', CLUSTER_NAME);
    const vpcId = this.text('VPCID', VPC_ID);
    const subnetIds = this.parameter('K8sSubnetIds', SUBNET_IDS).valueAsList;
    const groupId = this.text('ControlPlaneSecurityGroup', {
      type: 'AWS::EC2::SecurityGroup::Id',
      description: "The control plane's security group. It gets a rule that admits the workers.",
    });
    const shared = Object.fromEntries(Object.entries(SHARED).map(([name, props]) => [name, this.text(name, props)]));
    requireKeyWithPath(this, shared.KubeConfigPath as string, shared.KubeConfigKmsKeyArn as string);
    const { bucket, prefix, codeBucket, templateUrl } = this.#addLocation();
    const workloadTemplate = this.text('WorkloadTemplate', {
      description:
        "The workload's template, under QSS3KeyPrefix. If its parameters are not those of templates/workload.yaml, make its parent with cfn-kube parent.",
      default: 'templates/workload.yaml',
    });

    const provider = new CfnStack(this, 'ProviderStack', {
      templateUrl: templateUrl('templates/provider.yaml'),
      parameters: {
        ClusterName: clusterName,
        VpcId: vpcId,
        SubnetIds: Fn.join(',', subnetIds),
        ControlPlaneSecurityGroup: groupId,
        CodeBucket: codeBucket,
        CodeKeyPrefix: prefix,
        ...shared,
        ...this.#addSettings(`arn:${Aws.PARTITION}:s3:::${bucket}/${prefix}*`),
      },
    });
    acknowledge(this, 'CloudFormation-Validate::W2509', 'ReadableSecretArns is no password.');
    const fromProvider = (name: string): string => provider.getAtt(`Outputs.${name}`).toString();
    new CfnStack(this, 'WorkloadStack', {
      templateUrl: templateUrl(workloadTemplate),
      parameters: {
        KubeManifestLambdaArn: fromProvider('ServiceToken'),
        HelmLambdaArn: fromProvider('ServiceToken'),
        KubeConfigPath: fromProvider('KubeConfigPath'),
        KubeConfigKmsContext: fromProvider('KubeConfigKmsContext'),
        KubeClusterName: clusterName,
        QSS3BucketName: bucket,
        QSS3KeyPrefix: prefix,
      },
    });
    this.output('KubeManifestLambdaArn', fromProvider('ServiceToken'), 'The ServiceToken of every Kubernetes type.');
    this.output('HelmLambdaArn', fromProvider('ServiceToken'), 'The same function.');
    this.output('KubeConfigPath', fromProvider('KubeConfigPath'), 'The encrypted kubeconfig.');
    this.output('WorkerRoleArn', fromProvider('WorkerRoleArn'), "The provider's identity in the cluster.");
  }

  /** The provider's other parameters. The workers may always read `published`, which holds the example's chart. */
  #addSettings(published: string): Record<string, string> {
    const grants = Object.keys(GRANTS).map((name) => [name, grantParameter(name)] as const);
    const settings = [...Object.entries(SETTINGS), ...grants].map(([name, props]) => {
      const value = Token.asString(this.parameter(name, props).value);
      const isDefault = new CfnCondition(this, `LeavesOut${name}`, {
        expression: Fn.conditionEquals(value, String(props.default)),
      });
      const [plain, given] =
        name === 'ReadableObjectArns' ? [published, `${published},${value}`] : [Aws.NO_VALUE, value];
      return [name, choose(isDefault, plain, given)];
    });
    return Object.fromEntries(settings);
  }

  #addLocation(): { bucket: string; prefix: string; codeBucket: string; templateUrl(key: string): string } {
    const bucket = this.text('QSS3BucketName', { description: 'The bucket that "cfn-kube publish" filled.' });
    const prefix = this.text('QSS3KeyPrefix', {
      description: 'The prefix that it printed. A new one upgrades.',
      ...KEY_PREFIX,
    });
    const bucketRegion = this.text('QSS3BucketRegion', {
      description: "Its region. Default: the stack's.",
      default: '',
    });
    const zipsBucket = this.text('LambdaZipsBucketName', {
      description: 'If that bucket is in another region: one in this region, published to under the same prefix.',
      default: '',
    });
    new CfnRule(this, 'CodeInThisRegion', {
      ruleCondition: Fn.conditionEquals(zipsBucket, ''),
      assertions: [
        {
          assert: Fn.conditionOr(Fn.conditionEquals(bucketRegion, ''), Fn.conditionEquals(bucketRegion, Aws.REGION)),
          assertDescription:
            'Lambda reads code only from its own region. Publish there too, and set LambdaZipsBucketName.',
        },
      ],
    });
    const region = choose(this.isSet('HasBucketRegion', bucketRegion), bucketRegion, Aws.REGION);
    return {
      bucket,
      prefix,
      codeBucket: choose(this.isSet('HasZipsBucket', zipsBucket), zipsBucket, bucket),
      // Path style, since a bucket name with a dot does not match S3's certificate.
      templateUrl: (key) => `https://s3.${region}.${Aws.URL_SUFFIX}/${bucket}/${prefix}${key}`,
    };
  }
}
