// Parameters that the Quick Start style parent hands to the provider unchanged.
import { type CfnParameterProps, CfnRule, Fn, type Stack } from 'aws-cdk-lib';

export const SHARED = {
  KubeConfigPath: {
    description:
      's3://bucket/key of an existing encrypted kubeconfig. Left empty, a key, a bucket and one are created.',
    default: '',
    allowedPattern: '(s3://[^/]+/.+)?',
    constraintDescription: 'must be empty or an s3://bucket/key URL',
  },
  KubeConfigKmsKeyArn: {
    description: 'With KubeConfigPath, the ARN of the KMS key that encrypted it.',
    default: '',
    allowedPattern: '(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/.+)?',
    constraintDescription: "must be empty or a key's ARN, not an alias",
  },
  KubeConfigKmsContext: {
    description: "The value of QSContext in the kubeconfig's encryption context.",
    default: 'EKSQuickStart',
    minLength: 1,
  },
  CreateAccessEntry: {
    description:
      'Whether to give the workers an EKS access entry. If false, let WorkerRoleArn into the cluster yourself.',
    default: 'true',
    allowedValues: ['true', 'false'],
  },
} satisfies Record<string, CfnParameterProps>;

export const CLUSTER_NAME: CfnParameterProps = {
  description: 'The name of an existing EKS cluster in this account and region.',
  allowedPattern: '[0-9A-Za-z][A-Za-z0-9_-]{0,99}',
  constraintDescription: "must be the cluster's name, not its ARN",
};
export const VPC_ID: CfnParameterProps = { type: 'AWS::EC2::VPC::Id', description: "The cluster's VPC." };
export const SUBNET_IDS: CfnParameterProps = {
  type: 'List<AWS::EC2::Subnet::Id>',
  description: "Private subnets that reach the cluster's API, and AWS through NAT or VPC endpoints.",
};

/** Decrypt is bound to one key, so an existing kubeconfig must come with it. */
export function requireKeyWithPath(stack: Stack, path: string, keyArn: string): CfnRule {
  return new CfnRule(stack, 'ExistingKubeConfig', {
    ruleCondition: Fn.conditionNot(Fn.conditionEquals(path, '')),
    assertions: [
      {
        assert: Fn.conditionNot(Fn.conditionEquals(keyArn, '')),
        assertDescription: 'With KubeConfigPath, set KubeConfigKmsKeyArn to the key that encrypted it.',
      },
    ],
  });
}
