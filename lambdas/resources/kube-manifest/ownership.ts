// The shared rules of ownership, applied to the objects of a manifest.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { groupKind, type KubeObject, keyOf, labelOf, type ObjectRef } from '../../kube/object.ts';
import {
  addClaim,
  type Claim,
  type Claimant,
  type ClaimRequest,
  claimOf,
  type Decision,
  isSameClaimant,
  needsAdoption,
  newOwnership,
  type Ownership,
  ownershipOf,
  renewed,
  withdrawClaim,
} from '../../state/claims.ts';
import { policyOf } from '../../state/deletion/policy.ts';
import type { Remover } from '../../state/deletion/remove.ts';
import { HELM_FIELD_MANAGER, ownershipThrough, type Place, releaseOf } from '../../state/helm-marks.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { currentOwnership } from '../../state/marks.ts';
import { declaredKeys, keysSetBy } from '../../state/namespace-keys.ts';
import type { Context } from '../lifecycle/inventoried.ts';
import type { Desired } from './desired.ts';

export type ManifestContext = Context<KubeManifestProperties>;
export type KnownGeneration = Pick<Generation, 'token' | 'objects' | 'data'>;

/** One generation's claims on the objects that it wants. */
export class ManifestClaims {
  readonly claimant: Claimant;
  readonly #context: ManifestContext;
  readonly #entries: Map<string, Entry>;
  readonly #releases = new Map<string, Ownership | undefined>();

  constructor(context: ManifestContext, generation: KnownGeneration) {
    this.#context = context;
    this.claimant = context.inventory.claimant(generation);
    this.#entries = new Map(generation.objects.map((entry) => [keyOf(entry), entry]));
  }

  /** An object adopted from one of our releases stays that release's too, until the release lets go of it. */
  async readReleasesOf(live: Iterable<KubeObject>): Promise<void> {
    for (const object of this.#context.step.properties.Adopt ? live : []) {
      const place = ownershipOf(object) ? undefined : releaseOf(object);
      if (!place || this.#releases.has(keyOfPlace(place))) continue;
      this.#releases.set(keyOfPlace(place), await ownershipThrough(this.#context.client, place));
    }
  }

  entryOf(ref: ObjectRef): Entry | undefined {
    return this.#entries.get(keyOf(ref));
  }

  /** Whether only `Adopt` can give us this object. */
  isForeign(ref: ObjectRef, live: KubeObject): boolean {
    return needsAdoption(currentOwnership(live, this.entryOf(ref), this.claimant), this.#request(ref));
  }

  /** The ownership that the object will have. Fails when it is someone else's. */
  ownershipAfter(desired: Desired, live: KubeObject | undefined): Ownership {
    const { token, olderMayBeWriting } = this.#context.inventory;
    const ownership = live ? this.#withClaim(desired, live) : newOwnership(this.claimant);
    const stamp = olderMayBeWriting ? { stamp: token } : {};
    const own = (claim: Claim): Claim => ({ ...renewed(claim, token), ...declaredKeys(desired.body), ...stamp });
    return { ...ownership, claims: ownership.claims.map((claim) => (this.isOwn(claim) ? own(claim) : claim)) };
  }

  isOwn(claim: Claim): boolean {
    return isSameClaimant(claim, this.claimant);
  }

  /** A rollback adopts nothing that someone has made in place of an object that we held. */
  #withClaim(ref: ObjectRef, live: KubeObject): Ownership {
    const request = this.#request(ref);
    const isReplaced = request.adopt && this.entryOf(ref)?.uid !== undefined && this.isForeign(ref, live);
    const adopt = request.adopt && !(isReplaced && this.#context.inventory.direction() === 'rollback');
    return addClaim(this.#current(ref, live), { ...request, adopt });
  }

  #current(ref: ObjectRef, live: KubeObject): Ownership | undefined {
    const marked = currentOwnership(live, this.entryOf(ref), this.claimant);
    const place = releaseOf(live);
    const inRelease = marked || !place ? undefined : this.#releases.get(keyOfPlace(place));
    if (!inRelease) return marked;
    const keys = keysSetBy(HELM_FIELD_MANAGER, live);
    return { ...inRelease, claims: inRelease.claims.map((claim) => ({ ...claim, ...keys })) };
  }

  #request(ref: ObjectRef): ClaimRequest {
    const { step, inventory } = this.#context;
    const request = inventory.claimRequest(this.claimant, labelOf(ref), step.properties.Adopt !== false);
    return { ...request, anyStack: groupKind(ref) === 'Namespace' };
  }
}

export interface Leaving {
  /** The request that claimed the objects never succeeded. */
  hasFailed: boolean;
  pruned?: boolean;
  /** Other resources that are about to claim an object, by `keyOf`. It passes to them instead of being deleted. */
  nextOwners?: Map<string, Claimant>;
}

export function removerOf({ step, inventory }: ManifestContext, claimant: Claimant, leaving: Leaving): Remover<Entry> {
  const byClaims = (entry: Entry, live: KubeObject): Decision => {
    const current = currentOwnership(live, entry, claimant);
    // An entry gets its UID when its Update succeeds. Without one, what was only adopted goes back to how we found it.
    const wasOnlyTaken = leaving.pruned === true && !entry.uid && !claimOf(current, claimant)?.made;
    const decision = withdrawClaim(current, {
      claimant,
      policy: policyOf(live, step.properties.OnDelete),
      ownsAdopted: step.properties.OwnAdopted,
      hasFailed: leaving.hasFailed || wasOnlyTaken,
      direction: () => inventory.direction(),
      pruned: leaving.pruned,
    });
    const nextOwner = live.metadata.deletionTimestamp ? undefined : leaving.nextOwners?.get(keyOf(entry));
    const isLetGo = decision.action === 'delete' || (decision.action === 'disown' && !decision.restore);
    return current && nextOwner && isLetGo
      ? { action: 'share', ownership: { ...current, claims: [nextOwner] } }
      : decision;
  };
  return { claimant, byClaims };
}

function keyOfPlace({ namespace, name }: Place): string {
  return `${namespace}/${name}`;
}
