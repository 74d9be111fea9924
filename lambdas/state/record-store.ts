// One record, kept in one Kubernetes object, and written only if nobody else has written it since we read it.
import type { JsonObject } from '../contract/json.ts';
import { onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { type KubeObject, labelOf, type Metadata, type ObjectRef, refOf } from '../kube/object.ts';
import { Failure } from '../runtime/errors.ts';

export interface RecordFormat<T> {
  /** The newest version that this code understands. */
  version: number;
  /** Throws anything if the object is damaged. */
  decode(stored: KubeObject): { version: number; record: T };
  /** The object's fields, and its labels and annotations. */
  encode(record: T, stored: KubeObject | undefined): JsonObject & { metadata: Metadata };
  /** What the user should do about a damaged record. */
  remedy: string;
}

export class RecordStore<T> {
  readonly ref: ObjectRef;
  /** As last read or written. */
  stored: KubeObject | undefined;
  readonly #client: KubeClient;
  readonly #format: RecordFormat<T>;

  constructor(client: KubeClient, ref: ObjectRef, format: RecordFormat<T>) {
    this.#client = client;
    this.ref = ref;
    this.#format = format;
  }

  async read(): Promise<T | undefined> {
    this.stored = await this.#client.get(this.ref, { isRecord: true });
    return this.stored && decodeRecord(this.stored, this.#format);
  }

  /** False when someone else was quicker: read again. */
  async write(record: T, create = (object: KubeObject) => this.#client.create(object)): Promise<boolean> {
    const { apiVersion, kind, namespace, name } = this.ref;
    const resourceVersion = this.stored?.metadata.resourceVersion;
    const { metadata, ...fields } = this.#format.encode(record, this.stored);
    const object = { ...fields, apiVersion, kind, metadata: { ...metadata, namespace, name, resourceVersion } };
    const written = await (resourceVersion
      ? this.#client.replace(object).catch(onStatus([404, 409], undefined))
      : create(object).catch(onStatus([409], undefined)));
    this.stored = written ?? this.stored;
    return written !== undefined;
  }

  /** False when someone else was quicker: read again. */
  async erase(): Promise<boolean> {
    if (!this.stored) return true;
    const { uid, resourceVersion } = this.stored.metadata;
    const isErased = await this.#client
      .delete(this.ref, { uid, resourceVersion })
      .then(() => true, onStatus([409], false));
    if (isErased) this.stored = undefined;
    return isErased;
  }
}

export function decodeRecord<T>(stored: KubeObject, format: Omit<RecordFormat<T>, 'encode'>): T {
  const subject = `The record in ${labelOf(refOf(stored))}`;
  let decoded: { version: number; record: T };
  try {
    decoded = format.decode(stored);
  } catch {
    // The parser's own message would quote the record, which may hold secrets.
    throw new Failure(`${subject} is damaged. ${format.remedy}`);
  }
  if (decoded.version <= format.version) return decoded.record;
  throw new Failure(`${subject} was written by a newer cfn-kube. Upgrade the provider`);
}
