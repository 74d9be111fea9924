// Where an inventory lives: one ConfigMap for each logical id, written only if nobody else wrote it meanwhile.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { JsonObject } from '../contract/json.ts';
import { hasStatus, onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import type { KubeObject, Metadata, ObjectRef } from '../kube/object.ts';
import { digest } from '../runtime/digest.ts';
import { Failure } from '../runtime/errors.ts';

export const STACK_LABEL = 'cfn-kube.io/stack';
export const INVENTORY_VERSION = 1;
const PACK_ABOVE_BYTES = 200_000;

export type Entry = ObjectRef & {
  /** Tells our object from a later one of the same name, even if its claims were wiped. */
  uid?: string;
  adopted?: boolean;
  /** For a Job that deletes itself: the request that ran it. */
  ranFor?: string;
};

/** What one physical id stands for. A resource has two during a replacement. */
export interface Generation {
  id: string;
  /** Names this generation in claims. */
  token: string;
  /** The physical id that it was made to replace; absent when a Create made it. */
  replaces?: string;
  /** An operation on it has succeeded. */
  committed?: boolean;
  /** The request that last succeeded on it. */
  committedBy?: string;
  /** CloudFormation has named it in a request, and so knows of it. */
  acknowledged?: boolean;
  objects: Entry[];
  /** Whatever else its resource type must remember. */
  data?: JsonObject;
}

export interface InventoryRecord {
  version: number;
  stack: string;
  resource: string;
  /** The newest request. Older ones may write nothing more. */
  request: string;
  requestedAt: number;
  /** That request has ended. */
  settled: boolean;
  /** That request began while an older one was still at work. */
  overtook?: boolean;
  /** A hash of the properties that this request leaves behind, which its rollback would bring again. */
  leaves?: string;
  /** This request brings again what the one before it left behind. */
  undoes?: boolean;
  pastRequests: string[];
  /** The UID of the ConfigMap that this was written to. A backup restored into another cluster gets a new one. */
  home?: string;
  generations: Generation[];
}

/** Proof that a resource was deleted. It is an Event, so the cluster drops it when late events can no longer come. */
export interface Tombstone {
  deletedAt: number;
  requests: string[];
}

export class InventoryStore {
  readonly #client: KubeClient;
  readonly #ref: ObjectRef;
  readonly #stack: string;
  #stored: Metadata | undefined;

  constructor(client: KubeClient, namespace: string, stack: string, resource: string) {
    this.#client = client;
    this.#stack = stack;
    this.#ref = { apiVersion: 'v1', kind: 'ConfigMap', namespace, name: `cfn-kube-${digest([stack, resource], 24)}` };
  }

  get uid(): string | undefined {
    return this.#stored?.uid;
  }

  async read(): Promise<InventoryRecord | undefined> {
    const stored = await this.#client.get(this.#ref).catch(explain);
    this.#stored = stored?.metadata;
    return stored && decode(stored);
  }

  /** False when it changed since the last read or write. */
  async write(record: InventoryRecord): Promise<boolean> {
    const { apiVersion, kind, namespace, name } = this.#ref;
    const resourceVersion = this.#stored?.resourceVersion;
    const labels = { 'app.kubernetes.io/managed-by': 'cfn-kube', [STACK_LABEL]: digest(this.#stack) };
    const object = { apiVersion, kind, metadata: { namespace, name, labels, resourceVersion }, ...encode(record) };
    const writing = resourceVersion ? this.#client.replace(object) : this.#client.create(object);
    const stored = await writing.catch(onStatus(resourceVersion ? [404, 409] : [409], undefined)).catch(explain);
    this.#stored = stored?.metadata;
    return stored !== undefined;
  }

  /** False when it changed since the last read or write. */
  async erase(): Promise<boolean> {
    const erasing = this.#client.delete(this.#ref, { resourceVersion: this.#stored?.resourceVersion });
    this.#stored = undefined;
    return erasing.then(() => true, onStatus([409], false));
  }

  /** The inventories of the stack's other resources, if we may list them. */
  async siblings(): Promise<InventoryRecord[]> {
    const labelSelector = `${STACK_LABEL}=${digest(this.#stack)}`;
    const all = await this.#client.list(this.#ref, { labelSelector }).catch(onStatus([403], []));
    return all.filter(({ metadata }) => metadata.name !== this.#ref.name).map(decode);
  }

  async readTombstone(): Promise<Tombstone | undefined> {
    const event = await this.#client
      .get({ ...this.#ref, kind: 'Event' }, { optional: true })
      .catch(onStatus([401, 403], undefined));
    const text = event?.metadata.annotations?.['cfn-kube.io/tombstone'];
    return text ? JSON.parse(text) : undefined;
  }

  /** A role that may not write Events goes without this guard. */
  async writeTombstone(tombstone: Tombstone, resource: string): Promise<void> {
    const { namespace, name } = this.#ref;
    const annotations = { 'cfn-kube.io/tombstone': JSON.stringify({ version: INVENTORY_VERSION, ...tombstone }) };
    const event = {
      involvedObject: this.#ref,
      type: 'Normal',
      reason: 'Deleted',
      message: `${resource} was deleted from its stack`,
    };
    await this.#client
      .apply({ apiVersion: 'v1', kind: 'Event', metadata: { namespace, name, annotations }, ...event })
      .catch(onStatus([403, 404], undefined));
  }
}

function encode(record: InventoryRecord): JsonObject {
  const text = JSON.stringify(record);
  if (text.length <= PACK_ABOVE_BYTES) return { data: { 'inventory.json': text } };
  return { binaryData: { 'inventory.json.gz': gzipSync(text).toString('base64') } };
}

function decode({ metadata, data, binaryData }: KubeObject): InventoryRecord {
  const label = `The inventory ConfigMap/${metadata.namespace}/${metadata.name}`;
  const packed = (binaryData as JsonObject | undefined)?.['inventory.json.gz'];
  let record: InventoryRecord;
  try {
    record = JSON.parse(
      String(packed ? gunzipSync(Buffer.from(String(packed), 'base64')) : (data as JsonObject)['inventory.json']),
    );
  } catch (error) {
    throw new Failure(`${label} is damaged. Delete it, and the next update records the objects again`, {
      cause: error,
    });
  }
  if (record.version > INVENTORY_VERSION)
    throw new Failure(`${label} was written by a newer cfn-kube. Upgrade the provider`);
  return record;
}

function explain(error: unknown): never {
  if (!hasStatus(error, 403, 404)) throw error;
  throw new Failure(
    `Cannot keep the inventory: ${error.message}. Or set StateNamespace to a namespace where the role may write ConfigMaps`,
    {
      cause: error,
    },
  );
}
