// Lets go of an object that stays in the cluster: takes our marks off it.
import { releaseOf } from '../../helm/marks.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { type Claimant, claimOf, claimsText, ownershipOf, type Stays } from '../claims.ts';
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
  const ownership = decision.action === 'disown' ? undefined : decision.ownership;
  const leaving = claimOf(ownershipOf(live), claimant);
  const others = ownership?.claims ?? [];
  const removed = (map: 'labels' | 'annotations'): Record<string, null> =>
    leaving && others.length > 0 ? keysToRemove(leaving, others, map) : {};
  const claims = { [CLAIMS_ANNOTATION]: ownership ? claimsText(live, ownership) : null };
  const annotations = { ...removed('annotations'), ...marksToRemove, ...claims };
  const labels = { ...removed('labels'), ...stackLabelPatch(live, ownership, releaseOf(live) !== undefined) };
  await patchMetadata(client, live, { labels, annotations });
  if (decision.action === 'keep') await reportKept(client, live, decision.why);
}

export function patchMetadata(client: KubeClient, live: KubeObject, metadata: object): Promise<KubeObject> {
  return client.patch(refOf(live), 'merge', {
    metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion },
  });
}
