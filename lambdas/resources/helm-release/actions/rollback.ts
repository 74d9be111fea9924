// Goes back to a stored revision, for which no chart, values file or secret is needed.

import pMap from 'p-map';
import { hooksOf } from '../../../helm/actions/hooks.ts';
import type { MonitorOptions } from '../../../helm/actions/monitor.ts';
import { type RunResult, run } from '../../../helm/actions/run.ts';
import { withHelmsMarks } from '../../../helm/marks.ts';
import { dryRun } from '../../../helm/objects/dry-run.ts';
import { mendManagedFields, type Pair, withLive, without } from '../../../helm/objects/live.ts';
import { STALE_STRATEGY } from '../../../helm/objects/strategy.ts';
import { leaveFieldsOnRollback } from '../../../helm/post-render/ignored-fields.ts';
import { rewriteRecord } from '../../../helm/release/records.ts';
import { groupsDefinedBy, hooksAsServed, mendRevisions } from '../../../helm/release/retired-apis.ts';
import { isRollbackTo } from '../../../helm/release/revisions.ts';
import { withoutValues } from '../../../helm/values/masking.ts';
import { immutableFields } from '../../../kube/apply/apply-object.ts';
import { reassignmentWarning } from '../../../kube/apply/service-type.ts';
import { resizeWarning, VOLUME_SIZE } from '../../../kube/apply/volume-size.ts';
import { ApiFailure, isDenial } from '../../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../../kube/client/client.ts';
import { readMany } from '../../../kube/client/read-many.ts';
import { groupOf, type KubeObject, keyOf, labelOf, refOf } from '../../../kube/object.ts';
import { Failure, isFinal, messageOf, orElse } from '../../../runtime/errors.ts';
import { Cascade } from '../../../state/deletion/cascade.ts';
import { MADE_AGAIN, reportIrreversible, runsOnce, whyIrreversible } from '../../../state/journal/restore.ts';
import type { Lease } from '../../../state/ledger.ts';
import { mayRecreate } from '../../lifecycle/context.ts';
import { guardLeavingObjects, unguard } from '../objects/guard.ts';
import { objectionsTo } from '../objects/hook-objects.ts';
import { planRecreation } from '../objects/recreate.ts';
import { isForeign, planTakeovers, takeOver } from '../objects/takeover.ts';
import { resizeVolumes } from '../objects/volumes.ts';
import type { Operation } from '../operation.ts';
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
  await recordFailedTry(operation, revision);
  await mendForRollback(operation, revision);
  const stored = await release.objectsOf([{ number: revision }]);
  await leaveFieldsOnRollback(release, await ignoredFields(operation, stored), revision);
  await leaveWhatCannotGoBack(operation, revision);
  const record = await release.record(revision);
  const objects = await release.objectsIn(record?.manifest);
  const [objection] = (await objectionsTo(operation, hooksOf(record, 'rollback'))).values();
  if (objection) step.log.warn(`Rolling back without hooks: ${objection}`);
  const hooks = objection ? [] : hooksOf(record, 'rollback');

  const pairs = await withLive(client, objects);
  await mendManagedFields(client, pairs);
  await guardLeavingObjects(operation, objects);
  await unguard(operation, pairs);
  await takeOver(operation, await planTakeovers(operation, pairs), undefined);
  await resizeVolumes(operation, objects);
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

/** Client-side, Helm takes back what differs from the newest revision. That of a failed try says that all is back already. */
async function recordFailedTry({ release }: Operation, revision: number): Promise<void> {
  const [newest, previous] = release.history;
  const target = release.history.find(({ number }) => number === revision);
  if (newest?.status !== 'failed' || !previous || !isRollbackTo(target, newest)) return;
  const before = await release.objectsOf([previous]);
  await release.replaceObjects([newest], new Map(before.map((object) => [keyOf(refOf(object)), object])));
}

/** What webhooks and policies say now to the newest revision's objects. */
export async function denialsOf({ release }: Operation): Promise<Failure[]> {
  const { manifest, config = {} } = (await release.record(release.history[0]?.number ?? 0)) ?? {};
  const objects = await release.objectsIn(manifest);
  // A rollback resolves no reference, so any value may be a secret.
  const masked = ({ message }: Failure): Failure =>
    new Failure(withoutValues(message, config, objects.map(refOf).map(labelOf)));
  const denial = (object: KubeObject): Promise<Failure[]> =>
    dryRun(release, withHelmsMarks(object, release), false).then(
      () => [],
      (error) => (error instanceof Failure && isDenial(error) ? [masked(error)] : orElse([])(error)),
    );
  return (await pMap(objects, denial, { concurrency: PARALLEL_CALLS })).flat();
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

async function ignoredFields({ step, client }: Operation, objects: KubeObject[]): Promise<string[]> {
  const { IgnoreFields = [] } = step.properties;
  const claims = objects.filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const found = await readMany(client, claims.map(refOf));
  let hasGrown = false;
  for (const written of claims) {
    const live = found.get(keyOf(refOf(written)));
    const why = live && resizeWarning(written, live);
    if (why) reportIrreversible(step.log, labelOf(refOf(written)), why);
    hasGrown ||= why !== undefined;
  }
  return hasGrown ? [...IgnoreFields, VOLUME_SIZE] : IgnoreFields;
}

/** Helm can only apply a whole revision, so the revision is changed to leave those objects as they are. */
async function leaveWhatCannotGoBack(operation: Operation, revision: number): Promise<void> {
  const { step, client, release, inventory } = operation;
  const objects = await release.objectsOf([{ number: revision }]);
  const pairs = await withLive(client, objects);
  // What the undone request adopted in place of our own goes back to its owner, by its page.
  const isOthers = async (pair: Pair): Promise<boolean> =>
    inventory.journal?.taken[keyOf(refOf(pair.written))] !== undefined || isForeign(operation, pair);
  const others = await pMap(pairs, isOthers, { concurrency: PARALLEL_CALLS });
  const foreign = pairs.filter((_, index) => others[index]).map(({ written }) => written);
  await release.forgetObjects([{ number: revision }, ...release.liveRevisions()], foreign);

  const newer = new Map((await release.objectsOf(release.liveRevisions())).map((one) => [keyOf(refOf(one)), one]));
  const changes = new Map<string, KubeObject | undefined>();
  for (const gone of without(
    objects,
    pairs.map(({ written }) => written),
  ).filter(runsOnce))
    changes.set(keyOf(refOf(gone)), undefined);
  const cascade = new Cascade(client);
  const isServerSide = (await release.record(revision))?.apply_method === 'ssa';
  const goingBack = groupsDefinedBy(objects);
  const judge = async (pair: Pair): Promise<void> => {
    const why = await whyNotBack(
      operation,
      cascade,
      pair,
      isServerSide && !goingBack.has(groupOf(pair.written.apiVersion)),
    );
    const lost = why ?? reassignmentWarning(pair.written, pair.live);
    if (lost) reportIrreversible(step.log, labelOf(refOf(pair.written)), lost);
    if (why !== undefined) changes.set(keyOf(refOf(pair.written)), newer.get(keyOf(refOf(pair.written))));
  };
  await pMap(
    pairs.filter((_, index) => !others[index]),
    judge,
    { concurrency: PARALLEL_CALLS },
  );
  await release.replaceObjects([{ number: revision }], changes);
}

/** `isStrict`: Helm will refuse a field that the object's kind, as it is now, does not have. */
async function whyNotBack(
  operation: Operation,
  cascade: Cascade,
  pair: Pair,
  isStrict: boolean,
): Promise<string | undefined> {
  const { step, release } = operation;
  const answer = await dryRun(release, withHelmsMarks(pair.written, release), isStrict, { optional: true }).catch(
    (error) => {
      if (!(error instanceof Failure)) throw error;
      return error;
    },
  );
  // The refusal of a field comes wrapped in advice for a forward request.
  const why = whyIrreversible(answer instanceof Failure ? (answer.cause ?? answer) : answer);
  if (why === undefined || STALE_STRATEGY.test(messageOf(answer))) return undefined;
  const fields = answer instanceof ApiFailure && immutableFields(answer);
  if (!fields || !mayRecreate(operation)) return why;
  if (runsOnce(pair.written)) return `a ${pair.written.kind} that has run is not run again`;
  return planRecreation(operation, cascade, { ...pair, fields }).then(
    () => void reportIrreversible(step.log, labelOf(refOf(pair.written)), MADE_AGAIN),
    (refusal) => (isFinal(refusal) && !(refusal instanceof ApiFailure) ? refusal.message : undefined),
  );
}
