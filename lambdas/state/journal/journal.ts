// How a request's beginning and end change its generation and its journal. Pure.
import type { ResourceRequest } from '../../contract/request.ts';
import { keyOf } from '../../kube/object.ts';
import { digest } from '../../runtime/digest.ts';
import type { Entry, Generation, InventoryRecord, Journal } from '../inventory-record.ts';
import { requestToken } from '../names.ts';

/** What a request saw before its first write. */
export type Sighting = Partial<Pick<Journal, 'taken'>> & { absent?: string[] };

/**
 * The journal that a forward request goes on with: its own, or that of a failed try at the same change. With rollback
 * off several may fail in a row, and a rollback then goes back to before the first.
 */
export function journalToContinue(
  record: Pick<InventoryRecord, 'request' | 'classification' | 'journal'> | undefined,
  request: ResourceRequest,
  generation: string | undefined,
): Journal | undefined {
  const { journal } = record ?? {};
  if (!record || !journal || journal.generation !== generation || record.classification.kind !== 'forward')
    return undefined;
  if (record.request === request.RequestId) return journal;
  if (journal.succeeded || journal.hasBackups) return undefined;
  const isSameChange = !journal.before || journal.from === digest(request.OldResourceProperties ?? {});
  return isSameChange
    ? { ...journal, pages: undefined, isRetry: request.RequestType === 'Create' || undefined }
    : undefined;
}

/** `generation` is as it was before the request, and undefined if the request makes it. */
export function newJournal(
  { request, token, endsAt }: { request: ResourceRequest; token: string; endsAt: number },
  generation: Generation | undefined,
  { absent = [] }: Sighting,
): Journal {
  const { OldResourceProperties: old, PhysicalResourceId: physicalId } = request;
  const common = { token: requestToken(request.RequestId), generation: token, taken: {}, endedAt: endsAt };
  const way = { from: old && digest(old), physicalId };
  if (!generation) return { ...common, ...way };
  const { objects, data, pending } = structuredClone(generation);
  const held = new Set(objects.map(keyOf));
  const missing = absent.filter((key) => held.has(key));
  const before = { objects, data, pending, absent: missing.length > 0 ? missing : undefined };
  // A generation whose inventory was lost starts empty, which is not what was there.
  const isKnown = objects.length > 0 || data?.inputs !== undefined;
  return { ...common, ...(isKnown && way), before };
}

/** The generation's entries with these among them, none of which is dropped any longer. */
export function withWanted(entries: Entry[], wanted: Entry[]): Entry[] {
  const added = new Map(wanted.map((entry) => [keyOf(entry), entry]));
  const known = entries.map((entry) => (added.delete(keyOf(entry)) ? { ...entry, dropped: undefined } : entry));
  return [...known, ...added.values()];
}

/** The entries that are not among `wanted`, marked as dropped. */
export function droppedFrom(
  entries: Entry[],
  wanted: Pick<Entry, 'apiVersion' | 'kind' | 'namespace' | 'name'>[],
): Entry[] {
  const keys = new Set(wanted.map(keyOf));
  return entries.filter((entry) => !keys.has(keyOf(entry))).map((entry) => ({ ...entry, dropped: true }));
}

/** The entries that an undo gives the generation back. What was waiting to be pruned, and has been, stays gone. */
export function heldBefore({ before }: Journal, { objects }: Pick<Generation, 'objects'>): Entry[] {
  const listed = new Set(objects.map(keyOf));
  return before?.objects.filter((entry) => !entry.dropped || listed.has(keyOf(entry))) ?? [];
}

/** Of the objects that were there, and the generation's, before the request. */
export function keysHeldBefore({ before }: Journal): Set<string> {
  const absent = new Set(before?.absent);
  return new Set(before?.objects.map(keyOf).filter((key) => !absent.has(key)));
}

/** The entries whose objects an undo takes out of the generation: those that the request made or took. */
export function addedBy(journal: Journal, { objects }: Pick<Generation, 'objects'>): Entry[] {
  const held = keysHeldBefore(journal);
  return objects.filter((entry) => !held.has(keyOf(entry)) || journal.taken[keyOf(entry)]);
}

/** The keys of the objects that have a page, or may have. */
export function keysOfPages({ pages, before, taken }: Journal): string[] {
  return pages ?? [...new Set([...(before?.objects.map(keyOf) ?? []), ...Object.keys(taken)])];
}
