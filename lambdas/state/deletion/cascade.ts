// Finds what would go with an object: what it owns, what it contains, and what its controller would delete. It remembers
// what it read for the next object.
import pMap from 'p-map';
import type { Json } from '../../contract/json.ts';
import { isKeptByHelm } from '../../helm/marks.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { ApiType, TypeRef } from '../../kube/client/discovery.ts';
import { mapsAt, textAt } from '../../kube/fields.ts';
import {
  CRD,
  groupKind,
  isBuiltIn,
  type KubeObject,
  keyOf,
  labelOf,
  type ObjectRef,
  refOf,
} from '../../kube/object.ts';
import { openApiSchemaOf } from '../../kube/schema/open-api-schema.ts';
import { isManaged, ownershipOf } from '../claims.ts';
import { isKnownToHoldNothing, neededToJudge } from './data-kinds.ts';
import { CannotSee, DependentsIndex, hasOwner } from './dependents-index.ts';
import { type Deployed, deployedBy, marksOn, mayDeploy } from './deployers.ts';
import { isMarkedRetain } from './policy.ts';
import { VolumeClaims } from './stateful-sets.ts';

const METRICS = /\bmetrics\./;

/** By UID. */
type Going = Map<string | undefined, KubeObject>;

/** An object that goes, and the namespace in which to look for what it owns. With none, in the whole cluster. */
type Found = { object: KubeObject; scope: string | undefined };

export class Cascade {
  readonly client: KubeClient;
  /** By `keyOf`: the objects that are being deleted too, and so neither keep anything nor count as dependents. */
  readonly leaving = new Set<string>();
  readonly #index: DependentsIndex;
  readonly #wholes = new WeakMap<KubeObject, Promise<KubeObject>>();
  readonly #schemas = new Map<string, Promise<Json | undefined>>();
  readonly #volumeClaims = new Map<string | undefined, Promise<VolumeClaims>>();
  readonly #goesToo: (object: KubeObject) => boolean;
  #types: Promise<ApiType[]> | undefined;
  #silent: string[] = [];

  /** `goesToo` picks out more objects that are leaving, which only their metadata can tell. */
  constructor(client: KubeClient, goesToo: (object: KubeObject) => boolean = () => false) {
    this.client = client;
    this.#goesToo = goesToo;
    this.#index = new DependentsIndex(client, () => this.storedTypes());
  }

  /** Call when time has passed. What holds data is always read again. */
  refresh(): void {
    this.#index.refresh();
    this.#volumeClaims.clear();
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
   * What would be deleted after `root` and the `contents` that it holds, at any depth. With `mustSeeAll`, a 403 on what
   * some object lists or contains is thrown. So is CannotSee.
   */
  async dependentsOf(root: KubeObject, contents: KubeObject[], mustSeeAll: boolean): Promise<KubeObject[]> {
    const going: Going = new Map([root, ...contents].map((object) => [object.metadata.uid, object]));
    const given = going.size;
    let level: Found[] = [...going.values()].map((object) => ({ object, scope: refOf(root).namespace }));
    while (level.length > 0) {
      const below = async ({ object, scope }: Found): Promise<Found[]> => {
        const inside = object === root ? [] : await this.#inside(object).catch(onStatus(mustSeeAll ? [] : [403], []));
        const owned = await this.#ownedBy({ object, scope }, going);
        const deployed = await this.#deployedBy(object, mustSeeAll);
        return [
          ...[...inside, ...owned].map((one) => ({ object: one, scope })),
          ...deployed.map((one) => ({ object: one, scope: refOf(one).namespace })),
        ];
      };
      const next = (await pMap(level, below, { concurrency: PARALLEL_CALLS })).flat();
      level = next.filter(({ object }) => !going.has(object.metadata.uid) && going.set(object.metadata.uid, object));
    }
    return [...going.values()].slice(given).filter((object) => this.stays(object));
  }

  /** The object with its spec and status. Its metadata stays the one that was judged, so a delete fails if it has changed. */
  async whole(object: KubeObject): Promise<KubeObject> {
    if (object.spec) return object;
    const whole = this.#wholes.get(object) ?? this.client.get(refOf(object)).then((read) => ({ ...read, ...object }));
    this.#wholes.set(object, whole);
    return whole;
  }

  volumeClaimsIn(namespace: string | undefined): Promise<VolumeClaims> {
    const claims =
      this.#volumeClaims.get(namespace) ??
      VolumeClaims.in(this.client, namespace).catch(onStatus([403], new VolumeClaims([])));
    this.#volumeClaims.set(namespace, claims);
    return claims;
  }

  schemaOf(type: TypeRef): Promise<Json | undefined> {
    const schema = this.#schemas.get(groupKind(type)) ?? openApiSchemaOf(this.client, type);
    this.#schemas.set(groupKind(type), schema);
    return schema;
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

  async #ownedBy({ object, scope }: Found, going: Going): Promise<KubeObject[]> {
    const { owned, trouble } = await this.#index.in(scope);
    // An operator may hang anything on a custom object, so there data must not be overlooked.
    if (trouble && !isBuiltIn(object)) throw trouble;
    const goes: KubeObject[] = [];
    for (const dependent of owned.get(object.metadata.uid ?? '') ?? [])
      if (!(await this.#hasOwnerThatStays(dependent, going))) goes.push(dependent);
    return goes;
  }

  /** An object goes with its last owner. One that has owners itself, or that some deployer manages, may be about to go too. */
  async #hasOwnerThatStays(object: KubeObject, going: Going): Promise<boolean> {
    for (const reference of (object.metadata.ownerReferences ?? []).filter(({ uid }) => !going.has(uid))) {
      const owner = await this.#index.ownerOf(object, reference);
      if (!owner || !this.stays(owner) || owner.metadata.deletionTimestamp) continue;
      // It may have been kept a moment ago, for this very object. The order of the two decisions must not matter.
      const isOurs = isManaged(owner) || ownershipOf(owner)?.kept !== undefined;
      if (!hasOwner(owner) && !isOurs && marksOn(owner).length === 0) return true;
    }
    return false;
  }

  /** What matters in a Namespace or a CRD that would go with something else. */
  async #inside(object: KubeObject): Promise<KubeObject[]> {
    if (groupKind(object) === 'Namespace') return this.contentsOf(object.metadata.name ?? '', mayMatter, Infinity);
    return groupKind(object) === CRD ? this.instancesOf(await this.whole(object)) : [];
  }

  async #deployedBy(object: KubeObject, mustSeeAll: boolean): Promise<KubeObject[]> {
    if (!mayDeploy(object)) return [];
    const forbidden = onStatus(mustSeeAll ? [] : [403], undefined);
    const whole = await this.whole(object).catch(forbidden);
    const deployed = whole && deployedBy(whole);
    if (!deployed) return [];
    const { listed, mark, isClusterWide, spares } = deployed;
    const read = (ref: ObjectRef): Promise<KubeObject | undefined> =>
      this.client.get(ref, { metadataOnly: true }).catch(forbidden);
    const found = await pMap(listed, read, { concurrency: PARALLEL_CALLS });
    // A role that may not list the whole cluster may still list this namespace.
    const scopes = new Set([refOf(object).namespace, ...(isClusterWide ? [undefined] : [])]);
    for (const scope of mark ? scopes : []) found.push(...((await this.#index.in(scope)).marked.get(mark ?? '') ?? []));
    if (mustSeeAll) assertNoDataElsewhere(object, deployed);
    return found.filter((one): one is KubeObject => one !== undefined && !spares?.(one));
  }
}

/** Whether the object could have to survive, or could take more with it than it owns. */
export function mayMatter(object: KubeObject): boolean {
  return neededToJudge(object) !== undefined || mayDeploy(object) || isMarkedRetain(object) || isKeptByHelm(object);
}

/** Of another cluster we know only the kinds that the deployer lists. */
function assertNoDataElsewhere(deployer: KubeObject, { isRemote, listed, mark }: Deployed): void {
  const doubtful = listed.find((ref) => !isKnownToHoldNothing(ref));
  if (!isRemote || !(doubtful || (mark && listed.length === 0))) return;
  const what = doubtful ? labelOf(doubtful) : 'what it has deployed';
  throw new CannotSee(`${labelOf(refOf(deployer))} may deploy to another cluster, where ${what} may hold data`);
}
