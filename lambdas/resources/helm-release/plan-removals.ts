// What would become of the objects that leave a release, or of all of them.

import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import type { ObjectChange } from '../../contract/plan.ts';
import { withLive } from '../../helm/objects/guard.ts';
import { decide, type FinalDecision } from '../../helm/objects/sweep.ts';
import type { Operation } from '../../helm/release/release.ts';
import { inStages } from '../../kube/apply/stages.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { type Ownership, withdrawClaim } from '../../state/claims.ts';
import type { Generation } from '../../state/inventory-record.ts';
import type { Context } from '../lifecycle/inventoried.ts';
import { operationOn } from './remove.ts';

export async function objectRemovals(
  operation: Operation,
  objects: KubeObject[],
  isUndo = false,
): Promise<ObjectChange[]> {
  const changes: ObjectChange[] = [];
  const going = new Set<string>();
  for (const pair of await withLive(operation.release.client, inStages(objects).reverse().flat())) {
    const decision = await decide(operation, pair, { isRollback: false, isUndo }, going);
    const ref = refOf(pair.written);
    if (decision.action === 'delete') going.add(keyOf(ref));
    if (decision.action === 'skip') continue;
    changes.push({
      object: labelOf(ref),
      action: decision.action === 'delete' ? 'delete' : 'keep',
      note: noteOn(decision),
      fields: [],
    });
  }
  return changes;
}

export async function releaseRemoval(
  context: Context<HelmReleaseProperties>,
  generation: Generation,
): Promise<ObjectChange[]> {
  const operation = operationOn(context, generation);
  const { release, claimant, policy } = operation;
  await release.refresh();
  const decisionWith = (ownership: Ownership | undefined): FinalDecision =>
    withdrawClaim(ownership, { claimant, policy, isRollback: false });
  const decision = decisionWith(release.ownership);
  if (decision.action === 'skip') return [];
  const objects = await release.objectsOf(release.liveRevisions());
  if (decision.action === 'delete') return objectRemovals(operation, objects);

  const others = decision.action === 'share' ? decision.ownership.claims : [];
  const hangsOnSiblings =
    decision.action === 'share' &&
    others.every(({ stack }) => stack === claimant.stack) &&
    decisionWith({ ...decision.ownership, claims: [claimant] }).action === 'delete';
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

function noteOn(decision: FinalDecision): string | undefined {
  if (decision.action === 'share') return `${decision.ownership.claims[0]?.resource ?? 'the release'} still claims it`;
  if (decision.action === 'disown') return 'it was adopted';
  return decision.action === 'keep' ? decision.why : undefined;
}
