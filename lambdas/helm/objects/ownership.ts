// The shared rules of ownership, applied to the single objects of a release.

import { groupKind, type KubeObject } from '../../kube/object.ts';
import { type Claimant, type Decision, ownershipOf, unclaimedOwnership, withdrawClaim } from '../../state/claims.ts';
import { isProtectable, policyOf } from '../../state/deletion/protect.ts';
import { GUARDED_ANNOTATION } from '../../state/names.ts';
import type { Place } from '../release/records.ts';
import type { Operation } from '../release/release.ts';

export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const RESOURCE_POLICY = 'helm.sh/resource-policy';

export interface Leaving {
  /** The Create that made the release is being rolled back. */
  isRollback: boolean;
  /** The release stays. */
  pruned?: boolean;
  /** An Update is being rolled back, so what it only adopted or took back returns to how it was found. */
  isUndo?: boolean;
}

/** The release that Helm has marked a live object for. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): Place | undefined {
  const name = annotations[RELEASE_NAME];
  return name ? { name, namespace: annotations[RELEASE_NAMESPACE] ?? '' } : undefined;
}

export function belongsTo(live: KubeObject, { name, namespace }: Place): boolean {
  const place = releaseOf(live);
  return place?.name === name && place.namespace === namespace;
}

/** On a single object the claim is the release's, so it holds whichever logical id has the release by then. */
export function objectClaimant({ claimant, release }: Operation): Claimant {
  return { ...claimant, generation: `release:${release.namespace}/${release.name}` };
}

export function isKeptByHelm({ metadata: { annotations = {} } }: KubeObject): boolean {
  return String(annotations[RESOURCE_POLICY]).trim().toLowerCase() === 'keep' && !annotations[GUARDED_ANNOTATION];
}

/** `written` is the object as the release's manifest has it. */
export function decideFor(operation: Operation, written: KubeObject, live: KubeObject, leaving: Leaving): Decision {
  const { release, policy } = operation;
  if (!belongsTo(live, release)) return { action: 'skip' };
  const claimant = objectClaimant(operation);
  const { kept, claims, ...mark } = ownershipOf(live) ?? unclaimedOwnership();
  const own = claims.find(({ generation }) => generation === claimant.generation);
  const made = !own && (live.metadata.creationTimestamp ?? '') >= release.claimedAt;
  const ownership = {
    ...mark,
    claims: [...claims.filter((claim) => claim !== own), { ...claimant, made, from: kept ?? own?.from }],
  };
  const isRollback = leaving.isRollback || (leaving.isUndo === true && ownershipOf(live) !== undefined);
  const decision = withdrawClaim(ownership, { claimant, policy: policyOf(live, policy), ...leaving, isRollback });
  if (decision.action !== 'delete' || ![written, live].some(isKeptByHelm)) return decision;
  return { action: 'keep', ownership: decision.ifKept, why: `it has the annotation ${RESOURCE_POLICY}: keep` };
}

/** Helm deletes by name, whatever a thing holds and whoever has it now. It may do so only where we would too. */
export function helmMayDelete(operation: Operation, written: KubeObject, live: KubeObject): boolean {
  if (isProtectable(live) || ownershipOf(live)) return false;
  return decideFor(operation, written, live, { isRollback: false }).action === 'delete';
}

export function isHomeOf(object: KubeObject, release: Place): boolean {
  return groupKind(object) === 'Namespace' && object.metadata.name === release.namespace;
}
