// A volume claim or a snapshot that was made a moment ago may stand for much older storage, as in a restore.
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { textAt, valueAt } from '../../kube/fields.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';

const OLDER_SNAPSHOT = [
  'volumeSnapshotContentName',
  'volumeGroupSnapshotContentName',
  'snapshotHandle',
  'groupSnapshotHandles',
];

/** Whether deleting this volume claim, volume or snapshot might destroy storage that was not provisioned for it. */
export function destroysOlderStorage(client: KubeClient, live: KubeObject): Promise<boolean> {
  return isOnOlderStorage(client, live).catch(onStatus([403], true));
}

async function isOnOlderStorage(client: KubeClient, live: KubeObject): Promise<boolean> {
  const object = await client.get(refOf(live));
  if (!object) return false;
  if (object.kind === 'PersistentVolume') return isReclaimed(object);
  if (object.kind !== 'PersistentVolumeClaim') {
    const isOlder = OLDER_SNAPSHOT.some((field) => valueAt(object, `spec.source.${field}`));
    return isOlder && textAt(object, 'spec.deletionPolicy') !== 'Retain';
  }
  const name = textAt(object, 'spec.volumeName');
  // A provisioner names the volume after the claim's UID.
  if (!name || name.endsWith(String(object.metadata.uid))) return false;
  const volume = await client.get({ apiVersion: 'v1', kind: 'PersistentVolume', name });
  return volume !== undefined && isReclaimed(volume);
}

function isReclaimed(volume: KubeObject): boolean {
  return textAt(volume, 'spec.persistentVolumeReclaimPolicy') !== 'Retain';
}
