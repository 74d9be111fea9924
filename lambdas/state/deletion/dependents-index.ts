// Kubernetes cannot be asked what an object owns. So this reads the metadata of everything in a namespace, or in the
// cluster, once for all the objects that are to go.
import pMap from 'p-map';
import { LAST_APPLIED } from '../../kube/apply/managed-fields.ts';
import { ApiTrouble, hasStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { TypeRef } from '../../kube/client/discovery.ts';
import {
  type Collection,
  groupKind,
  isBuiltIn,
  type KubeObject,
  type ObjectRef,
  type Sample,
} from '../../kube/object.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import { isDataKind } from './data-kinds.ts';
import { marksOn } from './deployers.ts';
import { isMarkedRetain } from './policy.ts';

/** Of one kind. More would not fit into a worker's time. */
const MOST_SEARCHED = 100_000;
/** Of all kinds together, those that hang on another. More would not fit into its memory. */
const MOST_HELD = 200_000;
/** From this many namespaces on, asking once which kinds exist at all is cheaper than asking in each. */
const MANY_NAMESPACES = 4;
const FRESH_FOR_MS = 5000;
/** A list that is slow to read is trusted for longer, so that reading it never takes most of a Delete. */
const FRESH_FOR_READS = 10;

/** What would go with an object cannot be found out. The message completes "It is kept because". */
export class CannotSee extends Error {}

export interface Dependents {
  /** By the UID of each owner. */
  owned: Map<string, KubeObject[]>;
  /** By each of `marksOn`. */
  marked: Map<string, KubeObject[]>;
  /** Why a custom kind that holds data could not be read. */
  trouble?: Failure;
}

/** The objects of one collection that hang on another, or why it could not be read. */
type Reading = KubeObject[] | Failure;

export class DependentsIndex {
  readonly #client: KubeClient;
  readonly #types: () => Promise<(TypeRef & { namespaced: boolean })[]>;
  readonly #indexes = new Map<string | undefined, Promise<Dependents>>();
  readonly #lists = new Map<string, { reading: Promise<Reading>; staleAt: number; held: number }>();
  readonly #isUsed = new Map<string, Promise<boolean>>();
  readonly #namespaces = new Set<string | undefined>();
  #held = 0;

  constructor(client: KubeClient, types: () => Promise<(TypeRef & { namespaced: boolean })[]>) {
    this.#client = client;
    this.#types = types;
  }

  /** Call when time has passed. What holds data is always read again. */
  refresh(): void {
    for (const [key, { staleAt, held }] of this.#lists) {
      if (staleAt <= Date.now() && this.#lists.delete(key)) this.#held -= held;
    }
    this.#indexes.clear();
    this.#isUsed.clear();
  }

  /** With no namespace, of the whole cluster. */
  in(namespace: string | undefined): Promise<Dependents> {
    const index = this.#indexes.get(namespace) ?? this.#build(namespace);
    this.#indexes.set(namespace, index);
    return index;
  }

  async ownerOf(object: KubeObject, reference: ObjectRef & { uid: string }): Promise<KubeObject | undefined> {
    const ref = { ...reference, namespace: object.metadata.namespace };
    const owner = await this.#client.get(ref, { metadataOnly: true, optional: true }).catch(orElse(undefined));
    return owner?.metadata.uid === reference.uid ? owner : undefined;
  }

  async #build(namespace: string | undefined): Promise<Dependents> {
    this.#namespaces.add(namespace);
    const types = (await this.#types()).filter(({ namespaced }) => namespaced || !namespace);
    const readings = await pMap(types, ({ apiVersion, kind }) => this.#reading({ apiVersion, kind, namespace }), {
      concurrency: PARALLEL_CALLS,
    });
    const unread = types.flatMap((type, at) => (readings[at] instanceof Failure ? [{ type, why: readings[at] }] : []));
    const found = readings.flatMap((reading) => (reading instanceof Failure ? [] : reading));
    const objects = await this.#withOwnersIn(new Set(unread.map(({ type }) => groupKind(type))), found);
    return {
      owned: indexBy(objects, ({ metadata }) => (metadata.ownerReferences ?? []).map(({ uid }) => uid)),
      marked: indexBy(objects, marksOn),
      trouble: unread.find(({ type, why }) => isDataKind(type) && !hasStatus(why, 403))?.why,
    };
  }

  /** What must survive may hang on an object of a kind that could not be listed, so follow its owners upwards. */
  async #withOwnersIn(unread: Set<string>, found: KubeObject[]): Promise<KubeObject[]> {
    if (unread.size === 0) return found;
    const byUid = new Map(found.map((object) => [object.metadata.uid, object]));
    const trail = new Map([...byUid].filter(([, object]) => isDataKind(object) || isMarkedRetain(object)));
    // A Map's iterator also visits what is added on the way.
    for (const object of trail.values()) {
      for (const reference of object.metadata.ownerReferences ?? []) {
        if (trail.has(reference.uid)) continue;
        const owner = unread.has(groupKind(reference))
          ? await this.ownerOf(object, reference)
          : byUid.get(reference.uid);
        if (owner) trail.set(reference.uid, owner);
      }
    }
    return [...new Map([...byUid, ...trail]).values()];
  }

  #reading(collection: Collection): Promise<Reading> {
    const key = `${groupKind(collection)} ${collection.namespace}`;
    const known = this.#lists.get(key);
    if (known) return known.reading;
    const startedAt = Date.now();
    const hold = (): void => {
      list.held++;
      if (++this.#held > MOST_HELD) throw tooMany(undefined, MOST_HELD, 'that hang on others');
    };
    const list = { staleAt: 0, held: 0, reading: this.#read(collection, hold) };
    this.#lists.set(key, list);
    return list.reading.finally(() => {
      const freshMs = Math.max(FRESH_FOR_MS, FRESH_FOR_READS * (Date.now() - startedAt));
      if (!isDataKind(collection)) list.staleAt = startedAt + freshMs;
    });
  }

  async #read(collection: Collection, hold: () => void): Promise<Reading> {
    if (this.#namespaces.size > MANY_NAMESPACES && !(await this.#isUsedAnywhere(collection))) return [];
    const sample = await this.#sample(collection);
    if (sample instanceof Failure) return sample;
    if (sample.size === sample.items.length) return sample.items.filter(hangsOnAnother);

    const checkSize = (size: number): void => {
      if (size > MOST_SEARCHED) throw tooMany(collection.namespace, MOST_SEARCHED, `of the kind ${collection.kind}`);
    };
    // Not every server tells the size, so the list is counted as well.
    if (Number.isFinite(sample.size)) checkSize(sample.size);
    let seen = 0;
    const keep = (object: KubeObject): boolean => {
      checkSize(++seen);
      if (!hangsOnAnother(object)) return false;
      hold();
      // Most of the bulk, and of no use here.
      object.metadata.managedFields = undefined;
      delete object.metadata.annotations?.[LAST_APPLIED];
      return true;
    };
    return this.#client.list(collection, { metadataOnly: true, keep });
  }

  /** A narrow role, or someone else's broken API, must not block every Delete in the cluster. Other trouble is thrown. */
  async #sample(collection: Collection): Promise<Sample | Failure> {
    const optional = !isBuiltIn(collection);
    const look = (): Promise<Sample | Failure> =>
      this.#client.sample(collection, { optional }).catch((error) => {
        const isThrottled = error instanceof ApiTrouble && error.patienceMs === Infinity;
        if (hasStatus(error, 403) || (optional && error instanceof Failure && !isThrottled)) return error;
        throw error;
      });
    const first = await look();
    // It may have been a hiccup.
    return first instanceof ApiTrouble ? look() : first;
  }

  #isUsedAnywhere({ apiVersion, kind }: TypeRef): Promise<boolean> {
    const key = groupKind({ apiVersion, kind });
    const isUsed =
      this.#isUsed.get(key) ??
      this.#client.sample({ apiVersion, kind }, { optional: true }).then(({ size }) => size > 0, orElse(true));
    this.#isUsed.set(key, isUsed);
    return isUsed;
  }
}

export function hasOwner({ metadata }: KubeObject): boolean {
  return (metadata.ownerReferences?.length ?? 0) > 0;
}

function tooMany(namespace: string | undefined, limit: number, which: string): CannotSee {
  const where = namespace ? `the namespace ${namespace}` : 'the cluster';
  const many = `over ${limit.toLocaleString('en-US')} objects ${which}`;
  return new CannotSee(`${where} has ${many}, too many to search for what would go with it`);
}

function hangsOnAnother(object: KubeObject): boolean {
  return hasOwner(object) || marksOn(object).length > 0;
}

function indexBy(objects: KubeObject[], keysOf: (object: KubeObject) => string[]): Map<string, KubeObject[]> {
  const index = new Map<string, KubeObject[]>();
  for (const object of objects) {
    for (const key of keysOf(object)) {
      const known = index.get(key);
      if (known) known.push(object);
      else index.set(key, [object]);
    }
  }
  return index;
}
