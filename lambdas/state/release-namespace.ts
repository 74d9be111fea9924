// A release's namespace: made if it is missing, and removed again once nothing of anyone's is left in it.
import { randomUUID } from 'node:crypto';
import { awaitGone, deleteObject } from '../kube/apply/delete-object.ts';
import { hasStatus, onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { type KubeObject, labelOf, type ObjectRef } from '../kube/object.ts';
import { claimsText, ownershipOf, unclaimedOwnership } from './claims.ts';
import { Cascade } from './deletion/cascade.ts';
import { decideDeletion } from './deletion/decide.ts';
import { CLAIMS_ANNOTATION, ENTERED_ANNOTATION } from './names.ts';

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
    const metadata = {
      name: ref.name,
      annotations: { [CLAIMS_ANNOTATION]: claimsText({ ...ref, metadata: { name: ref.name } }, unclaimedOwnership()) },
    };
    await client.create({ apiVersion: ref.apiVersion, kind: ref.kind, metadata }).catch(onStatus([409], undefined));
  }
}

export async function removeNamespaceIfEmpty(client: KubeClient, name: string): Promise<void> {
  const namespace = await readNamespace(client, namespaceRef(name));
  if (!namespace || !isOnlyForReleases(namespace)) return;
  if (!namespace.metadata.deletionTimestamp) {
    const decision = await decideDeletion(new Cascade(client), namespace, { policy: 'Protect' });
    if (decision.action === 'keep') return client.scope.log.info(`Kept Namespace/${name}, because ${decision.why}`);
    const isDeleted = await deleteObject(client, namespace).then(() => true, onStatus([403, 409], false));
    if (!isDeleted) return;
  }
  await awaitGone(client, [namespace]);
}

/** Writes to a namespace that we made, so that a release which is leaving it just now fails to delete it. */
async function enter(client: KubeClient, ref: ObjectRef): Promise<KubeObject | undefined> {
  const namespace = await readNamespace(client, ref);
  if (!namespace || !isOnlyForReleases(namespace)) return namespace;
  const patch = { metadata: { annotations: { [ENTERED_ANNOTATION]: randomUUID() } } };
  return client.patch(ref, 'merge', patch).catch(onStatus([403, 404], namespace));
}

export function readNamespace(client: KubeClient, ref: ObjectRef): Promise<KubeObject | undefined> {
  return client.get(ref, { optional: true }).catch(onStatus([403], undefined));
}

export function isOnlyForReleases(namespace: KubeObject): boolean {
  const ownership = ownershipOf(namespace);
  return ownership?.origin === 'made' && ownership.claims.length === 0 && !ownership.kept;
}

export function namespaceRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Namespace', name };
}
