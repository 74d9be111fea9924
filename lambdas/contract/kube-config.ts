import { clusterName, timeoutProperties } from './common.ts';
import {
  bucketName,
  defineContract,
  matching,
  optional,
  type PropertiesOf,
  required,
  text,
  withDefault,
} from './fields.ts';

export const kubeConfig = defineContract({
  types: ['Custom::KubeConfig', 'Custom::ConfigToS3'],
  summary:
    'Writes a kubeconfig for an EKS cluster to S3, encrypted with KMS. ' +
    'Delete removes the file, unless another resource writes it too or it was there before.',
  properties: {
    ClusterName: optional(clusterName, 'Read the endpoint and certificate authority through EKS DescribeCluster.'),
    EKSEndpoint: optional(
      matching(/^https:\/\/\S+$/, 'an https:// URL'),
      "The cluster's endpoint, in place of `ClusterName`.",
    ),
    EKSArn: optional(
      matching(/^arn:[\w-]+:eks:[a-z0-9-]+:\d+:cluster\/[0-9A-Za-z][\w-]*$/, 'the ARN of an EKS cluster'),
      "The cluster's ARN. It goes with `EKSEndpoint`.",
    ),
    EKSCAData: optional(
      matching(/^[A-Za-z0-9+/=\s]+$/, 'base64 text'),
      "The cluster's certificate authority in base64. It goes with `EKSEndpoint`.",
    ),
    KmsKeyArn: required(text, 'The key that encrypts the file.'),
    S3BucketName: required(bucketName, 'The bucket to write to.'),
    S3Key: withDefault(text, '.kube/config.enc', "The file's key in the bucket."),
    EncryptionContext: withDefault(text, 'EKSQuickStart', 'What readers must give as `KubeConfigKmsContext`.'),
    ...timeoutProperties,
  },
  rules: [
    ({ ClusterName, EKSEndpoint, EKSArn, EKSCAData }) =>
      ClusterName || (EKSEndpoint && EKSArn && EKSCAData)
        ? undefined
        : 'Set ClusterName, or EKSEndpoint, EKSArn and EKSCAData',
  ],
  ref: "The file's `s3://` path, ready for `KubeConfigPath`.",
  attributes: { ClusterSecurityGroupId: 'With `ClusterName`: the security group that EKS made for the cluster.' },
});

export type KubeConfigProperties = PropertiesOf<typeof kubeConfig>;
