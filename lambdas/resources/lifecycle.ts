// What the types that keep an inventory do about requests that fail, are overtaken or are cut short.
import type { AccessProperties } from '../contract/common.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { NotYet } from '../runtime/clock.ts';
import { Failure, orElse, TransientFailure } from '../runtime/errors.ts';
import type { Step } from '../runtime/resource.ts';
import { type Generation, Inventory, Superseded } from '../state/inventory.ts';
import { sameAccess, withCluster } from './cluster-access.ts';

const SUCCESSOR_PATIENCE_MS = 60_000;
const OLD_ACCESS_PATIENCE_MS = 10_000;

type Stateful = AccessProperties & { StateNamespace: string };

/** Runs a Create or Update. A final failure is recorded; an overtaken request gets to `undo` what it wrote. */
export async function withOutcomeRecorded<T>(
  step: Step,
  inventory: Inventory,
  work: () => Promise<T>,
  undo: () => Promise<void>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isFinal = error instanceof Failure && !(error instanceof TransientFailure || error instanceof Superseded);
    if (isFinal && step.fixedId) await inventory.settle().catch(orElse(undefined));
    if (error instanceof Superseded || inventory.isSuperseded) {
      await undo();
      await inventory.noteOvertaken();
    }
    throw error;
  }
}

/** What the request that overtook this one wants, once it has ended. */
export function wantedBySuccessor(step: Step, inventory: Inventory): Promise<Generation[]> {
  const giveUpAt = Date.now() + SUCCESSOR_PATIENCE_MS;
  return step.clock.until(async () => {
    await inventory.refresh();
    const settled = inventory.settledGenerations ?? (Date.now() > giveUpAt ? inventory.generations : undefined);
    return settled ?? new NotYet('A newer request for this resource is still at work');
  });
}

/** The rollback of a cancelled replacement names only the old id, so no Delete will ever come for the new one. */
export async function removeAbandoned<P extends Stateful>(
  step: Step<P>,
  here: { client: KubeClient; inventory: Inventory; id: string },
  remove: (step: Step<P>, client: KubeClient, inventory: Inventory, generations: Generation[]) => Promise<void>,
): Promise<void> {
  const { properties, oldProperties: old, request } = step;
  const removeFrom = (client: KubeClient, inventory: Inventory): Promise<void> =>
    remove(
      step,
      client,
      inventory,
      inventory.abandoned(here.id).map((generation) => ({ ...generation, committed: false })),
    );
  await removeFrom(here.client, here.inventory);
  if (!old || here.id !== request.PhysicalResourceId) return;
  if (sameAccess(old, properties) && old.StateNamespace === properties.StateNamespace) return;
  // The old access may be dead for good reason, such as a kubeconfig that has moved, so it gets only a short try.
  await withCluster({ ...step, clock: step.clock.within(OLD_ACCESS_PATIENCE_MS) }, old, async (elsewhere) =>
    removeFrom(elsewhere, await Inventory.open(step, elsewhere, old.StateNamespace)),
  ).catch(orElse(undefined));
}
