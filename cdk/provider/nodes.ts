// Pods become ready, and finalizers run, only while the cluster has nodes. So our resources depend on those.
import type { CfnResource } from 'aws-cdk-lib';
import { propertiesOf } from '../cfn-resource.ts';
import { resourcesAround } from '../dependencies.ts';
import { clusterOf } from './cluster.ts';
import { isSameCluster } from './cluster-identity.ts';
import type { IKubeProvider } from './props.ts';

const NODE_TYPES = [
  'AWS::EKS::Nodegroup',
  'AWS::EKS::FargateProfile',
  'AWS::AutoScaling::AutoScalingGroup',
  'Custom::AWSCDK-EKS-FargateProfile',
];

/** The resource behind `cluster.awsAuth`, which lets nodes into the cluster. */
export function isAwsAuth(resource: CfnResource): boolean {
  const [, , manifest, owner] = resource.node.scopes.reverse();
  return manifest?.node.id === 'manifest' && owner !== undefined && 'addRoleMapping' in owner;
}

/** Wherever in the app they are. */
export function nodesOf(provider: IKubeProvider): CfnResource[] {
  const { clusterName } = provider;
  const cluster = clusterOf(provider);
  if (!clusterName) return [];
  return resourcesAround(provider).filter((resource) => {
    // DependsOn must not name a resource that may be left out.
    if (resource.cfnOptions.condition) return false;
    if (!NODE_TYPES.includes(resource.cfnResourceType) && !isAwsAuth(resource)) return false;
    if (cluster && resource.node.scopes.includes(cluster)) return true;
    const { clusterName: own, Config } = propertiesOf(resource) as {
      clusterName?: string;
      Config?: { clusterName?: string };
    };
    const name = own ?? Config?.clusterName;
    return typeof name === 'string' && isSameCluster({ scope: resource, name }, { scope: provider, name: clusterName });
  });
}
