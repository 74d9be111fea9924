// What one logical id has put into a cluster. It is written ahead of the objects, so a Delete needs nothing else.

import type { KubeClient } from '../kube/client/client.ts';
import { keyOf } from '../kube/object.ts';
import { digest } from '../runtime/digest.ts';
import { Failure } from '../runtime/errors.ts';
import type { Step } from '../runtime/resource.ts';
import type { Claimant } from './claims.ts';
import {
  type Entry,
  type Generation,
  INVENTORY_VERSION,
  type InventoryRecord,
  InventoryStore,
  type Tombstone,
} from './inventory-store.ts';

export type { Entry, Generation } from './inventory-store.ts';

const REMEMBERED_REQUESTS = 20;

/** A newer request for this resource has begun, so this one must stop. */
export class Superseded extends Failure {
  constructor() {
    super('A newer request for this resource has taken over, so this one stopped');
  }
}

export class Inventory {
  readonly #step: Step;
  readonly #store: InventoryStore;
  #record: InventoryRecord | undefined;
  #tombstone: Tombstone | undefined;

  private constructor(step: Step, store: InventoryStore) {
    this.#step = step;
    this.#store = store;
  }

  static async open(step: Step, client: KubeClient, namespace: string): Promise<Inventory> {
    const { StackId, LogicalResourceId } = step.request;
    const inventory = new Inventory(step, new InventoryStore(client, namespace, StackId, LogicalResourceId));
    await inventory.refresh();
    return inventory;
  }

  /** Those that count for this request. A Create starts afresh: what an earlier life retained is no longer tracked. */
  get generations(): Generation[] {
    const all = this.#record?.generations ?? [];
    return this.#step.request.RequestType === 'Create' ? all.filter(({ token }) => token === this.newToken) : all;
  }

  /** The generation that the request's physical id names. */
  get named(): Generation | undefined {
    return this.generations.find(({ id }) => id === this.#step.request.PhysicalResourceId);
  }

  /** The token of a generation that this request makes. */
  get newToken(): string {
    return digest(this.#step.request.RequestId, 12);
  }

  /** Whether an older request may still be writing. */
  get overtook(): boolean {
    return this.#record?.overtook === true;
  }

  /** Whether this Update returns to the properties that the request before it left behind. */
  get undoesLastRequest(): boolean {
    const { RequestId, ResourceProperties } = this.#step.request;
    const record = this.#record;
    return record?.request === RequestId
      ? record.undoes === true
      : record?.leaves !== undefined && record.leaves === digest(ResourceProperties);
  }

  /** Whether no request has begun since the last success on this generation. */
  confirms(generation: Generation): boolean {
    return generation.committedBy === this.#record?.request;
  }

  get isSuperseded(): boolean {
    const { requestedAt, request } = this.#step;
    const [record, tombstone] = [this.#record, this.#tombstone];
    if (tombstone && (requestedAt < tombstone.deletedAt || tombstone.requests.includes(request.RequestId))) return true;
    if (!record || record.request === request.RequestId) return false;
    return requestedAt < record.requestedAt || record.pastRequests.includes(request.RequestId);
  }

  /** What the newest request wants, once it has ended. Undefined while it is at work. */
  get settledGenerations(): Generation[] | undefined {
    const record = this.#record;
    // We wrote the record ourselves, unaware that the resource had been deleted.
    if (!record || record.request === this.#step.request.RequestId) return [];
    return record.settled ? record.generations : undefined;
  }

  claimant(generation: Pick<Generation, 'token'>): Claimant {
    const { StackId, LogicalResourceId } = this.#step.request;
    return { stack: StackId, resource: LogicalResourceId, generation: generation.token };
  }

  async refresh(): Promise<void> {
    [this.#record] = await Promise.all([this.#store.read(), this.#readTombstone()]);
  }

  /** Call between reading an object and writing it: a newer request that starts later will then conflict with us or win. */
  async assertCurrent(): Promise<void> {
    const hadRecord = this.#record !== undefined;
    await this.refresh();
    // To a Delete, a record that has gone means only that another copy of it has finished.
    const wasDeleted = hadRecord && !this.#record && this.#step.request.RequestType !== 'Delete';
    if (this.isSuperseded || wasDeleted) throw new Superseded();
  }

  /** Records that `id` is about to hold these objects too, and shuts out older requests. Call before any other write. */
  async begin(id: string, objects: Entry[], seed?: Partial<Generation>): Promise<Generation> {
    const { RequestType, RequestId, PhysicalResourceId } = this.#step.request;
    // A request that has begun before may have nothing to write, and so no conflict to tell it of a newer one.
    if (this.#record?.request === RequestId) await this.assertCurrent();
    await this.#change((record) => {
      if (RequestType === 'Create')
        record.generations = record.generations.filter(({ token }) => token === this.newToken);
      let generation = record.generations.find((candidate) => candidate.id === id);
      if (!generation) {
        const origin = id === PhysicalResourceId ? { committed: true } : { replaces: PhysicalResourceId };
        generation = { id, token: this.newToken, objects: [], ...origin, ...seed };
        record.generations.push(generation);
      }
      const listed = new Set(generation.objects.map(keyOf));
      generation.objects.push(...objects.filter((entry) => !listed.has(keyOf(entry))));
      for (const other of record.generations) if (other.id === PhysicalResourceId) other.acknowledged = true;
    });
    this.#step.fixId(id);
    return this.#generation(id);
  }

  /** Changes a generation that `begin` has recorded. */
  async amend(id: string, change: (generation: Generation) => void): Promise<Generation> {
    await this.#change((record) => change(this.#generation(id, record)));
    return this.#generation(id);
  }

  /** Records success: `id` now holds exactly these objects. */
  async commit(id: string, objects: Entry[], data?: Generation['data']): Promise<void> {
    const writing = this.#change((record) => {
      Object.assign(
        this.#generation(id, record),
        { objects, committed: true, committedBy: record.request },
        data && { data },
      );
      record.settled = true;
    });
    await Promise.all([writing, this.#readTombstone()]);
    if (this.isSuperseded) throw new Superseded();
  }

  /** Records that this request has ended, whatever its outcome. */
  async settle(): Promise<void> {
    await this.assertCurrent();
    if (this.#record?.request !== this.#step.request.RequestId) return;
    await this.#change((record) => {
      record.settled = true;
    });
  }

  /** Replacements of the named generation that CloudFormation never heard of, because their Update was cut short. */
  abandoned(exceptId?: string): Generation[] {
    const { PhysicalResourceId } = this.#step.request;
    return this.generations.filter(
      ({ id, replaces, acknowledged }) =>
        replaces !== undefined && replaces === PhysicalResourceId && !acknowledged && id !== exceptId,
    );
  }

  /**
   * Starts a Delete, and gives the generations that it must remove. `isMadeUp` says that the physical id is not one that
   * we could have answered: CloudFormation invents one for a Create that it cancelled, and that may still be running.
   */
  async beginDelete(isMadeUp: boolean): Promise<Generation[]> {
    if (this.isSuperseded) return [];
    if (this.#record?.home && this.#record.home !== this.#store.uid) {
      this.#step.log.warn(
        'This inventory was restored from a backup, so this is not the cluster that the stack wrote to. Nothing is deleted',
      );
      return [];
    }
    if (isMadeUp && !this.#record) {
      // The Create looks for this after writing its record, and we look for its record after writing this.
      await this.#bury();
      await this.refresh();
    }
    const cancelled = (): Generation[] =>
      this.generations
        .filter(({ replaces, acknowledged }) => !replaces && !acknowledged)
        .map((found) => ({ ...found, committed: false }));
    const doomed = (): Generation[] => {
      // A replacement that succeeded is what the clean-up Delete of the old id makes room for.
      const abandoned = this.abandoned().filter(({ committed }) => !committed);
      return [...abandoned, ...(this.named ? [this.named] : isMadeUp ? cancelled() : [])];
    };
    if (doomed().length === 0) return [];
    await this.#change(() => undefined);
    return doomed();
  }

  /** Drops generations whose things are gone. The inventory goes with the last one. */
  async forget(generations: Generation[]): Promise<void> {
    if (generations.length === 0) return;
    const isDelete = this.#step.request.RequestType === 'Delete';
    await this.#change((record) => {
      record.generations = record.generations.filter(({ token }) => !generations.some((gone) => gone.token === token));
      record.settled ||= isDelete;
    });
  }

  /** Removes a record that this request wrote after its resource was deleted. */
  async discardOwnRecord(): Promise<void> {
    if (this.#record?.request === this.#step.request.RequestId) await this.#store.erase();
  }

  /** Times order requests only to the second, so another copy of this one could pass for new. Its id cannot. */
  async noteOvertaken(): Promise<void> {
    const { RequestId, LogicalResourceId } = this.#step.request;
    const withOwn = (requests: string[]): string[] => [...requests, RequestId].slice(-REMEMBERED_REQUESTS);
    for (await this.refresh(); this.#record; await this.refresh()) {
      const { request, pastRequests } = this.#record;
      if (request === RequestId || pastRequests.includes(RequestId)) return;
      if (await this.#store.write({ ...this.#record, pastRequests: withOwn(pastRequests) })) return;
      this.#step.clock.pauseIfDue('writing the inventory');
    }
    const tombstone = this.#tombstone;
    if (!tombstone || tombstone.requests.includes(RequestId)) return;
    await this.#store.writeTombstone({ ...tombstone, requests: withOwn(tombstone.requests) }, LogicalResourceId);
  }

  /** Who else in the stack is, at this moment, about to apply each object. By `keyOf`. */
  async siblingIntents(): Promise<Map<string, Claimant>> {
    const busy = (await this.#store.siblings()).filter(({ settled }) => !settled);
    return new Map(
      busy.flatMap(({ stack, resource, generations }) =>
        generations.flatMap(({ token, objects }) =>
          objects
            .filter(({ uid }) => !uid)
            .map((entry) => [keyOf(entry), { stack, resource, generation: token }] as const),
        ),
      ),
    );
  }

  async #change(edit: (record: InventoryRecord) => void): Promise<void> {
    for (;;) {
      if (this.isSuperseded) throw new Superseded();
      const record = this.#takenOver();
      edit(record);
      if (JSON.stringify(record) === JSON.stringify(this.#record)) return;
      const isEmpty = record.generations.length === 0;
      if (isEmpty && this.#step.request.RequestType === 'Delete') await this.#bury();
      if (await (isEmpty ? this.#record === undefined || this.#store.erase() : this.#store.write(record))) {
        this.#record = isEmpty ? undefined : record;
        return;
      }
      this.#step.clock.pauseIfDue('writing the inventory');
      await this.assertCurrent();
    }
  }

  /** A copy of the record, with this request as its newest. */
  #takenOver(): InventoryRecord {
    const { request, requestedAt } = this.#step;
    const old = structuredClone(this.#record);
    const home = this.#store.uid;
    if (old?.request === request.RequestId) return { ...old, home };
    return {
      version: INVENTORY_VERSION,
      home,
      stack: request.StackId,
      resource: request.LogicalResourceId,
      request: request.RequestId,
      requestedAt,
      settled: false,
      leaves: request.OldResourceProperties && digest(request.OldResourceProperties),
      undoes: this.undoesLastRequest || undefined,
      overtook: old?.settled === false || undefined,
      pastRequests: old ? [...old.pastRequests, old.request].slice(-REMEMBERED_REQUESTS) : [],
      generations: old?.generations ?? [],
    };
  }

  #generation(id: string, record = this.#record): Generation {
    const generation = record?.generations.find((candidate) => candidate.id === id);
    if (!generation) throw new Superseded();
    return generation;
  }

  /** A late Delete needs none: it finds no record, or a newer one. */
  async #readTombstone(): Promise<void> {
    if (this.#step.request.RequestType !== 'Delete') this.#tombstone = await this.#store.readTombstone();
  }

  async #bury(): Promise<void> {
    const { requestedAt, request } = this.#step;
    // A repeated Delete finds no record, and must not wipe what the first one knew.
    const earlier = await this.#store.readTombstone();
    const requests = [...new Set([...(earlier?.requests ?? []), ...(this.#record?.pastRequests ?? [])])];
    return this.#store.writeTombstone(
      { deletedAt: Math.max(requestedAt, earlier?.deletedAt ?? 0), requests: requests.slice(-REMEMBERED_REQUESTS) },
      request.LogicalResourceId,
    );
  }
}
