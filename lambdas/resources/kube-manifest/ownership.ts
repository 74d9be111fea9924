// The shared rules of ownership, applied to the objects of a manifest.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { HELM_FIELD_MANAGER, releaseOf } from '../../helm/marks.ts';
import { groupKind, type KubeObject, keyOf, labelOf, type ObjectRef } from '../../kube/object.ts';
import {
  addClaim,
  type Claimant,
  type ClaimRequest,
  claimOf,
  needsAdoption,
  newOwnership,
  type Ownership,
  ownershipOf,
  type Taken,
  withClaim,
} from '../../state/claims.ts';
import type { Holding } from '../../state/deletion/remover.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { declaredKeys, keysSetBy } from '../../state/namespace-keys.ts';
import { type Context, holdingOf } from '../lifecycle/context.ts';
import type { Desired } from './desired.ts';

export type ManifestContext = Context<KubeManifestProperties>;
export type KnownGeneration = Pick<Generation, 'token' | 'objects' | 'data'>;

/** What a write does to an object's claims. */
export interface Claiming {
  /** Those that count now. */
  current: Ownership | undefined;
  ownership: Ownership;
  /** Set if the object is there, and not this generation's yet. */
  taken?: Taken;
}

/** One generation's claims on the objects that it wants. */
export class ManifestClaims {
  readonly claimant: Claimant;
  readonly #context: ManifestContext;
  readonly #holding: Holding;
  readonly #entries: Map<string, Entry>;
  readonly #checked = new WeakMap<KubeObject, Promise<Ownership | undefined>>();

  constructor(context: ManifestContext, generation: KnownGeneration) {
    this.#context = context;
    this.#holding = holdingOf(context, generation);
    this.claimant = this.#holding.claimant;
    this.#entries = new Map(generation.objects.map((entry) => [keyOf(entry), entry]));
  }

  entryOf(ref: ObjectRef): Entry | undefined {
    return this.#entries.get(keyOf(ref));
  }

  /** Whether only `Adopt` can give us this object. */
  async isForeign(ref: ObjectRef, live: KubeObject): Promise<boolean> {
    return this.#isReleasesAlone(ref, live) || needsAdoption(await this.#current(ref, live), this.#request(ref));
  }

  /** Fails when the object is someone else's. */
  async claim(desired: Desired, live: KubeObject | undefined): Promise<Claiming> {
    const { token, olderMayBeWriting } = this.#context.inventory;
    const current = live && (await this.#current(desired, live));
    const before = claimOf(current, this.claimant);
    const claimed = live ? addClaim(current, this.#request(desired)) : newOwnership(this.claimant);
    // An older request's write may be on its way, or a follower's delete of what is wanted again.
    const stamp = olderMayBeWriting || this.entryOf(desired)?.dropped ? token : before?.stamp;
    const own = { ...this.claimant, journal: before?.journal, stamp, ...declaredKeys(desired.body) };
    return {
      current,
      ownership: withClaim(claimed, own),
      taken: live && !before ? { kept: current?.kept } : undefined,
    };
  }

  #current(ref: ObjectRef, live: KubeObject): Promise<Ownership | undefined> {
    const checking = this.#checked.get(live) ?? this.#check(ref, live);
    this.#checked.set(live, checking);
    return checking;
  }

  async #check(ref: ObjectRef, live: KubeObject): Promise<Ownership | undefined> {
    const { step, holders } = this.#context;
    const place = releaseOf(live);
    if (!place || !this.#isReleasesAlone(ref, live))
      return holders.of(live, { ...this.#holding, entry: this.entryOf(ref) });
    // An object adopted from one of our releases stays that release's too, until the release lets go of it.
    const inRelease = step.properties.Adopt ? await holders.throughRelease(place) : undefined;
    const keys = keysSetBy(HELM_FIELD_MANAGER, live);
    return inRelease && { ...inRelease, claims: inRelease.claims.map((claim) => ({ ...claim, ...keys })) };
  }

  /** A chart's object takes `Adopt`, even in the same stack: a manifest would seldom name it on purpose. */
  #isReleasesAlone(ref: ObjectRef, live: KubeObject): boolean {
    return releaseOf(live) !== undefined && !ownershipOf(live) && this.entryOf(ref)?.uid !== live.metadata.uid;
  }

  #request(ref: ObjectRef): ClaimRequest {
    const { properties, stack } = this.#context.step;
    const adopt = properties.Adopt !== false;
    const anyStack = groupKind(ref) === 'Namespace';
    return { claimant: this.claimant, adopt, label: labelOf(ref), anyStack, mayBeNested: stack.isNested !== false };
  }
}
