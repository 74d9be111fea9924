import { stringify } from 'yaml';
import { describeCluster } from '../aws/eks.ts';
import { writeKubeconfig } from '../aws/kubeconfig-writer.ts';
import { parseS3Url, s3UrlOf } from '../aws/s3.ts';
import { claimMetadata, s3ClaimOf, withdrawS3Claim } from '../aws/s3-claims.ts';
import { regionOfArn } from '../aws/sdk.ts';
import { type KubeConfigProperties, kubeConfig } from '../contract/kube-config.ts';
import { defineResource, type Step } from '../runtime/resource.ts';

interface Cluster {
  name: string;
  region: string | undefined;
  endpoint: string;
  caData: string;
  attributes: Record<string, string>;
}

export const kubeConfigResource = defineResource({
  contract: kubeConfig,

  async apply(step) {
    const { S3BucketName: Bucket, S3Key: Key, KmsKeyArn, EncryptionContext } = step.properties;
    const path = s3UrlOf({ Bucket, Key });
    const cluster = await clusterOf(step);
    const metadata = await claimMetadata(step, { Bucket, Key }, s3ClaimOf(step.request, path));
    step.fixId(path);
    await writeKubeconfig(step, path, kubeconfigFor(cluster), {
      kmsKeyId: KmsKeyArn,
      kmsContext: EncryptionContext,
      metadata,
    });
    return { physicalId: path, attributes: cluster.attributes };
  },

  async remove(step) {
    const path = pathToRemove(step);
    if (path) await withdrawS3Claim(step, parseS3Url(path), s3ClaimOf(step.request, path));
  },
});

/** After a cancelled Create, CloudFormation makes up an id, and only the properties tell where the file went. */
function pathToRemove({ request, properties }: Step<KubeConfigProperties>): string | undefined {
  if (/^s3:\/\/[\w.-]+\/./.test(request.PhysicalResourceId ?? '')) return request.PhysicalResourceId;
  return properties.S3BucketName && s3UrlOf({ Bucket: properties.S3BucketName, Key: properties.S3Key });
}

async function clusterOf(step: Step<KubeConfigProperties>): Promise<Cluster> {
  const { ClusterName, EKSEndpoint, EKSArn = '', EKSCAData } = step.properties;
  const region = regionOfArn(EKSArn) ?? regionOfArn(step.request.StackId);
  const name = ClusterName ?? EKSArn.slice(EKSArn.indexOf('/') + 1);
  const described = ClusterName ? await describeCluster(step, { name, region }) : undefined;
  const endpoint = EKSEndpoint ?? described?.endpoint ?? '';
  const caData = EKSCAData?.replace(/\s/g, '') ?? described?.caData ?? '';
  return {
    name,
    region,
    endpoint,
    caData,
    attributes: described ? { ClusterSecurityGroupId: described.securityGroupId ?? '' } : {},
  };
}

/** As `aws eks update-kubeconfig` writes it, so that kubectl can use it too. */
function kubeconfigFor({ name, region, endpoint, caData }: Cluster): string {
  const args = [...(region ? ['--region', region] : []), 'eks', 'get-token', '--cluster-name', name];
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: endpoint, 'certificate-authority-data': caData } }],
    users: [{ name, user: { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'aws', args } } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  return stringify(config, { version: '1.1', lineWidth: 0 });
}
