// Objects that a chart renders, but that exist already and are not this release's alone.
import { canonicalJson } from '../../contract/json.ts';
import { entriesAfterTransfer } from '../../kube/apply/managed-fields.ts';
import { hasStatus } from '../../kube/client/api-failure.ts';
import { FIELD_MANAGER, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import { backUp, dropBackupIfUnused, dropReplacedBackups } from '../../state/backups.ts';
import {
  addClaim,
  type ClaimRequest,
  needsAdoption,
  type Ownership,
  ownershipOf,
  renewed,
} from '../../state/claims.ts';
import { belongsTo, HELM_FIELD_MANAGER, objectClaimant, releaseOf } from '../../state/helm-marks.ts';
import { withOwnership } from '../../state/marks.ts';
import { MANAGED_BY_LABEL } from '../../state/names.ts';
import { declaredKeys } from '../../state/namespace-keys.ts';
import type { Operation } from '../release/release.ts';
import { type Pair, withLive } from './live.ts';
import { isReleases, releasesClaim, withHelmsMarks } from './ownership.ts';

/** Whether the release could have this object only by adopting it, if at all. */
export function isForeign(operation: Operation, live: KubeObject): boolean {
  if (isReleases(operation, live)) return false;
  return isOtherReleases(live) || needsAdoption(ownershipOf(live), claimRequest(operation, live));
}

/** Fails, naming the owner, if one of them may not be taken. It writes nothing. */
export async function planTakeovers(operation: Operation, objects: KubeObject[]): Promise<Pair[]> {
  const pairs = await withLive(operation.release.client, objects);
  const wanted = pairs.filter((pair) => !isReadyForHelm(operation, pair));
  for (const pair of wanted) ownershipAfter(operation, pair);
  return wanted;
}

/** Saves each object's content for a rollback, and marks it so that Helm accepts it. */
export function takeOver(operation: Operation, takeovers: Pair[]): Promise<void> {
  return forEach(takeovers, PARALLEL_CALLS, async ({ written }) => {
    while (!(await takeOverObject(operation, written))) {
      operation.step.clock.pauseIfDue(`taking over ${labelOf(refOf(written))}, which keeps changing`);
    }
  });
}

/** Client-side apply removes no field that Helm did not set. So after it, what was a manifest's is applied once more. */
export async function removeInheritedFields(operation: Operation, objects: KubeObject[]): Promise<void> {
  const { release } = operation;
  const isInherited = ({ live }: Pair): boolean =>
    live.metadata.managedFields?.some(
      ({ manager, operation: verb }) => manager === HELM_FIELD_MANAGER && verb === 'Apply',
    ) === true;
  await forEach((await withLive(release.client, objects)).filter(isInherited), PARALLEL_CALLS, async ({ written }) => {
    await release.client.apply(withHelmsMarks(written, release), { fieldManager: HELM_FIELD_MANAGER });
  });
}

function isReadyForHelm(operation: Operation, { written, live }: Pair): boolean {
  const own = releasesClaim(operation, live);
  const others = ownershipOf(live)?.claims.filter(({ generation }) => generation !== own?.generation) ?? [];
  const isMarked = belongsTo(live, operation.release) && live.metadata.labels?.[MANAGED_BY_LABEL] === 'Helm';
  const hasItsKeys = !own || canonicalJson(own) === canonicalJson({ ...own, ...declaredKeys(written) });
  return isMarked && hasItsKeys && !own?.aside && others.every(({ aside }) => aside);
}

function isOtherReleases(live: KubeObject): boolean {
  return releaseOf(live) !== undefined && !ownershipOf(live)?.kept;
}

/** Undefined for an object that is the release's alone, which needs no claim. */
function ownershipAfter(operation: Operation, { written, live }: Pair): Ownership | undefined {
  const { release, inventory } = operation;
  const current = ownershipOf(live);
  const request = claimRequest(operation, live);
  const isOurs = isReleases(operation, live);
  if (!isOurs && isOtherReleases(live)) {
    const other = releaseOf(live);
    throw new Failure(
      `${request.label} belongs to the Helm release ${other?.namespace}/${other?.name}, so ${release.label} cannot have ` +
        "it too. Give it another name through the chart's values, or remove the other release first",
    );
  }
  if (isOurs && !current) return undefined;
  const claimed =
    current && releasesClaim(operation, live)
      ? current
      : addClaim(current, { ...request, adopt: request.adopt || isOurs });
  const claims = claimed.claims.map((claim) =>
    claim.generation === request.claimant.generation
      ? { ...renewed(claim, inventory.token), ...request.claimant, ...declaredKeys(written) }
      : claim,
  );
  return { ...claimed, claims };
}

function claimRequest({ step, release, claimant, inventory }: Operation, live: KubeObject): ClaimRequest {
  const adopt = step.properties.Adopt !== false;
  const request = inventory.claimRequest(objectClaimant(claimant, release), labelOf(refOf(live)), adopt);
  return { ...request, anyStack: groupKind(live) === 'Namespace' };
}

/** False if the object changed meanwhile. */
async function takeOverObject(operation: Operation, written: KubeObject): Promise<boolean> {
  const { step, release, claimant } = operation;
  const { client } = release;
  const live = await client.get(refOf(written));
  if (!live || isReadyForHelm(operation, { written, live })) return true;
  const claimed = ownershipAfter(operation, { written, live });
  const writer = objectClaimant(claimant, release);
  const { StateNamespace: stateNamespace } = step.properties;
  const { ownership, backup } = claimed
    ? await backUp(client, { live, ownership: claimed, writer, stateNamespace })
    : {};
  if (ownership) await dropReplacedBackups(client, ownershipOf(live), ownership);
  const { labels, annotations, resourceVersion } = withOwnership(withHelmsMarks(live, release), ownership).metadata;
  // What a manifest applied becomes Helm's, so that the fields which the chart lacks are removed. A Namespace has many owners.
  const managedFields =
    groupKind(live) === 'Namespace' ? undefined : entriesAfterTransfer(live, FIELD_MANAGER, HELM_FIELD_MANAGER);
  try {
    await client.patch(refOf(live), 'merge', { metadata: { labels, annotations, resourceVersion, managedFields } });
    return true;
  } catch (error) {
    if (backup && hasStatus(error, 403, 404, 409, 422)) await dropBackupIfUnused(client, backup, refOf(live));
    if (hasStatus(error, 404, 409)) return false;
    throw error;
  }
}
