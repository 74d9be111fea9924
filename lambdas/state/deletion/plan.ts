// What `removeObjects` would do, for `diff`.
import type { ObjectChange } from '../../contract/plan.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { isManaged, type Ownership, type Stays, sameResource } from '../claims.ts';
import { Cascade } from './cascade.ts';
import type { Deletion, Keep } from './decide.ts';
import { stagesOfRemoval } from './openers.ts';
import { decideRemoval, STATEFUL_DATA } from './remove.ts';
import type { Leaving } from './remover.ts';
import { isBookkeeping } from './residents.ts';

const MOST_DEPENDENTS = 25;

/** `goesToo` picks out what the caller deletes besides. */
export async function planRemoval(
  client: KubeClient,
  entries: Leaving[],
  goesToo?: (object: KubeObject) => boolean,
): Promise<ObjectChange[]> {
  const live = await readMany(client, entries, { metadataOnly: true });
  const cascade = new Cascade(client, goesToo);
  const changes: ObjectChange[] = [];
  for (const entry of (await stagesOfRemoval(cascade, entries)).flat()) {
    const object = live.get(keyOf(entry));
    if (!object) continue;
    const ownership = await entry.remover.ownershipOf(entry, object);
    const decision = await decideRemoval(cascade, object, entry.remover.decide(entry, object, ownership));
    if (decision.action === 'skip') continue;
    if (decision.action === 'delete') {
      for (const going of [object, ...decision.dependents]) cascade.leaving.add(keyOf(refOf(going)));
      changes.push({ object: labelOf(entry), action: 'delete', dependents: dependentsIn(decision), fields: [] });
      changes.push(...decision.survivors.map((claim) => kept(refOf(claim), STATEFUL_DATA)));
    } else {
      const sharedWith = decision.action === 'share' ? await soleKeepers(cascade, entry, object, ownership) : undefined;
      changes.push({ ...kept(entry, noteOn(decision)), sharedWith, heldBy: managedHolders(decision) });
    }
  }
  return changes;
}

export function dependentsIn({ dependents }: Deletion): string[] | undefined {
  const labels = dependents.slice(0, MOST_DEPENDENTS).map(refOf).map(labelOf);
  const more = dependents.length - labels.length;
  return labels.length === 0 ? undefined : [...labels, ...(more > 0 ? [`and ${more} more`] : [])];
}

export function noteOn(decision: Stays): string | undefined {
  if (decision.action === 'share') return `${decision.ownership.claims[0]?.resource ?? 'the release'} still claims it`;
  if (decision.action === 'disown') return 'it was adopted';
  return decision.action === 'keep' ? decision.why : undefined;
}

/** What keeps a Namespace or a CRD, if other resources could take all of that away. */
function managedHolders(decision: Stays | Keep): string[] | undefined {
  const holders = 'heldBy' in decision ? decision.heldBy?.filter((object) => !isBookkeeping(object)) : undefined;
  return holders?.length && holders.every(isManaged) ? holders.map(refOf).map(labelOf) : undefined;
}

function kept(ref: ObjectRef, note: string | undefined): ObjectChange {
  return { object: labelOf(ref), action: 'keep', note, fields: [] };
}

/** The stack's other resources that claim the object, when nothing else would keep it. */
async function soleKeepers(
  cascade: Cascade,
  entry: Leaving,
  live: KubeObject,
  ownership: Ownership | undefined,
): Promise<string[] | undefined> {
  const { claimant, decide } = entry.remover;
  const others = ownership?.claims.filter((claim) => !sameResource(claim, claimant)) ?? [];
  if (!ownership || others.length === 0 || others.some(({ stack }) => stack !== claimant.stack)) return undefined;
  const decision = await decideRemoval(cascade, live, decide(entry, live, { ...ownership, claims: [claimant] }));
  return decision.action === 'delete' ? others.map(({ resource }) => resource) : undefined;
}
