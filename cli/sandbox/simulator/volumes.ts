import type { V1PersistentVolume, V1PersistentVolumeClaim } from '@kubernetes/client-node';
import type { Wire } from '../../../lambdas/kube/wire.ts';
import type { KubeApi } from '../types.ts';
import { behaviourOf } from './behaviour.ts';

export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const DRIVER = 'sandbox.cfn-kube.io';

type Claim = Required<Wire<V1PersistentVolumeClaim>>;
type Volume = Required<Wire<V1PersistentVolume>>;

/** Provisions a volume, also for a class that only the real cluster has. The real controller binds it. */
export async function reconcileClaim(kube: KubeApi, { metadata, spec }: Claim): Promise<number | undefined> {
  const { fault, readyAt } = behaviourOf(metadata);
  const { storageClassName, accessModes, volumeMode } = spec;
  if (spec.volumeName || storageClassName === '' || metadata.deletionTimestamp || fault) return undefined;
  if (Date.now() < readyAt) return readyAt;
  const classPath = `/apis/storage.k8s.io/v1/storageclasses/${storageClassName}`;
  const storageClass = storageClassName ? (await kube.request<Record<string, string>>('GET', classPath)).body : {};
  const awaitsPod = storageClass.volumeBindingMode === 'WaitForFirstConsumer' && !metadata.annotations?.[SELECTED_NODE];
  if (awaitsPod) return undefined;
  const { name, namespace, uid } = metadata;
  await kube.call('POST', '/api/v1/persistentvolumes', {
    metadata: { name: `pvc-${uid}`, annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER } },
    spec: {
      storageClassName,
      accessModes,
      volumeMode,
      capacity: spec.resources?.requests,
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid },
      csi: { driver: DRIVER, volumeHandle: uid },
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy ?? 'Delete',
    },
  });
  return undefined;
}

export async function reconcileVolume(kube: KubeApi, { metadata, spec, status }: Volume): Promise<undefined> {
  const isSpent = status.phase === 'Released' && spec.persistentVolumeReclaimPolicy === 'Delete';
  if (isSpent && spec.csi?.driver === DRIVER && !metadata.deletionTimestamp) {
    await kube.call('DELETE', `/api/v1/persistentvolumes/${metadata.name}`);
  }
}
