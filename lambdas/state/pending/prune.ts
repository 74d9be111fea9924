// Prunes for resources whose deployment has committed. All go through one removal, so that its order holds across them:
// an operator outlasts the custom objects that another resource has dropped.
import pMap from 'p-map';
import type { StackState } from '../../contract/request.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { Clock } from '../../runtime/clock.ts';
import { Failure, isFinal, messageOf, StepPaused, TransientFailure } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import { removeObjects } from '../deletion/remove.ts';
import { type Leaving, leaving, removerOf } from '../deletion/remover.ts';
import { claimantOn, Holders } from '../holders.ts';
import { type Generation, INVENTORY_FORMAT, type InventoryRecord } from '../inventory-record.ts';
import { keysOfPages } from '../journal/journal.ts';
import { Pages } from '../journal/pages.ts';
import { RecordStore } from '../record-store.ts';
import type { Queue } from './queue.ts';
import { type Queued, verdictOn } from './verdict.ts';

/** After the removal of all has failed, each resource gets this long by itself, so that only the stuck ones stay. */
const LAST_TRY_MS = 10_000;

/** A queued resource's inventory. It is written past the fence, so only while no request is at work on it. */
class Waiting {
  readonly name: string;
  readonly queued: Queued;
  readonly #store: RecordStore<InventoryRecord>;
  #record: InventoryRecord | undefined;

  constructor(client: KubeClient, namespace: string, name: string, queued: Queued) {
    this.name = name;
    this.queued = queued;
    this.#store = new RecordStore(client, { apiVersion: 'v1', kind: 'ConfigMap', namespace, name }, INVENTORY_FORMAT);
  }

  /** Undefined once a later request has dealt with what was dropped. */
  get generation(): Generation | undefined {
    return this.#record?.generations.find(({ pending }) => pending?.request === this.queued.request);
  }

  get isBusy(): boolean {
    return this.generation !== undefined && !this.#record?.settled;
  }

  async read(): Promise<this> {
    this.#record = await this.#store.read();
    return this;
  }

  /** A request that begins after this forces a write to what it wants back, so that our delete conflicts. */
  async assertUnchanged(): Promise<void> {
    const request = this.#record?.request;
    if ((await this.read()).#record?.request !== request) throw new StepPaused('A request has begun meanwhile');
  }

  leaving(holders: Holders): Leaving[] {
    const [record, generation] = [this.#record, this.generation];
    if (!record || !generation?.pending) return [];
    const holding = {
      holders,
      claimant: claimantOn(record, generation),
      generations: record.generations.map(({ token }) => token),
    };
    const dropped = generation.objects.filter((entry) => entry.dropped);
    return leaving(dropped, removerOf(holding, { ...generation.pending, pruned: true }));
  }

  /** What has been pruned cannot be given back, so the journal ends. */
  async endJournal(client: KubeClient, namespace: string): Promise<void> {
    const journal = this.#record?.journal;
    if (!journal?.succeeded || journal.generation !== this.generation?.token) return;
    await new Pages(client, journal.token, namespace).drop(keysOfPages(journal));
    delete this.#record?.journal;
  }

  async write(change: (generation: Generation) => void): Promise<void> {
    if (!this.#record || !this.generation) return;
    change(this.generation);
    if (!(await this.#store.write(this.#record))) throw new StepPaused('A request has begun meanwhile');
  }
}

export interface Settling {
  queue: Queue;
  stack: StackState;
  /** For a caller that has work of its own to get to. */
  limitMs?: number;
}

/** Does what the stack's state calls for. False while any resource must wait for the deployment to end. */
export async function settleQueue(client: KubeClient, settling: Settling): Promise<boolean> {
  const { queue, stack } = settling;
  const verdicts = (): [string, Queued, ReturnType<typeof verdictOn>][] =>
    Object.entries(queue.current?.resources ?? {}).map(([name, queued]) => [name, queued, verdictOn(queued, stack)]);
  await queue.change(({ resources }) => {
    for (const queued of Object.values(resources)) {
      const verdict = verdictOn(queued, stack);
      if (verdict === 'prune') queued.dueAt ??= Date.now();
      if (verdict === 'hold') queued.isHeld = true;
    }
  });
  const decided = verdicts().filter(([, , verdict]) => verdict === 'prune' || verdict === 'cancel');
  const all = await pMap(decided, ([name, queued]) => new Waiting(client, queue.namespace, name, queued).read(), {
    concurrency: PARALLEL_CALLS,
  });
  const idle = all.filter((one) => !one.isBusy);
  const due = idle.filter((one) => one.queued.dueAt !== undefined && one.generation);
  const failures = await prune(client, due, settling);

  await forEach(idle, PARALLEL_CALLS, async (one) => {
    const failure = failures.get(one);
    if (failure) client.scope.log.warn(`Could not prune: ${failure}. The next request of the stack tries again`);
    if (due.includes(one) && !failure) await one.endJournal(client, queue.namespace);
    await one.write((generation) => {
      if (failure && generation.pending) return void Object.assign(generation.pending, { failure });
      const staying = generation.objects.filter(({ dropped }) => !dropped || !due.includes(one));
      Object.assign(generation, {
        objects: staying.map((entry) => ({ ...entry, dropped: undefined })),
        pending: undefined,
      });
    });
  });
  await queue.change(({ resources }) => {
    for (const one of idle)
      if (!failures.has(one) && resources[one.name]?.request === one.queued.request) delete resources[one.name];
  });
  return verdicts().every(([, , verdict]) => verdict !== 'wait');
}

/** Gives the reason for each resource that could not prune. */
async function prune(client: KubeClient, due: Waiting[], { queue, limitMs }: Settling): Promise<Map<Waiting, string>> {
  const failures = new Map<Waiting, string>();
  const { redactor } = client.scope;
  const remove = (some: Waiting[], startedAt: number, allowedMs: number): Promise<void> =>
    withDeadline(client, startedAt, allowedMs, (timed) => {
      const holders = new Holders(timed, queue.namespace);
      const assertCurrent = (): Promise<void> => forEach(some, PARALLEL_CALLS, (one) => one.assertUnchanged());
      return removeObjects(
        timed,
        some.flatMap((one) => one.leaving(holders)),
        { assertCurrent },
      );
    });
  const failed =
    (some: Waiting[]) =>
    (error: unknown): void => {
      if (!isFinal(error)) throw error;
      for (const one of some) failures.set(one, redactor.redact(messageOf(error)));
    };

  // What has failed before must not hold up the others again.
  const fresh = due.filter((one) => !one.generation?.pending?.failure);
  if (fresh.length > 0) {
    const timeoutMs = Math.max(...fresh.map((one) => one.generation?.pending?.timeoutMs ?? 0));
    const dueAt = limitMs ? Date.now() : Math.max(...fresh.map(({ queued }) => queued.dueAt ?? 0));
    await remove(fresh, dueAt, Math.min(timeoutMs, limitMs ?? Infinity)).catch(failed(fresh));
  }
  for (const one of due.filter((other) => failures.has(other) || !fresh.includes(other))) {
    failures.delete(one);
    const allowedMs = Math.min(LAST_TRY_MS, limitMs ?? Infinity, one.generation?.pending?.timeoutMs ?? Infinity);
    await remove([one], Date.now(), allowedMs).catch(failed([one]));
  }
  return failures;
}

/** Trouble that may pass is final too, once it has lasted until about then. */
export function withDeadline(
  client: KubeClient,
  startedAt: number,
  allowedMs: number,
  work: (timed: KubeClient) => Promise<void>,
): Promise<void> {
  const deadline = Math.min(startedAt + allowedMs, client.scope.clock.times.deadline);
  return client.withClock(new Clock({ ...client.scope.clock.times, startedAt, deadline }), work).catch((error) => {
    const isOver = error instanceof TransientFailure && deadline - Date.now() < LAST_TRY_MS / 2;
    throw isOver ? new Failure(error.message, { cause: error }) : error;
  });
}
