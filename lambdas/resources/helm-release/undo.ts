// The undo of a request that ran Helm. The revision that it found is its journal.

import { NotAdmitted } from '../../helm/actions/failure.ts';
import { readinessInput } from '../../helm/actions/monitor.ts';
import { dropStaleCopies } from '../../helm/objects/stale-copies.ts';
import { isOnRecord, isRollbackTo } from '../../helm/release/revisions.ts';
import { isAdmissionHook } from '../../kube/apply/stages.ts';
import { WebhookDown } from '../../kube/client/api-failure.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import type { Applied } from '../../runtime/resource.ts';
import { claimOf, type KeptBy } from '../../state/claims.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { droppedFrom, heldBefore, withWanted } from '../../state/journal/journal.ts';
import { outlastRefusals } from '../../state/journal/refusals.ts';
import type { Undone } from '../../state/journal/replay.ts';
import { reportIrreversible } from '../../state/journal/restore.ts';
import { keyOfClaim } from '../../state/ledger.ts';
import { ledgerRef } from '../../state/names.ts';
import { awaitRestored, completed, replayOn } from '../lifecycle/replaying.ts';
import { hasFailedToReach, refusalsOf } from './actions/failed-rollback.ts';
import { rollBack } from './actions/rollback.ts';
import { answerFor } from './attributes.ts';
import { type Action, converge } from './converge.ts';
import {
  entriesOf,
  holdingOn,
  intentOf,
  listedFor,
  type Operation,
  operationOn,
  type ReleaseContext,
} from './operation.ts';

/** Takes the release back to the revision that the journal's request found, and its objects with it. */
export async function goBack(operation: Operation, journal: Journal, { waits = false } = {}): Promise<Undone> {
  const { client, release } = operation;
  const { latest = Infinity, deployed, unready = [] } = journal.release ?? {};
  const hasRun = (release.ledger.lastWritten?.revision ?? 0) > latest;
  const canGoBack = deployed !== undefined && isOnRecord(deployed, release.history);
  const isBack = release.ledger.deployments.some(({ request }) => request === intentOf(operation).request);
  if (hasRun && !canGoBack && !isBack) return { restored: [], isWhole: false };

  for (const crd of journal.crds ?? []) reportIrreversible(client.scope.log, crd, "it is in the chart's crds/");
  const target = release.history.find(({ uid }) => uid === deployed?.uid);
  const since = await release.objectsOf(
    release.history.filter((revision) => hasRun && revision.number > latest && !isRollbackTo(target, revision)),
  );
  const listed = listedFor(operation);
  const taken = listed.filter((entry) => journal.taken[keyOf(entry)]);
  const addedTo = (objects: KubeObject[]): Entry[] => {
    const held = [...entriesOf(objects), ...(journal.before ? heldBefore(journal, { objects: listed }) : [])];
    return droppedFrom([...entriesOf(since), ...listed], [...held, ...taken]);
  };
  const replay = (held: Entry[], leaving: Entry[]): Promise<Undone> => {
    const added = [...new Map(leaving.map((entry) => [keyOf(entry), { ...entry, uid: undefined }])).values()];
    return replayOn(operation, holdingOn(operation), journal, { held, added });
  };

  const revision = hasRun ? deployed?.revision : undefined;
  // A webhook or a policy that the request added could refuse what Helm is about to write.
  if (target && since.some(isAdmissionHook))
    await replay([], addedTo(await release.objectsOf([target])).filter(isAdmissionHook));
  const isRefused = revision !== undefined && !(await tryRollBack(operation, revision, waits));
  const current = await release.objectsOf(hasRun ? release.history.slice(0, 1) : release.liveRevisions());
  await replay(listed, [...addedTo(current), ...taken]);
  if (!hasRun) return { restored: [], isWhole: true };
  if (isRefused) {
    await outlastRefusals(client.scope.clock, () => refusalsOf(release, revision));
    await rollBackTo(operation, revision, waits);
  }
  await dropStaleCopies(client, since, current);
  await replaceStuckPods(client, current.map(refOf));
  const uids = new Map(listed.map((entry) => [keyOf(entry), entry.uid]));
  const restored = entriesOf(current).map((entry) => ({
    ...entry,
    uid: uids.get(keyOf(entry)),
    wasReady: !unready.includes(keyOf(entry)),
  }));
  return { restored, isWhole: true };
}

function rollBackTo(operation: Operation, revision: number, waits: boolean): Promise<void> {
  const run: Action['run'] = (lease, options) => rollBack(operation, lease, revision, options);
  return converge(operation, async () => ({ verb: 'rollback', run }), waits);
}

/** False if admission refuses an object, now or still. */
async function tryRollBack(operation: Operation, revision: number, waits: boolean): Promise<boolean> {
  const { release } = operation;
  if (hasFailedToReach(release, revision) && (await refusalsOf(release, revision)).length > 0) return false;
  return rollBackTo(operation, revision, waits).then(
    () => true,
    (error) => {
      const isRefusal = error instanceof NotAdmitted || error instanceof WebhookDown;
      // With no revision written, Helm has applied nothing, and what the request added is still in use.
      if (!isRefusal || !hasFailedToReach(release, revision)) throw error;
      return false;
    },
  );
}

/** A journal that was made up for a request of 0.2.0 or earlier gets its revision from the ledger. */
export async function withRevision(operation: Operation, stored: Journal): Promise<Journal> {
  const { release, claimant, inventory, id } = operation;
  if (!stored.hasBackups || stored.release) return stored;
  const own = ({ claim }: { claim: string }): boolean => claim === keyOfClaim(claimant);
  const { deployments, found = [], lastWritten } = release.ledger;
  const target = stored.before
    ? deployments.find((one) => own(one) && one.inputs === stored.from)
    : (deployments.find((one) => !own(one)) ?? found.find(own));
  const revision = target ? target.revision : stored.before ? 0 : (lastWritten?.revision ?? 0);
  const objects = entriesOf(await release.objectsOf(release.liveRevisions()));
  await inventory.amend(id, (generation, { journal }) => {
    generation.objects = withWanted(generation.objects, objects);
    if (!journal) return;
    journal.release = { latest: revision, deployed: target && { revision, uid: target.uid } };
    const { from } = (claimOf(release.ownership, claimant) ?? {}) as { from?: KeptBy };
    if (!stored.before && target) journal.taken[keyOf(ledgerRef(release))] = { kept: from };
  });
  return completed(operation, inventory.generation(id), inventory.journal ?? stored);
}

export async function answerUndo(
  context: ReleaseContext,
  generation: Generation,
  undone: Undone | undefined,
): Promise<Applied> {
  const operation = operationOn(context, generation);
  const { step, release } = operation;
  await release.refreshHistory();
  // A hot fix that the undo has left alone changes no attribute.
  const last = undone?.restored.length
    ? undefined
    : release.history.find(({ number }) => number === generation.data?.revision);
  const record = await release.record((last ?? release.history[0])?.number ?? 0);
  const objects = await release.objectsIn(record?.manifest);
  const listed = listedFor(operation).filter(({ dropped }) => !dropped);
  const awaited = new Set(readinessInput(objects).ready.map(keyOf));
  const restored = (undone?.restored ?? []).filter(({ wasReady }) => wasReady);
  const refs = listed.length > 0 ? listed : objects.map(refOf);
  const waited = await awaitRestored(context, refs, restored, (ref) => step.properties.Wait && awaited.has(keyOf(ref)));
  if (record && undone?.restored.length) {
    await context.inventory.amend(generation.id, (own) =>
      Object.assign(own, { data: { ...own.data, revision: record.version } }),
    );
  }
  return answerFor(operation, record, refs, waited);
}
