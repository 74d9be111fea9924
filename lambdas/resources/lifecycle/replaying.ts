// Sets up the replay of a journal, for a manifest and a release alike.
import type { DeletionPolicy, WaitProperties } from '../../contract/common.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { keyOf, type ObjectRef } from '../../kube/object.ts';
import { awaitObjects, compileWaits, type WaitResult } from '../../kube/wait/await-objects.ts';
import type { Holding } from '../../state/deletion/remover.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { pagesFromBackups } from '../../state/journal/backups.ts';
import { replay, type Undo, type Undone } from '../../state/journal/replay.ts';
import { type Context, holdingOf, type Stateful } from './context.ts';

const STRICTEST_FIRST: DeletionPolicy[] = ['Retain', 'Protect', 'Delete'];

/** Call first: a journal that was made up for a request of 0.2.0 or earlier has no pages until then. */
export async function completed(
  context: Context<Stateful>,
  generation: Generation,
  journal: Journal,
): Promise<Journal> {
  const { client, inventory } = context;
  if (!journal.hasBackups) return journal;
  await pagesFromBackups(client, {
    claimant: holdingOf(context, generation).claimant,
    journal,
    pages: inventory.pagesOf(journal),
    entries: generation.objects,
    noteTaken: (key, taken) => inventory.noteTaken(key, taken),
  });
  return inventory.journal ?? journal;
}

/** `isSuperseded`: the request takes back its own late writes. */
export function replayOn(
  context: Context<Stateful>,
  holding: Holding,
  journal: Journal,
  { isSuperseded, ...what }: Pick<Undo, 'held' | 'added' | 'ignoreFields' | 'isJustMade'> & { isSuperseded?: boolean },
): Promise<Undone> {
  const { step, client, inventory } = context;
  return replay({
    ...holding,
    ...what,
    client,
    journal,
    pages: inventory.pagesOf(journal),
    policy: policyInUndo(step),
    stamp: inventory.olderMayBeWriting && !isSuperseded ? inventory.token : undefined,
    assertCurrent: isSuperseded ? undefined : () => inventory.record.assertCurrent(),
  });
}

/** What the undone request added was made under its OnDelete, and is removed under the earlier one. */
export function policyInUndo({ properties, oldProperties }: Context<Stateful>['step']): DeletionPolicy {
  return STRICTEST_FIRST.find((policy) => [properties.OnDelete, oldProperties?.OnDelete].includes(policy)) ?? 'Protect';
}

/**
 * An undo waits only for what it has restored, and what was ready before. The attributes of the other objects are read as
 * they are now, so that nothing which was unwell or missing before the Update can hold up its rollback.
 */
export async function awaitRestored(
  { step, client }: Context<WaitProperties>,
  objects: ObjectRef[],
  restored: ObjectRef[],
  isAwaited: (ref: ObjectRef) => boolean,
): Promise<WaitResult> {
  const keys = new Set(restored.map(keyOf));
  const all = compileWaits(step.properties, objects);
  const others = all.filter(({ ref, attribute }) => attribute && !keys.has(keyOf(ref)));
  const known = await readMany(
    client,
    others.map(({ ref }) => ref),
  );
  const [met, unmet] = [true, false].map((wanted) =>
    others.filter(({ ref, isMet }) => isMet(known.get(keyOf(ref))) === wanted),
  );
  const waits = [...all.filter(({ ref }) => keys.has(keyOf(ref))), ...(met ?? [])];
  const waited = await awaitObjects(step, client, {
    ready: restored.filter(isAwaited),
    waits,
    known: [...known.values()],
  });
  const missing = Object.fromEntries((unmet ?? []).map(({ attribute }) => [attribute?.name, '']));
  return { ...waited, attributes: { ...missing, ...waited.attributes } };
}
