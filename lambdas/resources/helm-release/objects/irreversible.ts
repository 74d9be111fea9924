// What a release's rollback cannot take back, found before Helm runs.
import pMap from 'p-map';
import { withHelmsMarks } from '../../../helm/marks.ts';
import { dryRun } from '../../../helm/objects/dry-run.ts';
import { type Pair, withLive, without } from '../../../helm/objects/live.ts';
import { STALE_STRATEGY } from '../../../helm/objects/strategy.ts';
import { groupsDefinedBy } from '../../../helm/release/retired-apis.ts';
import { immutableFields } from '../../../kube/apply/apply-object.ts';
import { reassignmentWarning } from '../../../kube/apply/service-type.ts';
import { createMergePatch } from '../../../kube/apply/three-way-merge.ts';
import { resizeWarning, VOLUME_SIZE, withSizesOf } from '../../../kube/apply/volume-size.ts';
import { ApiFailure } from '../../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../../kube/client/client.ts';
import { readMany } from '../../../kube/client/read-many.ts';
import { groupOf, isBuiltIn, type KubeObject, keyOf, labelOf, refOf } from '../../../kube/object.ts';
import { caughtFailure, Failure, isFinal, messageOf } from '../../../runtime/errors.ts';
import { Cascade } from '../../../state/deletion/cascade.ts';
import { MADE_AGAIN, reportIrreversible, runsOnce, whyIrreversible } from '../../../state/journal/restore.ts';
import { mayRecreate } from '../../lifecycle/context.ts';
import type { Operation } from '../operation.ts';
import { planRecreation } from './recreate.ts';
import { isForeign } from './takeover.ts';

/** Of objects that go back only in part. Gives the fields that Helm is to leave as they are. */
export async function reportLosses({ step, client }: Operation, objects: KubeObject[]): Promise<string[]> {
  const { IgnoreFields = [] } = step.properties;
  const suspects = objects.filter(({ kind }) => kind === 'PersistentVolumeClaim' || kind === 'Service');
  const found = await readMany(client, suspects.map(refOf));
  let hasGrown = false;
  for (const written of suspects) {
    const live = found.get(keyOf(refOf(written)));
    const growth = live && resizeWarning(written, live);
    const lost = growth ?? (live && reassignmentWarning(written, live));
    if (lost) reportIrreversible(step.log, labelOf(refOf(written)), lost);
    hasGrown ||= growth !== undefined;
  }
  return hasGrown ? [...IgnoreFields, VOLUME_SIZE] : IgnoreFields;
}

/** Helm can only apply a whole revision, so the revision is changed to leave those objects as they are. */
export async function leaveWhatCannotGoBack(operation: Operation, revision: number): Promise<void> {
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
    const key = keyOf(refOf(pair.written));
    const keepsSchema = !goingBack.has(groupOf(pair.written.apiVersion));
    const why = await whyNotBack(operation, cascade, pair, {
      isStrict: keepsSchema && isServerSide,
      patchedFrom: keepsSchema && !isServerSide ? newer.get(key) : undefined,
    });
    if (why === undefined) return;
    reportIrreversible(step.log, labelOf(refOf(pair.written)), why);
    changes.set(key, newer.get(key));
  };
  await pMap(
    pairs.filter((_, index) => !others[index]),
    judge,
    { concurrency: PARALLEL_CALLS },
  );
  await release.replaceObjects([{ number: revision }], changes);
}

interface WayBack {
  /** Helm will refuse a field that the object's kind, as it is now, does not have. */
  isStrict: boolean;
  /** Client-side: the content that Helm will take back. */
  patchedFrom: KubeObject | undefined;
}

async function whyNotBack(
  operation: Operation,
  cascade: Cascade,
  pair: Pair,
  { isStrict, patchedFrom }: WayBack,
): Promise<string | undefined> {
  const { step, release } = operation;
  const applied = await dryRun(release, withHelmsMarks(pair.written, release), isStrict, { optional: true }).catch(
    caughtFailure,
  );
  const answer = patchedFrom ? await asPatched(operation, patchedFrom, pair.written, applied) : applied;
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

/**
 * The dry run of an apply removes nothing that was set client-side. So it passes where a field cannot go, and is refused
 * where two exclude each other, as two kinds of probe do. A patch with those removals corrects its answer.
 */
async function asPatched(
  { client }: Operation,
  from: KubeObject,
  to: KubeObject,
  applied: KubeObject | Failure,
): Promise<KubeObject | Failure> {
  // A StatefulSet gets its volume sizes before Helm runs.
  const patch = createMergePatch(from, withSizesOf(from, to));
  if (Object.keys(patch).length === 0 || (applied instanceof ApiFailure && immutableFields(applied))) return applied;
  // Only a merge patch removes from a list's items, but it drops their defaults too, which may be immutable.
  const type = isBuiltIn(to) && !(applied instanceof Failure) ? 'strategic' : 'merge';
  return client.patch(refOf(to), type, patch, { dryRun: true, optional: true, isLenient: true }).catch(caughtFailure);
}
