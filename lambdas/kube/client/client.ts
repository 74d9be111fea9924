import type { Json } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';
import { type ClusterReader, type KubeObject, type ListOptions, labelOf, type ObjectRef, refOf } from '../object.ts';
import { onStatus } from './api-failure.ts';
import { type ApiType, collectionPath, Discovery, objectPath } from './discovery.ts';
import { type Call, Transport } from './transport.ts';

export const FIELD_MANAGER = 'cfn-kube';
/** Calls in flight at once, wherever many objects are read or written. */
export const PARALLEL_CALLS = 16;

const PAGE_SIZE = 250;
const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';
const PATCH_TYPES = {
  strategic: 'application/strategic-merge-patch+json',
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
};

export interface WriteOptions {
  dryRun?: boolean;
  fieldManager?: string;
}

interface Page {
  items: KubeObject[] | null;
  metadata?: { continue?: string };
}

/** The verbs of the Kubernetes API. A refusal is an ApiFailure that starts with `Kind/namespace/name`. */
export class KubeClient extends Transport implements ClusterReader {
  readonly discovery: Discovery = new Discovery(this);

  /** Undefined on 404. */
  getJson(path: string): Promise<Json | undefined> {
    return this.call({ path }).catch(onStatus([404], undefined));
  }

  async get(ref: ObjectRef, { optional }: Pick<Call, 'optional'> = {}): Promise<KubeObject | undefined> {
    const type = await this.discovery.findInAnyVersion(ref);
    if (!type) return undefined;
    return this.call<KubeObject>({ path: objectPath(type, ref), subject: labelOf(ref), optional }).catch(
      onStatus([404], undefined),
    );
  }

  async list(ref: Omit<ObjectRef, 'name'>, options: ListOptions = {}): Promise<KubeObject[]> {
    const type = await this.discovery.findInAnyVersion(ref);
    if (!type) return [];
    const { labelSelector, fieldSelector, limit = Infinity, metadataOnly, keep = () => true } = options;
    const objects: KubeObject[] = [];
    let next: string | undefined;
    do {
      const page = await this.call<Page>({
        path: collectionPath(type, ref.namespace),
        query: {
          labelSelector,
          fieldSelector,
          limit: options.keep ? PAGE_SIZE : Math.min(limit, PAGE_SIZE),
          continue: next,
        },
        accept: metadataOnly ? METADATA_LIST : undefined,
        subject: `Listing ${type.plural}${ref.namespace ? ` in ${ref.namespace}` : ''}`,
      }).catch(onStatus([404], undefined));
      objects.push(
        ...(page?.items ?? []).map((item) => ({ ...item, apiVersion: type.apiVersion, kind: type.kind })).filter(keep),
      );
      next = page?.metadata?.continue || undefined;
    } while (next && objects.length < limit);
    return objects.slice(0, limit);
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

  async create(object: KubeObject, options: WriteOptions & Pick<Call, 'optional'> = {}): Promise<KubeObject> {
    const ref = refOf(object);
    const path = collectionPath(await this.typeOf(ref), ref.namespace);
    return this.#write(ref, options, { method: 'POST', path, body: object, optional: options.optional });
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

  /** Succeeds when the object is gone already. A failed precondition is a 409. */
  async delete(
    ref: ObjectRef,
    preconditions: { uid?: string; resourceVersion?: string } = {},
    propagationPolicy: 'Background' | 'Foreground' = 'Background',
  ): Promise<void> {
    const type = await this.discovery.findInAnyVersion(ref);
    if (!type) return;
    const body = { preconditions, propagationPolicy };
    await this.call({ method: 'DELETE', path: objectPath(type, ref), body, subject: labelOf(ref) }).catch(
      onStatus([404], null),
    );
  }

  async pathOf(ref: ObjectRef): Promise<string> {
    return objectPath(await this.typeOf(ref), ref);
  }

  async typeOf(ref: ObjectRef): Promise<ApiType> {
    const type = await this.discovery.find(ref);
    if (type) return type;
    throw new Failure(
      `${labelOf(ref)}: the cluster does not serve ${ref.kind} in ${ref.apiVersion}. Check both, or install its CRD first`,
    );
  }

  async #write(
    ref: ObjectRef,
    { dryRun, fieldManager = FIELD_MANAGER }: WriteOptions,
    call: Partial<Call>,
  ): Promise<KubeObject> {
    return this.call<KubeObject>({
      ...call,
      path: call.path ?? (await this.pathOf(ref)),
      query: { ...call.query, fieldManager, fieldValidation: 'Strict', dryRun: dryRun ? 'All' : undefined },
      subject: labelOf(ref),
    });
  }
}
