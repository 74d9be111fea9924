// What would become of the objects that leave a release, or of all of them.
import type { ObjectChange } from '../../contract/plan.ts';
import { recordRef } from '../../helm/release/records.ts';
import { keyOf, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { unclaimedOwnership, withOwnership } from '../../state/claims.ts';
import { noteOn, planRemoval } from '../../state/deletion/plan.ts';
import { leaving, type Remover, removerOf } from '../../state/deletion/remover.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { ledgerRef } from '../../state/names.ts';
import { isOnlyForReleases, namespaceRef, readNamespace } from '../../state/release-namespace.ts';
import { termsOf } from '../lifecycle/context.ts';
import { allEntries } from './actions/uninstall.ts';
import { leftoverHookObjects } from './objects/hook-objects.ts';
import { holdingOn, type Operation, operationOn, type ReleaseContext } from './operation.ts';
import { decideForRelease } from './remove.ts';

export function objectRemovals(operation: Operation, entries: Entry[]): Promise<ObjectChange[]> {
  return planRemoval(operation.client, leaving(entries, removerOf(holdingOn(operation), termsOf(operation))));
}

export async function releaseRemoval(context: ReleaseContext, generation: Generation): Promise<ObjectChange[]> {
  const operation = operationOn(context, generation);
  const { release, claimant } = operation;
  await release.refresh();
  const decision = decideForRelease(operation, release.ownership);
  if (decision.action === 'skip') return [];
  const objects = await allEntries(operation);
  if (decision.action === 'delete') return uninstallRemovals(operation, objects);

  const others = decision.action === 'share' ? decision.ownership.claims : [];
  const hangsOnSiblings =
    decision.action === 'share' &&
    others.every(({ stack }) => stack === claimant.stack) &&
    decideForRelease(operation, { ...decision.ownership, claims: [claimant] }).action === 'delete';
  const alone = hangsOnSiblings ? await objectRemovals(operation, objects) : [];
  const wouldGo = new Set(alone.filter(({ action }) => action === 'delete').map(({ object }) => object));
  return objects.map(labelOf).map((object) => ({
    object,
    action: 'keep',
    note: noteOn(decision),
    sharedWith: wouldGo.has(object) ? others.map(({ resource }) => resource) : undefined,
    fields: [],
  }));
}

/** The release's namespace goes last, if that was made for releases and is empty by then. */
async function uninstallRemovals(operation: Operation, objects: Entry[]): Promise<ObjectChange[]> {
  const { release } = operation;
  const remover = removerOf(holdingOn(operation), termsOf(operation));
  const namespace = namespaceRef(release.namespace);
  const isItsNamespace = (ref: ObjectRef): boolean => keyOf(ref) === keyOf(namespace);
  const entries = [...objects];
  const live = entries.some(isItsNamespace) ? undefined : await readNamespace(release.client, namespace);
  if (live && isOnlyForReleases(live)) entries.push(namespace);

  const decide: Remover['decide'] = (entry, object, ownership) => {
    const decision = remover.decide(entry, object, ownership);
    const after = decision.action === 'share' ? withOwnership(object, decision.ownership) : object;
    if (!isItsNamespace(entry) || !isOnlyForReleases(after)) return decision;
    return { action: 'delete', policy: 'Protect', ifKept: unclaimedOwnership() };
  };
  const records = [ledgerRef(release), ...release.history.map(({ number }) => recordRef(release, number))].map(keyOf);
  const hookRuns = (await leftoverHookObjects(operation, false)).map(keyOf);
  const goesToo = new Set([...records, ...hookRuns]);
  return planRemoval(release.client, leaving(entries, { ...remover, decide }), (object) =>
    goesToo.has(keyOf(refOf(object))),
  );
}
