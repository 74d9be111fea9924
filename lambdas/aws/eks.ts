import { Failure, TransientFailure } from '../runtime/errors.ts';
import type { Scope } from '../runtime/resource.ts';
import {
  errorOf,
  type Identity,
  jsonOf,
  NEW_POLICY_PATIENCE_MS,
  ownRegion,
  regionalHost,
  signedCall,
  signerFor,
} from './signing.ts';

export interface ClusterAddress extends Identity {
  name: string;
}

export interface EksCluster {
  name: string;
  arn: string;
  endpoint: string;
  /** Base64 of one or more PEM certificates. */
  caData: string;
  securityGroupId?: string;
}

interface DescribedCluster {
  arn: string;
  status: string;
  endpoint?: string;
  certificateAuthority?: { data?: string };
  resourcesVpcConfig?: { clusterSecurityGroupId?: string };
}

/** EKS itself says that there is no such cluster. */
export class ClusterNotFound extends Failure {}

export async function describeCluster({ clock }: Scope, address: ClusterAddress): Promise<EksCluster> {
  const { name, region = ownRegion(), credentials } = address;
  const response = await signedCall('eks', {
    region,
    credentials,
    path: `/clusters/${encodeURIComponent(name)}`,
    timeoutMs: clock.budget(10_000),
    peer: `EKS to describe cluster ${name}`,
    remedy: "Give the function's subnets a NAT route or an eks VPC endpoint",
  });
  if (response.status !== 200) {
    const { code, message } = errorOf(response);
    if (code === 'ResourceNotFoundException') {
      throw new ClusterNotFound(
        `EKS has no cluster ${name} in ${region}. Check ClusterName, and RoleArn for another account`,
      );
    }
    const text = `EKS could not describe cluster ${name}: ${message}`;
    if (response.status === 429 || response.status >= 500) throw new TransientFailure(text);
    throw new TransientFailure(`${text}. The role needs eks:DescribeCluster on it`, {
      patienceMs: NEW_POLICY_PATIENCE_MS,
    });
  }
  const { cluster } = jsonOf(response) as { cluster?: DescribedCluster };
  if (!cluster)
    throw new TransientFailure(
      `The reply about cluster ${name} did not come from EKS. Check the proxy or VPC endpoint on the way`,
    );
  if (!cluster.endpoint) {
    throw new TransientFailure(
      `EKS cluster ${name} is ${cluster.status} and has no endpoint. Wait until it is ACTIVE`,
      {
        patienceMs: cluster.status === 'CREATING' ? Infinity : 0,
      },
    );
  }
  return {
    name,
    arn: cluster.arn,
    endpoint: cluster.endpoint,
    caData: cluster.certificateAuthority?.data ?? '',
    securityGroupId: cluster.resourcesVpcConfig?.clusterSecurityGroupId,
  };
}

/** What `aws eks get-token` prints. It needs no network, and lasts 15 minutes. */
export async function eksToken({ name, region = ownRegion(), credentials }: ClusterAddress): Promise<string> {
  const hostname = regionalHost('sts', region);
  const { query = {} } = await signerFor('sts', { region, credentials }).presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': name },
    },
    { expiresIn: 60 },
  );
  const pairs = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`);
  return `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${pairs.join('&')}`).toString('base64url')}`;
}
