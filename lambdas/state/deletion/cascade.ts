// Finds what would go with an object. It reads metadata only, and remembers what it read for the next object.
import pMap from 'p-map';
import { hasStatus, onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { ApiType, TypeRef } from '../../kube/client/discovery.ts';
import { mapsAt, textAt } from '../../kube/fields.ts';
import { groupKind, isBuiltIn, type KubeObject, keyOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import { isManaged } from '../helm-marks.ts';
import { isDataKind } from './data-kinds.ts';

/** Under a built-in object, a collection larger than this is not searched, unless its kind holds data. */
const CROWDED_ABOVE = 200;
/** From this many namespaces on, asking once which kinds exist at all is cheaper than asking in each. */
const MANY_NAMESPACES = 4;
const FRESH_FOR_MS = 5000;
const METRICS = /\bmetrics\./;
const CROSSPLANE_CLAIM = 'finalizer.apiextensions.crossplane.io';

/** The objects of one collection that have an owner. Undefined when it was not read. */
type Owned = KubeObject[] | undefined;

export class Cascade {
  readonly client: KubeClient;
  /** By `keyOf`: the objects that are being deleted too, and so neither keep anything nor count as dependents. */
  readonly leaving = new Set<string>();
  readonly #lists = new Map<string, { owned: Promise<Owned>; staleAt: number }>();
  readonly #isUsed = new Map<string, Promise<boolean>>();
  readonly #namespaces = new Set<string | undefined>();
  readonly #goesToo: (object: KubeObject) => boolean;
  #types: Promise<ApiType[]> | undefined;
  #silent: string[] = [];

  /** `goesToo` picks out more objects that are leaving, which only their metadata can tell. */
  constructor(client: KubeClient, goesToo: (object: KubeObject) => boolean = () => false) {
    this.client = client;
    this.#goesToo = goesToo;
  }

  /** Call when time has passed. What holds data is always read again. */
  refresh(): void {
    for (const [key, { staleAt }] of this.#lists) if (staleAt <= Date.now()) this.#lists.delete(key);
    this.#isUsed.clear();
    if (this.#silent.length > 0) this.#types = undefined;
  }

  /** After `storedTypes`: an API version whose kinds it could not learn, unless its APIService is leaving too. */
  get silentApi(): string | undefined {
    return this.#silent.find((apiVersion) => {
      const name = apiVersion.split('/').toReversed().join('.');
      return !this.leaving.has(keyOf({ apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', name }));
    });
  }

  /** Kinds that cannot be deleted are views, such as metrics, and nothing is lost with them or with Events. */
  storedTypes(): Promise<ApiType[]> {
    const isStored = ({ verbs, kind }: ApiType): boolean =>
      verbs.includes('list') && verbs.includes('delete') && kind !== 'Event';
    this.#types ??= this.#discover().then((types) => types.filter(isStored));
    return this.#types;
  }

  /**
   * What the garbage collector, or Crossplane, would delete after these objects, at any depth. With `mustSeeAll`, a 403 on
   * a composite is thrown.
   */
  async dependentsOf(owners: KubeObject[], mustSeeAll: boolean): Promise<KubeObject[]> {
    const going = await this.#withOwned(owners);
    const compositeOf = (object: KubeObject): Promise<KubeObject[]> =>
      this.#compositeOf(object).catch(onStatus(mustSeeAll ? [] : [403], []));
    const found = await pMap([...going.values()], compositeOf, { concurrency: PARALLEL_CALLS });
    const composites = found.flat().filter(({ metadata }) => !going.has(metadata.uid));
    if (composites.length > 0)
      return [...composites, ...(await this.dependentsOf([...owners, ...composites], mustSeeAll))];
    return [...going.values()].slice(owners.length).filter((object) => this.stays(object));
  }

  /** By UID, the roots first. */
  async #withOwned(roots: KubeObject[]): Promise<Map<string | undefined, KubeObject>> {
    const [namespace, ...others] = new Set(roots.map((root) => refOf(root).namespace));
    // An operator may hang anything on a custom object, so there the search is complete, whatever it costs.
    const owned = await this.#ownedIn(others.length > 0 ? undefined : namespace, !roots.every(isBuiltIn));
    const byOwner = Map.groupBy(
      owned.flatMap((object) => (object.metadata.ownerReferences ?? []).map(({ uid }) => ({ uid, object }))),
      ({ uid }) => uid,
    );
    const going = new Map(roots.map((root) => [root.metadata.uid, root]));
    // A Map's iterator also visits what is added on the way.
    for (const uid of going.keys()) {
      for (const { object } of byOwner.get(uid ?? '') ?? []) {
        if (!going.has(object.metadata.uid) && !(await this.#hasOwnerThatStays(object, going)))
          going.set(object.metadata.uid, object);
      }
    }
    return going;
  }

  /** The objects in a namespace that `keep` picks, at most `limit` of each kind. */
  async contentsOf(namespace: string, keep: (object: KubeObject) => boolean, limit: number): Promise<KubeObject[]> {
    const types = (await this.storedTypes()).filter(({ namespaced }) => namespaced);
    const lists = await pMap(types, (type) => this.#list({ ...type, namespace }, keep, limit), {
      concurrency: PARALLEL_CALLS,
    });
    return lists.flat();
  }

  /** `crd` is the whole object. */
  async instancesOf(crd: KubeObject, limit = Infinity): Promise<KubeObject[]> {
    const served = mapsAt(crd, 'spec.versions').filter((version) => version.served);
    // The stored version is read without a conversion webhook, which may be gone by now.
    const version = served.find(({ storage }) => storage) ?? served[0];
    const apiVersion = `${textAt(crd, 'spec.group')}/${version?.name}`;
    return version ? this.#list({ apiVersion, kind: textAt(crd, 'spec.names.kind') }, () => true, limit) : [];
  }

  stays(object: KubeObject): boolean {
    return !this.leaving.has(keyOf(refOf(object))) && !this.#goesToo(object);
  }

  async #discover(): Promise<ApiType[]> {
    const { discovery } = this.client;
    // Metrics are often down, and store nothing.
    const mayStore = (apiVersion: string): boolean => !METRICS.test(apiVersion);
    discovery.forget();
    let found = await discovery.scan();
    // It may have been a hiccup.
    if (found.silent.some(mayStore)) found = await discovery.scan();
    this.#silent = found.silent.filter(mayStore);
    return found.types;
  }

  #list(type: Omit<ObjectRef, 'name'>, keep: (object: KubeObject) => boolean, limit: number): Promise<KubeObject[]> {
    return this.client.list(type, { metadataOnly: true, limit, keep: (object) => this.stays(object) && keep(object) });
  }

  async #ownedIn(namespace: string | undefined, isComplete: boolean): Promise<KubeObject[]> {
    this.#namespaces.add(namespace);
    const types = (await this.storedTypes()).filter(({ namespaced }) => namespaced || !namespace);
    const lists = await pMap(types, (type) => this.#owned(type, namespace, isComplete), {
      concurrency: PARALLEL_CALLS,
    });
    const owned = lists.flatMap((list) => list ?? []);
    // Data may hang on an object of a collection that was not read, so follow its owners upwards.
    const unread = new Set(types.filter((_, index) => !lists[index]).map(groupKind));
    const trail = new Map(owned.filter(isDataKind).map((object) => [object.metadata.uid, object]));
    const byUid = new Map(owned.map((object) => [object.metadata.uid, object]));
    for (const object of unread.size > 0 ? trail.values() : []) {
      for (const reference of object.metadata.ownerReferences ?? []) {
        if (trail.has(reference.uid)) continue;
        const owner = unread.has(groupKind(reference))
          ? await this.#ownerOf(object, reference)
          : byUid.get(reference.uid);
        if (owner) trail.set(reference.uid, owner);
      }
    }
    return [...new Map([...byUid, ...trail]).values()];
  }

  #owned(type: ApiType, namespace: string | undefined, isComplete: boolean): Promise<Owned> {
    const holdsData = isDataKind(type);
    const key = `${groupKind(type)} ${namespace} ${isComplete || holdsData}`;
    const list = this.#lists.get(key) ?? {
      staleAt: Date.now() + (holdsData ? 0 : FRESH_FOR_MS),
      owned: this.#readOwned(type, namespace, isComplete || holdsData).catch((error) => {
        // A narrow role, or someone else's broken API, must not block every Delete in the cluster.
        const isVital = holdsData && (isComplete || isBuiltIn(type)) && !hasStatus(error, 403);
        if (isVital || !(error instanceof Failure)) throw error;
        return undefined;
      }),
    };
    this.#lists.set(key, list);
    return list.owned;
  }

  async #readOwned(type: ApiType, namespace: string | undefined, isComplete: boolean): Promise<Owned> {
    const { apiVersion, kind } = type;
    const collection = { apiVersion, kind, namespace };
    if (this.#namespaces.size > MANY_NAMESPACES && !(await this.#isUsedAnywhere(type))) return [];
    const optional = !isDataKind(type);
    if (!isComplete) {
      const { size, items } = await this.client.sample(collection, { optional });
      if (size > CROWDED_ABOVE) return undefined;
      if (size === items.length) return items.filter(hasOwner);
    }
    return this.client.list(collection, { metadataOnly: true, optional, keep: hasOwner });
  }

  #isUsedAnywhere({ apiVersion, kind }: TypeRef): Promise<boolean> {
    const key = groupKind({ apiVersion, kind });
    const isUsed =
      this.#isUsed.get(key) ??
      this.client.sample({ apiVersion, kind }, { optional: true }).then(({ size }) => size > 0, orElse(true));
    this.#isUsed.set(key, isUsed);
    return isUsed;
  }

  /** An object goes with its last owner. One that has owners itself, or that a stack or Helm manages, may be about to go too. */
  async #hasOwnerThatStays(object: KubeObject, going: Map<string | undefined, KubeObject>): Promise<boolean> {
    for (const reference of (object.metadata.ownerReferences ?? []).filter(({ uid }) => !going.has(uid))) {
      const owner = await this.#ownerOf(object, reference);
      if (!owner || !this.stays(owner) || owner.metadata.deletionTimestamp) continue;
      if (!hasOwner(owner) && !isManaged(owner)) return true;
    }
    return false;
  }

  async #ownerOf(object: KubeObject, reference: ObjectRef & { uid: string }): Promise<KubeObject | undefined> {
    const ref = { ...reference, namespace: object.metadata.namespace };
    const owner = await this.client.get(ref, { metadataOnly: true, optional: true }).catch(orElse(undefined));
    return owner?.metadata.uid === reference.uid ? owner : undefined;
  }

  /** A Crossplane claim is namespaced, so it cannot own the composite resource that its controller deletes with it. */
  async #compositeOf(claim: KubeObject): Promise<KubeObject[]> {
    if (!claim.metadata.finalizers?.includes(CROSSPLANE_CLAIM)) return [];
    const whole = await this.client.get(refOf(claim));
    const [apiVersion = '', kind = '', name] = ['apiVersion', 'kind', 'name'].map((field) =>
      textAt(whole, `spec.resourceRef.${field}`),
    );
    const composite = name && (await this.client.get({ apiVersion, kind, name }, { metadataOnly: true }));
    return composite ? [composite] : [];
  }
}

function hasOwner({ metadata }: KubeObject): boolean {
  return (metadata.ownerReferences?.length ?? 0) > 0;
}
