// A forward Create or Update: it deploys its properties, and keeps a journal of what that changes.
import { NotYet } from '../../runtime/clock.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { droppedFrom } from '../../state/journal/journal.ts';
import type { Context, InventoriedType, Opened, Stateful, Work } from './context.ts';
import { explainOwnWebhook } from './own-webhooks.ts';
import type { Phases } from './phases.ts';
import { commitWithPending, pruneAtOnce, pruneOverdue } from './pruning.ts';
import { removeAbandoned } from './removal.ts';

const SUCCESSOR_PATIENCE_MS = 60_000;

export function forwardPhases<P extends Stateful>(opened: Opened<P>, type: InventoriedType<P>, work: Work): Phases {
  const { step, inventory, former } = opened;
  const { id } = work;
  // With no commit to wait for, or none that we could see.
  const prunesAtOnce = step.request.RequestType === 'Create' || step.stack.phase === 'unknown';
  const dropped = (): Generation['objects'] => droppedFrom(inventory.generation(id).objects, work.contents().objects);
  let journal: Journal | undefined;
  return {
    record: inventory.record,
    async begin() {
      const sighting = await work.check();
      const { objects, data } = work.contents();
      const moving = former?.named?.id === id ? former.named : undefined;
      journal = await inventory.begin(id, { ...sighting, objects, seed: moving ?? { data } });
      if (moving) await former?.forget([moving]);
      if (work.needsRoom) await removeAbandoned(opened, type, id);
      if (work.isKnown !== false) await pruneOverdue(opened, id);
    },
    work: () => work.apply(inventory.generation(id), journal as Journal),
    async cleanUp() {
      if (prunesAtOnce) await pruneAtOnce(opened, id, dropped(), work.savesPruned ? journal : undefined);
      if (!work.needsRoom) await removeAbandoned(opened, type, id);
    },
    commit() {
      const { objects, data } = work.contents();
      return commitWithPending(opened, id, { objects: [...objects, ...(prunesAtOnce ? [] : dropped())], data });
    },
    markFailed: (reason) => inventory.markFailed(reason),
    async retract() {
      await work.retract(() => wantedBySuccessor(opened));
      // Unless the newer request goes on with this journal, or has yet to replay it, nothing leads to these pages.
      const pages = journal && inventory.pagesOf(journal);
      if (inventory.hasBegun || inventory.journal?.token !== journal?.token) await pages?.drop([...pages.saved]);
      await inventory.record.discardIfOwn();
    },
    explain: (error) => explainOwnWebhook(opened, error),
  };
}

function wantedBySuccessor({ step, inventory }: Context<unknown>): Promise<Generation[]> {
  const giveUpAt = Date.now() + SUCCESSOR_PATIENCE_MS;
  return step.clock.until(async () => {
    await inventory.record.refresh();
    const wanted = inventory.finalGenerations ?? (Date.now() > giveUpAt ? inventory.generations : undefined);
    return wanted ?? new NotYet('A newer request for this resource is still at work');
  });
}
