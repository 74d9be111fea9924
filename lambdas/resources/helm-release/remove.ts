// Delete. It goes by the inventory and by Helm's records, so it needs no chart, values or secret.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { rollBack } from '../../helm/actions/rollback.ts';
import { uninstall } from '../../helm/actions/uninstall.ts';
import { prune } from '../../helm/objects/prune.ts';
import { awaitTurn, withLease } from '../../helm/release/lease.ts';
import { removeNamespaceIfEmpty } from '../../helm/release/namespace.ts';
import { recordRef } from '../../helm/release/records.ts';
import { type Operation, Release } from '../../helm/release/release.ts';
import { hasWorked } from '../../helm/release/state.ts';
import { refOf } from '../../kube/object.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { Failure, messageOf, TransientFailure } from '../../runtime/errors.ts';
import { claimOf, type Decision, type Ownership, withdrawClaim } from '../../state/claims.ts';
import { reportKept } from '../../state/deletion/report.ts';
import type { Generation } from '../../state/inventory.ts';
import { keyOfClaim, withoutClaim } from '../../state/ledger.ts';
import type { Context, Removal } from '../lifecycle/inventoried.ts';
import { intentOf } from './deploy.ts';
import { isMadeUp, placeIn } from './identity.ts';

export const RELEASE_REMOVAL: Removal<HelmReleaseProperties> = {
  isMadeUp,
  remove: (context, generation) => withdraw(operationOn(context, generation), !generation.committed),
};

export function operationOn(
  { step, client, inventory }: Context<HelmReleaseProperties>,
  generation: Generation,
): Operation {
  const release = new Release(client, placeIn(generation));
  return { step, release, claimant: inventory.claimant(generation), inventory };
}

export function decideForRelease(operation: Operation, ownership: Ownership | undefined, hasFailed: boolean): Decision {
  const { step, claimant, inventory } = operation;
  const { OnDelete: policy, OwnAdopted: ownsAdopted } = step.properties;
  return withdrawClaim(ownership, { claimant, policy, ownsAdopted, hasFailed, direction: () => inventory.direction() });
}

/** Takes our claim off the release, and the release out of the cluster if that was the last. */
export async function withdraw(operation: Operation, hasFailed: boolean): Promise<void> {
  const { step, release, claimant } = operation;
  for (;;) {
    await release.refresh();
    if (claimOf(release.ownership, claimant)) await awaitTurn(operation);
    if (await carryOut(operation, decideForRelease(operation, release.ownership, hasFailed), hasFailed)) break;
    step.clock.pauseIfDue(`deleting ${release.label}`);
  }
  await removeNamespaceIfEmpty(release.client, release.namespace);
}

/** False when the release has changed, and must be read again. */
async function carryOut(operation: Operation, decision: Decision, hasFailed: boolean): Promise<boolean> {
  const { step, release, claimant, inventory } = operation;
  if (decision.action === 'skip') return release.ownership !== undefined || release.eraseLedger();
  if (decision.action === 'delete') {
    const ledger = { ...release.ledger, deployments: [] };
    const revision = release.history[0]?.number ?? 0;
    const request = { intent: intentOf(operation), verb: 'uninstall', revision, ledger } as const;
    // Only the Create that made the release removes it whole: another may have inherited it, data and all.
    const isWhole = hasFailed && claimOf(release.ownership, claimant)?.made === true;
    const isGone = await withLease(operation, request, (lease) => uninstall(operation, lease, isWhole));
    return isGone === true && release.eraseLedger();
  }
  const isOwed = (): boolean => hasFailed || decision.action === 'share' || inventory.direction() === 'rollback';
  if (!(await giveBack(operation, isOwed))) return false;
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

/** A release that stays returns to what its remaining owner deployed, or to how we found it. False to read it again. */
async function giveBack(operation: Operation, isOwed: () => boolean): Promise<boolean> {
  const { step, release, claimant } = operation;
  const { deployments, found = [], lastWritten } = release.ledger;
  const me = keyOfClaim(claimant);
  if (lastWritten?.claim !== me || lastWritten.uid !== release.history[0]?.uid) return true;
  const theirs = deployments.find(({ claim }) => claim !== me);
  const target = theirs ?? found.find(({ claim }) => claim === me);
  const revision = release.history.find(({ uid }) => uid === target?.uid);
  if (!revision || !hasWorked(revision) || !isOwed()) return true;

  // The rollback is recorded as ours, so a step that follows a dead one sees whether it is done.
  const intent = { ...intentOf(operation), inputs: 'given back' };
  const isBack = deployments.some(({ inputs, uid }) => inputs === intent.inputs && uid === lastWritten.uid);
  try {
    const request = { intent, verb: 'rollback' } as const;
    const result = isBack
      ? 'succeeded'
      : await withLease(operation, request, (lease) => rollBack(operation, lease, revision.number));
    if (result !== 'succeeded') return false;
    const objects = await release.objectsOf(release.history.slice(0, 1));
    await prune(operation, objects, () => true);
    await replaceStuckPods(release.client, objects.map(refOf));
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof TransientFailure) throw error;
    step.log.warn(`Could not bring back revision ${revision.number}: ${messageOf(error)}`);
  }
  return true;
}
