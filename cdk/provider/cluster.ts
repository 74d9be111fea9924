// Works out, from the provider's props, which cluster it serves and how it gets in.
import { CfnResource, Stack } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import type * as iam from 'aws-cdk-lib/aws-iam';
import type { Construct, IConstruct } from 'constructs';
import { mistake } from '../mistake.ts';
import type { KubeCluster, KubeProviderProps } from './props.ts';

const CAPACITY_TYPES = ['AWS::EKS::Nodegroup', 'AWS::EKS::FargateProfile', 'AWS::AutoScaling::AutoScalingGroup'];

/** An imported cluster throws when asked for what it was imported without. */
export function knownOf<K extends 'vpc' | 'clusterSecurityGroupId'>(
  cluster: KubeCluster | undefined,
  key: K,
): KubeCluster[K] | undefined {
  try {
    return cluster?.[key];
  } catch {
    return undefined;
  }
}

/** The nodes that the cluster has so far. Pods become ready, and finalizers run, only while they exist. */
export function capacityOf(cluster: KubeCluster | undefined): IConstruct[] {
  const all = cluster?.node.findAll() ?? [];
  return all.filter((child) => CfnResource.isCfnResource(child) && CAPACITY_TYPES.includes(child.cfnResourceType));
}

export function addAccessEntry(
  provider: Construct,
  role: iam.IRole,
  clusterName: string | undefined,
  { createAccessEntry, clusterRole, accessPolicyName, accessNamespaces }: KubeProviderProps,
): void {
  if (!(createAccessEntry ?? (clusterName !== undefined && !clusterRole))) {
    if (!accessPolicyName && !accessNamespaces) return;
    throw mistake(provider, 'accessPolicyName and accessNamespaces describe an access entry, and none is created');
  }
  if (!clusterName) throw mistake(provider, 'An access entry needs cluster or clusterName');
  if (accessNamespaces?.length === 0) throw mistake(provider, 'accessNamespaces must name a namespace, or be left out');
  const policy = accessPolicyName ?? 'AmazonEKSClusterAdminPolicy';
  new CfnAccessEntry(provider, 'AccessEntry', {
    clusterName,
    principalArn: role.roleArn,
    accessPolicies: [
      {
        policyArn: `arn:${Stack.of(provider).partition}:eks::aws:cluster-access-policy/${policy}`,
        accessScope: accessNamespaces ? { type: 'namespace', namespaces: accessNamespaces } : { type: 'cluster' },
      },
    ],
  });
}
