import { resizeWarning, VOLUME_SIZE } from '../../kube/apply/volume-size.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { Failure, messageOf } from '../../runtime/errors.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import type { Lease } from '../../state/ledger.ts';
import { guardLeavingObjects } from '../objects/guard.ts';
import { objectionsTo } from '../objects/hook-objects.ts';
import { withLive, without } from '../objects/live.ts';
import { entriesOf, releasesClaim, removerOf } from '../objects/ownership.ts';
import { isForeign, planTakeovers, takeOver } from '../objects/takeover.ts';
import { leaveFieldsOnRollback } from '../post-render/ignored-fields.ts';
import type { Operation } from '../release/release.ts';
import { hooksOf } from './hooks.ts';
import type { MonitorOptions } from './monitor.ts';
import { recreatesOnRollback, recreating } from './recreating.ts';
import { type RunResult, run } from './run.ts';

/** Helm refuses an object that is live but not in the newest revision. The failed attempt's revision has it. */
const NOT_IN_LATEST = /no \S+ with the name \S+ found|original object .* not found/;

/** Goes back to a stored revision, for which no chart, values file or secret is needed. */
export async function rollBack(
  operation: Operation,
  lease: Lease,
  revision: number,
  { waits, isSuperseded }: MonitorOptions = {},
): Promise<RunResult> {
  const { step, release } = operation;
  const stored = await release.record(revision);
  const ignored = await ignoredFields(operation, await release.objectsIn(stored?.manifest));
  await leaveFieldsOnRollback(release, ignored, revision);
  const record = ignored.length > 0 ? await release.record(revision) : stored;
  const objects = await withoutForeign(operation, await release.objectsIn(record?.manifest), revision);
  const takeovers = await planTakeovers(operation, objects);
  const [objection] = (await objectionsTo(operation, hooksOf(record, 'rollback'))).values();
  if (objection && !mustFinish(operation)) throw new Failure(objection);
  if (objection) step.log.warn(`Rolling back without hooks: ${objection}`);
  const hooks = objection ? [] : hooksOf(record, 'rollback');

  await guardLeavingObjects(operation, objects);
  await takeOver(operation, takeovers);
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
  return (recreatesOnRollback(operation) ? recreating(operation, objects, runOnce) : runOnce()).catch((error) => {
    if (NOT_IN_LATEST.test(messageOf(error)) && previous?.manifest !== record?.manifest) return 'interrupted';
    throw error;
  });
}

/** A template that was reverted by hand can be refused like any other. The stack's own rollback cannot. */
function mustFinish({ step, inventory }: Operation): boolean {
  return step.request.RequestType !== 'Update' || inventory.direction() === 'rollback';
}

async function ignoredFields(operation: Operation, objects: KubeObject[]): Promise<string[]> {
  const { step, release } = operation;
  const { IgnoreFields = [] } = step.properties;
  const claims = objects.filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const found = await readMany(release.client, claims.map(refOf));
  const warnings = claims.flatMap((written) => {
    const live = found.get(keyOf(refOf(written)));
    return (live && resizeWarning(written, live)) ?? [];
  });
  if (warnings.length === 0 || !mustFinish(operation)) return IgnoreFields;
  for (const warning of warnings) step.log.warn(warning);
  return [...IgnoreFields, VOLUME_SIZE];
}

/** The stack's rollback gives back what the Update adopted in place of our own, and leaves others' objects alone. */
async function withoutForeign(operation: Operation, objects: KubeObject[], revision: number): Promise<KubeObject[]> {
  const { release, inventory } = operation;
  const pairs = await withLive(release.client, objects);
  const adopted = pairs.filter(({ live }) => {
    const claim = releasesClaim(operation, live);
    return !claim?.from && inventory.rollsBack(claim?.found?.request);
  });
  const others = pairs.filter(({ live }) => isForeign(operation, live));
  const foreign = [...adopted, ...(others.length > 0 && mustFinish(operation) ? others : [])].map(
    ({ written }) => written,
  );
  if (foreign.length === 0) return objects;

  const givenBack = entriesOf(adopted.map(({ written }) => written));
  await removeObjects(release.client, givenBack, removerOf(operation, { hasFailed: false, isUndo: () => true }));
  const revisions = release.history.filter((one) => one.number === revision || release.liveRevisions().includes(one));
  await release.forgetObjects(revisions, foreign);
  return without(objects, foreign);
}
