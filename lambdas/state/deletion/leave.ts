// Lets go of an object that stays in the cluster: takes our marks off it, and puts back the content that it is owed.
import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { backupsOf, dropBackups, restoreBackup } from '../backups.ts';
import { type Claimant, claimOf, type Ownership, ownershipOf, type Stays } from '../claims.ts';
import { releaseOf } from '../helm-marks.ts';
import { CLAIMS_ANNOTATION } from '../names.ts';
import { keysToRemove } from '../namespace-keys.ts';
import { stackLabelPatch } from '../stack-label.ts';
import { reportKept } from './report.ts';

/** An object that has changed since `live` was read gives a 409. */
export async function leaveObject(
  client: KubeClient,
  live: KubeObject,
  decision: Stays,
  claimant: Claimant,
  marksToRemove: Record<string, null> = {},
): Promise<void> {
  if (decision.action === 'skip') {
    if (Object.keys(marksToRemove).length > 0) await patchMetadata(client, live, { annotations: marksToRemove });
    return;
  }
  const { backup, ownership } = contentOwed(decision);
  const unused = backupsOf(ownershipOf(live)).filter((name) => !backupsOf(ownership).includes(name) && name !== backup);
  // First, since nothing would lead to these backups if we died right after the write.
  await dropBackups(client, unused);
  if (!backup || !(await restoreBackup(client, backup, live, ownership))) {
    const leaving = claimOf(ownershipOf(live), claimant);
    const others = ownership?.claims ?? [];
    const removed = (map: 'labels' | 'annotations'): Record<string, null> =>
      leaving && others.length > 0 ? keysToRemove(leaving, others, map) : {};
    const claims = { [CLAIMS_ANNOTATION]: ownership ? JSON.stringify(ownership) : null };
    const annotations = { ...removed('annotations'), ...marksToRemove, ...claims };
    const labels = { ...removed('labels'), ...stackLabelPatch(live, ownership, releaseOf(live) !== undefined) };
    await patchMetadata(client, live, { labels, annotations });
  }
  if (backup) await dropBackups(client, [backup]);
  if (decision.action === 'keep') await reportKept(client, live, decision.why);
  if (backup) await replaceStuckPods(client, [refOf(live)]);
}

/** The backup to bring back, if any, and the ownership that the object has afterwards. */
function contentOwed(decision: Exclude<Stays, { action: 'skip' }>): { backup?: string; ownership?: Ownership } {
  if (decision.action === 'disown') return { backup: decision.restore };
  if (decision.action === 'keep') return { backup: decision.restore, ownership: decision.ownership };
  // If every remaining claim has a backup, the live content was the leaving claimant's alone.
  const { claims } = decision.ownership;
  const backup = claims.every(({ aside }) => aside) ? claims.at(-1)?.aside : undefined;
  const restored = claims.map((claim) => (claim.aside === backup ? { ...claim, aside: undefined } : claim));
  return { backup, ownership: { ...decision.ownership, claims: restored } };
}

function patchMetadata(client: KubeClient, live: KubeObject, metadata: object): Promise<KubeObject> {
  return client.patch(refOf(live), 'merge', {
    metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion },
  });
}
