// Create and Update.
import { readinessInput } from '../../helm/actions/monitor.ts';
import { render } from '../../helm/actions/render.ts';
import { mayBeRollback } from '../../helm/objects/ownership.ts';
import { prune } from '../../helm/objects/prune.ts';
import { planTakeovers } from '../../helm/objects/takeover.ts';
import { endLeaseIfAbandoned } from '../../helm/release/lease.ts';
import type { ReleaseRecord } from '../../helm/release/records.ts';
import { type KubeObject, numberedNames, refOf } from '../../kube/object.ts';
import { awaitObjects, compileWaits } from '../../kube/wait/await-objects.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Applied } from '../../runtime/resource.ts';
import { claimOf } from '../../state/claims.ts';
import type { Generation } from '../../state/inventory-record.ts';
import { keyOfClaim } from '../../state/ledger.ts';
import { ledgerRef } from '../../state/names.ts';
import { phasesOf, type Work } from '../lifecycle/inventoried.ts';
import { applyInPhases } from '../lifecycle/phases.ts';
import { checkAdoption } from './adoption.ts';
import { releaseAttributes } from './attributes.ts';
import { converge } from './converge.ts';
import { claimRelease, type Deploy, openRelease, prepare, sourcesLoader } from './deploy.ts';
import type { ReleaseStep } from './identity.ts';
import { RELEASE_REMOVAL, withdraw } from './remove.ts';

export async function applyRelease(step: ReleaseStep): Promise<Applied> {
  checkWaitSyntax(step);
  const sources = sourcesLoader(step);
  // A new release is sure to need its chart, so that downloads while we connect. A failure shows where it is awaited.
  if (step.request.RequestType === 'Create' && !step.fixedId) sources().catch(() => undefined);
  return applyInPhases(step, async (client) => {
    const deploy = await openRelease(step, client, sources);
    return phasesOf(deploy, RELEASE_REMOVAL, workOf(deploy));
  });
}

function workOf(deploy: Deploy): Work {
  const { id, release } = deploy;
  const { name, namespace } = release;
  let objects: KubeObject[] = [];
  let revision: number | undefined;
  return {
    id,
    // Two releases cannot share an object.
    needsRoom: true,
    contents: () => ({
      objects: [ledgerRef(release)],
      data: { name, namespace, revision, namedAfter: deploy.claimant.namedAfter },
    }),
    check: () => check(deploy),
    async apply(generation) {
      const record = await deployRevision(deploy);
      revision = record.version;
      objects = await release.objectsIn(record.manifest);
      return awaitRelease(deploy, generation, record, objects);
    },
    prune: async () => (isOurs(deploy) ? prune(deploy, objects, () => mayBeRollback(deploy)) : undefined),
    undo: (wanted) => undoIfUnwanted(deploy, wanted),
  };
}

async function deployRevision(deploy: Deploy): Promise<ReleaseRecord> {
  const { step, release, claimant, inventory } = deploy;
  // An older request was free to change the release until this one began.
  if (step.request.RequestType === 'Update') await release.refresh();
  const found = release.ledger.found?.find(({ claim }) => claim === keyOfClaim(claimant));
  // The Update adopted a release that someone had installed in place of ours, so its rollback gives that back.
  if (inventory.rollsBack(found?.request) && release.ownership?.origin === 'adopted') {
    await withdraw(deploy, true);
    await release.refresh();
  }
  if (leavesAlone(deploy))
    step.log.warn(`${release.label} is no longer this resource's, so the rollback leaves it alone`);
  else await converge(deploy);
  const record = await release.record(release.history[0]?.number ?? 0);
  if (!record) throw new Failure(`${release.label} was uninstalled while it was being deployed. Try again`);
  return record;
}

async function awaitRelease(
  deploy: Deploy,
  { committed }: Generation,
  record: ReleaseRecord,
  objects: KubeObject[],
): Promise<Applied> {
  const { step, client, release, id } = deploy;
  // The rollback of an Update that changed nothing must not hang on what was unwell before.
  const isUntouched =
    committed && release.ledger.deployments.every(({ request }) => request !== step.request.RequestId);
  const waits = compileWaits(isUntouched ? { ...step.properties, WaitFor: [] } : step.properties, objects.map(refOf));
  if (step.request.RequestType === 'Update' && !isUntouched) await replaceStuckPods(client, objects.map(refOf));
  const readiness = readinessInput(objects);
  const ready = step.properties.Wait && !isUntouched ? readiness.ready : [];
  const { attributes, noEcho } = await awaitObjects(step, client, { ...readiness, ready, waits });
  return {
    physicalId: id,
    attributes: {
      ...releaseAttributes(release, { revision: record.version, chart: record.chart?.metadata }),
      ...attributes,
    },
    spareAttributes: numberedNames(objects.map(refOf)),
    truncationFlag: 'Truncated',
    noEcho,
  };
}

async function check(deploy: Deploy): Promise<void> {
  const { id, step } = deploy;
  const { request } = step;
  if (leavesAlone(deploy)) return;
  claimRelease(deploy);
  if (step.fixedId) return;
  await checkAdoption(deploy);
  const state = await prepare(deploy);
  if (state.is !== 'absent' || request.RequestType !== 'Update' || id === request.PhysicalResourceId) return;
  // A replacement stands beside the old release for a while, and two releases cannot share an object.
  await planTakeovers(deploy, (await render(deploy, await deploy.content())).objects);
}

function isOurs({ release, claimant }: Deploy): boolean {
  return claimOf(release.ownership, claimant) !== undefined;
}

/** A rollback must finish, and must not change a release that someone has installed in place of ours. */
function leavesAlone(deploy: Deploy): boolean {
  const { step, release, inventory, id } = deploy;
  const isReplaced = id === step.request.PhysicalResourceId && release.history.length > 0 && !isOurs(deploy);
  return isReplaced && inventory.direction() === 'rollback';
}

/** Which objects there are is known only after Helm has run, but a mistake in the rest need not cost a revision. */
function checkWaitSyntax({ properties: { WaitFor = [], Attributes = {} } }: ReleaseStep): void {
  const unselected = {
    WaitFor: WaitFor.map(({ For }) => ({ For })),
    Attributes: Object.fromEntries(Object.entries(Attributes).map(([name, { JsonPath }]) => [name, { JsonPath }])),
  };
  compileWaits(unselected, [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'any' }]);
}

/** A Delete may have come and gone without seeing our claim. */
async function undoIfUnwanted(deploy: Deploy, wanted: () => Promise<Generation[]>): Promise<void> {
  const { release, claimant } = deploy;
  // Only this request knows of its own dead steps, and the newer one may be waiting for their lease.
  await release.refresh();
  await endLeaseIfAbandoned(deploy);
  if ((await wanted()).some(({ token }) => token === claimant.generation)) return;
  await withdraw(deploy, true);
}
