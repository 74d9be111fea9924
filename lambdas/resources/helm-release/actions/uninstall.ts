// Helm only runs the delete hooks, if there are any. The rest is ours: Helm would neither protect, nor wait, nor check owners.

import { hooksAt } from '../../../helm/actions/hooks.ts';
import { removeStandIn, runStoredHooks } from '../../../helm/actions/stored-hooks.ts';
import { withLive, without } from '../../../helm/objects/live.ts';
import { type ReleaseRecord, recordRef } from '../../../helm/release/records.ts';
import { hasWorked } from '../../../helm/release/revisions.ts';
import { onStatus } from '../../../kube/client/api-failure.ts';
import { type KubeObject, keyOf } from '../../../kube/object.ts';
import { isFinal, messageOf } from '../../../runtime/errors.ts';
import { checkpointOf } from '../../../runtime/resource.ts';
import { ownershipOf } from '../../../state/claims.ts';
import { removeObjects } from '../../../state/deletion/remove.ts';
import { leaving, removerOf } from '../../../state/deletion/remover.ts';
import type { Entry } from '../../../state/inventory.ts';
import type { Journal } from '../../../state/inventory-record.ts';
import type { Lease } from '../../../state/ledger.ts';
import { ledgerRef } from '../../../state/names.ts';
import { termsOf } from '../../lifecycle/context.ts';
import { replayOn } from '../../lifecycle/replaying.ts';
import { objectionsTo, removeHookObjects } from '../objects/hook-objects.ts';
import { entriesOf, holdingOn, listedFor, type Operation } from '../operation.ts';

export interface Withdrawing {
  /** Set if this is the undo of the request that made the claim. */
  journal?: Journal;
  /** That request never succeeded. */
  hasFailed: boolean;
  /** It is that request itself which takes its writes back. */
  isSuperseded?: boolean;
}

/** False when Helm was interrupted. The records go last, so that another try knows what is left. */
export async function uninstall(operation: Operation, lease: Lease, withdrawing: Withdrawing): Promise<boolean> {
  const { client, release, inventory } = operation;
  const { history } = release;
  const { journal, isSuperseded } = withdrawing;
  // Only the Create that made the release removes it whole: another may have inherited it, data and all.
  const hasFailed = withdrawing.hasFailed && journal !== undefined && !journal.taken[keyOf(ledgerRef(release))];
  const latest = lease.revision ? await release.record(lease.revision) : undefined;
  // Hooks may need what a failed install never made.
  const isDue = latest?.info.status !== 'uninstalled' && (!withdrawing.hasFailed || history.some(hasWorked));
  const runHooks = async (event: string): Promise<boolean> =>
    !latest || !isDue || runDeleteHooks(operation, lease, { record: latest, event, hasFailed });

  if (!(await runHooks('pre-delete'))) return false;
  const entries = await allEntries(operation);
  // A hook's pod may hold a volume claim, which could then not go.
  await removeHookObjects(operation, hasFailed);
  if (journal) {
    const isJustMade = (live: KubeObject): boolean =>
      hasFailed &&
      inventory.classification.isJustMade === true &&
      (live.metadata.creationTimestamp ?? '') >= release.claimedAt;
    const added = entries.map((entry) => ({ ...entry, uid: undefined }));
    await replayOn(operation, holdingOn(operation), journal, { held: [], added, isJustMade, isSuperseded });
  } else {
    await removeObjects(client, leaving(entries, removerOf(holdingOn(operation), termsOf(operation))));
  }
  if (!(await runHooks('post-delete'))) return false;
  if (hooksAt(latest, 'post-delete').length > 0) await removeHookObjects(operation, hasFailed);

  if (latest?.hooks?.length) await removeStandIn(release);
  for (const { number, uid } of history.toReversed()) {
    await client.delete(recordRef(release, number), { uid }).catch(onStatus([409], undefined));
  }
  return true;
}

/** What the inventory lists, and what an upgrade by hand has added or stranded since. */
export async function allEntries(operation: Operation): Promise<Entry[]> {
  const { client, release } = operation;
  const listed = listedFor(operation);
  const current = await release.objectsOf(release.liveRevisions());
  // Up to 0.2.0 an inventory listed nothing, and only the history tells what a failed upgrade has stranded.
  const older =
    listed.length > 0 ? [] : await withLive(client, without(await release.objectsOf(release.history), current));
  const stranded = older.filter(({ live }) => !ownershipOf(live)?.kept).map(({ written }) => written);
  const known = new Map(listed.map((entry) => [keyOf(entry), entry]));
  const rendered = entriesOf([...current, ...stranded]).map((entry) => ({ ...known.get(keyOf(entry)), ...entry }));
  return [...new Map([...rendered, ...listed, ...rendered].map((entry) => [keyOf(entry), entry])).values()];
}

async function runDeleteHooks(
  operation: Operation,
  lease: Lease,
  { record, event, hasFailed }: { record: ReleaseRecord; event: string; hasFailed: boolean },
): Promise<boolean> {
  const { step, release } = operation;
  const uid = release.history[0]?.uid ?? '';
  const done = release.ledger.deleteHooks?.uid === uid ? release.ledger.deleteHooks.done : [];
  const all = hooksAt(record, event);
  const checkpoint = checkpointOf<{ deleteHooksFailed: boolean }>(step);
  if (all.length === 0 || done.includes(event) || checkpoint.deleteHooksFailed) return true;
  if (step.properties.SkipDeleteHooks) {
    step.log.info(`Skipping the ${event} hooks of ${release.label}, as SkipDeleteHooks says`);
    return true;
  }
  const markDone = (): Promise<boolean> =>
    release.save({ ...release.ledger, deleteHooks: { uid, done: [...done, event] } });

  // A Delete has no chart that could be mended, so it goes on without such a hook.
  const objections = await objectionsTo(operation, all);
  for (const objection of objections.values()) step.log.warn(`Skipping a ${event} hook: ${objection}`);
  const hooks = all.filter((hook) => !objections.has(hook));
  try {
    return (await runStoredHooks(operation, lease, { record, event, hooks })) && (await markDone());
  } catch (error) {
    if (!isFinal(error)) throw error;
    // The objects are gone by now, so this hook gets no second try that would block the Delete for good.
    if (event === 'post-delete') await markDone();
    if (!hasFailed) throw error;
    step.log.warn(`Going on with the rollback: ${messageOf(error)}`);
    checkpoint.deleteHooksFailed = true;
    return true;
  }
}
