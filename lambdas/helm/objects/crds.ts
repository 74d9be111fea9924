// We apply a chart's crds/ ourselves. Helm skips them on an upgrade, and Helm 4 overwrites them on an install.
import pMap from 'p-map';
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { CRD, groupKind, type KubeObject, keyOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { awaitObjects } from '../../kube/wait/await-objects.ts';
import { forEach } from '../../runtime/parallel.ts';
import { HELM_FIELD_MANAGER } from '../marks.ts';
import { withLive } from './live.ts';

export type CrdPolicy = HelmReleaseProperties['Crds'];

export async function crdsToWrite(
  client: KubeClient,
  crds: KubeObject[],
  policy: CrdPolicy,
  namespace: string,
): Promise<KubeObject[]> {
  if (policy === 'Skip') return [];
  // Now and then the folder holds something else as well.
  const placed = await pMap(crds, async (crd) => {
    const { namespaced } = await client.typeOf(refOf(crd));
    const ownNamespace = namespaced ? crd.metadata.namespace || namespace : undefined;
    return { ...crd, metadata: { ...crd.metadata, namespace: ownNamespace } };
  });
  if (policy === 'Upgrade') return placed;
  const present = new Set((await withLive(client, placed)).map(({ written }) => written));
  return placed.filter((crd) => !present.has(crd));
}

/** Gives those that it has made or changed. */
export async function applyCrds(
  client: KubeClient,
  crds: KubeObject[],
  policy: CrdPolicy,
  namespace: string,
): Promise<ObjectRef[]> {
  const wanted = await crdsToWrite(client, crds, policy, namespace);
  const before = await readMany(client, wanted.map(refOf), { metadataOnly: true });
  const options = { fieldManager: HELM_FIELD_MANAGER };
  const changed: ObjectRef[] = [];
  await forEach(wanted, PARALLEL_CALLS, async (crd) => {
    const stored = await (policy === 'Upgrade'
      ? client.apply(crd, options)
      : client.create(crd, options).catch(onStatus([409], undefined)));
    const had = before.get(keyOf(refOf(crd)));
    if (stored && (!had || had.metadata.generation !== stored.metadata.generation)) changed.push(refOf(crd));
  });
  if (wanted.length === 0) return [];
  await awaitObjects(client.scope, client, { ready: wanted.filter((crd) => groupKind(crd) === CRD).map(refOf) });
  client.discovery.forget();
  return changed;
}
