import type { ObjectChange } from '../../contract/plan.ts';
import { inStages } from '../../kube/apply/stages.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { type Fate, isSameClaimant, ownershipOf } from '../../state/claims.ts';
import { fateOf, type Release } from '../../state/deletion/remove.ts';
import type { Entry, Generation, Inventory } from '../../state/inventory.ts';
import { withOwnership } from '../../state/marks.ts';
import { droppedFrom } from './clean-up.ts';
import type { Desired } from './desired.ts';
import type { ManifestStep } from './survey.ts';

/** What would become of the generation's objects that are no longer desired. */
export async function removals(
  step: ManifestStep,
  client: KubeClient,
  inventory: Inventory,
  generation: Pick<Generation, 'token' | 'objects'>,
  desired: Desired[],
): Promise<ObjectChange[]> {
  const dropped = droppedFrom(generation, desired);
  const live = await readMany(client, dropped);
  const release = { claimant: inventory.claimant(generation), policy: step.properties.OnDelete, isRollback: false };
  const changes: ObjectChange[] = [];
  const leaving = new Set<string>();
  for (const entry of inStages(dropped).reverse().flat()) {
    const object = live.get(keyOf(entry));
    const fate = object && (await fateOf(client, entry, object, release, leaving));
    if (!fate || fate.is === 'foreign') continue;
    if (fate.is === 'doomed') leaving.add(keyOf(entry));
    const sharedWith = fate.is === 'shared' ? await soleKeepers(client, entry, object, release) : undefined;
    changes.push({
      object: labelOf(entry),
      action: fate.is === 'doomed' ? 'delete' : 'keep',
      note: noteOn(fate),
      sharedWith,
      fields: [],
    });
  }
  return changes;
}

function noteOn(fate: Fate): string | undefined {
  if (fate.is === 'shared') return `${fate.ownership.claims[0]?.resource} still claims it`;
  if (fate.is === 'released') return 'it was adopted';
  return fate.is === 'kept' ? fate.why : undefined;
}

/** The stack's other resources that claim the object, when nothing else would keep it. */
async function soleKeepers(
  client: KubeClient,
  entry: Entry,
  live: KubeObject,
  release: Release,
): Promise<string[] | undefined> {
  const { claimant } = release;
  const ownership = ownershipOf(live);
  if (!ownership?.claims.every(({ stack }) => stack === claimant.stack)) return undefined;
  const alone = await fateOf(client, entry, withOwnership(live, { ...ownership, claims: [claimant] }), release);
  const others = ownership.claims.filter((claim) => !isSameClaimant(claim, claimant));
  return alone.is === 'doomed' ? others.map(({ resource }) => resource) : undefined;
}
