// Up to 0.2.0 there was no journal. A claim said what its request had found, and named a backup of the content that it
// displaced. This turns those into a journal's pages, so that such a request can still be undone, and removes them.
import { gunzipSync } from 'node:zlib';
import { isJsonObject, parseJson } from '../../contract/json.ts';
import { entriesAfterApply } from '../../kube/apply/managed-fields.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, type ObjectRef, refOf } from '../../kube/object.ts';
import {
  type Claim,
  type Claimant,
  claimOf,
  claimsText,
  type KeptBy,
  othersThan,
  ownershipOf,
  sameResource,
  type Taken,
  withClaim,
  withOwnership,
} from '../claims.ts';
import { patchMetadata } from '../deletion/leave.ts';
import type { Journal } from '../inventory-record.ts';
import { BACKUP_LABEL, CLAIMS_ANNOTATION, type ResourceId, resourceKey, secretRef } from '../names.ts';
import type { Pages } from './pages.ts';

/** Only the fields that a manifest applied. */
const APPLIED_KEY = 'content.v1.json.gz';
/** The whole object, with the record of who set each field. */
const WHOLE_KEY = 'object.v1.json.gz';

/** A backup is named as `namespace/name`. */
type OldClaim = Claim & {
  /** Who had kept the object. */
  from?: KeptBy;
  /** The object was nobody's until this request took it. */
  found?: { request: string; backup?: string };
  /** This claimant's content, while another's is live. */
  aside?: string;
};

export interface Migration {
  claimant: Claimant;
  journal: Journal;
  pages: Pages;
  entries: ObjectRef[];
  noteTaken(key: string, taken: Taken): Promise<void>;
}

export async function pagesFromBackups(client: KubeClient, migration: Migration): Promise<void> {
  const { claimant, journal, pages, entries, noteTaken } = migration;
  for (const [key, live] of await readMany(client, entries, { metadataOnly: true })) {
    const ownership = ownershipOf(live);
    const own: OldClaim | undefined = claimOf(ownership, claimant);
    if (!ownership || !own) continue;
    const others: OldClaim[] = othersThan(ownership, claimant);
    const isFound = own.found !== undefined && (!journal.before || own.found.request === journal.token);
    const displaced = !journal.before && others.every(({ aside }) => aside) ? others.at(-1)?.aside : undefined;
    if (!isFound && !displaced && !(own.from && !journal.before)) continue;
    await noteTaken(key, { kept: own.from });
    const saved = await readBackup(client, displaced ?? own.found?.backup, live);
    if (!saved) continue;
    await pages.save(saved);
    const claims = claimsText(
      live,
      withClaim(ownership, { ...claimant, labels: own.labels, annotations: own.annotations, journal: journal.token }),
    );
    await patchMetadata(client, live, { annotations: { [CLAIMS_ANNOTATION]: claims } });
  }
}

/** Deletes those that the resource saved beside these objects, and those that hold its own earlier content. */
export async function dropBackups(
  client: KubeClient,
  by: ResourceId,
  objects: ObjectRef[],
  stateNamespace: string,
): Promise<void> {
  for (const live of (await readMany(client, objects, { metadataOnly: true })).values()) {
    const own: OldClaim | undefined = ownershipOf(live)?.claims.find((claim) => sameResource(claim, by));
    const [namespace, name] = own?.aside?.split('/') ?? [];
    if (name) await client.delete(secretRef(namespace, name)).catch(onStatus([403], undefined));
  }
  const labelSelector = `${BACKUP_LABEL}=${resourceKey(by)}`;
  for (const namespace of new Set(objects.map((object) => object.namespace ?? stateNamespace))) {
    const listing = client.list({ apiVersion: 'v1', kind: 'Secret', namespace }, { labelSelector, metadataOnly: true });
    for (const backup of await listing.catch(onStatus([403], []))) {
      await client.delete(refOf(backup)).catch(onStatus([403], undefined));
    }
  }
}

async function readBackup(
  client: KubeClient,
  backup: string | undefined,
  live: KubeObject,
): Promise<KubeObject | undefined> {
  const [namespace, name] = backup?.split('/') ?? [];
  const data = name && (await client.get(secretRef(namespace, name)).catch(onStatus([403], undefined)))?.data;
  const packed = isJsonObject(data) && (data[WHOLE_KEY] ?? data[APPLIED_KEY]);
  if (!packed) return undefined;
  const saved = parseJson(gunzipSync(Buffer.from(String(packed), 'base64')).toString()) as KubeObject;
  if (data[WHOLE_KEY] || keyOf(refOf(saved)) !== keyOf(refOf(live))) return saved;
  const { uid } = live.metadata;
  const applied = withOwnership(saved, ownershipOf(saved) ?? ownershipOf(live));
  return { ...applied, metadata: { ...applied.metadata, uid, managedFields: entriesAfterApply(live, applied, false) } };
}
