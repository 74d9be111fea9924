// How a resource lets go of a release. It goes by the inventory and by Helm's records, so it needs no chart, values or secret.
import { recordRef } from '../../helm/release/records.ts';
import { keyOf } from '../../kube/object.ts';
import { claimOf, type Decision, type Ownership, sameResource, withdrawClaim } from '../../state/claims.ts';
import { reportKept } from '../../state/deletion/report.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import type { Undone } from '../../state/journal/replay.ts';
import { reportIrreversible } from '../../state/journal/restore.ts';
import { keyOfClaim, withoutClaim } from '../../state/ledger.ts';
import { ManagedRelease } from '../../state/managed-release.ts';
import { ledgerRef, resourceIdOf } from '../../state/names.ts';
import { removeNamespaceIfEmpty } from '../../state/release-namespace.ts';
import { termsOf } from '../lifecycle/context.ts';
import { policyInUndo } from '../lifecycle/replaying.ts';
import { uninstall, type Withdrawing } from './actions/uninstall.ts';
import { placeOf } from './identity.ts';
import { awaitTurn, withLease } from './lease.ts';
import { intentOf, type Operation, operationOn, type ReleaseContext } from './operation.ts';
import { goBack, withRevision } from './undo.ts';

export async function removeRelease(
  context: ReleaseContext,
  generation: Generation,
  stored: Journal | undefined,
): Promise<void> {
  const operation = operationOn(context, generation);
  const { step } = context;
  if (stored?.hasBackups) await operation.release.refresh();
  const journal = stored && (await withRevision(operation, stored));
  const wasCancelled = step.request.RequestType === 'Delete' && generation.id !== step.request.PhysicalResourceId;
  await withdraw(operation, { journal, hasFailed: !generation.committed || wasCancelled });
}

/** The undo of an Update that kept its release. */
export async function undoRelease(context: ReleaseContext, generation: Generation, stored: Journal): Promise<Undone> {
  const operation = operationOn(context, generation);
  const { step, release, claimant } = operation;
  const nothing = { restored: [], isWhole: true };
  await release.refresh();
  // The Update adopted a release that someone had installed in place of ours.
  if (stored.taken[keyOf(ledgerRef(release))])
    return withdraw(operation, { journal: stored, hasFailed: false }).then(() => nothing);
  if (release.history.length > 0 && !claimOf(release.ownership, claimant)) {
    step.log.warn(`${release.label} is no longer this resource's, so the rollback leaves it alone`);
    return nothing;
  }
  await awaitTurn(operation);
  return goBack(operation, await withRevision(operation, stored), { waits: step.properties.Wait });
}

export function decideForRelease(operation: Operation, ownership: Ownership | undefined, journal?: Journal): Decision {
  const { step, claimant, release } = operation;
  const undo = journal && { policy: policyInUndo(step), undo: { taken: journal.taken[keyOf(ledgerRef(release))] } };
  return withdrawClaim(ownership, { ...termsOf(operation), claimant, ...undo });
}

/** Whether a Delete would uninstall the release, or an undo roll it back. */
export async function ownsObjects(context: ReleaseContext, generation: Generation): Promise<boolean> {
  const operation = operationOn(context, generation);
  await operation.release.refresh();
  const { action } = decideForRelease(operation, operation.release.ownership);
  return context.step.request.RequestType === 'Delete' ? action === 'delete' : action !== 'skip';
}

/** Takes our claim off the release, and the release out of the cluster if that was the last. */
export async function withdraw(operation: Operation, withdrawing: Withdrawing): Promise<void> {
  const { step, release, claimant } = operation;
  for (;;) {
    await release.refresh();
    if (claimOf(release.ownership, claimant)) await awaitTurn(operation);
    if (await carryOut(operation, withdrawing)) break;
    step.clock.pauseIfDue(`deleting ${release.label}`);
  }
  await removeNamespaceIfEmpty(release.client, release.namespace);
}

/** False when the release has changed, and must be read again. */
async function carryOut(operation: Operation, withdrawing: Withdrawing): Promise<boolean> {
  const { step, release, claimant } = operation;
  const { journal } = withdrawing;
  const decision = decideForRelease(operation, release.ownership, journal);
  if (decision.action === 'skip') return release.ownership !== undefined || release.eraseLedger();
  if (decision.action === 'delete') {
    const ledger = { ...release.ledger, deployments: [] };
    const revision = release.history[0]?.number ?? 0;
    const request = { intent: intentOf(operation), verb: 'uninstall', revision, ledger } as const;
    const isGone = await withLease(operation, request, (lease) => uninstall(operation, lease, withdrawing));
    return isGone === true && release.eraseLedger();
  }
  if (journal?.taken[keyOf(ledgerRef(release))] && !withdrawing.isSuperseded) {
    const { isWhole } = await goBack(operation, journal);
    if (!isWhole) reportIrreversible(step.log, release.label, 'it has no revision left that was deployed before');
  }
  if (decision.action === 'disown' || (decision.action === 'keep' && release.history.length === 0)) {
    step.log.info(`${release.label} is no longer managed by this resource`);
    return release.eraseLedger();
  }
  if (!(await release.save(withoutClaim(release.ledger, keyOfClaim(claimant)), decision.ownership))) return false;
  if (decision.action === 'keep') {
    const { apiVersion, kind, ...metadata } = recordRef(release, release.history[0]?.number ?? 0);
    await reportKept(release.client, { apiVersion, kind, metadata }, `it is ${release.label}, and ${decision.why}`);
  }
  return true;
}

/** With no ledger either, the label on its records still tells that we installed it. */
export async function leftoversOf({ step, client, holders }: ReleaseContext): Promise<string[]> {
  const { request, properties } = step;
  const self = resourceIdOf(request);
  const release = new ManagedRelease(client, placeOf(request, properties, client), holders, self);
  await release.refresh();
  const isClaimed = release.hasLedger
    ? release.ownership?.claims.some((claim) => sameResource(claim, self))
    : !properties.Adopt && release.history.some((revision) => revision.step);
  return isClaimed && release.history.length > 0 && properties.OnDelete !== 'Retain' ? [release.label] : [];
}
