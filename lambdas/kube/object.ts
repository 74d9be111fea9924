import type { V1ManagedFieldsEntry, V1ObjectMeta } from '@kubernetes/client-node';
import type { Json } from '../contract/json.ts';
import type { Scope } from '../runtime/resource.ts';
import type { Wire } from './wire.ts';

export type ManagedFieldsEntry = Wire<V1ManagedFieldsEntry>;
export type Metadata = Wire<V1ObjectMeta>;

/** Raw JSON. It never passes through generated models, which drop the fields that they do not know. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: Json | undefined;
}

/** Enough to find an object again. `namespace` is absent for a cluster-wide one. */
export type ObjectRef = { apiVersion: string; kind: string; namespace?: string; name: string };

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { apiVersion, kind, namespace: metadata.namespace || undefined, name: metadata.name ?? '' };
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** `Deployment.apps`, or `Service` in the core group. */
export function groupKind({ apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** The same for one object in every API version. */
export function keyOf(ref: ObjectRef): string {
  return `${groupKind(ref)}/${ref.namespace ?? ''}/${ref.name}`;
}

/** How messages name an object: `Kind/namespace/name`. */
export function labelOf({ kind, namespace, name }: Omit<ObjectRef, 'apiVersion'>): string {
  return [kind, namespace, name].filter(Boolean).join('/');
}

const BUILT_IN_GROUP =
  /^([a-z]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/;

/** Whether the kind comes with Kubernetes rather than from a CRD. */
export function isBuiltIn({ apiVersion }: Pick<ObjectRef, 'apiVersion'>): boolean {
  return BUILT_IN_GROUP.test(groupOf(apiVersion));
}

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';
export const JOB = 'Job.batch';

/** The read-only part of the client, which is all that readiness and diagnosis need. */
export interface ClusterReader {
  readonly scope: Scope;
  /** Undefined only on a definite 404. */
  get(ref: ObjectRef, options?: ReadOptions): Promise<KubeObject | undefined>;
  /** All pages, or the first `limit` items. Each item has its `apiVersion` and `kind`. */
  list(collection: Collection, options?: ListOptions): Promise<KubeObject[]>;
  /** A look at a collection that reads one object, however many there are. */
  sample(collection: Collection): Promise<Sample>;
  /** Undefined for a kind that no CRD defines. */
  crdOf(type: Pick<ObjectRef, 'apiVersion' | 'kind'>): Promise<KubeObject | undefined>;
}

/** The objects of one kind in one namespace, or with no namespace in the whole cluster. */
export type Collection = Omit<ObjectRef, 'name'>;

export interface Sample {
  /** The metadata of the first object, if there is one. */
  items: KubeObject[];
  /** How many objects there are. Infinity when the server does not say. */
  size: number;
}

export interface ReadOptions {
  /** An object may then lack its other fields. */
  metadataOnly?: boolean;
  /** A Secret in which we or Helm keep a record. A read-only call gets its content, and must not pass that on. */
  isRecord?: boolean;
}

export interface ListOptions extends ReadOptions {
  labelSelector?: string;
  fieldSelector?: string;
  limit?: number;
  /** From the API server's memory, which may be a moment behind. */
  cached?: boolean;
  /** For a list that we can do without: a refusal or a hiccup is not retried. */
  optional?: boolean;
  /** Applied page by page, so that a large list need not fit into memory. */
  keep?: (object: KubeObject) => boolean;
}

/** `Service0`, `Service1`... for objects in manifest order. Low indexes come first, so they outlast a full response. */
export function numberedNames(objects: Pick<ObjectRef, 'kind' | 'name'>[]): [attribute: string, name: string][] {
  const counts = new Map<string, number>();
  const numbered = objects.map(({ kind, name }) => {
    const index = counts.get(kind) ?? 0;
    counts.set(kind, index + 1);
    return { index, attribute: `${kind}${index}`, name };
  });
  return numbered.sort((a, b) => a.index - b.index).map(({ attribute, name }) => [attribute, name]);
}
