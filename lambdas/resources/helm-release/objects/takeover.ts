// Objects that a chart renders, but that exist already and are not this release's alone.

import {
  belongsTo,
  HELM_FIELD_MANAGER,
  MANAGED_BY_LABEL,
  RELEASE_NAME,
  releaseOf,
  withHelmsMarks,
} from '../../../helm/marks.ts';
import { type Pair, withLive } from '../../../helm/objects/live.ts';
import { entriesAfterTransfer, managersOf } from '../../../kube/apply/managed-fields.ts';
import { onStatus } from '../../../kube/client/api-failure.ts';
import { FIELD_MANAGER, PARALLEL_CALLS } from '../../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../../kube/object.ts';
import { forEach } from '../../../runtime/parallel.ts';
import {
  addClaim,
  claimOf,
  keptBy,
  NotOurs,
  type Ownership,
  othersThan,
  ownershipOf,
  type Taken,
  unclaimedOwnership,
  withClaim,
  withOwnership,
} from '../../../state/claims.ts';
import type { Entry } from '../../../state/inventory.ts';
import type { Journal } from '../../../state/inventory-record.ts';
import { CLAIMS_ANNOTATION } from '../../../state/names.ts';
import { declaredKeys } from '../../../state/namespace-keys.ts';
import { holdingOn, listedFor, type Operation } from '../operation.ts';
import { wasMadeInAnotherRole } from './roles.ts';

export interface Takeover extends Pair {
  /** Undefined for an object that is the release's alone, and has only lost a mark. */
  ownership: Ownership | undefined;
  taken?: Taken;
  /** Its entry, if the release has had the object. */
  entry: Entry | undefined;
}

/** Fails, naming the owner, if one of them may not be taken. It writes nothing. */
export async function planTakeovers(operation: Operation, pairs: Pair[]): Promise<Takeover[]> {
  const { release, inventory } = operation;
  const known = [
    ...(pairs.length > 0 ? await release.objectsOf(release.liveRevisions()) : []).map(refOf),
    ...listedFor(operation),
  ];
  const entries = new Map<string, Entry>(known.map((entry) => [keyOf(entry), entry]));
  const takeovers: Takeover[] = [];
  for (const pair of pairs) {
    const key = keyOf(refOf(pair.written));
    const isNewlyListed = inventory.hasBegun && inventory.journal?.taken[key] !== undefined && !ownershipOf(pair.live);
    const takeover = await takeoverOf(operation, pair, isNewlyListed ? undefined : entries.get(key));
    if (takeover) takeovers.push(takeover);
  }
  return takeovers;
}

/** Whether the release could have this object only by adopting it, if at all. */
export function isForeign(operation: Operation, pair: Pair): Promise<boolean> {
  const step = { ...operation.step, properties: { ...operation.step.properties, Adopt: false } };
  const entry =
    listedFor(operation).find((listed) => keyOf(listed) === keyOf(refOf(pair.written))) ?? refOf(pair.written);
  return takeoverOf({ ...operation, step }, pair, entry).then(
    () => false,
    (error) => {
      if (error instanceof NotOurs) return true;
      throw error;
    },
  );
}

/** Marks each object so that Helm accepts it. With `journal`, its content is first saved for a rollback. */
export function takeOver(operation: Operation, takeovers: Takeover[], journal: Journal | undefined): Promise<void> {
  return forEach(takeovers, PARALLEL_CALLS, async (takeover) => {
    while (!(await takeOverObject(operation, takeover, journal))) {
      operation.step.clock.pauseIfDue(`taking over ${labelOf(refOf(takeover.written))}, which keeps changing`);
    }
  });
}

/** Client-side apply removes no field that Helm did not set. So after it, what was a manifest's is applied once more. */
export async function removeInheritedFields({ release }: Operation, objects: KubeObject[]): Promise<void> {
  const isInherited = ({ live }: Pair): boolean =>
    live.metadata.managedFields?.some(
      ({ manager, operation: verb }) => manager === HELM_FIELD_MANAGER && verb === 'Apply',
    ) === true;
  await forEach((await withLive(release.client, objects)).filter(isInherited), PARALLEL_CALLS, async ({ written }) => {
    await release.client.apply(withHelmsMarks(written, release), { fieldManager: HELM_FIELD_MANAGER });
  });
}

/** Undefined if Helm can have the object as it is. */
async function takeoverOf(operation: Operation, pair: Pair, entry: Entry | undefined): Promise<Takeover | undefined> {
  const { step, release, holders } = operation;
  const { written, live } = pair;
  const holding = holdingOn(operation);
  const { claimant } = holding;
  const label = labelOf(refOf(live));
  const other = belongsTo(live, release) ? undefined : releaseOf(live);
  if (other && !ownershipOf(live)?.kept) {
    throw new NotOurs(
      `${label} belongs to the Helm release ${other.namespace}/${other.name}, so ${release.label} cannot have ` +
        "it too. Give it another name through the chart's values, or remove the other release first",
    );
  }
  // Helm's marks are copied as readily as ours, so they count only on what the release has had, or Helm has marked.
  const isByHelm = managersOf(live, ['metadata', 'annotations', RELEASE_NAME]).some((name) =>
    name.startsWith(HELM_FIELD_MANAGER),
  );
  const isMarked = belongsTo(live, release) && (entry !== undefined || isByHelm);
  if (isMarked && entry && !ownershipOf(live))
    return live.metadata.labels?.[MANAGED_BY_LABEL] === 'Helm' ? undefined : { ...pair, ownership: undefined, entry };

  // It is taken back as if we had kept it, so a rollback leaves it and a Delete does not.
  const current = (await wasMadeInAnotherRole(release, live))
    ? { ...unclaimedOwnership(), kept: keptBy(claimant) }
    : await holders.of(live, { ...holding, entry });
  const before = claimOf(current, claimant);
  const request = {
    claimant,
    label,
    anyStack: groupKind(live) === 'Namespace',
    mayBeNested: step.stack.isNested !== false,
  };
  const wasOurs = isMarked && entry !== undefined;
  const claimed = addClaim(current ?? (wasOurs ? unclaimedOwnership() : undefined), {
    ...request,
    adopt: isMarked || step.properties.Adopt !== false,
  });
  const ownership = withClaim(claimed, { ...claimant, journal: before?.journal, ...declaredKeys(written) });
  const isAsItIs =
    isMarked &&
    withOwnership(live, ownership).metadata.annotations?.[CLAIMS_ANNOTATION] ===
      live.metadata.annotations?.[CLAIMS_ANNOTATION];
  if (isAsItIs && live.metadata.labels?.[MANAGED_BY_LABEL] === 'Helm' && othersThan(ownership, claimant).length === 0)
    return undefined;
  const isTaken = !before && (!wasOurs || current?.kept !== undefined);
  return { ...pair, ownership, entry, taken: isTaken ? { kept: current?.kept } : undefined };
}

/** False if the object changed meanwhile. */
async function takeOverObject(
  operation: Operation,
  { written, entry }: Takeover,
  journal: Journal | undefined,
): Promise<boolean> {
  const { client, release, inventory } = operation;
  const live = await client.get(refOf(written));
  const takeover = live && (await takeoverOf(operation, { written, live }, entry));
  if (!live || !takeover) return true;
  let { ownership } = takeover;
  const own = claimOf(ownership, holdingOn(operation).claimant);
  // The earlier revision has the content of what was the release's alone.
  if (journal && ownership && own && (takeover.taken || ownership.claims.length > 1)) {
    if (takeover.taken) await inventory.noteTaken(keyOf(refOf(live)), takeover.taken);
    await inventory.pagesOf(journal).save(live);
    ownership = withClaim(ownership, { ...own, journal: journal.token });
  }
  const { labels, annotations, resourceVersion } = withOwnership(withHelmsMarks(live, release), ownership).metadata;
  // What a manifest applied becomes Helm's, so that the fields which the chart lacks are removed. A Namespace has many owners.
  const managedFields =
    groupKind(live) === 'Namespace' ? undefined : entriesAfterTransfer(live, FIELD_MANAGER, HELM_FIELD_MANAGER);
  return client
    .patch(refOf(live), 'merge', { metadata: { labels, annotations, resourceVersion, managedFields } })
    .then(() => true, onStatus([404, 409], false));
}
