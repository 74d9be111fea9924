// Reads a namespace, or the part of it that the user asks for. It writes nothing.
import pMap from 'p-map';
import { hasStatus } from '../../lambdas/kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../lambdas/kube/client/client.ts';
import type { ApiType, TypeRef } from '../../lambdas/kube/client/discovery.ts';
import {
  groupKind,
  groupOf,
  isBuiltIn,
  type KubeObject,
  keyOf,
  type ListOptions,
  refOf,
} from '../../lambdas/kube/object.ts';
import { Failure, orElse } from '../../lambdas/runtime/errors.ts';
import { RECORD_KINDS } from '../convert/cleaner/omissions.ts';

const SECRET = { apiVersion: 'v1', kind: 'Secret' };
/** These explain other objects, so they are read whatever the user asks for. */
const CONTEXT: TypeRef[] = [
  SECRET,
  { apiVersion: 'v1', kind: 'Service' },
  { apiVersion: 'apps/v1', kind: 'StatefulSet' },
  { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' },
];
const CRD_TYPE = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

export class NamespaceReader {
  readonly client: KubeClient;
  readonly namespace: string;
  readonly #forbidden = new Set<string>();
  readonly #failures = new Set<string>();

  constructor(client: KubeClient, namespace: string) {
    this.client = client;
    this.namespace = namespace;
  }

  /** Every object that a stack could manage, or those that the selectors match. */
  async all(selectors: ListOptions = {}): Promise<KubeObject[]> {
    const isManageable = (type: ApiType): boolean =>
      type.namespaced &&
      ['list', 'patch'].every((verb) => type.verbs.includes(verb)) &&
      !RECORD_KINDS.includes(groupKind(type));
    return this.#listEach((await this.client.discovery.all()).filter(isManageable), selectors);
  }

  /** A kind that has no namespace is read too, since the user named it. */
  async named(kind: string, name: string): Promise<KubeObject> {
    const type = await this.client.discovery.byName(kind);
    if (!type) throw new Failure(`${kind}/${name}: the cluster has no kind "${kind}". See kubectl api-resources`);
    const namespace = type.namespaced ? this.namespace : undefined;
    const object = await this.client.get({ apiVersion: type.apiVersion, kind: type.kind, namespace, name });
    if (!object) throw new Failure(`There is no ${type.kind} named ${name}${namespace ? ` in ${namespace}` : ''}`);
    return object;
  }

  /** What the cleaner needs to judge `objects`, and lacks. `isWhole` says that they are all of the namespace. */
  async contextOf(objects: KubeObject[], isWhole: boolean): Promise<KubeObject[]> {
    const customTypes = new Map(objects.filter((object) => !isBuiltIn(object)).map((one) => [groupKind(one), one]));
    const crds = await pMap(
      customTypes.values(),
      async (object) => {
        const name = `${(await this.client.typeOf(refOf(object))).plural}.${groupOf(object.apiVersion)}`;
        // Without its CRD, an object only keeps its defaults.
        return (await this.client.get({ ...CRD_TYPE, name }).catch(orElse(undefined))) ?? [];
      },
      { concurrency: PARALLEL_CALLS },
    );
    return [...crds.flat(), ...(isWhole ? [] : await this.#listEach(CONTEXT, {}))];
  }

  /** Helm's records, without their content. */
  releaseRecords(): Promise<KubeObject[]> {
    return this.#list(SECRET, { labelSelector: 'owner=helm', metadataOnly: true });
  }

  /** What could not be read. */
  warnings(): string[] {
    const kinds = [...this.#forbidden].sort();
    const releases = kinds.includes('Secret') ? '. Helm keeps its releases in Secrets, so none was found' : '';
    const forbidden = `You may not list these kinds in ${this.namespace}, so they are left out: ${kinds.join(', ')}`;
    return [...(kinds.length > 0 ? [forbidden + releases] : []), ...this.#failures];
  }

  async #listEach(types: TypeRef[], selectors: ListOptions): Promise<KubeObject[]> {
    const list = (type: TypeRef): Promise<KubeObject[]> => {
      // Each revision of a release is a large Secret.
      const notHelm = groupKind(type) === 'Secret' ? 'type!=helm.sh/release.v1' : undefined;
      const fieldSelector = [selectors.fieldSelector, notHelm].filter(Boolean).join() || undefined;
      return this.#list(type, { ...selectors, fieldSelector });
    };
    return (await pMap(types, list, { concurrency: PARALLEL_CALLS })).flat();
  }

  #list({ apiVersion, kind }: TypeRef, options: ListOptions): Promise<KubeObject[]> {
    return this.client.list({ apiVersion, kind, namespace: this.namespace }, options).catch((error) => {
      // One operator's broken conversion webhook must not hide the rest of the namespace.
      const isOfOperator = error instanceof Failure && !isBuiltIn({ apiVersion }) && !hasStatus(error, 400, 401);
      if (hasStatus(error, 403)) this.#forbidden.add(kind);
      else if (isOfOperator) this.#failures.add(`Left out every ${kind}: ${error.message}`);
      else throw error;
      return [];
    });
  }
}

export function withoutRepeats(objects: KubeObject[]): KubeObject[] {
  return [...new Map(objects.map((object) => [keyOf(refOf(object)), object])).values()];
}
