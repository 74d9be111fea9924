// Takes resources' claims off objects, and deletes those that may go. Manifests and releases both come here.

import { looksNested } from '../../contract/request.ts';
import { awaitGone, deleteObject } from '../../kube/apply/delete-object.ts';
import { hasStatus, onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { forEach } from '../../runtime/parallel.ts';
import {
  type Claimant,
  claimsText,
  type Decision,
  keptBy,
  ownershipOf,
  type Stays,
  unclaimedOwnership,
} from '../claims.ts';
import { CLAIMS_ANNOTATION } from '../names.ts';
import { Cascade } from './cascade.ts';
import { isDataKind } from './data-kinds.ts';
import { type Deletion, decideDeletion } from './decide.ts';
import { leaveObject } from './leave.ts';
import { stagesOfRemoval } from './openers.ts';
import type { Leaving } from './remover.ts';
import { reportKept } from './report.ts';
import { detachVolumeClaims, STATEFUL_SET } from './stateful-sets.ts';

export interface RemovalOptions {
  /** Throws when a newer request has taken over. */
  assertCurrent?(): Promise<void>;
  /** Called before an object is deleted or let go of. `live` may have only its metadata. */
  save?(live: KubeObject): Promise<void>;
}

export const STATEFUL_DATA = "it holds a StatefulSet's data";
const DONE = { share: 'left to its other owners', disown: 'disowned', keep: 'kept', delete: 'deleted' };

/** In reverse order of applying, each stage gone before the next begins. */
export async function removeObjects(
  client: KubeClient,
  entries: Leaving[],
  options: RemovalOptions = {},
): Promise<void> {
  const done = new Map<string, Leaving>();
  // A superseded request may make an object after its stage is done. That must not keep its Namespace or its CRD.
  const cascade = new Cascade(client, (object) => {
    const entry = done.get(keyOf(refOf(object)));
    return !isDataKind(object) && entry?.remover.decide(entry, object, ownershipOf(object)).action === 'delete';
  });
  for (const stage of await stagesOfRemoval(cascade, entries)) {
    const live = await readMany(client, stage, { metadataOnly: true });
    await options.assertCurrent?.();
    cascade.refresh();
    const lingering: KubeObject[] = [];
    await forEach(stage.toReversed(), PARALLEL_CALLS, async (entry) => {
      const object = live.get(keyOf(entry));
      if (!object) return;
      client.scope.clock.pauseIfDue(`deleting ${labelOf(entry)}`);
      lingering.push(...(await removeObject(cascade, entry, object, options)));
    });
    if (lingering.length > 0) await awaitGone(client, lingering);
    for (const entry of stage) done.set(keyOf(entry), entry);
  }
}

/** The whole decision: first by the object's claims, then by what would go with it. */
export async function decideRemoval(cascade: Cascade, live: KubeObject, byClaims: Decision): Promise<Stays | Deletion> {
  if (byClaims.action !== 'delete') return byClaims;
  const decision = await decideDeletion(cascade, live, byClaims);
  return decision.action === 'keep' ? { ...decision, ownership: byClaims.ifKept } : decision;
}

/** Gives the objects to wait for. An object that has changed since it was judged gives a 409. */
export async function carryOutDeletion(client: KubeClient, deletion: Deletion): Promise<KubeObject[]> {
  const { object, dependents, survivors } = deletion;
  if (object.metadata.deletionTimestamp) return [object];
  if (groupKind(object) !== STATEFUL_SET) return (await deleteObject(client, object)) ? [] : [object];

  await deleteObject(client, await detachVolumeClaims(client, object, survivors));
  // Kubernetes leaves a set's volume claims unless the set says otherwise, and detaching one has made it leave all.
  const going = dependents.filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const remove = (claim: KubeObject): Promise<KubeObject[]> =>
    client.delete(refOf(claim), { uid: claim.metadata.uid }).then(() => [claim], onStatus([403, 409], []));
  return [object, ...(await Promise.all(going.map(remove))).flat()];
}

/** Gives the objects to wait for. */
async function removeObject(
  cascade: Cascade,
  entry: Leaving,
  read: KubeObject | undefined,
  { assertCurrent, save }: RemovalOptions,
): Promise<KubeObject[]> {
  const { client } = cascade;
  const { remover } = entry;
  for (let live = read; live; ) {
    const byClaims = remover.decide(entry, live, await remover.ownershipOf(entry, live));
    const decision = await decideRemoval(cascade, live, byClaims);
    try {
      if (decision.action !== 'skip' && !live.metadata.deletionTimestamp) await save?.(live);
      const deleted = decision.action === 'delete' ? await carryOutDeletion(client, decision) : [];
      if (decision.action === 'delete') await reportSurvivors(client, decision, remover.claimant);
      else await leaveObject(client, live, decision, remover.claimant, remover.marksToRemove?.(entry, live, decision));
      if (decision.action !== 'skip') client.scope.log.info(`${labelOf(entry)} ${DONE[decision.action]}`);
      return deleted;
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      client.scope.clock.pauseIfDue(`deleting ${labelOf(entry)}, which keeps changing`);
      live = await client.get(entry, { metadataOnly: true });
      await assertCurrent?.();
    }
  }
  return [];
}

async function reportSurvivors(client: KubeClient, { survivors }: Deletion, claimant: Claimant): Promise<void> {
  for (const claim of survivors) {
    await reportKept(client, claim, STATEFUL_DATA, claimant);
    if (!looksNested(claimant.stack) || ownershipOf(claim)?.claims.length) continue;
    // The mark lets the next stack of this place find the names that this one generated. See lineage.ts.
    const mark = claimsText(claim, { ...unclaimedOwnership('adopted'), kept: keptBy(claimant) });
    const patch = { metadata: { annotations: { [CLAIMS_ANNOTATION]: mark } } };
    await client.patch(refOf(claim), 'merge', patch).catch(onStatus([403, 404], undefined));
  }
}
