import type { ObjectChange } from '../../contract/plan.ts';
import { inStages } from '../../kube/apply/stages.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { type Decision, isSameClaimant, ownershipOf } from '../../state/claims.ts';
import { decideFor, type ObjectRemoval } from '../../state/deletion/remove.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { withOwnership } from '../../state/marks.ts';
import type { Desired } from './desired.ts';
import type { ManifestContext } from './remove.ts';
import { droppedFrom } from './remove.ts';

/** What would become of the generation's objects that are no longer desired. */
export async function removals(
  { step, client, inventory }: ManifestContext,
  generation: Pick<Generation, 'token' | 'objects'>,
  desired: Desired[] = [],
): Promise<ObjectChange[]> {
  const dropped = droppedFrom(generation, desired);
  const live = await readMany(client, dropped);
  const removal = { claimant: inventory.claimant(generation), policy: step.properties.OnDelete, isRollback: false };
  const changes: ObjectChange[] = [];
  const leaving = new Set<string>();
  for (const entry of inStages(dropped).reverse().flat()) {
    const object = live.get(keyOf(entry));
    const decision = object && (await decideFor(client, entry, object, removal, leaving));
    if (!decision || decision.action === 'skip') continue;
    if (decision.action === 'delete') leaving.add(keyOf(entry));
    const sharedWith = decision.action === 'share' ? await soleKeepers(client, entry, object, removal) : undefined;
    changes.push({
      object: labelOf(entry),
      action: decision.action === 'delete' ? 'delete' : 'keep',
      note: noteOn(decision),
      sharedWith,
      fields: [],
    });
  }
  return changes;
}

function noteOn(decision: Decision): string | undefined {
  if (decision.action === 'share') return `${decision.ownership.claims[0]?.resource} still claims it`;
  if (decision.action === 'disown') return 'it was adopted';
  return decision.action === 'keep' ? decision.why : undefined;
}

/** The stack's other resources that claim the object, when nothing else would keep it. */
async function soleKeepers(
  client: KubeClient,
  entry: Entry,
  live: KubeObject,
  removal: ObjectRemoval,
): Promise<string[] | undefined> {
  const { claimant } = removal;
  const ownership = ownershipOf(live);
  if (!ownership?.claims.every(({ stack }) => stack === claimant.stack)) return undefined;
  const alone = await decideFor(client, entry, withOwnership(live, { ...ownership, claims: [claimant] }), removal);
  const others = ownership.claims.filter((claim) => !isSameClaimant(claim, claimant));
  return alone.action === 'delete' ? others.map(({ resource }) => resource) : undefined;
}
