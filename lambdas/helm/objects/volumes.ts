// The volume claims of StatefulSets, which are no objects of the release, yet come with it.

import { awaitGone } from '../../kube/apply/delete-object.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { mapsAt, textAt } from '../../kube/fields.ts';
import { groupKind, type KubeObject, refOf } from '../../kube/object.ts';
import { ownershipOf } from '../../state/claims.ts';
import { policyOf, reportKept } from '../../state/deletion/protect.ts';
import type { Operation } from '../release/release.ts';
import { withLive } from './guard.ts';

/** What the controllers of these StatefulSets claimed goes only with a Create that failed. */
export async function removeStatefulVolumes(
  operation: Operation,
  objects: KubeObject[],
  isRollback: boolean,
): Promise<void> {
  const { release, policy } = operation;
  const { client } = release;
  const sets = objects.filter((object) => groupKind(object) === 'StatefulSet.apps');
  const staying = new Set((await withLive(client, sets)).map(({ written }) => written));
  for (const set of sets.filter((object) => !staying.has(object))) {
    const stems = mapsAt(set, 'spec.volumeClaimTemplates').map(
      (one) => `${textAt(one, 'metadata.name')}-${set.metadata.name}`,
    );
    if (stems.length === 0) continue;
    const type = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: set.metadata.namespace };
    const keep = ({ metadata }: KubeObject): boolean =>
      stems.includes(/^(.*)-\d+$/.exec(metadata.name ?? '')?.[1] ?? '');
    const claims = await client.list(type, { metadataOnly: true, keep }).catch(onStatus([403], []));
    const goes = (claim: KubeObject): boolean =>
      isRollback &&
      (claim.metadata.creationTimestamp ?? '') >= release.claimedAt &&
      !ownershipOf(claim) &&
      policyOf(claim, policy) !== 'Retain';
    for (const claim of claims) {
      if (goes(claim)) await client.delete(refOf(claim), { uid: claim.metadata.uid });
      else if (!claim.metadata.deletionTimestamp) await reportKept(client, claim, "it holds a StatefulSet's data");
    }
    await awaitGone(client, claims.filter(goes));
  }
}
