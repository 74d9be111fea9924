// What the patches on one object overwrote. It is kept in a Secret, since the object may be one.
import { parseJson, stringifyJson } from '../../contract/json.ts';
import { MANAGED_BY_LABEL } from '../../helm/marks.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import { type KubeObject, labelOf, type ObjectRef } from '../../kube/object.ts';
import { PATCHED_ANNOTATION, patchRecordRef, SECRET_TYPES } from '../names.ts';
import { type RecordFormat, RecordStore } from '../record-store.ts';
import { type Edit, isIntact } from './edits.ts';
import type { Layer } from './layers.ts';

/** Stored before the target is written, so that whoever comes next can tell whether that write happened. */
export type PendingWrite = {
  /** The write is conditional on it. */
  resourceVersion: string;
  /** What the write changes. */
  signs: Pick<Edit, 'path' | 'now'>[];
  /** The layers after it. */
  layers: Layer[];
  requestId: string;
  /** After this time the write can no longer be under way. */
  until: number;
};

export type PatchRecord = { target: ObjectRef; uid: string; layers: Layer[]; pending?: PendingWrite };

const FORMAT: RecordFormat<PatchRecord> = {
  version: 1,
  remedy: 'Delete it, which leaves the patched object as it is',

  decode(secret) {
    const version = Number(/\.v(\d+)$/.exec(textAt(secret, 'type'))?.[1]);
    const record = parseJson(Buffer.from(textAt(secret, 'data.record'), 'base64').toString()) as PatchRecord;
    if (!version || (version === 1 && !Array.isArray(record.layers))) throw new Error('No patch record');
    return { version, record };
  },

  encode: (record) => ({
    type: SECRET_TYPES.patchRecord,
    metadata: {
      labels: { [MANAGED_BY_LABEL]: 'cfn-kube' },
      annotations: { [PATCHED_ANNOTATION]: labelOf(record.target) },
    },
    data: { record: Buffer.from(stringifyJson(record)).toString('base64') },
  }),
};

/** `path` is the target's API path. */
export function patchRecordStore(client: KubeClient, namespace: string, path: string): RecordStore<PatchRecord> {
  return new RecordStore(client, patchRecordRef(namespace, path), FORMAT);
}

/** A record with nothing in it is deleted. False when someone else was quicker. */
export function savePatchRecord(store: RecordStore<PatchRecord>, record: PatchRecord): Promise<boolean> {
  return record.layers.length === 0 && !record.pending ? store.erase() : store.write(record);
}

/** The layers that lie on `live`. An object that was deleted and made again has none. */
export function layersOn(live: KubeObject, record: PatchRecord | undefined): Layer[] {
  if (!record || record.uid !== live.metadata.uid) return [];
  const { pending } = record;
  const isWritten =
    pending &&
    pending.resourceVersion !== live.metadata.resourceVersion &&
    pending.signs.some((sign) => isIntact(sign, live));
  return isWritten ? pending.layers : record.layers;
}

/** Whether another request's write may yet arrive. A retry or duplicate of that request would write the same. */
export function isOthersTurn(live: KubeObject, { pending }: Partial<PatchRecord> = {}, requestId: string): boolean {
  if (!pending || pending.requestId === requestId) return false;
  return pending.resourceVersion === live.metadata.resourceVersion && Date.now() < pending.until;
}
