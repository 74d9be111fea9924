// Goes back to a stored revision, for which no chart, values file or secret is needed.

import { stringifyJson } from '../../../contract/json.ts';
import { hooksOf } from '../../../helm/actions/hooks.ts';
import type { MonitorOptions } from '../../../helm/actions/monitor.ts';
import { type RunResult, run } from '../../../helm/actions/run.ts';
import { mendManagedFields, type Pair, withLive, without } from '../../../helm/objects/live.ts';
import { leaveFieldsOnRollback } from '../../../helm/post-render/ignored-fields.ts';
import { rewriteRecord } from '../../../helm/release/records.ts';
import { hooksAsServed, mendRevisions } from '../../../helm/release/retired-apis.ts';
import { messageOf } from '../../../runtime/errors.ts';
import type { Lease } from '../../../state/ledger.ts';
import { mayRecreate } from '../../lifecycle/context.ts';
import { guardLeavingObjects, unguard } from '../objects/guard.ts';
import { objectionsTo } from '../objects/hook-objects.ts';
import { leaveWhatCannotGoBack, reportLosses } from '../objects/irreversible.ts';
import { planTakeovers, takeOver } from '../objects/takeover.ts';
import { resizeVolumes } from '../objects/volumes.ts';
import type { Operation } from '../operation.ts';
import { correctFailedTry } from './failed-rollback.ts';
import { recreating } from './recreating.ts';

/** Helm refuses an object that is live but not in the newest revision. The failed attempt's revision has it. */
const NOT_IN_LATEST = /no \S+ with the name \S+ found|original object .* not found/;

export async function rollBack(
  operation: Operation,
  lease: Lease,
  revision: number,
  { waits, isSuperseded }: MonitorOptions,
): Promise<RunResult> {
  const { step, client, release } = operation;
  await correctFailedTry(release, revision);
  await mendForRollback(operation, revision);
  const stored = await release.objectsOf([{ number: revision }]);
  await leaveFieldsOnRollback(release, await reportLosses(operation, stored), revision);
  await leaveWhatCannotGoBack(operation, revision);
  const record = await release.record(revision);
  const objects = await release.objectsIn(record?.manifest);
  const [objection] = (await objectionsTo(operation, hooksOf(record, 'rollback'))).values();
  if (objection) step.log.warn(`Rolling back without hooks: ${objection}`);
  const hooks = objection ? [] : hooksOf(record, 'rollback');

  const pairs = await withLive(client, objects);
  await mendManagedFields(client, pairs);
  await guardLeavingObjects(operation, objects, { isRollback: true });
  await unguard(operation, pairs);
  await takeOver(operation, await planTakeovers(operation, pairs), undefined);
  await resizeVolumes(operation, objects);
  if (record?.apply_method !== 'ssa') await recordUnpruned(operation, pairs);
  const previous = await release.record(lease.revision - 1);
  const runOnce = (): Promise<RunResult> =>
    run(operation, lease, {
      revision,
      flags: objection ? ['--no-hooks'] : [],
      helm4Flags: record?.apply_method === 'ssa' ? ['--force-conflicts'] : [],
      given: record?.config ?? {},
      mayHaveHooks: hooks.length > 0,
      waits: waits && hooks.some(({ events }) => events?.includes('post-rollback')),
      isSuperseded,
    });
  return (mayRecreate(operation) ? recreating(operation, objects, runOnce) : runOnce()).catch((error) => {
    if (NOT_IN_LATEST.test(messageOf(error)) && previous?.manifest !== record?.manifest) return 'interrupted';
    throw error;
  });
}

/**
 * What the undone request dropped is still live. If the newest revision lacks it, Helm patches from the live object, and so
 * removes all that the chart does not set: a filled Secret's data, a volume claim's volume.
 */
async function recordUnpruned({ client, release }: Operation, pairs: Pair[]): Promise<void> {
  const [newest] = release.history;
  const live = pairs.map(({ written }) => written);
  const unpruned = newest ? without(live, await release.objectsOf([newest])) : [];
  if (!newest || unpruned.length === 0) return;
  const documents = unpruned.map((object) => `\n---\n${stringifyJson(object)}\n`).join('');
  await rewriteRecord(client, release, newest.number, (old) => ({
    ...old,
    manifest: `${old.manifest ?? ''}${documents}`,
  }));
}

async function mendForRollback({ client, release }: Operation, revision: number): Promise<void> {
  await mendRevisions(release, [{ number: revision }, ...release.history.slice(0, 1)]);
  const record = await release.record(revision);
  const due = hooksOf(record, 'rollback');
  const served = await hooksAsServed(release, due);
  if (due.every((hook) => served.includes(hook))) return;
  const hooks = [...(record?.hooks ?? []).filter((hook) => !due.includes(hook)), ...served];
  await rewriteRecord(client, release, revision, (old) => ({ ...old, hooks }));
}
