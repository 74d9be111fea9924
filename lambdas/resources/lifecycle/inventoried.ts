// The lifecycle of manifests and releases: a request is classified, and then takes the one way that its kind calls for.
import type { ObjectChange, Plan } from '../../contract/plan.ts';
import type { Applied, Step } from '../../runtime/resource.ts';
import { directionOf } from '../../state/classify.ts';
import type { Generation } from '../../state/inventory.ts';
import { withCluster } from '../cluster-access.ts';
import { type Context, type InventoriedType, openContext, openInventory, type Stateful } from './context.ts';
import { forwardPhases } from './forward.ts';
import { applyInPhases } from './phases.ts';
import { repeatPhases } from './repeat.ts';

/** Create and Update. */
export function applyResource<P extends Stateful>(step: Step<P>, type: InventoriedType<P>): Promise<Applied> {
  return applyInPhases(step, async (client) => {
    const opening = openInventory(step, client);
    // An undo must not need a source, so that is read ahead only where there is hardly one.
    const preparing = directionOf(step.stack) === 'forward' ? type.prepare(step, client, opening) : undefined;
    await Promise.allSettled([opening, preparing]);
    const opened = await opening;
    if (opened.inventory.classification.kind === 'undo') return (await import('./undo.ts')).undoPhases(opened, type);
    return (
      repeatPhases(opened, type) ??
      forwardPhases(opened, type, await (preparing ?? type.prepare(step, client, opening)))
    );
  });
}

export function isUndo<P extends Stateful>(step: Step<P>): Promise<boolean> {
  return withCluster(step, step.properties, async (client) => {
    const { kind, direction } = (await openContext(step, client)).inventory.classification;
    return kind === 'undo' || direction !== 'forward';
  });
}

/** What a Delete with these properties would do. */
export function planDelete<P extends Stateful>(
  step: Step<P>,
  changesOf: (context: Context<P>, generation: Generation) => Promise<ObjectChange[]>,
): Promise<Plan> {
  return withCluster(step, step.properties, async (client) => {
    const context = await openContext(step, client);
    const { named } = context.inventory;
    return { changes: named ? await changesOf(context, named) : [], attributes: {} };
  });
}
