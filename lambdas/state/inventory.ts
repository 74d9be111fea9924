// What one logical id has put into a cluster. It is written ahead of the objects, so a Delete needs nothing else.
import type { Direction } from '../contract/request.ts';
import { hasStatus } from '../kube/client/api-failure.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { keyOf } from '../kube/object.ts';
import { digest } from '../runtime/digest.ts';
import { Failure } from '../runtime/errors.ts';
import type { Step } from '../runtime/resource.ts';
import type { Claimant, ClaimRequest } from './claims.ts';
import { advanced, isSuperseded, Superseded, stampOf, type Tombstone, withSuperseded } from './fence.ts';
import {
  type Entry,
  type Generation,
  type GenerationData,
  INVENTORY_FORMAT,
  type InventoryRecord,
} from './inventory-record.ts';
import { inventoryRef, requestToken, resourceIdOf } from './names.ts';
import { RecordStore } from './record-store.ts';
import { TombstoneStore } from './tombstones.ts';

export type { Entry, Generation } from './inventory-record.ts';

export class Inventory {
  readonly #step: Step;
  readonly #store: RecordStore<InventoryRecord>;
  readonly #tombstones: TombstoneStore;
  #record: InventoryRecord | undefined;
  #tombstone: Tombstone | undefined;
  #wasToldOfRollback = false;

  private constructor(step: Step, client: KubeClient, namespace: string) {
    const id = resourceIdOf(step.request);
    this.#step = step;
    this.#store = new RecordStore(client, inventoryRef(namespace, id), INVENTORY_FORMAT);
    this.#tombstones = new TombstoneStore(client, namespace, id);
  }

  static async open(step: Step, client: KubeClient, namespace: string): Promise<Inventory> {
    const inventory = new Inventory(step, client, namespace);
    await inventory.refresh();
    return inventory;
  }

  /** Those that count for this request. A Create starts afresh, and ignores what a retained resource left behind. */
  get generations(): Generation[] {
    const all = this.#record?.generations ?? [];
    return this.#step.request.RequestType === 'Create' ? all.filter(({ token }) => token === this.token) : all;
  }

  /** The generation that the request's physical id names. */
  get named(): Generation | undefined {
    return this.generations.find(({ id }) => id === this.#step.request.PhysicalResourceId);
  }

  /** This request's token. */
  get token(): string {
    return requestToken(this.#step.request.RequestId);
  }

  /** Whether this request has written the record, and no other has since. */
  get hasBegun(): boolean {
    return this.#record?.request === this.#step.request.RequestId;
  }

  /** Whether a request that this one superseded may still be writing. */
  get olderMayBeWriting(): boolean {
    return this.#record?.overtook === true;
  }

  /** Whether this Update brings back the properties that the request before it replaced. */
  get undoesLastRequest(): boolean {
    if (this.hasBegun) return this.#record?.undoes === true;
    return this.#record?.leaves === digest(this.#step.request.ResourceProperties);
  }

  /** Whether this request is part of a rollback. It asks CloudFormation, unless the inventory can tell. */
  direction(): Direction {
    const { RequestType } = this.#step.request;
    if (RequestType === 'Create') return 'forward';
    if (this.#returnsToLastSuccess) return 'rollback';
    const { direction } = this.#step.stack();
    this.#wasToldOfRollback = direction === 'rollback';
    return direction === 'unknown' && RequestType === 'Update' && !this.undoesLastRequest ? 'forward' : direction;
  }

  /** Whether this Update is the rollback of the request that has this token. */
  rollsBack(token: string | undefined): boolean {
    return token !== undefined && this.undoesLastRequest && token === this.#previous && this.direction() === 'rollback';
  }

  get isSuperseded(): boolean {
    return isSuperseded(stampOf(this.#step), this.#record, this.#tombstone);
  }

  /** For a superseded request: what the newest one wants, once that has ended. Undefined while it is at work. */
  get finalGenerations(): Generation[] | undefined {
    // If the record is our own, we wrote it unaware that the resource had been deleted.
    if (!this.#record || this.hasBegun) return [];
    return this.#record.settled ? this.#record.generations : undefined;
  }

  /** Whether this is the rollback of an Update that never began, and so wrote nothing. */
  get hasNothingToUndo(): boolean {
    const committedBy = this.named?.committedBy;
    return this.#returnsToLastSuccess && committedBy !== undefined && requestToken(committedBy) === this.#previous;
  }

  claimant({ token, data }: Pick<Generation, 'token' | 'data'>): Claimant {
    return { ...resourceIdOf(this.#step.request), generation: token, namedAfter: data?.namedAfter };
  }

  /** For `addClaim`. */
  claimRequest(claimant: Claimant, label: string, adopt: boolean): ClaimRequest {
    const generations = [claimant.generation, ...this.generations.map(({ token }) => token)];
    const mayBeNested = (): boolean => this.#step.stack().isNested !== false;
    return { claimant, generations, adopt, label, request: this.token, mayBeNested };
  }

  async refresh(): Promise<void> {
    [this.#record] = await Promise.all([this.#store.read().catch(explain), this.#readTombstone()]);
  }

  /** Call between reading an object and writing it: a newer request that starts later will then conflict with us or win. */
  async assertCurrent(): Promise<void> {
    const hadRecord = this.#record !== undefined;
    await this.refresh();
    // To a Delete, a record that has gone means only that another copy of it has finished.
    const wasDeleted = hadRecord && !this.#record && !this.#isDelete;
    if (this.isSuperseded || wasDeleted) throw new Superseded();
  }

  /** Records that `id` is about to hold these objects too, and shuts out older requests. Call before any other write. */
  async begin(id: string, objects: Entry[], seed?: Partial<Generation>): Promise<Generation> {
    const { RequestType, PhysicalResourceId } = this.#step.request;
    // A request that has begun before may have nothing to write, and so no conflict to tell it of a newer one.
    if (this.hasBegun) await this.assertCurrent();
    await this.#change((record) => {
      if (RequestType === 'Create') record.generations = record.generations.filter(({ token }) => token === this.token);
      let generation = record.generations.find((candidate) => candidate.id === id);
      if (!generation) {
        const origin = id === PhysicalResourceId ? { committed: true } : { replaces: PhysicalResourceId };
        generation = { id, token: this.token, objects: [], ...origin, ...seed };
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
  amend(id: string, change: (generation: Generation) => void): Promise<void> {
    return this.#change((record) => change(this.#generation(id, record)));
  }

  /** Records success: `id` now holds exactly these objects. */
  async commit(id: string, objects: Entry[], data?: GenerationData): Promise<void> {
    const inputs = digest(this.#step.request.ResourceProperties);
    const writing = this.#change((record) => {
      const generation = this.#generation(id, record);
      const success = { objects, committed: true, committedBy: record.request };
      Object.assign(generation, success, { data: { ...generation.data, ...data, inputs } });
      record.settled = true;
      // A second copy of this request may come when the stack has moved on.
      if (this.#wasToldOfRollback) record.returns = true;
    });
    await Promise.all([writing, this.#readTombstone()]);
    if (this.isSuperseded) throw new Superseded();
  }

  /** Records that this request has failed, so that nobody waits for it. */
  async markFailed(): Promise<void> {
    await this.assertCurrent();
    if (!this.hasBegun) return;
    await this.#change((record) => {
      record.settled = true;
    });
  }

  /** Remembers that this request was superseded, so that a second copy of it stops too. */
  async noteSuperseded(): Promise<void> {
    const { RequestId } = this.#step.request;
    for (await this.refresh(); this.#record; await this.refresh()) {
      const record = withSuperseded(this.#record, RequestId);
      if (!record || (await this.#store.write(record).catch(explain))) return;
      this.#step.clock.pauseIfDue('writing the inventory');
    }
    await this.#tombstones.noteSuperseded(RequestId);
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
    if (this.#record?.home && this.#record.home !== this.#store.stored?.metadata.uid) {
      this.#step.log.warn(
        'This inventory was restored from a backup, so this is not the cluster that the stack wrote to. Nothing is deleted',
      );
      return [];
    }
    if (isMadeUp && !this.#record) {
      // The Create looks for the tombstone after writing its record, and we look for its record after writing this.
      await this.#writeTombstone();
      await this.refresh();
    }
    const cancelled = (): Generation[] =>
      this.generations
        .filter(({ replaces, acknowledged }) => !replaces && !acknowledged)
        .map((found) => ({ ...found, committed: false }));
    const toRemove = (): Generation[] => {
      // A replacement that succeeded stays: this is then the clean-up Delete of the id that it replaced.
      const abandoned = this.abandoned().filter(({ committed }) => !committed);
      return [...abandoned, ...(this.named ? [this.named] : isMadeUp ? cancelled() : [])];
    };
    if (toRemove().length === 0) return [];
    await this.#change(() => undefined);
    return toRemove();
  }

  /** Drops generations whose things are gone. The inventory goes with the last one. */
  async forget(generations: Generation[]): Promise<void> {
    if (generations.length === 0) return;
    await this.#change((record) => {
      record.generations = record.generations.filter(({ token }) => !generations.some((gone) => gone.token === token));
      record.settled ||= this.#isDelete;
    });
  }

  /** Removes a record that this request wrote after its resource was deleted. */
  async discardOwnRecord(): Promise<void> {
    if (this.hasBegun) await this.#store.erase();
  }

  get #isDelete(): boolean {
    return this.#step.request.RequestType === 'Delete';
  }

  get #returnsToLastSuccess(): boolean {
    if (this.hasBegun) return this.#record?.returns === true;
    const { ResourceProperties, OldResourceProperties } = this.#step.request;
    const inputs = OldResourceProperties && digest(ResourceProperties);
    return inputs !== undefined && inputs === this.named?.data?.inputs && inputs !== digest(OldResourceProperties);
  }

  get #previous(): string | undefined {
    return this.hasBegun ? this.#record?.previous : this.#record && requestToken(this.#record.request);
  }

  async #change(edit: (record: InventoryRecord) => void): Promise<void> {
    for (;;) {
      if (this.isSuperseded) throw new Superseded();
      const record = this.#asNewest();
      edit(record);
      if (JSON.stringify(record) === JSON.stringify(this.#record)) return;
      const isEmpty = record.generations.length === 0;
      if (isEmpty && this.#isDelete) await this.#writeTombstone();
      if (await (isEmpty ? this.#store.erase() : this.#store.write(record).catch(explain))) {
        this.#record = isEmpty ? undefined : record;
        return;
      }
      this.#step.clock.pauseIfDue('writing the inventory');
      await this.assertCurrent();
    }
  }

  /** A copy of the record, with this request as its newest. */
  #asNewest(): InventoryRecord {
    const { request } = this.#step;
    const old = structuredClone(this.#record);
    const home = this.#store.stored?.metadata.uid;
    if (old && this.hasBegun) return { ...old, home };
    return {
      version: INVENTORY_FORMAT.version,
      home,
      ...resourceIdOf(request),
      ...advanced(old, stampOf(this.#step)),
      settled: false,
      leaves: request.OldResourceProperties && digest(request.OldResourceProperties),
      undoes: this.undoesLastRequest || undefined,
      returns: this.#returnsToLastSuccess || undefined,
      previous: this.#previous,
      overtook: old?.settled === false || undefined,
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
    if (!this.#isDelete) this.#tombstone = await this.#tombstones.read();
  }

  #writeTombstone(): Promise<void> {
    return this.#tombstones.write({ deletedAt: this.#step.requestedAt, requests: this.#record?.pastRequests ?? [] });
  }
}

function explain(error: unknown): never {
  if (!hasStatus(error, 403, 404)) throw error;
  const remedy = 'Or set StateNamespace to a namespace where the role may write ConfigMaps';
  throw new Failure(`Cannot keep the inventory: ${error.message}. ${remedy}`, { cause: error });
}
