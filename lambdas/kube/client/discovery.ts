// Maps kinds to API paths. It asks one group version at a time, so a broken aggregated API troubles only its own kinds.
import type { V1APIGroup, V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';
import pMap from 'p-map';
import { Failure, orElse } from '../../runtime/errors.ts';
import { groupKind, groupOf, isBuiltIn, labelOf, type ObjectRef } from '../object.ts';
import { onStatus } from './api-failure.ts';
import type { Transport } from './transport.ts';

export interface ApiType {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  /** Every lower-case name by which kubectl knows it. */
  aliases: string[];
}

export type TypeRef = Pick<ObjectRef, 'apiVersion' | 'kind'>;

const API_VERSION = /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
/** These are served by every cluster and never change their paths, so one look serves a warm function. */
const STABLE = new Set(['v1', 'apps/v1', 'batch/v1', 'rbac.authorization.k8s.io/v1', 'apiextensions.k8s.io/v1']);
const stableTypes = new Map<string, ApiType[]>();
/** Every request begins by reading our own records, and need not ask where these kinds are. */
const RECORD_TYPES: ApiType[] = ['ConfigMap', 'Secret', 'Event'].map((kind) => ({
  apiVersion: 'v1',
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
  verbs: [],
  aliases: [],
}));

export class Discovery {
  readonly #transport: Transport;
  readonly #types = new Map<string, Promise<ApiType[]>>();

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Undefined when the cluster does not serve that kind in that version. */
  async find({ apiVersion, kind }: TypeRef): Promise<ApiType | undefined> {
    const isWanted = (type: ApiType): boolean => type.apiVersion === apiVersion && type.kind === kind;
    return RECORD_TYPES.find(isWanted) ?? (await this.#typesIn(apiVersion)).find(isWanted);
  }

  /** For an object written long ago, whose version the cluster may have retired since. */
  async findInAnyVersion(ref: TypeRef): Promise<ApiType | undefined> {
    const exact = await this.find(ref);
    const group = groupOf(ref.apiVersion);
    if (exact || !group) return exact;
    const served = await this.#transport.call<V1APIGroup>({ path: `/apis/${group}` }).catch(onStatus([404], undefined));
    for (const { groupVersion } of served?.versions ?? []) {
      const type = await this.find({ apiVersion: groupVersion, kind: ref.kind });
      if (type) return type;
    }
    return undefined;
  }

  /** By any name that kubectl takes: `svc`, `Service`, `deployments.apps`. */
  async byName(name: string): Promise<ApiType | undefined> {
    const named = (type: ApiType): boolean => type.aliases.includes(name.toLowerCase());
    return (await this.#typesIn('v1')).find(named) ?? (await this.all()).find(named);
  }

  /** Each kind once, in its group's preferred version where it has that. Groups that do not answer are left out. */
  async all(): Promise<ApiType[]> {
    return (await this.scan()).types;
  }

  /** The same, and the API versions that did not answer. */
  async scan(): Promise<{ types: ApiType[]; silent: string[] }> {
    const { groups } = await this.#transport.call<V1APIGroupList>({ path: '/apis' });
    const versions = (groups ?? []).flatMap((group) => [group.preferredVersion ?? [], group.versions ?? []].flat());
    const names = [...new Set(['v1', ...versions.map(({ groupVersion }) => groupVersion)])];
    const lists = await pMap(names, (name) => this.#typesIn(name, true).catch(orElse(undefined)), { concurrency: 8 });
    const kinds = new Map<string, ApiType>();
    for (const type of lists.flatMap((list) => list ?? []))
      if (!kinds.has(groupKind(type))) kinds.set(groupKind(type), type);
    return { types: [...kinds.values()], silent: names.filter((_, index) => !lists[index]) };
  }

  /** Why `find` gave nothing for this object, and what to do. */
  async explainNotServed(ref: ObjectRef): Promise<string> {
    const problem = `${labelOf(ref)}: the cluster does not serve ${ref.kind} in ${ref.apiVersion}`;
    // Built-in kinds have also changed their group, as Ingress and Deployment left `extensions`.
    const isSuccessor = (type: ApiType): boolean => type.kind === ref.kind && isBuiltIn(type);
    const served =
      (await this.findInAnyVersion(ref).catch(orElse(undefined))) ??
      (isBuiltIn(ref) ? (await this.all().catch(orElse([]))).find(isSuccessor) : undefined);
    if (served) return `${problem}, but in ${served.apiVersion}. Use that apiVersion, and check the fields against it`;
    if (isBuiltIn(ref)) return `${problem}, nor in any other version. Check the kind, or take the object out`;
    return `${problem}. Check both, or install its CRD first and add a DependsOn`;
  }

  /** Call when a CRD may have come or gone. */
  forget(): void {
    this.#types.clear();
  }

  #typesIn(apiVersion: string, optional = false): Promise<ApiType[]> {
    const key = `${this.#transport.connection.server} ${apiVersion}`;
    const stable = stableTypes.get(key);
    if (stable) return Promise.resolve(stable);
    const known = this.#types.get(apiVersion);
    if (known) return known;
    const types = this.#fetch(apiVersion, optional);
    this.#types.set(apiVersion, types);
    types.then(
      (found) => STABLE.has(apiVersion) && found.length > 0 && stableTypes.set(key, found),
      () => this.#types.delete(apiVersion),
    );
    return types;
  }

  async #fetch(apiVersion: string, optional: boolean): Promise<ApiType[]> {
    const list = await this.#transport
      .call<V1APIResourceList>({ path: versionPath(apiVersion), optional })
      .catch(onStatus([404], undefined));
    const group = groupOf(apiVersion);
    const version = apiVersion.split('/').at(-1);
    return (list?.resources ?? [])
      .filter(({ name }) => !name.includes('/'))
      .map(({ name, singularName, kind, namespaced, verbs, shortNames }) => {
        // An aggregated API may write an empty list as null.
        const names = [name, singularName || name, kind.toLowerCase(), ...(shortNames ?? [])];
        const aliases = names.flatMap((alias) =>
          group ? [alias, `${alias}.${group}`, `${alias}.${version}.${group}`] : alias,
        );
        return { apiVersion, kind, plural: name, namespaced, verbs: verbs ?? [], aliases };
      });
  }
}

export function collectionPath(
  type: Pick<ApiType, 'apiVersion' | 'plural' | 'namespaced'>,
  namespace?: string,
): string {
  const scope = type.namespaced && namespace ? `/namespaces/${segment(namespace, namespace)}` : '';
  return `${versionPath(type.apiVersion)}${scope}/${segment(type.plural, type.plural)}`;
}

export function objectPath(type: Pick<ApiType, 'apiVersion' | 'plural' | 'namespaced'>, ref: ObjectRef): string {
  return `${collectionPath(type, ref.namespace)}/${segment(ref.name, labelOf(ref))}`;
}

function versionPath(apiVersion: string): string {
  if (!API_VERSION.test(apiVersion))
    throw new Failure(`"${apiVersion}" is not a valid apiVersion. Use one such as v1 or apps/v1`);
  return apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion.includes('/') ? apiVersion : `core/${apiVersion}`}`;
}

/** A name must never lead to another API path. */
function segment(name: string, label: string): string {
  if (/^\.{0,2}$|[/%]/.test(name) || !name.isWellFormed()) {
    throw new Failure(`${label}: a name may not be empty, "." or "..", nor contain "/" or "%"`);
  }
  return encodeURIComponent(name).replaceAll('%3A', ':');
}
