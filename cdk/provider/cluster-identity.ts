// Whether two cluster names, which may be tokens, mean one cluster.
import { CfnOutput, CfnResource, Reference, Stack, Token, Tokenization } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { propertiesOf } from '../cfn-resource.ts';

export interface NamedCluster {
  /** The construct that uses the name. Its stack gives the account and the region. */
  readonly scope: IConstruct;
  readonly name: string;
}

const CLUSTER_TYPES = ['AWS::EKS::Cluster', 'Custom::AWSCDK-EKS-Cluster'];

/** Undefined when only the deployment will tell. */
export function isSameCluster(a: NamedCluster, b: NamedCluster): boolean | undefined {
  const [resourceA, resourceB] = [resourceOf(a), resourceOf(b)];
  if (resourceA && resourceB) return resourceA === resourceB;
  const [stackA, stackB] = [Stack.of(a.scope), Stack.of(b.scope)];
  const [nameA, nameB] = [givenName(resourceA) ?? a.name, givenName(resourceB) ?? b.name];
  if (differ(nameA, nameB) || areApart(stackA, stackB)) return false;
  return JSON.stringify(stackA.resolve(nameA)) === JSON.stringify(stackB.resolve(nameB)) || undefined;
}

/** For a name that is imported from an export of this app: the name as the exporting stack has it. */
export function asExported(cluster: NamedCluster): NamedCluster {
  const stack = Stack.of(cluster.scope);
  const exportName = stack.resolve(cluster.name)['Fn::ImportValue'];
  if (typeof exportName !== 'string') return cluster;
  const outputs = stack.node.root.node.findAll().filter((output) => output instanceof CfnOutput);
  const [output, ...others] = outputs.filter(
    (it) => !areApart(it.stack, stack) && it.stack.resolve(it.exportName) === exportName,
  );
  return output && others.length === 0 ? { scope: output, name: String(output.value) } : cluster;
}

function areApart(a: Stack, b: Stack): boolean {
  return differ(a.account, b.account) || differ(a.region, b.region);
}

function differ(a: string, b: string): boolean {
  return !Token.isUnresolved(a) && !Token.isUnresolved(b) && a !== b;
}

/** The cluster, if this app makes it. */
function resourceOf({ name }: NamedCluster): CfnResource | undefined {
  const { length, firstToken } = Tokenization.reverseString(name);
  const target = length === 1 && firstToken && Reference.isReference(firstToken) && firstToken.target;
  return CfnResource.isCfnResource(target) && CLUSTER_TYPES.includes(target.cfnResourceType) ? target : undefined;
}

function givenName(cluster: CfnResource | undefined): string | undefined {
  if (!cluster) return undefined;
  const { name, Config } = propertiesOf(cluster) as { name?: string; Config?: { name?: string } };
  const given = cluster.stack.resolve(name ?? Config?.name);
  return typeof given === 'string' ? given : undefined;
}
