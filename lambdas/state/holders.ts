// Which claims count. An object's annotation only says where to look: people and controllers copy it, bring back an old
// one, or wipe it. A claim counts on the object that it was written for, while an inventory lists that object.
import { belongsTo, type Place } from '../helm/marks.ts';
import { managersOf } from '../kube/apply/managed-fields.ts';
import { onStatus } from '../kube/client/api-failure.ts';
import { FIELD_MANAGER, type KubeClient } from '../kube/client/client.ts';
import { type KubeObject, keyOf, type ObjectRef, refOf } from '../kube/object.ts';
import { orElse } from '../runtime/errors.ts';
import {
  type Claim,
  type Claimant,
  isSameClaimant,
  type Ownership,
  objectClaimant,
  ownershipOf,
  placeClaimedBy,
  sameResource,
  unclaimedOwnership,
  withEarlierSelfAsKept,
} from './claims.ts';
import { isInEveryNamespace } from './deletion/residents.ts';
import { type Entry, type Generation, INVENTORY_FORMAT, type InventoryRecord } from './inventory-record.ts';
import { CLAIMS_ANNOTATION, inventoryRef, ledgerRef, type ResourceId, STACK_LABEL, stackKey } from './names.ts';
import { decodeRecord } from './record-store.ts';

const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap' };

/** Who asks about an object. */
export interface Asker {
  claimant: Claimant;
  /** The object in the asker's own generation, if that lists it. */
  entry: Entry | undefined;
  /** The tokens of the generations that its resource has. */
  generations: string[];
}

/** The keys that a generation lists. `unknown`: the role may not look, so the claim is believed. */
type Listing = Set<string> | 'unknown' | undefined;
type Holder = { claimant: Claimant; entry: Entry };

/** It remembers what it has read, so use one for one step. */
export class Holders {
  readonly #client: KubeClient;
  readonly #stateNamespace: string;
  readonly #listings = new Map<string, Promise<Listing>>();
  readonly #ledgers = new Map<string, Promise<Ownership | 'unknown' | undefined>>();
  #byKey: Promise<Map<string, Holder[]>> | undefined;

  constructor(client: KubeClient, stateNamespace: string) {
    this.#client = client;
    this.#stateNamespace = stateNamespace;
  }

  /** The object's ownership, with the claims that count. Undefined if no resource holds it or has kept it. */
  async of(live: KubeObject, asker: Asker): Promise<Ownership | undefined> {
    const { claimant, entry, generations } = asker;
    const written = ownershipOf(live);
    const marked = written && withEarlierSelfAsKept(written, claimant, generations);
    const isAsWritten = managersOf(live, ['metadata', 'annotations', CLAIMS_ANNOTATION]).includes(FIELD_MANAGER);
    const isOriginal = marked !== undefined && (isAsWritten || marked.object !== undefined);
    const kept = isOriginal ? marked.kept : undefined;
    // A superseded request may have written what its successor no longer lists.
    const isOwnValid = entry !== undefined || (isAsWritten && marked?.object !== undefined);
    const claims: Claim[] = [];
    for (const claim of marked?.claims ?? []) {
      if (isSameClaimant(claim, claimant) ? isOwnValid : await this.#counts(claim, refOf(live))) claims.push(claim);
    }

    const found = marked && isAsWritten ? [] : await this.#search(live, asker);
    for (const holder of found) {
      if (!claims.some((claim) => isSameClaimant(claim, holder.claimant))) claims.push(holder.claimant);
    }
    const wasAdopted = found.some((holder) => holder.entry.adopted);
    if (claims.length > 0) return { ...unclaimedOwnership(wasAdopted ? 'adopted' : marked?.origin), claims, kept };
    if (isOriginal && (kept || written?.claims.length === 0)) return { ...marked, claims, kept };
    return (await this.#cameWithNamespace(live, claimant)) ? unclaimedOwnership() : undefined;
  }

  /** Those of a ledger's claims that count. The resource's own are for the caller to judge. */
  async onRelease(claims: Claim[], place: Place, self?: ResourceId): Promise<Claim[]> {
    const counts = await Promise.all(
      claims.map((claim) => (self && sameResource(claim, self)) || this.#counts(claim, ledgerRef(place))),
    );
    return claims.filter((_, index) => counts[index]);
  }

  /** The objects of one of our releases carry no claim until they are shared. This is the one that they would carry. */
  async throughRelease(place: Place): Promise<Ownership | undefined> {
    const ledger = await this.#ledgerOf(place);
    const [claim] = ledger === 'unknown' ? [] : (ledger?.claims ?? []);
    if (!claim || ledger === 'unknown' || !(await this.#counts(claim, ledgerRef(place)))) return undefined;
    const { stack, resource, generation } = claim;
    return { ...unclaimedOwnership(ledger?.origin), claims: [objectClaimant({ stack, resource, generation }, place)] };
  }

  async #counts(claim: Claimant, ref: ObjectRef): Promise<boolean> {
    const place = placeClaimedBy(claim);
    if (!place) return this.#isListed(claim, (keys) => keys.has(keyOf(ref)));
    const ledger = await this.#ledgerOf(place);
    // A release that was kept still has its objects.
    if (ledger === 'unknown' || ledger?.kept) return true;
    // Up to 0.2.0, a release's inventory listed only its ledger.
    const lists = (keys: Set<string>): boolean => keys.has(keyOf(ref)) || keys.size === 1;
    return (await Promise.all((ledger?.claims ?? []).map((owner) => this.#isListed(owner, lists)))).includes(true);
  }

  /** An inventory is written ahead of its claims, so a list that was read before may only lack something. */
  async #isListed(claim: Claimant, lists: (keys: Set<string>) => boolean): Promise<boolean> {
    const id = [claim.stack, claim.resource, claim.generation].join(' ');
    const holds = (listing: Listing): boolean => listing === 'unknown' || (listing !== undefined && lists(listing));
    const earlier = this.#listings.get(id);
    if (earlier && ((await earlier) === undefined || holds(await earlier))) return holds(await earlier);
    if (this.#listings.get(id) === earlier) this.#listings.set(id, this.#readListing(claim));
    return holds(await this.#listings.get(id));
  }

  async #readListing(claim: Claimant): Promise<Listing> {
    const listingIn = (stored: KubeObject | undefined): Listing => {
      const record = stored && readable(stored);
      if (stored && !record) return 'unknown';
      const generation = record?.generations.find(({ token }) => token === claim.generation);
      return generation && new Set(generation.objects.map(keyOf));
    };
    const ref = inventoryRef(this.#stateNamespace, claim);
    const beside = listingIn(await this.#client.get(ref).catch(onStatus([403], undefined)));
    if (beside) return beside;
    const options = {
      labelSelector: `${STACK_LABEL}=${stackKey(claim.stack)}`,
      fieldSelector: `metadata.name=${ref.name}`,
    };
    const elsewhere = await this.#client.list(CONFIG_MAPS, options).catch(onStatus([403], undefined));
    return elsewhere ? elsewhere.map(listingIn).find(Boolean) : 'unknown';
  }

  #ledgerOf(place: Place): Promise<Ownership | 'unknown' | undefined> {
    const read = async (): Promise<Ownership | 'unknown' | undefined> => {
      const reading = place.namespace ? this.#client.get(ledgerRef(place), { metadataOnly: true }) : undefined;
      const ledger = await reading?.catch(onStatus([403], 'unknown' as const));
      return ledger === 'unknown' ? ledger : ledger && ownershipOf(ledger);
    };
    const key = keyOf(ledgerRef(place));
    const ledger = this.#ledgers.get(key) ?? read();
    this.#ledgers.set(key, ledger);
    return ledger;
  }

  /** Whose inventories have this very object, for when its annotation is gone or is not as we wrote it. */
  async #search(live: KubeObject, { claimant, entry, generations }: Asker): Promise<Holder[]> {
    this.#byKey ??= this.#readAll();
    const isThis = (listed: Entry | undefined): listed is Entry => listed?.uid === live.metadata.uid;
    const listed = (await this.#byKey).get(keyOf(refOf(live))) ?? [];
    const holds = (holder: Holder): boolean => {
      const place = placeClaimedBy(holder.claimant);
      return isThis(holder.entry) || (place !== undefined && belongsTo(live, place));
    };
    const isOther = (other: Claimant): boolean =>
      !isSameClaimant(other, claimant) && (!sameResource(other, claimant) || generations.includes(other.generation));
    const others = listed.filter((holder) => holds(holder) && isOther(holder.claimant));
    return [...others, ...(isThis(entry) ? [{ claimant, entry }] : [])];
  }

  async #readAll(): Promise<Map<string, Holder[]>> {
    const byKey = new Map<string, Holder[]>();
    const index = (stored: KubeObject): boolean => {
      const record = readable(stored);
      for (const holder of record?.generations.flatMap((generation) => holdersIn(record, generation)) ?? []) {
        byKey.set(keyOf(holder.entry), [...(byKey.get(keyOf(holder.entry)) ?? []), holder]);
      }
      return false;
    };
    const search = async (namespace?: string): Promise<unknown> => {
      const collection = { ...CONFIG_MAPS, namespace };
      const cached = await this.#client.isCrowded(collection);
      return this.#client.list(collection, { labelSelector: STACK_LABEL, cached, keep: index });
    };
    if (!(await search().catch(onStatus([403], undefined))))
      await search(this.#stateNamespace).catch(onStatus([403], []));
    return byKey;
  }

  /** Kubernetes puts a ServiceAccount into each new namespace. In one that this stack made, it is the stack's to use. */
  async #cameWithNamespace(live: KubeObject, { stack }: Claimant): Promise<boolean> {
    if (!isInEveryNamespace(live)) return false;
    const ref = { apiVersion: 'v1', kind: 'Namespace', name: live.metadata.namespace ?? '' };
    const namespace = await this.#client.get(ref, { metadataOnly: true }).catch(onStatus([403], undefined));
    const { origin, claims = [] } = (namespace && ownershipOf(namespace)) ?? {};
    return origin === 'made' && (claims.length === 0 || claims.some((claim) => claim.stack === stack));
  }
}

/** Who a generation's claims on single objects are from. */
export function claimantOn(id: ResourceId, { token, data }: Pick<Generation, 'token' | 'data'>): Claimant {
  const claimant = { stack: id.stack, resource: id.resource, generation: token, namedAfter: data?.namedAfter };
  return data?.name ? objectClaimant(claimant, { name: data.name, namespace: data.namespace ?? '' }) : claimant;
}

function holdersIn(record: InventoryRecord, generation: Generation): Holder[] {
  const claimant = claimantOn(record, generation);
  return generation.objects.map((entry) => ({ claimant, entry }));
}

/** Another resource's damaged inventory is not this one's to report. */
function readable(stored: KubeObject): InventoryRecord | undefined {
  try {
    return decodeRecord(stored, INVENTORY_FORMAT);
  } catch (error) {
    return orElse(undefined)(error);
  }
}
