// Create and Update.

import { readinessInput } from '../../helm/actions/monitor.ts';
import { render } from '../../helm/actions/render.ts';
import { prune } from '../../helm/objects/sweep.ts';
import { planTakeovers } from '../../helm/objects/takeover.ts';
import { settleIfAbandoned } from '../../helm/release/lease.ts';
import { numberedNames, refOf } from '../../kube/object.ts';
import { awaitObjects, compileWaits } from '../../kube/wait/await-objects.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Applied } from '../../runtime/resource.ts';
import { Superseded } from '../../state/inventory.ts';
import { withCluster } from '../cluster-access.ts';
import { removeAbandoned, wantedBySuccessor, withOutcomeRecorded } from '../lifecycle.ts';
import { releaseAttributes } from './attributes.ts';
import { converge } from './converge.ts';
import { claimRelease, contentLoader, type Deploy, openRelease, prepare } from './deploy.ts';
import type { ReleaseStep } from './identity.ts';
import { removeGenerations, withdraw } from './remove.ts';

export async function applyRelease(step: ReleaseStep): Promise<Applied> {
  checkWaitSyntax(step);
  const content = contentLoader(step);
  // A new release is sure to need its chart, so that downloads while we connect. A failure shows where it is awaited.
  if (step.request.RequestType === 'Create' && !step.fixedId) content().catch(() => undefined);
  return withCluster(step, step.properties, async (client) => {
    const { deploy, id } = await openRelease(step, client, content);
    return withOutcomeRecorded(
      step,
      deploy.inventory,
      () => applyTo(deploy, id),
      () => undoIfUnwanted(deploy),
    );
  });
}

async function applyTo(deploy: Deploy, id: string): Promise<Applied> {
  const { step, release, inventory, formerInventory } = deploy;
  const { client, name, namespace, ledgerRef } = release;
  if (inventory.isSuperseded) throw new Superseded();
  claimRelease(deploy);
  if (!step.fixedId) await checkBeforeWriting(deploy, id);
  const moved = formerInventory?.named;
  const { committed } = await inventory.begin(id, [ledgerRef], moved ?? { data: { name, namespace } });
  if (moved) await formerInventory.forget([moved]);
  // An older request was free to change the release until now.
  if (step.request.RequestType === 'Update') await release.refresh();
  await removeAbandoned(step, { client, inventory, id }, removeGenerations);

  await converge(deploy);
  const record = await release.record(release.history[0]?.number ?? 0);
  if (!record) throw new Failure(`${release.label} was uninstalled while it was being deployed. Try again`);
  const objects = await release.objectsIn(record.manifest);
  // The rollback of an Update that changed nothing must not hang on what was unwell before.
  const isUntouched =
    committed && release.ledger.deployments.every(({ request }) => request !== step.request.RequestId);
  const waits = compileWaits(isUntouched ? { ...step.properties, WaitFor: [] } : step.properties, objects.map(refOf));
  const readiness = readinessInput(objects);
  const ready = step.properties.Wait && !isUntouched ? readiness.ready : [];
  const { attributes, noEcho } = await awaitObjects(step, client, { ...readiness, ready, waits });
  await prune(deploy, objects, inventory.undoesLastRequest);
  await inventory.commit(id, [ledgerRef]);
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

async function checkBeforeWriting(deploy: Deploy, id: string): Promise<void> {
  const { request, properties } = deploy.step;
  const state = await prepare(deploy);
  if (state.is !== 'absent' || request.RequestType !== 'Update' || id === request.PhysicalResourceId) return;
  // A replacement stands beside the old release for a while, and two releases cannot share an object.
  await planTakeovers(deploy, await render(deploy, await deploy.content()), properties.Adopt);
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
async function undoIfUnwanted(deploy: Deploy): Promise<void> {
  const { step, release, inventory, claimant } = deploy;
  // Only this request knows of its own dead steps, and the newer one may be waiting for their lease.
  await release.refresh();
  await settleIfAbandoned(deploy);
  const wanted = await wantedBySuccessor(step, inventory);
  if (wanted.some(({ token }) => token === claimant.generation)) return;
  await withdraw(deploy, true);
  await inventory.discardOwnRecord();
}
