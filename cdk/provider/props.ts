import type * as ec2 from 'aws-cdk-lib/aws-ec2';
import type * as iam from 'aws-cdk-lib/aws-iam';
import type * as kms from 'aws-cdk-lib/aws-kms';
import type * as lambda from 'aws-cdk-lib/aws-lambda';
import type * as logs from 'aws-cdk-lib/aws-logs';
import type * as s3 from 'aws-cdk-lib/aws-s3';
import type { IConstruct } from 'constructs';

/** What we read of a cluster. */
export interface IKubeCluster extends IConstruct {
  /** The EKS cluster's name. */
  readonly clusterName: string;
  /** The cluster's VPC. */
  readonly vpc: ec2.IVpc;
  /** The id of the security group that EKS made for the cluster. */
  readonly clusterSecurityGroupId: string;
}

/** A cluster of `aws-eks` or of `aws-eks-v2`, made or imported. */
export type KubeCluster = IKubeCluster;

// jsii refuses a class that always has what its interface may lack. So `@jsii ignore` leaves such members to the class.

/** A kubeconfig in S3, encrypted with KMS. */
export interface IKubeConfig extends IConstruct {
  /** `s3://bucket/key`. */
  readonly path: string;
  /** The key that encrypts the kubeconfig. */
  readonly key: kms.IKey;
  /** The encryption context is `{"QSContext": <this value>}`. */
  readonly kmsContext: string;
  /** The context to use in the kubeconfig. */
  readonly kubeContext?: string;
  /**
   * Known when the kubeconfig was written from a cluster's name.
   * @jsii ignore
   */
  readonly clusterName?: string;
  /**
   * The id of that cluster's security group.
   * @jsii ignore
   */
  readonly clusterSecurityGroupId?: string;
  /** Allows reading this one object, and decrypting with this key under this context alone. */
  grantRead(grantee: iam.IGrantable): void;
}

export type VpcEndpointName =
  's3' | 'kms' | 'eks' | 'sts' | 'secretsmanager' | 'ssm' | 'ecr.api' | 'ecr.dkr' | 'oidc-eks';

/** Where `cfn-kube publish` put the zips. */
export interface CodeLocation {
  /** The bucket that holds the zips. */
  readonly bucket: s3.IBucket;
  /** Empty, or ending in a slash. */
  readonly prefix: string;
}

export interface KubeProviderProps {
  /**
   * The cluster. Set this, `clusterName` or `kubeConfig`.
   * @default - `clusterName` or `kubeConfig` says which cluster to use
   */
  readonly cluster?: KubeCluster;
  /**
   * The name of an EKS cluster in the stack's account and region.
   * @default - the name of `cluster`
   */
  readonly clusterName?: string;
  /**
   * An existing encrypted kubeconfig.
   * @default - a key, a bucket and a kubeconfig are created
   */
  readonly kubeConfig?: IKubeConfig;
  /**
   * Where the workers run. It must reach the cluster's API.
   * @default - the VPC of `cluster`
   */
  readonly vpc?: ec2.IVpc;
  /**
   * The workers' subnets.
   * @default - the private subnets, else the isolated ones
   */
  readonly vpcSubnets?: ec2.SubnetSelection;
  /**
   * The control plane's security group, which gets a rule that admits the workers.
   * @default - the cluster security group; no rule when only `kubeConfig` is given
   */
  readonly clusterSecurityGroup?: ec2.ISecurityGroup;
  /**
   * A role that already has access to the cluster. The workers assume it, so it must trust `role`.
   * @default - their own role; on a `CONFIG_MAP` cluster of `aws-eks`, the role that created it
   */
  readonly clusterRole?: iam.IRole;
  /**
   * Whether to give the workers' role an EKS access entry.
   * @default - true, unless the workers assume a role or the cluster's name is unknown
   */
  readonly createAccessEntry?: boolean;
  /**
   * The EKS access policy of that entry.
   * @default 'AmazonEKSClusterAdminPolicy'
   */
  readonly accessPolicyName?: string;
  /**
   * Confines the access entry to these namespaces.
   * @default - the whole cluster
   */
  readonly accessNamespaces?: string[];
  /**
   * Where resources keep their inventories.
   * @default - the first of `accessNamespaces`, else `kube-system`
   */
  readonly stateNamespace?: string;
  /**
   * VPC endpoints to create for a network with no NAT: `true` for all that a worker can use, or those the VPC lacks.
   * @default false
   */
  readonly vpcEndpoints?: boolean | VpcEndpointName[];
  /**
   * A layer with an x86-64 Helm 3.17 or later at `helm/helm` or `bin/helm`, such as AWS's kubectl layer.
   * @default - the Helm-only layer of this package
   */
  readonly helmLayer?: lambda.ILayerVersion;
  /**
   * More environment variables for the workers, such as `HTTPS_PROXY` and `NO_PROXY`. `AWS_USE_FIPS_ENDPOINT` goes to every function.
   * @default - none
   */
  readonly environment?: Record<string, string>;
  /**
   * How long logs are kept. The log groups outlive the stack, so that a failed deployment can be read.
   * @default logs.RetentionDays.THREE_MONTHS
   */
  readonly logRetention?: logs.RetentionDays;
  /**
   * The memory of each worker, in MB. The stated limits need the default.
   * @default 1024
   */
  readonly workerMemorySize?: number;
  /**
   * Published code to run, for an account with no CDK bootstrap.
   * @default - the bundles of this package, as assets
   */
  readonly codeLocation?: CodeLocation;
}

/** Grant to it what the workers may read: `secret.grantRead(provider)`. */
export interface IKubeProvider extends IConstruct, iam.IGrantable {
  /** The gateway's ARN. Whoever may invoke it holds the provider's rights in the cluster. */
  readonly serviceToken: string;
  /** The EKS cluster's name, if it is known. */
  readonly clusterName?: string;
  /**
   * `s3://bucket/key` of the encrypted kubeconfig.
   * @jsii ignore
   */
  readonly kubeConfigPath?: string;
  /**
   * The encryption context is `{"QSContext": <this value>}`.
   * @jsii ignore
   */
  readonly kubeConfigKmsContext?: string;
  /** The context to use in the kubeconfig. */
  readonly kubeContext?: string;
  /** The role that the workers assume for the cluster, if they assume one. */
  readonly clusterRoleArn?: string;
  /** Where resources keep their inventories. */
  readonly stateNamespace?: string;
}

/** For `KubeProvider.fromKubeProviderAttributes`. */
export interface KubeProviderAttributes {
  /** The gateway's ARN. */
  readonly serviceToken: string;
  /**
   * Set this, `kubeConfigPath`, or both.
   * @default - the kubeconfig says which cluster to use
   */
  readonly clusterName?: string;
  /**
   * `s3://bucket/key` of the encrypted kubeconfig.
   * @default - connect through EKS DescribeCluster
   */
  readonly kubeConfigPath?: string;
  /**
   * The encryption context is `{"QSContext": <this value>}`.
   * @default 'EKSQuickStart'
   */
  readonly kubeConfigKmsContext?: string;
  /**
   * The context to use in the kubeconfig.
   * @default - the kubeconfig's current context
   */
  readonly kubeContext?: string;
  /**
   * A role that the workers assume for the cluster.
   * @default - the workers use their own role
   */
  readonly clusterRoleArn?: string;
  /**
   * Where resources keep their inventories.
   * @default 'kube-system'
   */
  readonly stateNamespace?: string;
  /**
   * The workers' role, which grants and assets need.
   * @default - grants only warn
   */
  readonly roleArn?: string;
}

/** The function behind the helper types. It starts with no rights to your buckets or load balancers. */
export interface IHelpers extends IConstruct, iam.IGrantable {
  /** The function's ARN. */
  readonly serviceToken: string;
  /** The function's role. */
  readonly role: iam.IRole;
}
