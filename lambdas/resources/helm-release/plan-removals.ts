// What would become of the objects that leave a release, or of all of them.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import type { ObjectChange } from '../../contract/plan.ts';
import { leftoverHookObjects } from '../../helm/objects/hook-objects.ts';
import { entriesOf, mayBeRollback, type ReleaseEntry, removerOf } from '../../helm/objects/ownership.ts';
import { isOnlyForReleases, namespaceRef, readNamespace } from '../../helm/release/namespace.ts';
import { recordRef } from '../../helm/release/records.ts';
import type { Operation } from '../../helm/release/release.ts';
import { type KubeObject, keyOf, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { type Decision, unclaimedOwnership } from '../../state/claims.ts';
import { noteOn, planRemoval } from '../../state/deletion/plan.ts';
import type { Generation } from '../../state/inventory.ts';
import { withOwnership } from '../../state/marks.ts';
import { ledgerRef } from '../../state/names.ts';
import type { Context } from '../lifecycle/inventoried.ts';
import { decideForRelease, operationOn } from './remove.ts';

export function objectRemovals(operation: Operation, objects: KubeObject[]): Promise<ObjectChange[]> {
  const remover = removerOf(operation, { hasFailed: false, isUndo: () => mayBeRollback(operation) });
  return planRemoval(operation.release.client, entriesOf(objects), remover);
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
  if (decision.action === 'delete') return uninstallRemovals(operation, objects);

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

/** The release's namespace goes last, if that was made for releases and is empty by then. */
async function uninstallRemovals(operation: Operation, objects: KubeObject[]): Promise<ObjectChange[]> {
  const { release } = operation;
  const remover = removerOf(operation, { hasFailed: false });
  const home = namespaceRef(release.namespace);
  const isHome = (ref: ObjectRef): boolean => keyOf(ref) === keyOf(home);
  const entries = entriesOf(objects);
  const live = entries.some(isHome) ? undefined : await readNamespace(release.client, home);
  if (live && isOnlyForReleases(live)) entries.push({ ...home, written: live });

  const byClaims = (entry: ReleaseEntry, object: KubeObject): Decision => {
    const decision = remover.byClaims(entry, object);
    const after = decision.action === 'share' ? withOwnership(object, decision.ownership) : object;
    if (!isHome(entry) || !isOnlyForReleases(after)) return decision;
    return { action: 'delete', policy: 'Protect', ifKept: unclaimedOwnership() };
  };
  const records = [ledgerRef(release), ...release.history.map(({ number }) => recordRef(release, number))].map(keyOf);
  const hookRuns = (await leftoverHookObjects(operation, false)).map(keyOf);
  const goesToo = new Set([...records, ...hookRuns]);
  return planRemoval(release.client, entries, { ...remover, byClaims }, (object) => goesToo.has(keyOf(refOf(object))));
}
