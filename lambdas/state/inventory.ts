// What one logical id has put into a cluster, and its journal. It is written ahead of the objects, so a Delete or an
// undo needs nothing else.
import { canonicalJson } from '../contract/json.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { digest } from '../runtime/digest.ts';
import { StepPaused } from '../runtime/errors.ts';
import type { Step } from '../runtime/resource.ts';
import type { Claimant, Taken } from './claims.ts';
import { classify } from './classify.ts';
import { Superseded } from './fence.ts';
import { FencedRecord } from './fenced-record.ts';
import type { Classification, Entry, Generation, InventoryRecord, Journal } from './inventory-record.ts';
import { dropBackups } from './journal/backups.ts';
import { journalToContinue, keysOfPages, newJournal, type Sighting, withWanted } from './journal/journal.ts';
import { Pages } from './journal/pages.ts';
import { requestToken, resourceIdOf } from './names.ts';

export type { Entry, Generation } from './inventory-record.ts';

/** More would not fit into a response. */
const LONGEST_REASON = 4096;

export interface Beginning extends Sighting {
  objects: Entry[];
  /** What a generation that is not in the record yet starts with. */
  seed?: Partial<Generation>;
}

export class Inventory {
  readonly namespace: string;
  readonly record: FencedRecord;
  readonly #step: Step;
  readonly #client: KubeClient;
  readonly #isMadeUp: boolean;
  #classification: Classification = { kind: 'forward', direction: 'forward' };
  #pages: { token: string; pages: Pages } | undefined;
  /** Whether pages may have been saved that this step does not know of. */
  #isResumed = false;

  private constructor(step: Step, client: KubeClient, namespace: string, isMadeUp: boolean) {
    this.namespace = namespace;
    this.record = new FencedRecord(step, client, namespace);
    this.#step = step;
    this.#client = client;
    this.#isMadeUp = isMadeUp;
  }

  /** `isMadeUp` is as in `classify`. */
  static async open(step: Step, client: KubeClient, namespace: string, isMadeUp = false): Promise<Inventory> {
    const inventory = new Inventory(step, client, namespace, isMadeUp);
    await inventory.record.refresh();
    inventory.#classification = inventory.#classify();
    return inventory;
  }

  get classification(): Classification {
    return this.#classification;
  }

  /** Those that count for this request. A Create starts afresh, and ignores what a retained resource left behind. */
  get generations(): Generation[] {
    return this.#counting(this.record.current?.generations ?? []);
  }

  /** The generation that the request's physical id names. */
  get named(): Generation | undefined {
    return this.generations.find(({ id }) => id === this.#step.request.PhysicalResourceId);
  }

  get journal(): Journal | undefined {
    return this.record.current?.journal;
  }

  /** This request's token. */
  get token(): string {
    return requestToken(this.#step.request.RequestId);
  }

  get hasBegun(): boolean {
    return this.record.hasBegun;
  }

  /** Whether a request that this one superseded may still be writing. */
  get olderMayBeWriting(): boolean {
    return this.hasBegun ? this.record.current?.overtook === true : this.record.current?.settled === false;
  }

  /** For a superseded request: what the newest one wants, once that has ended. Undefined while it is at work. */
  get finalGenerations(): Generation[] | undefined {
    const { current } = this.record;
    // If the record is our own, we wrote it unaware that the resource had been deleted.
    if (!current || this.hasBegun) return [];
    return current.settled ? current.generations : undefined;
  }

  claimant({ token, data }: Pick<Generation, 'token' | 'data'>): Claimant {
    return { ...resourceIdOf(this.#step.request), generation: token, namedAfter: data?.namedAfter };
  }

  pagesOf({ token }: Journal): Pages {
    if (this.#pages?.token !== token) this.#pages = { token, pages: new Pages(this.#client, token, this.namespace) };
    return this.#pages.pages;
  }

  generation(id: string, record = this.record.current): Generation {
    const generation = record?.generations.find((candidate) => candidate.id === id);
    if (!generation) throw new Superseded();
    return generation;
  }

  /**
   * For a forward request. Opens its journal, records that `id` is about to hold these objects too, and shuts out older
   * requests. Call before any other write.
   */
  async begin(id: string, { objects, seed, ...sighting }: Beginning): Promise<Journal> {
    const { request, requestedAt, clock } = this.#step;
    const { PhysicalResourceId } = request;
    const toContinue = (): Journal | undefined =>
      journalToContinue(this.record.current, request, this.generations.find((one) => one.id === id)?.token);
    // A request that has begun before may have nothing to write, and so no conflict to tell it of a newer one.
    if (this.hasBegun) await this.record.assertCurrent();
    if (!toContinue()) await this.dropPages();
    await this.#change((record) => {
      record.generations = this.#counting(record.generations);
      const known = record.generations.find((candidate) => candidate.id === id);
      const origin = id === PhysicalResourceId ? { committed: true } : { replaces: PhysicalResourceId };
      const generation = known ?? { id, token: this.token, objects: [], ...origin, ...seed };
      if (!known) record.generations.push(generation);

      const continued = toContinue();
      const endsAt = requestedAt + clock.times.deadline - clock.times.startedAt;
      const before = known || generation.committed ? generation : undefined;
      const spared = this.#classification.direction === 'forward' ? undefined : record.journal?.taken;
      const journal = continued ?? {
        ...newJournal({ request, token: generation.token, endsAt }, before, sighting),
        spared,
      };
      this.#isResumed ||= continued !== undefined;
      record.journal = { ...journal, taken: { ...sighting.taken, ...journal.taken } };
      generation.objects = withWanted(generation.objects, objects);
      if (!record.settled) delete generation.data?.inputs;
      for (const other of record.generations) if (other.id === PhysicalResourceId) other.acknowledged = true;
    });
    this.#step.fixId(id);
    return this.journal as Journal;
  }

  /** For an undo or a Delete: shuts out older requests, and changes the record as `amend` does. */
  async beginWith(edit: (record: InventoryRecord) => void): Promise<void> {
    if (this.hasBegun) await this.record.assertCurrent();
    await this.#change(edit);
  }

  /** Changes a generation, or the journal, of a request that has begun. */
  amend(id: string, change: (generation: Generation, record: InventoryRecord) => void): Promise<void> {
    return this.#change((record) => change(this.generation(id, record), record));
  }

  /** Call before claiming an object that `begin` was not told of. */
  async noteTaken(key: string, taken: Taken): Promise<void> {
    if (this.journal?.taken[key]) return;
    await this.#change(({ journal }) => {
      if (journal) journal.taken[key] ??= taken;
    });
  }

  /** Records success: `id` now holds exactly these objects. */
  async commit(
    id: string,
    { objects, data, pending }: Pick<Generation, 'objects' | 'data' | 'pending'>,
  ): Promise<void> {
    const inputs = digest(this.#step.request.ResourceProperties);
    const { kind, replays } = this.#classification;
    if (replays) {
      // Or a step that dies here would leave the next one a journal that seems to lack pages.
      await this.#change(({ journal }) => journal && Object.assign(journal, { isUndone: true }));
      await this.dropPages();
    }
    const writing = this.#change((record) => {
      const generation = this.generation(id, record);
      Object.assign(generation, { objects, pending, committed: true, data: { ...generation.data, ...data, inputs } });
      if (replays) record.journal = undefined;
      if (kind === 'forward' && record.journal) record.journal = this.#ended({ ...record.journal, succeeded: true });
      Object.assign(record, { settled: true, failure: undefined });
    });
    await Promise.all([writing, this.record.readTombstone()]);
    if (this.record.isSuperseded) throw new Superseded();
  }

  /** Records that this request has failed, so that nobody waits for it. */
  async markFailed(reason: string): Promise<void> {
    await this.record.assertCurrent();
    if (!this.hasBegun) return;
    await this.#change((record) => {
      if (this.#classification.kind === 'forward' && record.journal) record.journal = this.#ended(record.journal);
      Object.assign(record, { settled: true, failure: reason.slice(0, LONGEST_REASON) });
    });
  }

  /** For an undo that lacks a page: the next step deploys the old properties. */
  async turnForward(): Promise<never> {
    await this.dropPages();
    await this.#change((record) => {
      record.classification = { kind: 'forward', direction: record.classification.direction };
      record.journal = undefined;
    });
    throw new StepPaused('The journal is not whole, so the rollback deploys the old properties');
  }

  /** Generations that CloudFormation will send no Delete for: a replacement that was cut short, or a failed Create. */
  abandoned(exceptId?: string): Generation[] {
    const { PhysicalResourceId } = this.#step.request;
    const isCreate = this.#step.request.RequestType === 'Create';
    return this.generations.filter(
      ({ id, replaces, acknowledged }) =>
        id !== exceptId && (isCreate || (replaces !== undefined && replaces === PhysicalResourceId && !acknowledged)),
    );
  }

  /** Whether this Delete is in time, and about what is in this cluster. */
  get mayDelete(): boolean {
    return !this.record.isSuperseded && !this.record.isRestored && this.#classification.kind !== 'obsolete';
  }

  /** Starts a Delete, and gives the generations that it must remove. */
  async beginDelete(): Promise<Generation[]> {
    const { record } = this;
    if (record.isRestored) {
      this.#step.log.warn(
        'This inventory was restored from a backup, so this is not the cluster that the stack wrote to. Nothing is deleted',
      );
    }
    if (!this.mayDelete) return [];
    if (this.#isMadeUp && !record.current) {
      // The Create looks for the tombstone after writing its record, and we look for its record after writing this.
      await record.writeTombstone();
      await record.refresh();
      this.#classification = this.#classify();
    }
    if (this.toDelete.length === 0) return [];
    await this.#change(({ generations }) => {
      const going = this.toDelete.map(({ token }) => token);
      for (const { token, data } of generations) if (going.includes(token)) delete data?.inputs;
    });
    return this.toDelete;
  }

  /** The generations that a Delete removes. With a made-up id, its Create may still be running. */
  get toDelete(): Generation[] {
    const cancelled = this.generations.filter(({ replaces, acknowledged }) => !replaces && !acknowledged);
    // A replacement that succeeded stays: this is then the clean-up Delete of the id that it replaced.
    const abandoned = this.abandoned().filter(({ committed }) => !committed);
    return [...abandoned, ...(this.named ? [this.named] : this.#isMadeUp ? cancelled : [])];
  }

  /** Drops generations whose things are gone. The inventory goes with the last one. */
  async forget(generations: Generation[]): Promise<void> {
    if (generations.length === 0) return;
    const isGone = (token: string | undefined): boolean => generations.some((gone) => gone.token === token);
    if (isGone(this.journal?.generation)) await this.dropPages();
    await this.#change((record) => {
      record.generations = record.generations.filter(({ token }) => !isGone(token));
      if (isGone(record.journal?.generation)) record.journal = undefined;
      record.settled ||= this.#step.request.RequestType === 'Delete';
    });
  }

  /** The pages go before the record that leads to them. */
  async dropPages(): Promise<void> {
    const { journal, generations = [] } = this.record.current ?? {};
    if (!journal) return;
    if (this.record.isSuperseded) throw new Superseded();
    await this.pagesOf(journal).drop(keysOfPages(journal));
    const entries = journal.hasBackups ? generations.flatMap(({ objects }) => objects) : [];
    await dropBackups(this.#client, resourceIdOf(this.#step.request), entries, this.namespace);
  }

  #counting(all: Generation[]): Generation[] {
    if (this.#step.request.RequestType !== 'Create') return all;
    return all.filter(
      ({ token, committed, replaces }) => token === this.token || !(committed || replaces) || this.#isRetryOf(token),
    );
  }

  /** A second copy of a Create that went on from a failed one finds that generation committed. */
  #isRetryOf(token: string): boolean {
    return this.hasBegun && this.journal?.generation === token;
  }

  #classify(): Classification {
    const { current } = this.record;
    return current && this.hasBegun ? current.classification : classify(this.#step, current, this.#isMadeUp);
  }

  #ended(journal: Journal): Journal {
    const { requestedAt, clock } = this.#step;
    const endedAt = Math.min(journal.endedAt, requestedAt + Date.now() - clock.times.startedAt);
    const saved = new Set([...this.pagesOf(journal).saved, ...(journal.pages ?? [])]);
    return { ...journal, endedAt, pages: this.#isResumed ? undefined : [...saved] };
  }

  #change(edit: (record: InventoryRecord) => void): Promise<void> {
    return this.record.change(this.#classification, (record) => {
      // An older request has written since this step read the record, or another copy of this one has.
      const isStale = this.record.current && canonicalJson(this.#classify()) !== canonicalJson(this.#classification);
      if (isStale) throw new StepPaused('The inventory has changed');
      edit(record);
    });
  }
}
