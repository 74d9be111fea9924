// Every way in which a whole generation goes. It goes by the inventory, so it needs no manifest, chart or secret.

import { labelOf } from '../../kube/object.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { inventoryRef, resourceIdOf } from '../../state/names.ts';
import { sameAccess, withCluster, withClusterUnlessGone } from '../cluster-access.ts';
import { someOf } from './adoption.ts';
import { type Context, type InventoriedType, openContext, openInventory, type Stateful } from './context.ts';
import { clearOwnWebhooks } from './own-webhooks.ts';
import { pruneForOthers } from './pruning.ts';

const OLD_ACCESS_PATIENCE_MS = 10_000;

export function deleteResource<P extends Stateful>(step: Step<P>, type: InventoriedType<P>): Promise<void> {
  return withClusterUnlessGone(step, step.properties, async (client) => {
    const isMadeUp = type.isMadeUp(step);
    const opened = await openInventory(step, client, isMadeUp);
    const { inventory } = opened;
    if (!inventory.record.current && !isMadeUp) return assertNothingLeft(opened, type);
    if (inventory.mayDelete)
      for (const generation of inventory.toDelete) await clearOwnWebhooks(opened, type, generation);
    const generations = await inventory.beginDelete();
    await pruneForOthers(opened);
    await removeGenerations(opened, type, generations);
  });
}

/** `isUndo` is for a generation in another inventory than the request's own. */
export async function removeGenerations<P>(
  context: Context<P>,
  type: InventoriedType<P>,
  generations: Generation[],
  isUndo = context.inventory.classification.kind === 'undo',
): Promise<void> {
  const { inventory } = context;
  for (const generation of generations) {
    const { journal } = inventory;
    const isItsOwn = journal?.generation === generation.token;
    const toReplay: Journal | undefined = isUndo && isItsOwn && !journal.before ? journal : undefined;
    // A page must not keep its namespace, nor outlive a Delete that cannot finish.
    if (isItsOwn && !toReplay) await inventory.dropPages();
    await type.remove(context, generation, toReplay);
  }
  await inventory.forget(generations);
}

/** The rollback of a cancelled replacement names only the old id, so no Delete will ever come for the new one. */
export async function removeAbandoned<P extends Stateful>(
  here: Context<P>,
  type: InventoriedType<P>,
  id: string,
): Promise<void> {
  const { step, inventory } = here;
  const { properties, oldProperties: old, request } = step;
  const { kind, direction } = inventory.classification;
  const removeFrom = (context: Context<P>): Promise<void> =>
    removeGenerations(context, type, context.inventory.abandoned(id), kind === 'undo' || direction === 'rollback');
  await removeFrom(here);
  if (!old || id !== request.PhysicalResourceId) return;
  if (sameAccess(old, properties) && old.StateNamespace === properties.StateNamespace) return;
  // The old access may be dead for good reason, such as a kubeconfig that has moved, so it gets only a short try.
  await withCluster({ ...step, clock: step.clock.within(OLD_ACCESS_PATIENCE_MS) }, old, async (client) =>
    removeFrom(await openContext(step, client, { namespace: old.StateNamespace })),
  ).catch(orElse(undefined));
}

/** Claims alone are no ground for deleting: they come along when objects are restored into another cluster. */
async function assertNothingLeft<P extends Stateful>(context: Context<P>, type: InventoriedType<P>): Promise<void> {
  const { step, inventory } = context;
  if (await inventory.record.tombstones.read()) return;
  const left = await type.leftovers(context);
  if (left.length === 0) return;
  const record = labelOf(inventoryRef(inventory.namespace, resourceIdOf(step.request)));
  throw new Failure(
    `${someOf(left)} ${left.length > 1 ? 'are' : 'is'} still there, but the inventory ${record} is gone, so nothing was ` +
      'deleted. Delete what is left yourself and try again, or retain the resource to leave it running',
  );
}
