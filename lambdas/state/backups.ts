// An object's earlier content, kept in a Secret beside it. A rollback of a Create is only a Delete, which does not say
// what was there before, so nothing else could bring that back.
import { gunzipSync, gzipSync } from 'node:zlib';
import { isJsonObject, parseJson, stringifyJson } from '../contract/json.ts';
import { applyObject } from '../kube/apply/apply-object.ts';
import { appliedContent } from '../kube/apply/managed-fields.ts';
import { revertObject } from '../kube/apply/revert-object.ts';
import { hasStatus, onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { type KubeObject, labelOf, type ObjectRef, refOf } from '../kube/object.ts';
import { type Claim, type Claimant, isSameClaimant, type Ownership, ownershipOf } from './claims.ts';
import { isReleasesClaim, RELEASE_NAME, RELEASE_NAMESPACE } from './helm-marks.ts';
import { withOwnership } from './marks.ts';
import {
  BACKUP_LABEL,
  backupName,
  CLAIMS_ANNOTATION,
  type ResourceId,
  resourceKey,
  SECRET_TYPES,
  secretRef,
} from './names.ts';
import { withKeysOf } from './namespace-keys.ts';

/** Only the fields that a manifest applied. */
const APPLIED_KEY = 'content.v1.json.gz';
/** The whole object, with the record of who set each field. */
const WHOLE_KEY = 'object.v1.json.gz';
/** Helm signs with the name of its binary. */
const OUR_MANAGERS = /^cfn-kube$|^helm/;
const REFUSED = [400, 403, 422];

export interface Overwrite {
  /** The whole object, in the very version that the write replaces. */
  live: KubeObject;
  /** With the writer's claim in it. */
  ownership: Ownership;
  writer: Claimant;
  stateNamespace: string;
}

/** Call before changing an object's content. Saves it for whoever would lose it, and notes the backup in their claims. */
export async function backUp(
  client: KubeClient,
  overwrite: Overwrite,
): Promise<{ ownership: Ownership; backup?: string }> {
  const { live, ownership, writer } = overwrite;
  const isOverwritten = (claim: Claim): boolean => !isSameClaimant(claim, writer) && !claim.aside;
  const isTaking = (claim: Claim): boolean =>
    isSameClaimant(claim, writer) && claim.found !== undefined && !ownershipOf(live)?.claims.some(sameTaking(claim));
  if (!ownership.claims.some((claim) => isOverwritten(claim) || isTaking(claim))) return { ownership };
  const backup = await save(client, overwrite);
  const noted = (claim: Claim): Claim => {
    if (isOverwritten(claim)) return { ...claim, aside: backup };
    return claim.found && isTaking(claim) ? { ...claim, found: { ...claim.found, backup } } : claim;
  };
  return { ownership: { ...ownership, claims: ownership.claims.map(noted) }, backup };
}

/**
 * Gives the object its saved content, and this ownership. False if there is no backup, or if the cluster refuses it: some
 * changes cannot be undone, and that must not block a rollback. An object that has changed since `read` gives a 409.
 */
export async function restoreBackup(
  client: KubeClient,
  backup: string,
  read: KubeObject,
  ownership: Ownership | undefined,
): Promise<boolean> {
  const data = (await client.get(secretAt(backup)).catch(onStatus([403], undefined)))?.data;
  const packed = isJsonObject(data) && (data[WHOLE_KEY] ?? data[APPLIED_KEY]);
  const whole = packed && (await client.get(refOf(read)));
  if (!whole) return false;
  const live = { ...whole, metadata: read.metadata };
  const saved = parseJson(gunzipSync(Buffer.from(String(packed), 'base64')).toString()) as KubeObject;
  const body = withOwnership(withKeysOf(ownership?.claims ?? [], saved, live), ownership);
  const restoring = data[WHOLE_KEY]
    ? revertObject(client, body, withoutMarks(live), OUR_MANAGERS)
    : applyObject(client, body, live);
  if (await restoring.catch(onStatus(REFUSED, undefined))) return true;
  client.scope.log.warn(`The cluster refused to change ${labelOf(refOf(live))} back to its earlier content`);
  return false;
}

export function backupsOf(ownership: Ownership | undefined): string[] {
  return [...new Set(ownership?.claims.flatMap(({ aside, found }) => [aside ?? [], found?.backup ?? []].flat()))];
}

export async function dropBackups(client: KubeClient, backups: string[]): Promise<void> {
  for (const backup of backups) await client.delete(secretAt(backup)).catch(onStatus([403], undefined));
}

/** Deletes the backups that only `before` refers to. */
export function dropReplacedBackups(
  client: KubeClient,
  before: Ownership | undefined,
  after: Ownership,
): Promise<void> {
  const inUse = backupsOf(after);
  return dropBackups(
    client,
    backupsOf(before).filter((backup) => !inUse.includes(backup)),
  );
}

/** Deletes what a resource saved for a write that it never made, because it was cut short. */
export async function sweepBackups(
  client: KubeClient,
  by: ResourceId,
  objects: ObjectRef[],
  stateNamespace: string,
): Promise<void> {
  const labelSelector = `${BACKUP_LABEL}=${resourceKey(by)}`;
  for (const namespace of new Set(objects.map((object) => object.namespace ?? stateNamespace))) {
    const collection = { apiVersion: 'v1', kind: 'Secret', namespace };
    const secrets = client
      .isCrowded(collection)
      .then((cached) => client.list(collection, { labelSelector, metadataOnly: true, cached }));
    for (const { metadata } of await secrets.catch(onStatus([403], []))) {
      const [owner] = metadata.ownerReferences ?? [];
      const ref = owner && { ...owner, namespace };
      const object = ref && (await client.get(ref, { metadataOnly: true }));
      if (object && backupName(object.metadata) === metadata.name) await shutOutPendingWrite(client, object);
      await dropBackupIfUnused(client, `${namespace}/${metadata.name}`, ref);
    }
  }
}

/** Asks the object first: a second copy of the request saves under the same name, and its write may have won. */
export async function dropBackupIfUnused(client: KubeClient, backup: string, of: ObjectRef | undefined): Promise<void> {
  const object = of && (await client.get(of, { metadataOnly: true }));
  if (!object || !backupsOf(ownershipOf(object)).includes(backup)) await dropBackups(client, [backup]);
}

/** Whoever is credited with them, the marks that an object has afterwards are those of its backup and its claims. */
function withoutMarks(object: KubeObject): KubeObject {
  const marks = [CLAIMS_ANNOTATION, RELEASE_NAME, RELEASE_NAMESPACE];
  const annotations = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => !marks.includes(key));
  return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(annotations) } };
}

function sameTaking({ found }: Claim): (other: Claim) => boolean {
  return (other) => other.found?.request === found?.request;
}

/** Gives `namespace/name`. Beside the object, its data gets no new readers, and goes when the object goes. */
async function save(
  client: KubeClient,
  { live, ownership, writer, stateNamespace }: Overwrite,
): Promise<string | undefined> {
  const { apiVersion, kind, metadata } = live;
  const namespace = metadata.namespace ?? stateNamespace;
  const name = backupName(metadata);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name ?? '', uid: metadata.uid ?? '' }];
  // Between manifests, what we applied is all that changes hands.
  const isBetweenManifests = ownership.claims.length > 1 && !ownership.claims.some(isReleasesClaim);
  const [key, content] = isBetweenManifests ? [APPLIED_KEY, appliedContent(live)] : [WHOLE_KEY, live];
  try {
    await client.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      type: SECRET_TYPES.backup,
      metadata: { namespace, name, ownerReferences, labels: { [BACKUP_LABEL]: resourceKey(writer) } },
      data: { [key]: gzipSync(stringifyJson({ ...content, status: undefined })).toString('base64') },
    });
    return `${namespace}/${name}`;
  } catch (error) {
    if (!hasStatus(error, 403, 404, 413, 422)) throw error;
    client.scope.log.warn(`A rollback cannot give ${labelOf(refOf(live))} its content back: ${error.message}`);
    return undefined;
  }
}

/** The write that a backup was made for may still be on its way. A new version of the object makes it conflict. */
async function shutOutPendingWrite(client: KubeClient, live: KubeObject): Promise<void> {
  const ownership = ownershipOf(live);
  const { resourceVersion } = live.metadata;
  const claims = ownership?.claims.map((claim) => ({ ...claim, stamp: resourceVersion }));
  const mark = JSON.stringify(ownership ? { ...ownership, claims } : null);
  const marked = await client
    .patch(refOf(live), 'merge', { metadata: { resourceVersion, annotations: { [CLAIMS_ANNOTATION]: mark } } })
    .catch(onStatus([...REFUSED, 404, 409], undefined));
  if (!marked || ownership) return;
  // The object is someone else's. Its mark, the text `null`, served only to change its version, and comes off again.
  const path = `/metadata/annotations/${CLAIMS_ANNOTATION.replace('/', '~1')}`;
  const removal = [
    { op: 'test', path, value: mark },
    { op: 'remove', path },
  ];
  await client.patch(refOf(live), 'json', removal).catch(onStatus([...REFUSED, 404], undefined));
}

function secretAt(backup: string): ObjectRef {
  const [namespace, name = ''] = backup.split('/');
  return secretRef(namespace, name);
}
