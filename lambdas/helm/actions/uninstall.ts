// Helm runs the delete hooks, if there are any. The rest is ours: Helm would neither protect, nor wait, nor check owners.

import { awaitGone } from '../../kube/apply/delete-object.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { Failure, messageOf, TransientFailure } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import { ownershipOf } from '../../state/claims.ts';
import { isProtectable } from '../../state/deletion/protect.ts';
import type { Lease } from '../../state/ledger.ts';
import { guardRecord, withLive } from '../objects/guard.ts';
import { isKeptByHelm } from '../objects/ownership.ts';
import { sweep, without } from '../objects/sweep.ts';
import { removeStatefulVolumes } from '../objects/volumes.ts';
import { recordRef } from '../release/records.ts';
import type { Operation } from '../release/release.ts';
import { hasWorked } from '../release/state.ts';
import { hooksOf } from './hooks.ts';
import { run } from './run.ts';

/** False when Helm was interrupted. The records go last, so that another try knows what is left. */
export async function uninstall(operation: Operation, lease: Lease, isRollback: boolean): Promise<boolean> {
  const { release } = operation;
  const { client, history } = release;
  if (!(await runDeleteHooks(operation, lease, isRollback))) return false;

  const current = await release.objectsOf(release.liveRevisions());
  // A failed upgrade can strand objects. What an upgrade has already kept is no longer the release's.
  const older = await withLive(client, without(await release.objectsOf(history), current));
  const stranded = older.filter(({ live }) => !ownershipOf(live)?.kept).map(({ written }) => written);
  await removeHookObjects(operation, isRollback);
  await sweep(operation, [...current, ...stranded], { isRollback });
  await removeStatefulVolumes(operation, current, isRollback);
  for (const { number, uid } of history.toReversed()) {
    await client.delete(recordRef(release, number), { uid }).catch(onStatus([409], undefined));
  }
  return true;
}

async function runDeleteHooks(operation: Operation, lease: Lease, isRollback: boolean): Promise<boolean> {
  const { step, release } = operation;
  const record = lease.revision ? await release.record(lease.revision) : undefined;
  const isDone = record?.info.status === 'uninstalled' || step.checkpoint.deleteHooksFailed;
  // Hooks may need what a failed install never made.
  if (hooksOf(record, 'uninstall').length === 0 || isDone || (isRollback && !release.history.some(hasWorked)))
    return true;
  await guardRecord(operation, lease.revision);
  try {
    const call = { flags: ['--keep-history'], given: record?.config ?? {}, mayHaveHooks: true };
    return (await run(operation, lease, call)) === 'succeeded';
  } catch (error) {
    if (!isRollback || !(error instanceof Failure) || error instanceof TransientFailure) throw error;
    step.log.warn(`Going on with the rollback: ${messageOf(error)}`);
    step.checkpoint.deleteHooksFailed = true;
    return true;
  }
}

/** Helm never removes these. Charts rely on that to keep a Secret, so only a failed Create loses more than its runs. */
async function removeHookObjects({ release }: Operation, isRollback: boolean): Promise<void> {
  const { client } = release;
  const manifests = new Set<string>();
  for (const { number } of release.history) {
    const hooks = (await release.record(number))?.hooks ?? [];
    for (const { manifest, last_run } of hooks) if (last_run?.phase) manifests.add(manifest);
  }
  const objects = await release.objectsIn([...manifests].join('\n---\n'));
  const goes = (live: KubeObject): boolean => {
    if (!live.metadata.annotations?.['helm.sh/hook'] || isKeptByHelm(live) || ownershipOf(live)) return false;
    if (live.kind === 'Job' || live.kind === 'Pod') return true;
    return isRollback && !isProtectable(live) && (live.metadata.creationTimestamp ?? '') >= release.claimedAt;
  };
  const doomed = (await withLive(client, objects)).map(({ live }) => live).filter(goes);
  const remove = (live: KubeObject): Promise<void> =>
    client.delete(refOf(live), { uid: live.metadata.uid }, 'Foreground').catch(onStatus([409], undefined));
  await forEach(doomed, PARALLEL_CALLS, remove);
  await awaitGone(client, doomed);
}
