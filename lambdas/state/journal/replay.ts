// Undoes a request: gives back what it changed, and takes out what it added. It needs no manifest, chart or secret.
import type { DeletionPolicy } from '../../contract/common.ts';
import { awaitGone } from '../../kube/apply/delete-object.ts';
import { inApplyOrder, isAdmissionHook } from '../../kube/apply/stages.ts';
import { hasStatus, onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { CRD, groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { awaitObjects } from '../../kube/wait/await-objects.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { type Failure, isFinal } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import {
  type Claim,
  claimOf,
  claimsText,
  needsAdoption,
  newOwnership,
  type Ownership,
  othersThan,
  ownershipOf,
  withClaim,
} from '../claims.ts';
import { patchMetadata } from '../deletion/leave.ts';
import { removeObjects } from '../deletion/remove.ts';
import { type Holding, leaving, removerOf } from '../deletion/remover.ts';
import { Superseded } from '../fence.ts';
import type { Entry, Journal } from '../inventory-record.ts';
import { CLAIMS_ANNOTATION } from '../names.ts';
import { keysOfPages } from './journal.ts';
import type { Page, Pages } from './pages.ts';
import { outlastRefusals } from './refusals.ts';
import { Irreversible, reportIrreversible, restoreObject } from './restore.ts';

/** Each holds a page and a live object, which may have a megabyte. */
const PARALLEL_RESTORES = 8;
const REFUSED = [400, 403, 422];

export interface Undo extends Holding {
  client: KubeClient;
  journal: Journal;
  pages: Pages;
  /** The entries that the generation gets back, and those that leave it. One that was taken may be among both. */
  held: Entry[];
  added: Entry[];
  policy: DeletionPolicy;
  ignoreFields?: string[];
  isJustMade?(live: KubeObject): boolean;
  /** Set when the request that is being undone may still be writing: the token of this one. */
  stamp?: string;
  assertCurrent?(): Promise<void>;
}

export interface Undone {
  /** The objects that were held and have a page, with their UID now. */
  restored: (Entry & { wasReady: boolean })[];
  /** False if a page is missing of an object that was held. */
  isWhole: boolean;
}

/** A refusal that someone can mend does not stop it: all else is undone, and then it fails. */
export async function replay(undo: Undo): Promise<Undone> {
  const { client, journal, held, added, policy, isJustMade, assertCurrent } = undo;
  const undone: Undone = { restored: [], isWhole: true };
  /** What was refused, each with the way to try it again. */
  const refused = new Map<() => Promise<void>, Failure>();
  const attempt = (work: () => Promise<void>, again = work): Promise<void> =>
    work().catch((error) => {
      if (!isFinal(error) || error instanceof Superseded) throw error;
      refused.set(again, error);
    });
  const remover = removerOf(undo, {
    policy,
    pruned: journal.before && true,
    undo: { taken: journal.taken, isJustMade },
  });
  const remove = (entries: Entry[]): Promise<void> =>
    attempt(() => removeObjects(client, leaving(entries, remover), { assertCurrent }));

  // A webhook or a policy that the request added or changed could refuse the rest, so those go back first.
  await remove(added.filter((entry) => isAdmissionHook(entry) && !journal.taken[keyOf(entry)]));
  const keys = new Set(keysOfPages(journal));
  const entries = [...new Map([...added, ...held].map((entry) => [keyOf(entry), entry])).values()];
  const paged = entries.filter((entry) => keys.has(keyOf(entry)));
  // One that the request deleted must wait for the pods that answer it.
  const inForce = await readMany(client, paged.filter(isAdmissionHook), { metadataOnly: true });
  const { first = [], rest = [] } = Object.groupBy(paged, (entry) => (inForce.has(keyOf(entry)) ? 'first' : 'rest'));
  for (const stage of [...inApplyOrder(first), ...inApplyOrder(rest)]) {
    const live = await readMany(client, stage, { metadataOnly: true });
    await assertCurrent?.();
    await forEach(stage, PARALLEL_RESTORES, (entry) =>
      attempt(
        () => undoChange(undo, entry, live.get(keyOf(entry)), undone),
        async () => undoChange(undo, entry, await client.get(entry), undone),
      ),
    );
    const crds = undone.restored.filter((entry) => groupKind(entry) === CRD && !live.has(keyOf(entry)));
    if (stage.some((entry) => groupKind(entry) === CRD)) {
      await awaitObjects(client.scope, client, { ready: crds });
      client.discovery.forget();
    }
  }
  // What still has our content keeps our claim, so that the next try finds it.
  const { heldBack = [], going = [] } = Object.groupBy(added, (entry) =>
    refused.size > 0 && journal.taken[keyOf(entry)] ? 'heldBack' : 'going',
  );
  await remove(going);
  await replaceStuckPods(client, undone.restored);
  if (refused.size > 0) {
    await outlastRefusals(client.scope.clock, async () => {
      const due = [...refused].filter(([, error]) => hasStatus(error, ...REFUSED));
      await forEach(due, PARALLEL_RESTORES, async ([again]) => {
        refused.delete(again);
        await attempt(again);
      });
      if (refused.size === 0) await remove(heldBack);
      return [...refused.values()];
    });
    await replaceStuckPods(client, undone.restored);
  }
  return { ...undone, restored: undone.restored.filter((entry) => !journal.taken[keyOf(entry)]) };
}

async function undoChange(undo: Undo, entry: Entry, read: KubeObject | undefined, undone: Undone): Promise<void> {
  const { client, journal, pages, claimant } = undo;
  const { log, clock } = client.scope;
  const key = keyOf(entry);
  clock.pauseIfDue(`rolling back ${labelOf(entry)}`);
  let page = await pages.read(key);
  const noteRestored = (now: KubeObject | undefined, wasReady: boolean): void => {
    if (now && claimOf(ownershipOf(now), claimant)) undone.restored.push({ ...entry, uid: now.metadata.uid, wasReady });
  };
  for (let live = page && read ? await client.get(entry) : read; ; live = await client.get(entry)) {
    try {
      const isChanged = live !== undefined && claimOf(ownershipOf(live), claimant)?.journal === journal.token;
      // The request that is being undone may have saved and changed it since.
      if (isChanged && live !== read) page ??= await pages.read(key);
      if (!page && isChanged && journal.taken[key])
        reportIrreversible(log, labelOf(entry), 'its earlier content could not be saved');
      else if (!page && isChanged) undone.isWhole &&= journal.before?.absent?.includes(key) === true;
      const stored = page && (await restoreIfDue(undo, entry, page, live, isChanged));
      if (!stored && live && undo.stamp) await shutOutPendingWrite(undo, live);
      if (page) noteRestored(stored ?? live, page.wasReady);
      return;
    } catch (error) {
      if (error instanceof Irreversible) {
        reportIrreversible(log, labelOf(entry), error.message);
        return noteRestored(live, false);
      }
      if (!hasStatus(error, 404, 409)) throw error;
      clock.pauseIfDue(`rolling back ${labelOf(entry)}, which keeps changing`);
      await undo.assertCurrent?.();
    }
  }
}

/** Undefined if the object is as it was, or is no longer ours to change. */
async function restoreIfDue(
  undo: Undo,
  entry: Entry,
  page: Page,
  read: KubeObject | undefined,
  isChanged: boolean,
): Promise<KubeObject | undefined> {
  const { client, holders, claimant, generations, journal, policy, ignoreFields = [] } = undo;
  if (read?.metadata.deletionTimestamp && !page.isReleased) return undefined;
  if (read?.metadata.deletionTimestamp) await awaitGone(client, [read]);
  const live = read?.metadata.deletionTimestamp ? undefined : read;
  const current = live && (await holders.of(live, { claimant, entry: isChanged ? entry : undefined, generations }));
  const isTaken = journal.taken[keyOf(entry)] !== undefined;
  // What someone else has deleted stays deleted, unless this resource still wants it.
  const isDue = live
    ? isChanged || (page.isReleased && !isTaken && !claimOf(current, claimant))
    : page.isReleased || !isTaken;
  if (!isDue) return undefined;
  if (live && !isChanged && live.metadata.uid !== page.object.metadata.uid) {
    if (needsAdoption(current, { claimant, mayBeNested: false }))
      throw new Irreversible('someone else has made it again');
  }

  const earlier = ownershipOf(page.object);
  const hasWrittenSince = (claim: Claim): boolean => claim.journal !== claimOf(earlier, claim)?.journal;
  const others = othersThan(current, claimant);
  // What another stack has written since is not this rollback's to take back.
  if (
    isTaken &&
    others.some((claim) => claim.stack !== claimant.stack && hasWrittenSince(claim)) &&
    groupKind(entry) !== 'Namespace'
  )
    return undefined;
  // A sibling that has written since is being rolled back too, and its page has what this request wrote.
  const asThen = (claim: Claim): Claim =>
    groupKind(entry) === 'Namespace' ? claim : { ...claim, journal: claimOf(earlier, claim)?.journal };
  const base: Ownership = current ?? earlier ?? { ...newOwnership(claimant), origin: 'adopted' };
  const own = claimOf(earlier, claimant) ?? { ...claimOf(current, claimant), ...claimant, journal: undefined };
  const ownership = withClaim({ ...base, kept: undefined, claims: base.claims.map(asThen) }, own);
  const stored = await restoreObject(client, live, { page, ownership, claimant, policy, ignoreFields });
  client.scope.log.info(`${labelOf(entry)} restored`);
  return stored;
}

/** A write of the request that is being undone may be on its way. A new version of the object makes it conflict. */
async function shutOutPendingWrite({ client, claimant, stamp }: Undo, live: KubeObject): Promise<void> {
  const ownership = ownershipOf(live);
  const [claim] = [claimOf(ownership, claimant) ?? [], ownership?.claims ?? []].flat();
  const earlier = live.metadata.annotations?.[CLAIMS_ANNOTATION];
  const mark =
    ownership && claim ? claimsText(live, withClaim(ownership, { ...claim, stamp })) : `${earlier ?? 'null'} `;
  const marked = await patchMetadata(client, live, { annotations: { [CLAIMS_ANNOTATION]: mark } }).catch(
    onStatus(REFUSED, undefined),
  );
  if (!marked || claim) return;
  // Nobody claims the object. The mark served only to change its version, and comes off again.
  const path = `/metadata/annotations/${CLAIMS_ANNOTATION.replace('/', '~1')}`;
  const removal = [
    { op: 'test', path, value: mark },
    earlier ? { op: 'replace', path, value: earlier } : { op: 'remove', path },
  ];
  await client.patch(refOf(live), 'json', removal).catch(onStatus([...REFUSED, 404], undefined));
}
