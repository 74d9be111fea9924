// A tombstone is an Event, so the cluster drops it by itself once late requests can no longer come.
import { onStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import type { ObjectRef } from '../kube/object.ts';
import { mergeTombstones, type Tombstone } from './fence.ts';
import { inventoryRef, type ResourceId, TOMBSTONE_ANNOTATION } from './names.ts';
import { decodeRecord, type RecordFormat } from './record-store.ts';

const FORMAT: Omit<RecordFormat<Tombstone>, 'encode'> = {
  version: 1,
  remedy: 'Delete it, and try again',
  decode({ metadata }) {
    const { version, ...record } = JSON.parse(metadata.annotations?.[TOMBSTONE_ANNOTATION] ?? '');
    if (version === 1 && !Array.isArray(record.requests)) throw new Error('No tombstone');
    return { version, record };
  },
};

/** A role that may not read or write Events goes without this guard. */
export class TombstoneStore {
  readonly #client: KubeClient;
  readonly #about: ObjectRef;
  readonly #resource: string;

  constructor(client: KubeClient, namespace: string, id: ResourceId) {
    this.#client = client;
    this.#about = inventoryRef(namespace, id);
    this.#resource = id.resource;
  }

  async read(): Promise<Tombstone | undefined> {
    const event = await this.#client
      .get({ ...this.#about, kind: 'Event' }, { optional: true })
      .catch(onStatus([401, 403], undefined));
    return event?.metadata.annotations?.[TOMBSTONE_ANNOTATION] ? decodeRecord(event, FORMAT) : undefined;
  }

  /** Adds to what is there. */
  async write(tombstone: Tombstone): Promise<void> {
    const { namespace, name } = this.#about;
    const text = JSON.stringify({ version: FORMAT.version, ...mergeTombstones(await this.read(), tombstone) });
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { namespace, name, annotations: { [TOMBSTONE_ANNOTATION]: text } },
      involvedObject: this.#about,
      type: 'Normal',
      reason: 'Deleted',
      message: `${this.#resource} was deleted from its stack`,
    };
    await this.#client.apply(event).catch(onStatus([403, 404], undefined));
  }

  /** Remembers a request that came after its resource was deleted. */
  async noteSuperseded(request: string): Promise<void> {
    const tombstone = await this.read();
    if (tombstone && !tombstone.requests.includes(request)) await this.write({ ...tombstone, requests: [request] });
  }
}
