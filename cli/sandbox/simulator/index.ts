// Stands in for a node and for the cloud's controllers. No container runs.
import type { V1Namespace, V1Service } from '@kubernetes/client-node';
import type { Wire } from '../../../lambdas/kube/wire.ts';
import type { AdminApi } from '../kube-api.ts';
import { type KubeApi, REGION } from '../types.ts';
import { behaviourOf, NODE, NODE_ADDRESS } from './behaviour.ts';
import { control, type Reconcile } from './controller.ts';
import { reconcilePod } from './pods.ts';
import { reconcileClaim, reconcileVolume } from './volumes.ts';

/** A Service, or an Ingress, which has the same status. */
type Exposed = Required<Wire<V1Service>>;
type Namespace = Required<Wire<V1Namespace>>;

/** Runs until `kube` is closed. */
export async function startSimulator(kube: AdminApi): Promise<void> {
  const capacity = { cpu: '64', memory: '256Gi', pods: '5000' };
  await kube.call('POST', '/api/v1/nodes', {
    metadata: {
      name: NODE,
      labels: { 'kubernetes.io/hostname': NODE, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'amd64' },
    },
    status: {
      capacity,
      addresses: [{ type: 'InternalIP', address: NODE_ADDRESS }],
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }],
    },
  });
  control(kube, '/api/v1/pods', reconcilePod);
  control(kube, '/api/v1/persistentvolumeclaims', reconcileClaim);
  control(kube, '/api/v1/persistentvolumes', reconcileVolume);
  control(kube, '/api/v1/services', giveAddress('/api/v1', 'services'));
  control(kube, '/apis/networking.k8s.io/v1/ingresses', giveAddress('/apis/networking.k8s.io/v1', 'ingresses'));
  control(kube, '/api/v1/namespaces', finishNamespace);
}

function giveAddress(api: string, plural: string): Reconcile<Exposed> {
  return async (kube, { metadata, spec, status }) => {
    const { fault, readyAt } = behaviourOf(metadata);
    const needsAddress = plural === 'ingresses' || spec.type === 'LoadBalancer';
    if (!needsAddress || status.loadBalancer?.ingress?.length || fault) return undefined;
    if (Date.now() < readyAt) return readyAt;
    // `.invalid` never resolves, so the address leads nowhere.
    const hostname = `${metadata.uid?.slice(0, 8)}.elb.${REGION}.sandbox.invalid`;
    await kube.call('PATCH', `${api}/namespaces/${metadata.namespace}/${plural}/${metadata.name}/status`, {
      status: { loadBalancer: { ingress: [{ hostname }] } },
    });
    return undefined;
  };
}

/** One broken aggregated API holds up every namespace's deletion. Here such an API stores nothing, so it need not. */
async function finishNamespace(kube: KubeApi, namespace: Namespace): Promise<undefined> {
  const obstacles = namespace.status.conditions?.filter(({ status }) => status === 'True').map(({ type }) => type);
  if (obstacles?.join() !== 'NamespaceDeletionDiscoveryFailure') return;
  const path = `/api/v1/namespaces/${namespace.metadata.name}/finalize`;
  await kube.call('PUT', path, { ...namespace, spec: { finalizers: [] } });
}
