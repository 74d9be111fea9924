// Helm's release records, read through the API: a run of Helm for each look would cost a tenth of a second.
import { gunzipSync, gzipSync } from 'node:zlib';
import pMap from 'p-map';
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { MIB } from '../../contract/limits.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import type { Collection, KubeObject, ObjectRef, ReadOptions } from '../../kube/object.ts';
import { readYaml } from '../../kube/parsing/yaml/read.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import type { Place } from '../marks.ts';
import { STEP_LABEL } from '../marks.ts';
import type { Revision } from './revisions.ts';

const LARGEST_RECORD_BYTES = 128 * MIB;

export interface Hook {
  manifest: string;
  events?: string[];
  delete_policies?: string[];
  last_run?: { started_at?: string; completed_at?: string; phase?: string };
}

/** `data` is in base64. */
type StoredFile = { name: string; data: string | null };

/** The fields that we use. The others pass through a rewrite untouched. */
export interface ReleaseRecord {
  version: number;
  info: { status: string; description?: string };
  chart?: {
    metadata?: { name?: string; version?: string; appVersion?: string; dependencies?: JsonObject[] };
    templates?: StoredFile[] | null;
    /** All but templates and values. */
    files?: StoredFile[] | null;
  };
  config?: JsonObject;
  manifest?: string;
  hooks?: Hook[];
  apply_method?: string;
}

export function recordRef({ name, namespace }: Place, revision: number): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name: `sh.helm.release.v1.${name}.v${revision}` };
}

function secretsBeside({ namespace }: Place): Collection {
  return { apiVersion: 'v1', kind: 'Secret', namespace };
}

/** Newest first. `seen` is what an earlier call gave. */
export async function readHistory(client: KubeClient, place: Place, seen?: Revision[]): Promise<Revision[]> {
  const collection = secretsBeside(place);
  const cached = await client.isCrowded(collection);
  const search = async (): Promise<Revision[]> =>
    revisionsOf(
      await client.list(collection, { labelSelector: `owner=helm,name=${place.name}`, metadataOnly: true, cached }),
    );
  if (!cached) return search();
  // A cached list may be a moment behind, so it only says where to look.
  const known = (seen ?? (await search())).map(({ number }) => number || 1);
  return revisionsOf(await readRecordSecrets(client, place, known, { metadataOnly: true }));
}

function revisionsOf(records: KubeObject[]): Revision[] {
  return records
    .map(({ metadata: { labels = {}, uid = '' } }) => ({
      number: Number(labels.version),
      status: labels.status ?? 'unknown',
      uid,
      step: labels[STEP_LABEL],
    }))
    .sort((a, b) => b.number - a.number);
}

/** Reads by name the records of the first revision, of the `known` ones, and of any that follow those. */
async function readRecordSecrets(
  client: KubeClient,
  place: Place,
  known: number[],
  options?: ReadOptions,
): Promise<KubeObject[]> {
  const read = (revision: number): Promise<KubeObject | undefined> => client.get(recordRef(place, revision), options);
  let next = Math.max(1, ...known) + 1;
  const records = await pMap(new Set([1, ...known, next]), read, { concurrency: PARALLEL_CALLS });
  while (records.at(-1)) records.push(await read(++next));
  return records.filter((record) => record !== undefined);
}

export async function readRecord(
  client: KubeClient,
  place: Place,
  revision: number,
): Promise<ReleaseRecord | undefined> {
  const secret = await client.get(recordRef(place, revision), { isRecord: true });
  const record = secret && decode(secret);
  // Any value may be a secret. The Secrets of its manifest are emptied where that is parsed.
  return record && client.scope.readOnly ? { ...record, config: undefined } : record;
}

/** A record that Helm has changed meanwhile gives a 409. */
export async function rewriteRecord(
  client: KubeClient,
  place: Place,
  revision: number,
  change: (record: ReleaseRecord) => ReleaseRecord,
  moreLabels: Record<string, string> = {},
): Promise<void> {
  const secret = await client.get(recordRef(place, revision));
  if (!secret) return;
  const record = change(decode(secret));
  const labels = { ...secret.metadata.labels, ...moreLabels, status: record.info.status };
  await client.replace({ ...secret, metadata: { ...secret.metadata, labels }, data: encode(record) });
}

export async function writeRecord(
  client: KubeClient,
  { name, namespace }: Place,
  record: ReleaseRecord,
): Promise<void> {
  const { apiVersion, kind, ...identity } = recordRef({ name, namespace }, record.version);
  const labels = { owner: 'helm', name, status: record.info.status, version: String(record.version) };
  const data = encode({ ...record, name, namespace });
  await client.create({ apiVersion, kind, type: 'helm.sh/release.v1', metadata: { ...identity, labels }, data });
}

/** At Helm's own level of compression, since a record may be close to the limit on a Secret. */
function encode(record: object): JsonObject {
  return { release: btoa(gzipSync(JSON.stringify(record), { level: 9 }).toString('base64')) };
}

/** In manifest order, each in its real namespace. A failed revision may hold anything, so nothing here is refused. */
export async function objectsIn(client: KubeClient, manifest: string, namespace: string): Promise<KubeObject[]> {
  const objects: KubeObject[] = [];
  for (const object of manifest.split(/^---.*$/m).flatMap(namedObjectsOf)) {
    const type = await client.discovery.findInAnyVersion(object);
    const ownNamespace = type?.namespaced === false ? undefined : object.metadata.namespace || namespace;
    // A template whose loop has nothing to say leaves `annotations:` null.
    const maps = { labels: object.metadata.labels ?? undefined, annotations: object.metadata.annotations ?? undefined };
    objects.push({ ...object, metadata: { ...object.metadata, ...maps, namespace: ownNamespace } });
  }
  return objects;
}

function namedObjectsOf(document: string): KubeObject[] {
  try {
    return readYaml(document, "The release's manifest")
      .flatMap(({ value }) => (isJsonObject(value) && Array.isArray(value.items) ? value.items : value))
      .filter((value) => ['apiVersion', 'kind', 'metadata.name'].every((path) => textAt(value, path))) as KubeObject[];
  } catch (error) {
    return orElse([])(error);
  }
}

function decode(secret: KubeObject): ReleaseRecord {
  try {
    const packed = Buffer.from(Buffer.from(textAt(secret, 'data.release'), 'base64').toString(), 'base64');
    return JSON.parse(gunzipSync(packed, { maxOutputLength: LARGEST_RECORD_BYTES }).toString());
  } catch {
    const { namespace, name } = secret.metadata;
    throw new Failure(`The Helm record Secret/${namespace}/${name} is damaged. Delete it, and try again`);
  }
}
