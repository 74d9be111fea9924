// Withdraws claims from objects, and deletes those that nobody needs and nothing protects.
import type { DeletionPolicy } from '../../contract/common.ts';
import { applyObject } from '../../kube/apply/apply-object.ts';
import { awaitGone, deleteObject } from '../../kube/apply/delete-object.ts';
import { inStages } from '../../kube/apply/stages.ts';
import { hasStatus, onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { forEach } from '../../runtime/parallel.ts';
import { dropAsides, keysToRemove, readAside, withKeysOf } from '../backups.ts';
import {
  CLAIMS_ANNOTATION,
  type Claimant,
  claimOf,
  type Fate,
  type Ownership,
  ownershipOf,
  withdrawClaim,
} from '../claims.ts';
import type { Entry } from '../inventory-store.ts';
import { currentOwnership, withOwnership } from '../marks.ts';
import { policyOf, reasonToKeep, reportKept } from './protect.ts';

export interface Release {
  claimant: Claimant;
  policy: DeletionPolicy;
  /** The generation never succeeded. */
  isRollback: boolean;
  pruned?: boolean;
  /** Other resources that are about to claim an object, by `keyOf`. It passes to them instead of being deleted. */
  heirs?: Map<string, Claimant>;
  /** Throws when a newer request has taken over. */
  assertCurrent?: () => Promise<void>;
}

/** In reverse order of applying, each stage gone before the next begins. */
export async function releaseObjects(client: KubeClient, entries: Entry[], release: Release): Promise<void> {
  for (const stage of inStages(entries).reverse()) {
    const live = await readMany(client, stage);
    await release.assertCurrent?.();
    const deleted: KubeObject[] = [];
    const present = stage.filter((entry) => live.has(keyOf(entry))).reverse();
    await forEach(present, PARALLEL_CALLS, async (entry) => {
      client.scope.clock.pauseIfDue(`deleting ${labelOf(entry)}`);
      const object = await releaseObject(client, entry, live.get(keyOf(entry)), release);
      if (object) deleted.push(object);
    });
    if (deleted.length > 0) await awaitGone(client, deleted);
  }
}

/** What would become of an object, Protect's verdict included. `leaving` is as for `reasonToKeep`. */
export async function fateOf(
  client: KubeClient,
  entry: Entry,
  live: KubeObject,
  release: Release,
  leaving?: Set<string>,
): Promise<Fate> {
  const current = currentOwnership(live, entry, release.claimant);
  // An entry gets its UID when its Update succeeds. Without one, what was only adopted goes back to how we found it.
  const wasOnlyTaken = release.pruned === true && !entry.uid && !claimOf(current, release.claimant)?.made;
  const fate = withdrawClaim(current, {
    ...release,
    isRollback: release.isRollback || wasOnlyTaken,
    policy: policyOf(live, release.policy),
  });
  const heir = release.heirs?.get(keyOf(entry));
  if (current && heir && (fate.is === 'doomed' || fate.is === 'released') && !live.metadata.deletionTimestamp) {
    return { is: 'shared', ownership: { ...current, claims: [heir] } };
  }
  if (fate.is !== 'doomed' || live.metadata.deletionTimestamp) return fate;
  const why = await reasonToKeep(client, live, fate.guard, leaving);
  return why ? { is: 'kept', ownership: fate.ifKept, why } : fate;
}

/** Returns the object if it is now being deleted. */
async function releaseObject(
  client: KubeClient,
  entry: Entry,
  read: KubeObject | undefined,
  release: Release,
): Promise<KubeObject | undefined> {
  for (let live = read; live; ) {
    const fate = await fateOf(client, entry, live, release);
    try {
      await carryOut(client, live, fate, release.claimant);
      if (fate.is !== 'foreign')
        client.scope.log.info(`${labelOf(entry)} ${fate.is === 'doomed' ? 'deleted' : fate.is}`);
      return fate.is === 'doomed' ? live : undefined;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      client.scope.clock.pauseIfDue(`deleting ${labelOf(entry)}, which keeps changing`);
      live = await client.get(entry);
      await release.assertCurrent?.();
    }
  }
  return undefined;
}

async function carryOut(client: KubeClient, live: KubeObject, fate: Fate, claimant: Claimant): Promise<void> {
  if (fate.is === 'foreign') return;
  if (fate.is === 'doomed') {
    if (!live.metadata.deletionTimestamp) await deleteObject(client, live);
    return;
  }
  const ownership = fate.is === 'released' ? undefined : fate.ownership;
  // First, since nothing would lead to the leaving claimant's saved content if we died right after the write.
  await dropAsides(client, ownershipOf(live)?.claims ?? [], ownership?.claims ?? []);
  const restored = ownership && (await restoreContent(client, live, ownership));
  if (restored) await dropAsides(client, ownership.claims, restored.claims);
  else await mark(client, live, ownership, claimant);
  if (fate.is === 'kept') await reportKept(client, live, fate.why);
}

/** When the live content was only the leaving claimant's, brings back that of the latest one that stays. */
async function restoreContent(
  client: KubeClient,
  live: KubeObject,
  ownership: Ownership,
): Promise<Ownership | undefined> {
  const aside = ownership.claims.every((claim) => claim.aside) && ownership.claims.at(-1)?.aside;
  const content = aside && (await readAside(client, aside));
  if (!content) return undefined;
  const claims = ownership.claims.map((claim) => (claim.aside === aside ? { ...claim, aside: undefined } : claim));
  const body = withOwnership(withKeysOf(claims, content, live), { ...ownership, claims });
  // Some changes cannot be undone in place, and that must not block a rollback.
  const applied = await applyObject(client, body, live).catch(onStatus([400, 403, 422], undefined));
  if (!applied)
    client.scope.log.warn(`The cluster refused to change ${labelOf(refOf(live))} back to its earlier content`);
  return applied && { ...ownership, claims };
}

/** Changes only the mark, and on a shared Namespace the keys that the leaving claimant brought. */
function mark(
  client: KubeClient,
  live: KubeObject,
  ownership: Ownership | undefined,
  claimant: Claimant,
): Promise<KubeObject> {
  const leaving = claimOf(ownershipOf(live), claimant);
  const others = ownership?.claims ?? [];
  const removed = (map: 'labels' | 'annotations'): Record<string, null> =>
    leaving && others.length > 0 ? keysToRemove(leaving, others, map) : {};
  const annotations = { ...removed('annotations'), [CLAIMS_ANNOTATION]: ownership ? JSON.stringify(ownership) : null };
  return client.patch(refOf(live), 'merge', {
    metadata: { resourceVersion: live.metadata.resourceVersion, labels: removed('labels'), annotations },
  });
}
