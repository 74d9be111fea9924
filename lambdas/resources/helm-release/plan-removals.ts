// What would become of the objects that leave a release, or of all of them.
import type { ObjectChange, Plan } from '../../contract/plan.ts';
import { withLive } from '../../helm/objects/guard.ts';
import { judge, type Verdict } from '../../helm/objects/sweep.ts';
import type { Operation } from '../../helm/release/release.ts';
import { inStages } from '../../kube/apply/stages.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { type Ownership, withdrawClaim } from '../../state/claims.ts';
import { Inventory } from '../../state/inventory.ts';
import { withCluster } from '../cluster-access.ts';
import type { ReleaseStep } from './identity.ts';
import { operationOn } from './remove.ts';

export function planDelete(step: ReleaseStep): Promise<Plan> {
  return withCluster(step, step.properties, async (client) => {
    const inventory = await Inventory.open(step, client, step.properties.StateNamespace);
    const changes = inventory.named ? await releaseRemoval(operationOn(inventory.named, step, client, inventory)) : [];
    return { changes, attributes: {} };
  });
}

export async function objectRemovals(
  operation: Operation,
  objects: KubeObject[],
  isUndo = false,
): Promise<ObjectChange[]> {
  const changes: ObjectChange[] = [];
  const going = new Set<string>();
  for (const pair of await withLive(operation.release.client, inStages(objects).reverse().flat())) {
    const verdict = await judge(operation, pair, { isRollback: false, isUndo }, going);
    const ref = refOf(pair.written);
    if (verdict.is === 'doomed') going.add(keyOf(ref));
    if (verdict.is === 'foreign') continue;
    changes.push({
      object: labelOf(ref),
      action: verdict.is === 'doomed' ? 'delete' : 'keep',
      note: noteOn(verdict),
      fields: [],
    });
  }
  return changes;
}

async function releaseRemoval(operation: Operation): Promise<ObjectChange[]> {
  const { release, claimant, policy } = operation;
  await release.refresh();
  const fateWith = (ownership: Ownership | undefined): Verdict =>
    withdrawClaim(ownership, { claimant, policy, isRollback: false });
  const fate = fateWith(release.ownership);
  if (fate.is === 'foreign') return [];
  const objects = await release.objectsOf(release.liveRevisions());
  if (fate.is === 'doomed') return objectRemovals(operation, objects);

  const others = fate.is === 'shared' ? fate.ownership.claims : [];
  const hangsOnSiblings =
    fate.is === 'shared' &&
    others.every(({ stack }) => stack === claimant.stack) &&
    fateWith({ ...fate.ownership, claims: [claimant] }).is === 'doomed';
  const alone = hangsOnSiblings ? await objectRemovals(operation, objects) : [];
  const wouldGo = new Set(alone.filter(({ action }) => action === 'delete').map(({ object }) => object));
  return objects
    .map(refOf)
    .map(labelOf)
    .map((object) => ({
      object,
      action: 'keep',
      note: noteOn(fate),
      sharedWith: wouldGo.has(object) ? others.map(({ resource }) => resource) : undefined,
      fields: [],
    }));
}

function noteOn(verdict: Verdict): string | undefined {
  if (verdict.is === 'shared') return `${verdict.ownership.claims[0]?.resource ?? 'the release'} still claims it`;
  if (verdict.is === 'released') return 'it was adopted';
  return verdict.is === 'kept' ? verdict.why : undefined;
}
