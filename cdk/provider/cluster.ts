// Works out, from the provider's props, which cluster it serves and how it gets in.
import { Stack } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import * as iam from 'aws-cdk-lib/aws-iam';
import type { Construct, IConstruct } from 'constructs';
import { mistake, warn } from '../mistake.ts';
import type { IKubeProvider, KubeCluster, KubeProviderProps } from './props.ts';

/** What the clusters of `aws-eks` and `aws-eks-v2` have besides. */
interface CdkCluster extends KubeCluster {
  readonly openIdConnectProvider?: { readonly openIdConnectProviderArn: string };
  readonly eksPodIdentityAgent?: IConstruct;
  readonly authenticationMode?: string;
  /** Only on a cluster that `aws-eks` makes: the role that created it. */
  readonly adminRole?: iam.Role;
}

/** The `cluster` of a provider that was given one. */
export function clusterOf(provider: IKubeProvider): KubeCluster | undefined {
  return (provider as { cluster?: KubeCluster }).cluster;
}

/** An imported cluster throws when asked for what it was imported without. */
export function knownOf<K extends keyof CdkCluster>(
  cluster: CdkCluster | undefined,
  key: K,
): CdkCluster[K] | undefined {
  try {
    return cluster?.[key];
  } catch {
    return undefined;
  }
}

/**
 * `aws-eks` makes clusters that take no access entry, unless told otherwise. The workers then get in as its kubectl
 * handler does: they assume the role that created the cluster, which no change to `aws-auth` can lock out.
 */
export function creatorRoleFor(provider: Construct, props: KubeProviderProps): iam.Role | undefined {
  const { cluster, clusterRole, createAccessEntry, accessPolicyName, accessNamespaces } = props;
  const creator = knownOf(cluster, 'adminRole');
  if (!creator || (knownOf(cluster, 'authenticationMode') ?? 'CONFIG_MAP') !== 'CONFIG_MAP') return undefined;
  const problem = 'The cluster has the authentication mode CONFIG_MAP, in which EKS refuses an access entry';
  const remedy = "Set the cluster's authenticationMode to API_AND_CONFIG_MAP";
  // The mode may have been changed outside the app.
  if (createAccessEntry) warn(provider, 'authenticationMode', `${problem}. ${remedy}`);
  if (createAccessEntry !== undefined || clusterRole) return undefined;
  const orInsist = 'If the mode was changed outside this app, set createAccessEntry: true';
  if (accessPolicyName || accessNamespaces) throw mistake(provider, `${problem}. ${remedy}. ${orInsist}`);
  if (Stack.of(creator) !== Stack.of(provider)) {
    throw mistake(provider, `${problem}. ${remedy}, or make the provider in the cluster's stack. ${orInsist}`);
  }
  return creator;
}

export function trust(creator: iam.Role, workers: iam.IRole): void {
  const principals = [new iam.ArnPrincipal(workers.roleArn)];
  creator.assumeRolePolicy?.addStatements(new iam.PolicyStatement({ actions: ['sts:AssumeRole'], principals }));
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
