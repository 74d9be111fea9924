import type { V1ListMeta, V1Preconditions, V1Status } from '@kubernetes/client-node';
import type { Json } from '../../contract/json.ts';
import type { Clock } from '../../runtime/clock.ts';
import { Failure } from '../../runtime/errors.ts';
import {
  type ClusterReader,
  type Collection,
  groupOf,
  isBuiltIn,
  type KubeObject,
  keyOf,
  type ListOptions,
  labelOf,
  type ObjectRef,
  type ReadOptions,
  refOf,
  type Sample,
} from '../object.ts';
import { onStatus } from './api-failure.ts';
import type { Call } from './call.ts';
import { type ApiType, collectionPath, Discovery, objectPath, type TypeRef } from './discovery.ts';
import { RuleLag } from './rule-lag.ts';
import { Transport } from './transport.ts';

export const FIELD_MANAGER = 'cfn-kube';
/** Calls in flight at once, wherever many objects are read or written. */
export const PARALLEL_CALLS = 16;

const PAGE_SIZE = 250;
/** Above this many objects, a search by label is too dear to ask of etcd. */
const CROWDED_ABOVE = 32;
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
const PATCH_TYPES = {
  strategic: 'application/strategic-merge-patch+json',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
};

export interface WriteOptions extends Pick<Call, 'optional'> {
  dryRun?: boolean;
  fieldManager?: string;
  /** The server drops a field that it does not know, as it does for Helm's client-side apply. */
  isLenient?: boolean;
}

interface Page {
  items: KubeObject[] | null;
  /** The model calls `continue` by another name. */
  metadata?: V1ListMeta & { continue?: string };
}

/** The verbs of the Kubernetes API. A refusal is an ApiFailure that starts with `Kind/namespace/name`. */
export class KubeClient extends Transport implements ClusterReader {
  readonly discovery: Discovery = new Discovery(this);
  readonly #ruleLag = new RuleLag();
  readonly #sizes = new Map<string, Promise<number>>();

  /** Runs side work that has a deadline of its own. */
  async withClock<T>(clock: Clock, work: (client: KubeClient) => Promise<T>): Promise<T> {
    const client = new KubeClient({ ...this.scope, clock }, this.connection);
    try {
      return await work(client);
    } finally {
      await client.close();
    }
  }

  /** Undefined on 404. */
  getJson(path: string): Promise<Json | undefined> {
    return this.call({ path }).catch(onStatus([404], undefined));
  }

  async get(ref: ObjectRef, options: ReadOptions & Pick<Call, 'optional'> = {}): Promise<KubeObject | undefined> {
    const type = await this.discovery.findInAnyVersion(ref);
    if (!type) return undefined;
    const object = await this.call<KubeObject>({
      path: objectPath(type, ref),
      accept: options.metadataOnly ? METADATA : undefined,
      subject: labelOf(ref),
      optional: options.optional,
      isRecord: options.isRecord,
    }).catch(onStatus([404], undefined));
    return object && options.metadataOnly ? typed(object, type) : object;
  }

  async list(collection: Collection, options: ListOptions = {}): Promise<KubeObject[]> {
    const { limit = Infinity, keep = () => true } = options;
    const pageSize = options.keep ? PAGE_SIZE : Math.min(limit, PAGE_SIZE);
    const objects: KubeObject[] = [];
    let next: string | undefined;
    do {
      const page = await this.#page(collection, { ...options, limit: pageSize }, next);
      objects.push(...page.items.filter(keep));
      next = page.metadata?.continue || undefined;
    } while (next && objects.length < limit);
    return objects.slice(0, limit);
  }

  async sample(collection: Collection, { optional }: Pick<Call, 'optional'> = {}): Promise<Sample> {
    const { items, metadata = {} } = await this.#page(collection, { metadataOnly: true, limit: 1, optional });
    return { items, size: items.length + (metadata.continue ? (metadata.remainingItemCount ?? Infinity) : 0) };
  }

  /** How many objects the collection had when this client first asked. */
  sizeOf(collection: Collection): Promise<number> {
    const key = keyOf({ ...collection, name: '' });
    const answer = this.#sizes.get(key) ?? this.sample(collection).then(({ size }) => size);
    this.#sizes.set(key, answer);
    answer.catch(() => this.#sizes.delete(key));
    return answer;
  }

  /** To answer a selector, the server reads every body in the collection from etcd, unless the list is `cached`. */
  async isCrowded(collection: Collection): Promise<boolean> {
    return (await this.sizeOf(collection)) > CROWDED_ABOVE;
  }

  async crdOf(ref: TypeRef): Promise<KubeObject | undefined> {
    const type = isBuiltIn(ref) ? undefined : await this.discovery.findInAnyVersion(ref);
    if (!type) return undefined;
    const name = `${type.plural}.${groupOf(type.apiVersion)}`;
    const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${encodeURIComponent(name)}`;
    return this.call<KubeObject>({ path, subject: `CustomResourceDefinition/${name}` }).catch(
      onStatus([404], undefined),
    );
  }

  /** Server-side apply, forced and strict. A `resourceVersion` or `uid` in the object is a precondition. */
  async apply(object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    const query = { force: 'true' };
    return this.#write(refOf(object), options, {
      method: 'PATCH',
      contentType: 'application/apply-patch+yaml',
      body: object,
      query,
    });
  }

  async create(object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    const ref = refOf(object);
    const path = collectionPath(await this.typeOf(ref), ref.namespace);
    return this.#write(ref, options, { method: 'POST', path, body: object });
  }

  replace(object: KubeObject, options: WriteOptions = {}): Promise<KubeObject> {
    return this.#write(refOf(object), options, { method: 'PUT', body: object });
  }

  patch(
    ref: ObjectRef,
    type: keyof typeof PATCH_TYPES,
    patch: unknown,
    options: WriteOptions = {},
  ): Promise<KubeObject> {
    return this.#write(ref, options, { method: 'PATCH', contentType: PATCH_TYPES[type], body: patch });
  }

  /** True if the object is known to be gone, as it is if it was not there. A failed precondition is a 409. */
  async delete(
    ref: ObjectRef,
    preconditions: V1Preconditions = {},
    propagationPolicy: 'Background' | 'Foreground' | 'Orphan' = 'Background',
  ): Promise<boolean> {
    const type = await this.discovery.findInAnyVersion(ref);
    if (!type) return true;
    const body = { preconditions, propagationPolicy };
    const call: Call = { method: 'DELETE', path: objectPath(type, ref), body, subject: labelOf(ref) };
    const deleting = this.#ruleLag
      .outlast(ref, () => this.call<V1Status | null>(call))
      .finally(() => this.#ruleLag.noteChanged(ref));
    // An object that lingers, for its finalizers or its grace period, comes back in place of a Status.
    return deleting.then((reply) => reply?.kind === 'Status' && reply.status === 'Success', onStatus([404], true));
  }

  /** The end of what one container of a pod has printed. */
  async logOf(pod: ObjectRef, container: string, tailLines: number): Promise<string> {
    const path = `${await this.pathOf(pod)}/log`;
    return this.call<string>({ path, query: { container, tailLines }, accept: '*/*', isText: true, optional: true });
  }

  async pathOf(ref: ObjectRef): Promise<string> {
    return objectPath(await this.typeOf(ref), ref);
  }

  async typeOf(ref: ObjectRef): Promise<ApiType> {
    const type = await this.discovery.find(ref);
    if (type) return type;
    throw new Failure(await this.discovery.explainNotServed(ref));
  }

  async #page(collection: Collection, options: ListOptions, next?: string): Promise<Page & { items: KubeObject[] }> {
    const type = await this.discovery.findInAnyVersion(collection);
    if (!type) return { items: [] };
    const { namespace } = collection;
    const { labelSelector, fieldSelector, limit, metadataOnly, cached } = options;
    const resourceVersion = cached && !next ? '0' : undefined;
    const page = await this.call<Page>({
      path: collectionPath(type, namespace),
      query: { labelSelector, fieldSelector, limit, continue: next, resourceVersion },
      accept: metadataOnly ? METADATA_LIST : undefined,
      optional: options.optional,
      subject: `Listing ${type.plural}${namespace ? ` in ${namespace}` : ''}`,
    }).catch(onStatus([404], undefined));
    return { metadata: page?.metadata, items: (page?.items ?? []).map((item) => typed(item, type)) };
  }

  async #write(
    ref: ObjectRef,
    { dryRun, fieldManager = FIELD_MANAGER, isLenient, optional }: WriteOptions,
    call: Partial<Call>,
  ): Promise<KubeObject> {
    const write: Call = {
      ...call,
      path: call.path ?? (await this.pathOf(ref)),
      query: {
        ...call.query,
        fieldManager,
        fieldValidation: isLenient ? 'Ignore' : 'Strict',
        dryRun: dryRun ? 'All' : undefined,
      },
      subject: labelOf(ref),
      optional,
    };
    const stored = await this.#ruleLag.outlast(ref, () => this.call<KubeObject>(write));
    // What is new has no old rule.
    if (!dryRun && stored.metadata.generation !== 1) this.#ruleLag.noteChanged(ref);
    return stored;
  }
}

/** The items of a list, and bare metadata, come without their type. */
function typed(object: KubeObject, { apiVersion, kind }: ApiType): KubeObject {
  return { ...object, apiVersion, kind };
}
