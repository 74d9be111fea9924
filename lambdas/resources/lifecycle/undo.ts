// The Update that undoes an earlier one. It replays that one's journal, and does nothing else.
import { keyOf } from '../../kube/object.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { addedBy, heldBefore } from '../../state/journal/journal.ts';
import type { Undone } from '../../state/journal/replay.ts';
import type { InventoriedType, Opened, Stateful } from './context.ts';
import { clearOwnWebhooks, explainOwnWebhook } from './own-webhooks.ts';
import type { Phases } from './phases.ts';
import { commitWithPending } from './pruning.ts';
import { removeAbandoned, removeGenerations } from './removal.ts';

export function undoPhases<P extends Stateful>(opened: Opened<P>, type: InventoriedType<P>): Phases {
  const { step, inventory } = opened;
  const { returnsTo: id = '', replays } = inventory.classification;
  /** Nothing, once a copy of this request has finished. */
  const toUndo = (generations = inventory.generations, journal = inventory.journal): [Generation, Journal] | [] => {
    const written = replays && generations.find(({ token }) => token === journal?.generation);
    return written && journal && !journal.isUndone ? [written, journal] : [];
  };
  return {
    record: inventory.record,
    async begin() {
      const [undone, itsJournal] = toUndo();
      if (undone) await clearOwnWebhooks(opened, type, undone, itsJournal);
      await inventory.beginWith(({ generations, journal }) => {
        const [written] = toUndo(generations, journal);
        if (written && journal?.before) Object.assign(written, cancelled(written, journal));
      });
      step.fixId(id);
    },
    async work() {
      const [written, journal] = toUndo();
      let undone: Undone | undefined;
      if (written && journal?.before) undone = await undoInPlace(opened, type, written, journal);
      else if (written) await removeGenerations(opened, type, [written]);
      return type.answer(opened, inventory.generation(id), written?.id === id ? undone : undefined);
    },
    cleanUp: () => removeAbandoned(opened, type, id),
    commit: () => commitWithPending(opened, id, inventory.generation(id)),
    markFailed: (reason) => inventory.markFailed(reason),
    retract: () => inventory.record.discardIfOwn(),
    explain: (error) => explainOwnWebhook(opened, error),
  };
}

/** Nothing that the request dropped is to be pruned, and nothing that it took is known as ours by its UID. */
function cancelled(written: Generation, journal: Journal): Partial<Generation> {
  const held = heldBefore(journal, written);
  const keys = new Set(held.map(keyOf));
  const added = addedBy(journal, written).filter((entry) => !keys.has(keyOf(entry)));
  const objects = [...held, ...added.map((entry) => ({ ...entry, uid: undefined, dropped: undefined }))];
  return { objects, pending: undefined, data: { ...written.data, inputs: undefined } };
}

async function undoInPlace<P extends Stateful>(
  opened: Opened<P>,
  type: InventoriedType<P>,
  written: Generation,
  journal: Journal,
): Promise<Undone> {
  const { inventory } = opened;
  const undone = await type.undo(opened, written, journal);
  if (!undone.isWhole) return inventory.turnForward();
  const uids = new Map(undone.restored.map((entry) => [keyOf(entry), entry.uid]));
  const objects = heldBefore(journal, written).map((entry) => ({ ...entry, uid: uids.get(keyOf(entry)) ?? entry.uid }));
  await inventory.amend(written.id, (generation) => {
    Object.assign(generation, { objects, data: { ...journal.before?.data, inputs: undefined } });
  });
  return undone;
}
