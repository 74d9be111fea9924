// What the patches on one object overwrote. It is kept in a Secret, since the object may be one.
import { parseJson, stringifyJson } from '../../contract/json.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import { type KubeObject, labelOf, type ObjectRef } from '../../kube/object.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure } from '../../runtime/errors.ts';
import { type Edit, isIntact } from './edits.ts';
import type { Layer } from './layers.ts';

const TYPE = 'cfn-kube.io/patch.v1';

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

/** Each save is conditional on the last load or save. */
export class RecordStore {
  readonly #client: KubeClient;
  readonly #ref: ObjectRef;
  #resourceVersion: string | undefined;

  /** `path` is the target's API path in any version, with or without a physical id's suffix. */
  constructor(client: KubeClient, namespace: string, path: string) {
    const name = `cfn-kube-patch-${digest(path.replace(/^(\/apis\/[^/]+)\/[^/]+/, '$1').replace(/#.*/, ''))}`;
    this.#client = client;
    this.#ref = { apiVersion: 'v1', kind: 'Secret', namespace, name };
  }

  async load(): Promise<PatchRecord | undefined> {
    const secret = await this.#client.get(this.#ref);
    this.#resourceVersion = secret?.metadata.resourceVersion;
    if (!secret) return undefined;
    try {
      const record = parseJson(Buffer.from(textAt(secret, 'data.record'), 'base64').toString()) as PatchRecord;
      if (secret.type === TYPE && Array.isArray(record.layers)) return record;
    } catch {
      // Reported below: the parser's own message would quote the record.
    }
    throw new Failure(
      `${labelOf(this.#ref)} is damaged or from a later version. Upgrade the provider, or delete it to leave the patched object as it is`,
    );
  }

  /** A record with nothing in it is deleted. */
  async save(record: PatchRecord): Promise<void> {
    const resourceVersion = this.#resourceVersion;
    if (record.layers.length === 0 && !record.pending) {
      if (resourceVersion) await this.#client.delete(this.#ref, { resourceVersion });
      this.#resourceVersion = undefined;
      return;
    }
    const { apiVersion, kind, namespace, name } = this.#ref;
    const labels = { 'app.kubernetes.io/managed-by': 'cfn-kube' };
    const annotations = { 'cfn-kube.io/patched': labelOf(record.target) };
    const data = { record: Buffer.from(stringifyJson(record)).toString('base64') };
    const secret = {
      apiVersion,
      kind,
      type: TYPE,
      metadata: { namespace, name, resourceVersion, labels, annotations },
      data,
    };
    const saved = await (resourceVersion ? this.#client.replace(secret) : this.#client.create(secret));
    this.#resourceVersion = saved.metadata.resourceVersion;
  }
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
