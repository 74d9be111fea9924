// What becomes of the objects that one generation lets go of, as far as their claims decide. It needs only the inventory,
// so either worker can prune for any resource.
import {
  belongsTo,
  isKeptByHelm,
  type Place,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
  RESOURCE_POLICY,
  releaseOf,
  unguarding,
} from '../../helm/marks.ts';
import { groupKind, type KubeObject, keyOf } from '../../kube/object.ts';
import {
  type Claimant,
  claimOf,
  type Decision,
  type Ownership,
  ownershipOf,
  placeClaimedBy,
  type Stays,
  type Taken,
  type Terms,
  unclaimedOwnership,
  withClaim,
  withdrawClaim,
} from '../claims.ts';
import type { Holders } from '../holders.ts';
import type { Entry } from '../inventory-record.ts';
import { policyOf } from './policy.ts';

export interface Remover {
  claimant: Claimant;
  /** With the claims that count. */
  ownershipOf(entry: Entry, live: KubeObject): Promise<Ownership | undefined>;
  decide(entry: Entry, live: KubeObject, ownership: Ownership | undefined): Decision;
  /** Annotations to take off an object that stays. */
  marksToRemove?(entry: Entry, live: KubeObject, decision: Stays): Record<string, null>;
}

/** An entry, and who lets go of it. */
export type Leaving = Entry & { remover: Remover };

/** One generation, as it stands in the claims on single objects. */
export interface Holding {
  holders: Holders;
  claimant: Claimant;
  /** The tokens of its resource's generations. */
  generations: string[];
}

export interface RemovalTerms extends Terms {
  /** The request that added the objects is being undone. `isJustMade` is asked of each object. */
  undo?: { taken: Record<string, Taken>; isJustMade?(live: KubeObject): boolean };
  /** As in `Journal`. These are let go of as in an undo. */
  spared?: Record<string, Taken>;
}

export function leaving(entries: Entry[], remover: Remover): Leaving[] {
  return entries.map((entry) => ({ ...entry, remover }));
}

export function removerOf({ holders, claimant, generations }: Holding, terms: RemovalTerms): Remover {
  const decide: Remover['decide'] = (entry, live, ownership) => {
    const taken = (terms.undo?.taken ?? terms.spared)?.[keyOf(entry)];
    const undo = (terms.undo ?? taken) && { taken, isJustMade: terms.undo?.isJustMade?.(live) };
    return withdrawClaim(ownership, { ...terms, claimant, policy: policyOf(live, terms.policy), undo });
  };
  const remover: Remover = {
    claimant,
    ownershipOf: (entry, live) => holders.of(live, { claimant, entry, generations }),
    decide,
  };
  const place = placeClaimedBy(claimant);
  return place ? ofRelease(place, remover, terms) : remover;
}

/** Helm's marks stand for the release's claim, so most of its objects carry none of ours. */
function ofRelease(place: Place, remover: Remover, { undo }: RemovalTerms): Remover {
  const { claimant } = remover;
  return {
    ...remover,
    decide(entry, live, current) {
      // A manifest that shares an object may have removed Helm's marks from it.
      const isReleases = releaseOf(live) ? belongsTo(live, place) : claimOf(ownershipOf(live), claimant) !== undefined;
      const wasNeverTaken = undo?.taken[keyOf(entry)] && !claimOf(current, claimant);
      if (!isReleases || wasNeverTaken) return { action: 'skip' };
      const ownership = withClaim(current ?? unclaimedOwnership(), claimOf(current, claimant) ?? claimant);
      const decision = remover.decide(entry, live, ownership);
      if (decision.action !== 'delete') return decision;
      if (entry.keep || isKeptByHelm(live))
        return { action: 'keep', ownership: decision.ifKept, why: `it has the annotation ${RESOURCE_POLICY}: keep` };
      // The release's records are still in its namespace, which goes last of all, once it is empty.
      const isHome = groupKind(live) === 'Namespace' && live.metadata.name === place.namespace;
      return isHome ? { action: 'share', ownership: { ...decision.ifKept, kept: undefined } } : decision;
    },
    // Helm's marks come off too, or any release of this name could take the object unasked.
    marksToRemove: (entry, live, { action }) => ({
      ...(action !== 'skip' || belongsTo(live, place) ? unguarding(live, entry.keep) : {}),
      ...(action !== 'skip' && { [RELEASE_NAME]: null, [RELEASE_NAMESPACE]: null }),
    }),
  };
}
