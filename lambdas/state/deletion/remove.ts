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
import { dropBackups, keysToRemove, readBackup, withKeysOf } from '../backups.ts';
import { type Claimant, claimOf, type Decision, type Ownership, ownershipOf, withdrawClaim } from '../claims.ts';
import type { Entry } from '../inventory-record.ts';
import { currentOwnership, withOwnership } from '../marks.ts';
import { CLAIMS_ANNOTATION } from '../names.ts';
import { policyOf, reasonToKeep, reportKept } from './protect.ts';

export interface ObjectRemoval {
  claimant: Claimant;
  policy: DeletionPolicy;
  /** The generation never succeeded. */
  isRollback: boolean;
  pruned?: boolean;
  /** Other resources that are about to claim an object, by `keyOf`. It passes to them instead of being deleted. */
  nextOwners?: Map<string, Claimant>;
  /** Throws when a newer request has taken over. */
  assertCurrent?: () => Promise<void>;
}

const DONE = { share: 'left to its other owners', disown: 'disowned', keep: 'kept', delete: 'deleted' };

/** In reverse order of applying, each stage gone before the next begins. */
export async function removeObjects(client: KubeClient, entries: Entry[], removal: ObjectRemoval): Promise<void> {
  for (const stage of inStages(entries).reverse()) {
    const live = await readMany(client, stage);
    await removal.assertCurrent?.();
    const deleted: KubeObject[] = [];
    const present = stage.filter((entry) => live.has(keyOf(entry))).reverse();
    await forEach(present, PARALLEL_CALLS, async (entry) => {
      client.scope.clock.pauseIfDue(`deleting ${labelOf(entry)}`);
      const object = await removeObject(client, entry, live.get(keyOf(entry)), removal);
      if (object) deleted.push(object);
    });
    if (deleted.length > 0) await awaitGone(client, deleted);
  }
}

/** What would become of an object, Protect's decision included. `leaving` is as for `reasonToKeep`. */
export async function decideFor(
  client: KubeClient,
  entry: Entry,
  live: KubeObject,
  removal: ObjectRemoval,
  leaving?: Set<string>,
): Promise<Decision> {
  const current = currentOwnership(live, entry, removal.claimant);
  // An entry gets its UID when its Update succeeds. Without one, what was only adopted goes back to how we found it.
  const wasOnlyTaken = removal.pruned === true && !entry.uid && !claimOf(current, removal.claimant)?.made;
  const decision = withdrawClaim(current, {
    ...removal,
    isRollback: removal.isRollback || wasOnlyTaken,
    policy: policyOf(live, removal.policy),
  });
  const nextOwner = removal.nextOwners?.get(keyOf(entry));
  if (
    current &&
    nextOwner &&
    (decision.action === 'delete' || decision.action === 'disown') &&
    !live.metadata.deletionTimestamp
  ) {
    return { action: 'share', ownership: { ...current, claims: [nextOwner] } };
  }
  if (decision.action !== 'delete' || live.metadata.deletionTimestamp) return decision;
  const why = await reasonToKeep(client, live, decision.guard, leaving);
  return why ? { action: 'keep', ownership: decision.ifKept, why } : decision;
}

/** Returns the object if it is now being deleted. */
async function removeObject(
  client: KubeClient,
  entry: Entry,
  read: KubeObject | undefined,
  removal: ObjectRemoval,
): Promise<KubeObject | undefined> {
  for (let live = read; live; ) {
    const decision = await decideFor(client, entry, live, removal);
    try {
      await carryOut(client, live, decision, removal.claimant);
      if (decision.action !== 'skip') client.scope.log.info(`${labelOf(entry)} ${DONE[decision.action]}`);
      return decision.action === 'delete' ? live : undefined;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      client.scope.clock.pauseIfDue(`deleting ${labelOf(entry)}, which keeps changing`);
      live = await client.get(entry);
      await removal.assertCurrent?.();
    }
  }
  return undefined;
}

async function carryOut(client: KubeClient, live: KubeObject, decision: Decision, claimant: Claimant): Promise<void> {
  if (decision.action === 'skip') return;
  if (decision.action === 'delete') {
    if (!live.metadata.deletionTimestamp) await deleteObject(client, live);
    return;
  }
  const ownership = decision.action === 'disown' ? undefined : decision.ownership;
  // First, since nothing would lead to the leaving claimant's saved content if we died right after the write.
  await dropBackups(client, ownershipOf(live)?.claims ?? [], ownership?.claims ?? []);
  const restored = ownership && (await restoreContent(client, live, ownership));
  if (restored) await dropBackups(client, ownership.claims, restored.claims);
  else await mark(client, live, ownership, claimant);
  if (decision.action === 'keep') await reportKept(client, live, decision.why);
}

/** When the live content was only the leaving claimant's, brings back that of the latest one that stays. */
async function restoreContent(
  client: KubeClient,
  live: KubeObject,
  ownership: Ownership,
): Promise<Ownership | undefined> {
  const aside = ownership.claims.every((claim) => claim.aside) && ownership.claims.at(-1)?.aside;
  const content = aside && (await readBackup(client, aside));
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
