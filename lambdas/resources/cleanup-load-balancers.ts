import { type Balancing, classicLoadBalancers, loadBalancers, type Tag, targetGroups } from '../aws/load-balancing.ts';
import { Network } from '../aws/network.ts';
import { type CleanupLoadBalancersProperties, cleanupLoadBalancers } from '../contract/cleanup-load-balancers.ts';
import { NotYet } from '../runtime/clock.ts';
import { defineResource, type Step } from '../runtime/resource.ts';
import { awaitTeardown, isTeardown } from './teardown.ts';

type CleanupStep = Step<CleanupLoadBalancersProperties>;
type Leftover = Omit<Balancing, 'tags'>;

// Their value is the cluster's name. They are set by the load balancer controller, its forerunner, Auto Mode and the CNI.
const NAME_TAGS = [
  'elbv2.k8s.aws/cluster',
  'ingress.k8s.aws/cluster',
  'eks:eks-cluster-name',
  'cluster.k8s.amazonaws.com/name',
];
// CloudFormation and EKS delete these themselves, and only after this resource.
const MANAGED_TAGS = ['aws:cloudformation:stack-id', 'aws:eks:cluster-name'];

export const cleanupLoadBalancersResource = defineResource({
  contract: cleanupLoadBalancers,
  apply: awaitTeardown,

  async remove(step) {
    const { ClusterName, VpcId } = step.properties;
    if (!ClusterName || !(await isTeardown(step, { name: ClusterName, type: /EKS.*Cluster$/i }))) return;
    for (const list of [classicLoadBalancers, loadBalancers, targetGroups]) {
      await removeAll(
        step,
        (await list(step, VpcId)).filter(({ tags }) => isClustersOwn(ClusterName, tags)),
      );
    }
    const network = new Network(step);
    await removeAll(step, await detachedInterfaces(step, network));
    await removeAll(step, await securityGroups(step, network));
  },
});

/** `shared`, or a second cluster's tag, means that another cluster may need it. */
function isClustersOwn(cluster: string, tags: Tag[] = []): boolean {
  if (tags.some(({ Key = '' }) => MANAGED_TAGS.includes(Key))) return false;
  const marks = tags.flatMap(({ Key = '', Value }) => {
    if (NAME_TAGS.includes(Key)) return [Value === cluster];
    return Key.startsWith('kubernetes.io/cluster/')
      ? [Key === `kubernetes.io/cluster/${cluster}` && Value === 'owned']
      : [];
  });
  return marks.length > 0 && marks.every(Boolean);
}

async function removeAll({ clock, log, properties }: CleanupStep, leftovers: Leftover[]): Promise<void> {
  const waiting = new Set(leftovers);
  await clock.until(async () => {
    for (const leftover of waiting) {
      if (!(await leftover.remove())) continue;
      waiting.delete(leftover);
      log.info(`Done with ${leftover.id}`);
      if (waiting.size > 0) clock.pauseIfDue(`cleaning up after the cluster ${properties.ClusterName}`);
    }
    const ids = [...waiting].map(({ id }) => id).join(', ');
    const remedy = '. Delete what uses it, then delete the stack again';
    return (
      waiting.size === 0 || new NotYet(`${ids} of the cluster ${properties.ClusterName} is still in use`, () => remedy)
    );
  });
}

async function detachedInterfaces({ properties }: CleanupStep, network: Network): Promise<Leftover[]> {
  const { ClusterName, VpcId } = properties;
  const listed = await network.interfaces({ status: ['available'], 'vpc-id': VpcId ? [VpcId] : [] });
  return listed
    .filter(({ TagSet, RequesterManaged }) => !RequesterManaged && isClustersOwn(ClusterName, TagSet))
    .map(({ NetworkInterfaceId: id = '' }) => ({ id, remove: () => network.deleteInterface(id) }));
}

async function securityGroups(step: CleanupStep, network: Network): Promise<Leftover[]> {
  const { ClusterName, VpcId } = step.properties;
  const listed = await network.securityGroups({ 'vpc-id': VpcId ? [VpcId] : [] });
  return listed
    .filter(({ Tags, GroupName }) => GroupName !== 'default' && isClustersOwn(ClusterName, Tags))
    .map(({ GroupId: id = '' }) => ({ id, remove: () => removeSecurityGroup(step, network, id) }));
}

async function removeSecurityGroup({ log }: CleanupStep, network: Network, id: string): Promise<boolean> {
  const users = await network.interfaces({ 'group-id': [id] });
  const instance = users.find(({ Attachment }) => Attachment?.InstanceId)?.Attachment?.InstanceId;
  if (instance) {
    // Nodes may be deleted after this resource, so waiting for them could never end.
    log.warn(`Kept the security group ${id}: the instance ${instance} uses it`);
    return true;
  }
  // A deleted load balancer's interfaces linger for a minute or so.
  if (users.length > 0) return false;
  await network.revokeReferencesTo(id);
  return network.deleteSecurityGroup(id);
}
