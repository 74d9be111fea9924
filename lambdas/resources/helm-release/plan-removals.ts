// What would become of the objects that leave a release, or of all of them.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import type { ObjectChange } from '../../contract/plan.ts';
import { entriesOf, removerOf } from '../../helm/objects/ownership.ts';
import type { Operation } from '../../helm/release/release.ts';
import { type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { noteOn, planRemoval } from '../../state/deletion/plan.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Context } from '../lifecycle/inventoried.ts';
import { decideForRelease, operationOn } from './remove.ts';

export function objectRemovals(operation: Operation, objects: KubeObject[], isUndo = false): Promise<ObjectChange[]> {
  return planRemoval(operation.release.client, entriesOf(objects), removerOf(operation, { hasFailed: false, isUndo }));
}

export async function releaseRemoval(
  context: Context<HelmReleaseProperties>,
  generation: Generation,
): Promise<ObjectChange[]> {
  const operation = operationOn(context, generation);
  const { release, claimant } = operation;
  await release.refresh();
  const decision = decideForRelease(operation, release.ownership, false);
  if (decision.action === 'skip') return [];
  const objects = await release.objectsOf(release.liveRevisions());
  if (decision.action === 'delete') return objectRemovals(operation, objects);

  const others = decision.action === 'share' ? decision.ownership.claims : [];
  const hangsOnSiblings =
    decision.action === 'share' &&
    others.every(({ stack }) => stack === claimant.stack) &&
    decideForRelease(operation, { ...decision.ownership, claims: [claimant] }, false).action === 'delete';
  const alone = hangsOnSiblings ? await objectRemovals(operation, objects) : [];
  const wouldGo = new Set(alone.filter(({ action }) => action === 'delete').map(({ object }) => object));
  return objects
    .map(refOf)
    .map(labelOf)
    .map((object) => ({
      object,
      action: 'keep',
      note: noteOn(decision),
      sharedWith: wouldGo.has(object) ? others.map(({ resource }) => resource) : undefined,
      fields: [],
    }));
}
