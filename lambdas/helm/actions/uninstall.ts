// Helm only runs the delete hooks, if there are any. The rest is ours: Helm would neither protect, nor wait, nor check owners.
import { onStatus } from '../../kube/client/api-failure.ts';
import { Failure, messageOf, TransientFailure } from '../../runtime/errors.ts';
import { ownershipOf } from '../../state/claims.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import type { Lease } from '../../state/ledger.ts';
import { objectionsTo, removeHookObjects } from '../objects/hook-objects.ts';
import { withLive, without } from '../objects/live.ts';
import { entriesOf, removerOf } from '../objects/ownership.ts';
import { type ReleaseRecord, recordRef } from '../release/records.ts';
import type { Operation } from '../release/release.ts';
import { hasWorked } from '../release/state.ts';
import { hooksAt } from './hooks.ts';
import { removeStandIn, runStoredHooks } from './stored-hooks.ts';

/** False when Helm was interrupted. The records go last, so that another try knows what is left. */
export async function uninstall(operation: Operation, lease: Lease, hasFailed: boolean): Promise<boolean> {
  const { release } = operation;
  const { client, history } = release;
  const latest = lease.revision ? await release.record(lease.revision) : undefined;
  // Hooks may need what a failed install never made.
  const isDue = latest?.info.status !== 'uninstalled' && (!hasFailed || history.some(hasWorked));
  const runHooks = async (event: string): Promise<boolean> =>
    !latest || !isDue || runDeleteHooks(operation, lease, { record: latest, event, hasFailed });

  if (!(await runHooks('pre-delete'))) return false;
  const current = await release.objectsOf(release.liveRevisions());
  // A failed upgrade can strand objects. What an upgrade has already kept is no longer the release's.
  const older = await withLive(client, without(await release.objectsOf(history), current));
  const stranded = older.filter(({ live }) => !ownershipOf(live)?.kept).map(({ written }) => written);
  // A hook's pod may hold a volume claim, which could then not go.
  await removeHookObjects(operation, hasFailed);
  await removeObjects(client, entriesOf([...current, ...stranded]), removerOf(operation, { hasFailed }));
  if (!(await runHooks('post-delete'))) return false;
  if (hooksAt(latest, 'post-delete').length > 0) await removeHookObjects(operation, hasFailed);

  if (latest?.hooks?.length) await removeStandIn(release);
  for (const { number, uid } of history.toReversed()) {
    await client.delete(recordRef(release, number), { uid }).catch(onStatus([409], undefined));
  }
  return true;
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
  if (all.length === 0 || done.includes(event) || step.checkpoint.deleteHooksFailed) return true;
  const markDone = (): Promise<boolean> =>
    release.save({ ...release.ledger, deleteHooks: { uid, done: [...done, event] } });

  // A Delete has no chart that could be mended, so it goes on without such a hook.
  const objections = await objectionsTo(operation, all);
  for (const objection of objections.values()) step.log.warn(`Skipping a ${event} hook: ${objection}`);
  const hooks = all.filter((hook) => !objections.has(hook));
  try {
    return (await runStoredHooks(operation, lease, { record, event, hooks })) && (await markDone());
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof TransientFailure) throw error;
    // The objects are gone by now, so this hook gets no second try that would block the Delete for good.
    if (event === 'post-delete') await markDone();
    if (!hasFailed) throw error;
    step.log.warn(`Going on with the rollback: ${messageOf(error)}`);
    step.checkpoint.deleteHooksFailed = true;
    return true;
  }
}
