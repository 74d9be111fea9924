// The order of creation, and so of deletion, between the provider, the cluster's nodes and our resources.
import type { CfnResource } from 'aws-cdk-lib';
import type { IDependable } from 'constructs';
import { lateDependable, waitsFor } from '../dependencies.ts';
import { nodesOf } from './nodes.ts';
import type { IKubeProvider } from './props.ts';
import { WorkerRole } from './worker-role.ts';

/** Makes `resource` wait for all that it needs, which CloudFormation then deletes after it. */
export function dependOnProvider(resource: CfnResource, provider: IKubeProvider): void {
  const role = provider.grantPrincipal;
  const grants = (): CfnResource[] => (role instanceof WorkerRole ? role.grantsIn(resource.stack) : []);
  resource.node.addDependency(
    provider,
    thoseBefore(resource, () => [...grants(), ...nodesOf(provider)]),
  );
}

/** The `candidates` but for those that wait for `resource`, such as a node group that needs the network plugin first. */
export function thoseBefore(resource: CfnResource, candidates: () => CfnResource[]): IDependable {
  return lateDependable(() => candidates().filter((other) => other !== resource && !waitsFor(other, resource)));
}
