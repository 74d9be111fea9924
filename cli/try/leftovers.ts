// What is in the cluster after the stack is gone that was not there before it.
import type { V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';
import pMap from 'p-map';
import { textAt } from '../../lambdas/kube/fields.ts';
import { type KubeObject, labelOf, refOf } from '../../lambdas/kube/object.ts';
import { KEPT_EVENT } from '../../lambdas/state/names.ts';
import type { Resource } from '../runner/types.ts';
import type { KubeApi } from '../sandbox/types.ts';
import { whyKept } from './why-kept.ts';

export interface Leftover {
  object: string;
  /** Why it was kept. Without a reason it is a leak. */
  kept?: string;
}

export interface Aftermath {
  leftovers: Leftover[];
  /** What was there before the stack, and is gone. */
  removed: string[];
}

const CLUSTER_MANAGERS = ['kube-apiserver', 'kube-controller-manager', 'api-priority-and-fairness-config-producer-v1'];

/** Every object but Events. */
export async function listEverything(kube: KubeApi): Promise<KubeObject[]> {
  const { groups } = await kube.call<V1APIGroupList>('GET', '/apis');
  const versions = ['v1', ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
  const lists = await pMap(versions, (apiVersion) => listVersion(kube, apiVersion), { concurrency: 4 });
  return [...new Map(lists.flat().map((object) => [object.metadata.uid, object])).values()];
}

async function listVersion(kube: KubeApi, apiVersion: string): Promise<KubeObject[]> {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  // An aggregated API with no backend, or a CRD that has just gone, holds nothing. What we may not list, we did not make.
  const read = async <T>(path: string): Promise<T | undefined> => {
    const { status, body } = await kube.request<T>('GET', path);
    if (status === 200) return body;
    if ([403, 404, 503].includes(status)) return undefined;
    throw new Error(`Cannot look for leftovers: GET ${path} gave ${status}`);
  };
  const { resources = [] } = (await read<V1APIResourceList>(root)) ?? {};
  const stored = resources.filter(
    ({ kind, verbs }) => kind !== 'Event' && verbs?.includes('list') && verbs.includes('delete'),
  );
  const lists = await pMap(stored, async ({ name, kind }) => {
    const { items = [] } = (await read<{ items: KubeObject[] }>(`${root}/${name}`)) ?? {};
    return items.map((item) => ({ ...item, apiVersion, kind }));
  });
  return lists.flat();
}

export async function findAftermath(kube: KubeApi, before: KubeObject[], retained: Resource[]): Promise<Aftermath> {
  const after = await listEverything(kube);
  const { items: events } = await kube.call<{ items: KubeObject[] }>(
    'GET',
    `/api/v1/events?fieldSelector=reason=${KEPT_EVENT.reason}`,
  );
  const known = new Set(before.map(({ metadata }) => metadata.uid));
  const added = after.filter((object) => !known.has(object.metadata.uid) && !isClustersOwn(object));
  const leftovers = added
    .map((object) => ({ object: labelOf(refOf(object)), kept: whyKept(object, events, retained, added) }))
    .sort((a, b) => a.object.localeCompare(b.object));
  const remaining = new Set(after.map(({ metadata }) => metadata.uid));
  const gone = before.filter((object) => !remaining.has(object.metadata.uid) && !isClustersOwn(object));
  return { leftovers, removed: gone.map((object) => labelOf(refOf(object))).sort() };
}

/** Made by Kubernetes for itself or for another object, and gone when that goes. */
export function isClustersOwn(object: KubeObject): boolean {
  const { kind, metadata } = object;
  const { name, namespace, ownerReferences = [], managedFields = [] } = metadata;
  if (ownerReferences.length > 0) return true;
  if (kind === 'PersistentVolume' && metadata.annotations?.['pv.kubernetes.io/provisioned-by']) {
    return textAt(object, 'spec.persistentVolumeReclaimPolicy') === 'Delete';
  }
  if (kind === 'PersistentVolumeClaim') return false;
  if (kind === 'ServiceAccount' && managedFields.length === 0) return name === 'default' || namespace === 'kube-system';
  return managedFields.length > 0 && managedFields.every(({ manager = '' }) => CLUSTER_MANAGERS.includes(manager));
}
