// An object with several claims holds the last writer's content. These keep the others' content from being lost.

import { gunzipSync, gzipSync } from 'node:zlib';
import { type JsonObject, parseJson, stringifyJson } from '../contract/json.ts';
import { appliedContent } from '../kube/apply/managed-fields.ts';
import { hasStatus, onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../kube/object.ts';
import { type Claim, ownershipOf } from './claims.ts';
import type { ResourceId } from './names.ts';
import { BACKUP_LABEL, backupName, CLAIMS_ANNOTATION, resourceKey, SECRET_TYPES, secretRef } from './names.ts';

const CONTENT_KEY = 'content.v1.json.gz';
const METADATA_MAPS = ['labels', 'annotations'] as const;

/**
 * Saves what we last applied to `live`, and returns where. The rollback of a rename sends only a Delete of the new
 * resource, so nothing else could bring the old one's content back.
 */
export async function saveBackup(
  client: KubeClient,
  live: KubeObject,
  by: ResourceId,
  stateNamespace: string,
): Promise<string | undefined> {
  const { apiVersion, kind, metadata } = live;
  const content = stringifyJson(appliedContent(live));
  // A Secret next to the object, so that its data gets no new readers, and goes when the object goes.
  const namespace = metadata.namespace ?? stateNamespace;
  const name = backupName(metadata);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name ?? '', uid: metadata.uid ?? '' }];
  const data = { [CONTENT_KEY]: gzipSync(content).toString('base64') };
  try {
    await client.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      type: SECRET_TYPES.backup,
      metadata: { namespace, name, ownerReferences, labels: { [BACKUP_LABEL]: resourceKey(by) } },
      data,
    });
    return `${namespace}/${name}`;
  } catch (error) {
    if (!hasStatus(error, 403, 413, 422)) throw error;
    client.scope.log.warn(
      `${labelOf(refOf(live))} is shared, and a rollback cannot restore its content: ${error.message}`,
    );
    return undefined;
  }
}

export async function readBackup(client: KubeClient, aside: string): Promise<KubeObject | undefined> {
  const secret = await client.get(secretAt(aside)).catch(onStatus([403], undefined));
  const packed = (secret?.data as JsonObject | undefined)?.[CONTENT_KEY];
  return packed ? (parseJson(gunzipSync(Buffer.from(String(packed), 'base64')).toString()) as KubeObject) : undefined;
}

/** Deletes the saved content that no claim refers to any more. */
export async function dropBackups(client: KubeClient, before: Claim[], after: Claim[]): Promise<void> {
  const unused = before.flatMap(({ aside }) => (aside && !after.some((claim) => claim.aside === aside) ? aside : []));
  for (const aside of new Set(unused)) await client.delete(secretAt(aside)).catch(onStatus([403], undefined));
}

/** Deletes what a resource set aside for a write that it never made, because it was cut short. */
export async function sweepBackups(
  client: KubeClient,
  by: ResourceId,
  objects: ObjectRef[],
  stateNamespace: string,
): Promise<void> {
  const labelSelector = `${BACKUP_LABEL}=${resourceKey(by)}`;
  for (const namespace of new Set(objects.map((object) => object.namespace ?? stateNamespace))) {
    const secrets = client.list({ apiVersion: 'v1', kind: 'Secret', namespace }, { labelSelector, metadataOnly: true });
    for (const { metadata } of await secrets.catch(onStatus([403], []))) {
      const [owner] = metadata.ownerReferences ?? [];
      const ref = owner && { ...owner, namespace };
      const object = ref && (await client.get(ref));
      if (object && backupName(object.metadata) === metadata.name) await shutOutPendingWrite(client, object);
      await dropBackupIfUnused(client, `${namespace}/${metadata.name}`, ref);
    }
  }
}

/** The write that content was saved for may still be on its way. A new version of the object makes it conflict. */
async function shutOutPendingWrite(client: KubeClient, live: KubeObject): Promise<void> {
  const ownership = ownershipOf(live);
  if (!ownership) return;
  const { resourceVersion } = live.metadata;
  const claims = ownership.claims.map((claim) => ({ ...claim, stamp: resourceVersion }));
  const annotations = { [CLAIMS_ANNOTATION]: JSON.stringify({ ...ownership, claims }) };
  await client
    .patch(refOf(live), 'merge', { metadata: { resourceVersion, annotations } })
    .catch(onStatus([403, 404, 409], undefined));
}

/** Asks the object first: a second copy of the request saves under the same name, and its write may have won. */
export async function dropBackupIfUnused(client: KubeClient, aside: string, of: ObjectRef | undefined): Promise<void> {
  const object = of && (await client.get(of));
  const isInUse = object && ownershipOf(object)?.claims.some((claim) => claim.aside === aside);
  if (!isInUse) await client.delete(secretAt(aside)).catch(onStatus([403], undefined));
}

/** Many stacks may ensure one Namespace, each with labels of its own, so a claim on one lists its keys. */
export function declaredKeys(object: KubeObject): Pick<Claim, 'labels' | 'annotations'> {
  if (groupKind(object) !== 'Namespace') return {};
  const [labels, annotations] = METADATA_MAPS.map((map) => Object.keys(object.metadata[map] ?? {}));
  return { labels: labels?.length ? labels : undefined, annotations: annotations?.length ? annotations : undefined };
}

/** `body` with the live labels and annotations that other claims declare. */
export function withKeysOf(others: Claim[], body: KubeObject, live: KubeObject): KubeObject {
  const metadata = { ...body.metadata };
  for (const map of METADATA_MAPS) {
    const theirs = Object.entries(live.metadata[map] ?? {}).filter(([key]) =>
      others.some((claim) => claim[map]?.includes(key)),
    );
    if (theirs.length > 0) metadata[map] = { ...Object.fromEntries(theirs), ...metadata[map] };
  }
  return { ...body, metadata };
}

/** A merge patch that removes the keys which only `leaving` declares. */
export function keysToRemove(
  leaving: Claim,
  others: Claim[],
  map: (typeof METADATA_MAPS)[number],
): Record<string, null> {
  const own = (leaving[map] ?? []).filter((key) => !others.some((claim) => claim[map]?.includes(key)));
  return Object.fromEntries(own.map((key) => [key, null]));
}

function secretAt(backup: string): ObjectRef {
  const [namespace, name = ''] = backup.split('/');
  return secretRef(namespace, name);
}
