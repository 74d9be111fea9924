// Parameters that the Quick Start style parent hands to the provider unchanged.
import { type CfnParameterProps, CfnRule, Fn, type Stack } from 'aws-cdk-lib';
import { PULL_ACTIONS } from '../kubernetes/registries.ts';
import { MEMORY_MB } from '../provider/provider-function.ts';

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

/** The parent passes one of these on only when it is set. */
export const SETTINGS = {
  PermissionsBoundary: {
    description: 'The ARN of a managed policy, as the permissions boundary of every role.',
    default: '',
    allowedPattern: '(arn:[a-z-]+:iam::([0-9]{12}|aws):policy/.+)?',
    constraintDescription: "must be empty or a managed policy's ARN",
  },
  HttpsProxy: {
    description: 'A proxy for what the workers reach, as http://host:port. It serves HTTP and HTTPS.',
    default: '',
    allowedPattern: '(https?://\\S+)?',
    constraintDescription: 'must be empty or an http:// or https:// URL',
    noEcho: true,
  },
  NoProxy: {
    description: "With HttpsProxy, the hosts to reach directly, with commas. Name a private cluster's endpoint here.",
    default: '',
  },
  LogRetentionDays: {
    type: 'Number',
    description: "How long the functions' logs are kept.",
    default: '90',
    allowedValues: '1 3 5 7 14 30 60 90 120 150 180 365 400 545 731 1096 1827 2192 2557 2922 3288 3653'.split(' '),
  },
  WorkerMemorySize: {
    type: 'Number',
    description: 'The memory of each worker, in MB. The stated limits need the default.',
    default: MEMORY_MB.manifest,
    minValue: 512,
    maxValue: 10240,
  },
} satisfies Record<string, CfnParameterProps>;

/** A parameter that lists ARNs, and what the workers may then do with them. */
export const GRANTS: Record<string, { what: string; actions: string[] }> = {
  ReadableObjectArns: { what: 'S3 objects with charts, manifests or values', actions: ['s3:GetObject'] },
  ReadableSecretArns: { what: 'Secrets Manager secrets', actions: ['secretsmanager:GetSecretValue'] },
  ReadableParameterArns: { what: 'SSM parameters', actions: ['ssm:GetParameter'] },
  DecryptionKeyArns: { what: 'KMS keys that encrypt those objects, secrets or parameters', actions: ['kms:Decrypt'] },
  ChartRepositoryArns: {
    what: 'ECR repositories with charts',
    actions: PULL_ACTIONS,
  },
  AssumableRoleArns: { what: 'roles for RoleArn, or for a kubeconfig that names one', actions: ['sts:AssumeRole'] },
};

export function grantParameter(name: string): CfnParameterProps {
  return { default: '', description: `ARNs of ${GRANTS[name]?.what}. Separate them with commas; * is allowed.` };
}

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
