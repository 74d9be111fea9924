import { Duration, RemovalPolicy, Token } from 'aws-cdk-lib';
import type * as iam from 'aws-cdk-lib/aws-iam';
import * as kms from 'aws-cdk-lib/aws-kms';
import * as s3 from 'aws-cdk-lib/aws-s3';
import { Construct, Dependable } from 'constructs';
import { accessProperties, clusterName as clusterNameSchema } from '../../lambdas/contract/common.ts';
import { acknowledge } from '../acknowledge.ts';
import { mistake, warnOfUnknownProps } from '../mistake.ts';
import { clusterArn, objectArn } from './arns.ts';
import { HelperResource } from './helpers.ts';
import type { IKubeConfig } from './props.ts';
import { allow } from './provider-function.ts';

const DEFAULT_CONTEXT = accessProperties.KubeConfigKmsContext.parse(undefined);

/** For `KubeConfig.fromKubeConfigAttributes`. */
export interface KubeConfigAttributes {
  /** `s3://bucket/key`, as `cfn-kube kubeconfig` prints it. */
  readonly path: string;
  /** The key that encrypted it. Import it by its key ARN: IAM does not match an alias. */
  readonly key: kms.IKey;
  /**
   * The encryption context is `{"QSContext": <this value>}`.
   * @default 'EKSQuickStart'
   */
  readonly kmsContext?: string;
  /**
   * The context to use in the kubeconfig.
   * @default - the kubeconfig's current context
   */
  readonly kubeContext?: string;
}

export interface KubeConfigProps {
  /** An EKS cluster in the stack's account and region. */
  readonly clusterName: string;
  /**
   * The key that encrypts the kubeconfig.
   * @default - a new key, deleted with the stack
   */
  readonly key?: kms.IKey;
  /**
   * The bucket to write it to.
   * @default - a new bucket, deleted with the stack
   */
  readonly bucket?: s3.IBucket;
  /**
   * Its key in the bucket.
   * @default '<clusterName>/kubeconfig.enc'
   */
  readonly objectKey?: string;
  /**
   * The encryption context is `{"QSContext": <this value>}`.
   * @default 'EKSQuickStart'
   */
  readonly kmsContext?: string;
}

/** Writes an EKS cluster's kubeconfig to S3, encrypted. It holds no credential: tokens are signed when needed. */
export class KubeConfig extends Construct implements IKubeConfig {
  /** An encrypted kubeconfig that is in S3 already. */
  static fromKubeConfigAttributes(scope: Construct, id: string, attributes: KubeConfigAttributes): IKubeConfig {
    return new ImportedKubeConfig(scope, id, attributes);
  }

  /** `s3://bucket/key` of the encrypted kubeconfig. */
  readonly path: string;
  /** The key that encrypts the kubeconfig. */
  readonly key: kms.IKey;
  /** The bucket that holds it. */
  readonly bucket: s3.IBucket;
  /** The encryption context is `{"QSContext": <this value>}`. */
  readonly kmsContext: string;
  /** The EKS cluster's name. */
  readonly clusterName: string;
  /** The id of the security group that EKS made for the cluster. */
  readonly clusterSecurityGroupId: string;
  readonly #objectArn: string;

  constructor(scope: Construct, id: string, props: KubeConfigProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, { clusterName: true, key: true, bucket: true, objectKey: true, kmsContext: true });
    const { clusterName, objectKey = `${clusterName}/kubeconfig.enc` } = props;
    if (!Token.isUnresolved(clusterName) && !clusterNameSchema.safeParse(clusterName).success) {
      throw mistake(this, 'clusterName must be the name of an EKS cluster, not its ARN or endpoint');
    }
    this.clusterName = clusterName;
    this.kmsContext = props.kmsContext ?? DEFAULT_CONTEXT;
    this.key = props.key ?? this.#createKey();
    this.bucket = props.bucket ?? this.#createBucket();

    const { resource } = new HelperResource(this, 'File', {
      type: 'Custom::KubeConfig',
      properties: {
        ClusterName: clusterName,
        KmsKeyArn: this.key.keyArn,
        S3BucketName: this.bucket.bucketName,
        S3Key: objectKey,
        EncryptionContext: this.kmsContext,
      },
      statements: [
        allow(['eks:DescribeCluster'], [clusterArn(this, clusterName)]),
        allow(['kms:Encrypt'], [this.key.keyArn], underContext(this.kmsContext)),
        allow(['s3:GetObject', 's3:PutObject', 's3:DeleteObject'], [this.bucket.arnForObjects(objectKey)]),
        // Without it, S3 says "forbidden" of a key that is not there yet.
        allow(['s3:ListBucket'], [this.bucket.bucketArn]),
      ],
    });
    this.path = resource.ref;
    this.#objectArn = this.bucket.arnForObjects(objectKey);
    this.clusterSecurityGroupId = resource.getAttString('ClusterSecurityGroupId');
  }

  /** Allows reading this one object, and decrypting with this key under this context alone. */
  grantRead(grantee: iam.IGrantable): void {
    grantRead(this, this.#objectArn, grantee);
  }

  #createKey(): kms.IKey {
    return new kms.Key(this, 'Key', {
      description: 'cfn-kube: encrypts the kubeconfig',
      enableKeyRotation: true,
      removalPolicy: RemovalPolicy.DESTROY,
      pendingWindow: Duration.days(7),
    });
  }

  #createBucket(): s3.IBucket {
    const bucket = new s3.Bucket(this, 'Bucket', {
      encryption: s3.BucketEncryption.S3_MANAGED,
      blockPublicAccess: s3.BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    acknowledge(
      bucket,
      'AwsSolutions-S1',
      'It holds one file that is useless without kms:Decrypt, which CloudTrail records.',
    );
    return bucket;
  }
}

class ImportedKubeConfig extends Construct implements IKubeConfig {
  readonly path: string;
  readonly key: kms.IKey;
  readonly kmsContext: string;
  readonly kubeContext?: string;

  constructor(scope: Construct, id: string, attributes: KubeConfigAttributes) {
    super(scope, id);
    warnOfUnknownProps(this, attributes, { path: true, key: true, kmsContext: true, kubeContext: true });
    const { path, key, kmsContext, kubeContext } = attributes;
    if (!Token.isUnresolved(path) && !accessProperties.KubeConfigPath.safeParse(path ?? '').success) {
      throw mistake(this, 'path must be an s3://bucket/key URL. "cfn-kube kubeconfig" uploads a local file');
    }
    if (!key) throw mistake(this, 'Set key to the KMS key that encrypted the kubeconfig');
    this.path = path;
    this.key = key;
    this.kmsContext = kmsContext ?? DEFAULT_CONTEXT;
    this.kubeContext = kubeContext;
    Dependable.implement(this, { dependencyRoots: [this, key] });
  }

  grantRead(grantee: iam.IGrantable): void {
    grantRead(this, objectArn(this, this.path), grantee);
  }
}

function grantRead(config: IKubeConfig, fileArn: string, { grantPrincipal }: iam.IGrantable): void {
  grantPrincipal.addToPrincipalPolicy(allow(['s3:GetObject'], [fileArn]));
  grantPrincipal.addToPrincipalPolicy(allow(['kms:Decrypt'], [config.key.keyArn], underContext(config.kmsContext)));
}

function underContext(context: string): iam.Conditions {
  return { StringEquals: { 'kms:EncryptionContext:QSContext': context } };
}
