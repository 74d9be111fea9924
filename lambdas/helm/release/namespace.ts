// A release's namespace: made if it is missing, and removed again once nothing at all is left in it.

import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import { awaitGone, deleteObject } from '../../kube/apply/delete-object.ts';
import { hasStatus, onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { ownershipOf, unclaimedOwnership } from '../../state/claims.ts';
import { policyOf } from '../../state/deletion/protect.ts';
import { CLAIMS_ANNOTATION, ENTERED_ANNOTATION } from '../../state/names.ts';

const ALWAYS_THERE = ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'];
/** What controllers leave behind about things that are gone. */
const TRACES = ['Event', 'Endpoints', 'Lease'];

export async function createInNamespace(client: KubeClient, object: KubeObject): Promise<KubeObject> {
  const ref = namespaceRef(object.metadata.namespace ?? '');
  for (;;) {
    const created = await client.create(object).catch((error) => {
      if (hasStatus(error, 404) || (hasStatus(error, 403) && /being terminated/.test(error.message))) return undefined;
      throw error;
    });
    const namespace = await enter(client, ref);
    if (namespace?.metadata.deletionTimestamp) await awaitGone(client, [namespace]);
    else if (created) return created;
    client.scope.clock.pauseIfDue(`creating ${labelOf(ref)}`);
    const metadata = { name: ref.name, annotations: { [CLAIMS_ANNOTATION]: JSON.stringify(unclaimedOwnership()) } };
    await client.create({ apiVersion: ref.apiVersion, kind: ref.kind, metadata }).catch(onStatus([409], undefined));
  }
}

export async function removeNamespaceIfEmpty(client: KubeClient, name: string): Promise<void> {
  const namespace = await read(client, namespaceRef(name));
  if (!namespace || !isOnlyForReleases(namespace)) return;
  if (!namespace.metadata.deletionTimestamp) {
    const resident = await residentOf(client, name);
    if (resident) return client.scope.log.info(`Kept Namespace/${name}, because it holds ${resident}`);
    const isDeleted = await deleteObject(client, namespace).then(() => true, onStatus([403, 409], false));
    if (!isDeleted) return;
  }
  await awaitGone(client, [namespace]);
}

/** Writes to a namespace that we made, so that a release which is leaving it just now fails to delete it. */
async function enter(client: KubeClient, ref: ObjectRef): Promise<KubeObject | undefined> {
  const namespace = await read(client, ref);
  if (!namespace || !isOnlyForReleases(namespace)) return namespace;
  const patch = { metadata: { annotations: { [ENTERED_ANNOTATION]: randomUUID() } } };
  return client.patch(ref, 'merge', patch).catch(onStatus([403, 404], namespace));
}

function read(client: KubeClient, ref: ObjectRef): Promise<KubeObject | undefined> {
  return client.get(ref, { optional: true }).catch(onStatus([403], undefined));
}

function isOnlyForReleases(namespace: KubeObject): boolean {
  const ownership = ownershipOf(namespace);
  return ownership?.origin === 'made' && ownership.claims.length === 0 && !ownership.kept;
}

async function residentOf(client: KubeClient, namespace: string): Promise<string | undefined> {
  client.discovery.forget();
  const types = (await client.discovery.all()).filter(
    ({ namespaced, verbs, kind }) =>
      namespaced && verbs.includes('list') && verbs.includes('delete') && !TRACES.includes(kind),
  );
  // What has an owner in this namespace stays or goes with that, unless it holds data or is marked to stay.
  const isDependent = (object: KubeObject): boolean =>
    object.kind !== 'PersistentVolumeClaim' &&
    policyOf(object, 'Delete') !== 'Retain' &&
    object.metadata.ownerReferences?.every(
      (owner) => types.some((type) => groupKind(type) === groupKind(owner)) || TRACES.includes(owner.kind),
    ) === true;
  const keep = (object: KubeObject): boolean =>
    !ALWAYS_THERE.includes(`${object.kind}/${object.metadata.name}`) && !isDependent(object);
  const found = await pMap(
    types,
    ({ apiVersion, kind }) => client.list({ apiVersion, kind, namespace }, { metadataOnly: true, limit: 1, keep }),
    { concurrency: PARALLEL_CALLS },
  ).catch(onStatus([403], undefined));
  if (!found) return 'kinds that the role may not list';
  return found.flat().map(refOf).map(labelOf)[0];
}

function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}
