// The stored form of an inventory: one ConfigMap for each logical id.
import { gunzipSync, gzipSync } from 'node:zlib';
import { isJsonObject } from '../contract/json.ts';
import { onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import type { ObjectRef } from '../kube/object.ts';
import type { Fence } from './fence.ts';
import { MANAGED_BY_LABEL, type ResourceId, STACK_LABEL, stackKey } from './names.ts';
import { decodeRecord, type RecordFormat } from './record-store.ts';

const PACK_ABOVE_BYTES = 200_000;
const PLAIN_KEY = 'inventory.json';
const PACKED_KEY = 'inventory.json.gz';

export type Entry = ObjectRef & {
  /** Tells our object from a later one of the same name, even if its claims were wiped. Set on success. */
  uid?: string;
  adopted?: boolean;
  /** For a Job that deletes itself: the token of the request that ran it. */
  ranFor?: string;
};

/** What one physical id stands for. A resource has two during a replacement. */
export interface Generation {
  id: string;
  /** Names this generation in claims. It is the token of the request that made it. */
  token: string;
  /** The physical id that it was made to replace; absent when a Create made it. */
  replaces?: string;
  /** A Create or Update of it has succeeded. */
  committed?: boolean;
  /** The request that last succeeded on it. */
  committedBy?: string;
  /** CloudFormation has named it in a request, and so knows of it. */
  acknowledged?: boolean;
  objects: Entry[];
  data?: GenerationData;
}

export interface GenerationData {
  /** A digest of the properties that last succeeded. */
  inputs?: string;
  /** A manifest has mappings in `aws-auth`. */
  users?: boolean;
  /** A release's name and namespace. */
  name?: string;
  namespace?: string;
  /** The revision that last succeeded. */
  revision?: number;
  /** The id of the earlier nested stack whose generated names this one goes on with. */
  namedAfter?: string;
}

export interface InventoryRecord extends ResourceId, Fence {
  version: number;
  /** The newest request has ended. */
  settled: boolean;
  /** It began while an older one was still at work. */
  overtook?: boolean;
  /** A digest of its `OldResourceProperties`, which its rollback would bring as the new ones. */
  leaves?: string;
  /** Its properties are the old properties of the request before it: it is a rollback, or a template that was reverted. */
  undoes?: boolean;
  /** It is a rollback for certain: CloudFormation said so, or its properties last succeeded and another request came between. */
  returns?: boolean;
  /** The token of the request before it. */
  previous?: string;
  /** The UID of the ConfigMap that this was written to. A backup restored into another cluster gets a new one. */
  home?: string;
  generations: Generation[];
}

export const INVENTORY_FORMAT: RecordFormat<InventoryRecord> = {
  version: 1,
  remedy: 'Delete it, and the next update records the objects again',

  decode({ data, binaryData }) {
    const packed = isJsonObject(binaryData) && binaryData[PACKED_KEY];
    const text = packed ? gunzipSync(Buffer.from(String(packed), 'base64')) : isJsonObject(data) && data[PLAIN_KEY];
    const record: InventoryRecord = JSON.parse(String(text || ''));
    return { version: record.version, record };
  },

  encode(record) {
    const text = JSON.stringify(record);
    const metadata = { labels: { [MANAGED_BY_LABEL]: 'cfn-kube', [STACK_LABEL]: stackKey(record.stack) } };
    if (text.length <= PACK_ABOVE_BYTES) return { metadata, data: { [PLAIN_KEY]: text } };
    return { metadata, binaryData: { [PACKED_KEY]: gzipSync(text).toString('base64') } };
  },
};

/** The inventories of a stack's resources. Empty if we may not list them. */
export async function inventoriesOf(client: KubeClient, namespace: string, stack: string): Promise<InventoryRecord[]> {
  const labelSelector = `${STACK_LABEL}=${stackKey(stack)}`;
  const listing = client.list({ apiVersion: 'v1', kind: 'ConfigMap', namespace }, { labelSelector });
  return (await listing.catch(onStatus([403], []))).map((stored) => decodeRecord(stored, INVENTORY_FORMAT));
}
