// An inventory as a stored record. Only the newest request of its resource may write it.
import { hasStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { Failure } from '../runtime/errors.ts';
import type { Step } from '../runtime/resource.ts';
import { advanced, isSuperseded, Superseded, stampOf, type Tombstone, withSuperseded } from './fence.ts';
import { type Classification, INVENTORY_FORMAT, type InventoryRecord } from './inventory-record.ts';
import { inventoryRef, resourceIdOf } from './names.ts';
import { RecordStore } from './record-store.ts';
import { TombstoneStore } from './tombstones.ts';

export class FencedRecord {
  /** As last read or written. */
  current: InventoryRecord | undefined;
  readonly tombstones: TombstoneStore;
  readonly #step: Step;
  readonly #store: RecordStore<InventoryRecord>;
  #tombstone: Tombstone | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(step: Step, client: KubeClient, namespace: string) {
    const id = resourceIdOf(step.request);
    this.#step = step;
    this.#store = new RecordStore(client, inventoryRef(namespace, id), INVENTORY_FORMAT);
    this.tombstones = new TombstoneStore(client, namespace, id);
  }

  /** Whether this request has written the record, and no other has since. */
  get hasBegun(): boolean {
    return this.current?.request === this.#step.request.RequestId;
  }

  get isSuperseded(): boolean {
    return isSuperseded(stampOf(this.#step), this.current, this.#tombstone);
  }

  /** Whether the record was restored from a backup, and so is not in the cluster that it was written to. */
  get isRestored(): boolean {
    return Boolean(this.current?.configMapUid) && this.current?.configMapUid !== this.#store.stored?.metadata.uid;
  }

  refresh(): Promise<void> {
    return this.#inTurn(() => this.#read());
  }

  /** Call between reading an object and writing it: a newer request that starts later will then conflict with us or win. */
  assertCurrent(): Promise<void> {
    return this.#inTurn(() => this.#assertCurrent());
  }

  /** Writes the record with this request as its newest. `edit` runs again after a conflict. With no generation left, it goes. */
  change(classification: Classification, edit: (record: InventoryRecord) => void): Promise<void> {
    return this.#inTurn(async () => {
      for (;;) {
        if (this.isSuperseded) throw new Superseded();
        const record = this.#asNewest(classification);
        edit(record);
        if (JSON.stringify(record) === JSON.stringify(this.current)) return;
        const isEmpty = record.generations.length === 0;
        if (isEmpty && this.#isDelete) await this.writeTombstone();
        if (await (isEmpty ? this.#store.erase() : this.#store.write(record).catch(explain))) {
          this.current = isEmpty ? undefined : record;
          return;
        }
        this.#step.clock.pauseIfDue('writing the inventory');
        await this.#assertCurrent();
      }
    });
  }

  /** Remembers that this request was superseded, so that a second copy of it stops too. */
  async noteSuperseded(): Promise<void> {
    const { RequestId } = this.#step.request;
    for (await this.refresh(); this.current; await this.refresh()) {
      const record = withSuperseded(this.current, RequestId);
      if (!record || (await this.#store.write(record).catch(explain))) return;
      this.#step.clock.pauseIfDue('writing the inventory');
    }
    await this.tombstones.noteSuperseded(RequestId);
  }

  /** Removes a record that this request wrote after its resource was deleted. */
  async discardIfOwn(): Promise<void> {
    if (this.hasBegun) await this.#store.erase();
  }

  /** A late Delete needs none: it finds no record, or a newer one. */
  async readTombstone(): Promise<void> {
    if (!this.#isDelete) this.#tombstone = await this.tombstones.read();
  }

  writeTombstone(): Promise<void> {
    return this.tombstones.write({ deletedAt: this.#step.requestedAt, requests: this.current?.pastRequests ?? [] });
  }

  get #isDelete(): boolean {
    return this.#step.request.RequestType === 'Delete';
  }

  /** Objects are written in parallel, and a record must be written over the very version that it was made from. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#lastTurn.then(work);
    this.#lastTurn = turn.catch(() => undefined);
    return turn;
  }

  async #read(): Promise<void> {
    [this.current] = await Promise.all([this.#store.read().catch(explain), this.readTombstone()]);
  }

  async #assertCurrent(): Promise<void> {
    const hadRecord = this.current !== undefined;
    await this.#read();
    // To a Delete, a record that has gone means only that another copy of it has finished.
    const wasDeleted = hadRecord && !this.current && !this.#isDelete;
    if (this.isSuperseded || wasDeleted) throw new Superseded();
  }

  #asNewest(classification: Classification): InventoryRecord {
    const old = structuredClone(this.current);
    const configMapUid = this.#store.stored?.metadata.uid;
    if (old && this.hasBegun) return { ...old, configMapUid };
    return {
      version: INVENTORY_FORMAT.version,
      configMapUid,
      ...resourceIdOf(this.#step.request),
      ...advanced(old, stampOf(this.#step)),
      classification,
      settled: false,
      overtook: old?.settled === false || undefined,
      generations: old?.generations ?? [],
      journal: old?.journal,
    };
  }
}

function explain(error: unknown): never {
  if (!hasStatus(error, 403, 404)) throw error;
  const remedy = 'Or set StateNamespace to a namespace where the role may write ConfigMaps';
  throw new Failure(`Cannot keep the inventory: ${error.message}. ${remedy}`, { cause: error });
}
