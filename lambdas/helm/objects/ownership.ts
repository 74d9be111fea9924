// The shared rules of ownership, applied to the single objects of a release.
import { groupKind, type KubeObject, type ObjectRef, refOf } from '../../kube/object.ts';
import { type Claim, type Decision, ownershipOf, unclaimedOwnership, withdrawClaim } from '../../state/claims.ts';
import { policyOf } from '../../state/deletion/policy.ts';
import type { Remover } from '../../state/deletion/remove.ts';
import {
  belongsTo,
  isKeptByHelm,
  objectClaimant,
  type Place,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
  RESOURCE_POLICY,
  releaseOf,
} from '../../state/helm-marks.ts';
import { GUARDED_ANNOTATION, MANAGED_BY_LABEL } from '../../state/names.ts';
import type { Operation } from '../release/release.ts';

/** `written` is the object as the release's manifest has it. */
export type ReleaseEntry = ObjectRef & { written: KubeObject };

export interface Leaving {
  /** The Create that made the release has failed. */
  hasFailed: boolean;
  /** The release stays. */
  pruned?: boolean;
  /** Whether what the release only adopted or took back returns to how it was found. Called only where that matters. */
  isUndo?(): boolean;
}

/** Whether this Update may be a rollback. A template that was reverted by hand is a deployment like any other. */
export function mayBeRollback({ inventory }: Operation): boolean {
  return inventory.undoesLastRequest && inventory.direction() !== 'forward';
}

export function entriesOf(objects: KubeObject[]): ReleaseEntry[] {
  return objects.map((written) => ({ ...refOf(written), written }));
}

/** The release's claim on an object. It has one only if it took the object over, or shares it. */
export function releasesClaim({ claimant, release }: Operation, live: KubeObject): Claim | undefined {
  const { generation } = objectClaimant(claimant, release);
  return ownershipOf(live)?.claims.find((claim) => claim.generation === generation);
}

/** A manifest that shares an object may have removed Helm's marks from it. */
export function isReleases(operation: Operation, live: KubeObject): boolean {
  return releaseOf(live) ? belongsTo(live, operation.release) : releasesClaim(operation, live) !== undefined;
}

export function removerOf(operation: Operation, leaving: Leaving): Remover<ReleaseEntry> {
  return {
    claimant: objectClaimant(operation.claimant, operation.release),
    byClaims: ({ written }, live) => byClaims(operation, written, live, leaving),
    // Helm's marks come off too, or any release of this name could take the object unasked.
    marksToRemove: ({ written }, live, { action }) => ({
      ...unguarding(written, live),
      ...(action !== 'skip' && { [RELEASE_NAME]: null, [RELEASE_NAMESPACE]: null }),
    }),
  };
}

/** The annotations that take our guard off, if it is on. */
export function unguarding(written: KubeObject, live: KubeObject): Record<string, null> {
  if (!live.metadata.annotations?.[GUARDED_ANNOTATION]) return {};
  return { [GUARDED_ANNOTATION]: null, ...(!isKeptByHelm(written) && { [RESOURCE_POLICY]: null }) };
}

/** The object as Helm sends it. */
export function withHelmsMarks(object: KubeObject, { name, namespace }: Place): KubeObject {
  const labels = { ...object.metadata.labels, [MANAGED_BY_LABEL]: 'Helm' };
  const annotations = { ...object.metadata.annotations, [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace };
  return { ...object, metadata: { ...object.metadata, labels, annotations } };
}

function byClaims(operation: Operation, written: KubeObject, live: KubeObject, leaving: Leaving): Decision {
  if (!isReleases(operation, live)) return { action: 'skip' };
  const { step, release, inventory } = operation;
  const claimant = objectClaimant(operation.claimant, release);
  const { kept, claims, ...mark } = ownershipOf(live) ?? unclaimedOwnership();
  const own = releasesClaim(operation, live);
  const made = !own && (live.metadata.creationTimestamp ?? '') >= release.claimedAt;
  const others = claims.filter(({ generation }) => generation !== claimant.generation);
  const ownership = { ...mark, claims: [...others, { ...own, ...claimant, made, from: kept ?? own?.from }] };
  const decision = withdrawClaim(ownership, {
    claimant,
    policy: policyOf(live, step.properties.OnDelete),
    ownsAdopted: step.properties.OwnAdopted,
    hasFailed: leaving.hasFailed || (ownershipOf(live) !== undefined && leaving.isUndo?.() === true),
    direction: () => inventory.direction(),
    pruned: leaving.pruned,
  });
  if (decision.action !== 'delete') return decision;
  if ([written, live].some(isKeptByHelm))
    return { action: 'keep', ownership: decision.ifKept, why: `it has the annotation ${RESOURCE_POLICY}: keep` };
  // The release's records are still in its namespace, which goes last of all, once it is empty.
  const isHome = groupKind(live) === 'Namespace' && live.metadata.name === release.namespace;
  return isHome ? { action: 'share', ownership: { ...decision.ifKept, kept: undefined } } : decision;
}
