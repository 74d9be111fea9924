// Looks on while Helm runs hooks or waits: gathers evidence that Helm may delete, and stops a run that has lost its point.

import { setTimeout as sleep } from 'node:timers/promises';
import { type KubeObject, refOf } from '../../kube/object.ts';
import { isExempt } from '../../kube/readiness/rules.ts';
import { deletesItself } from '../../kube/self-deleting.ts';
import { awaitObjects, type WaitInput } from '../../kube/wait/await-objects.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { Clock, pollInterval } from '../../runtime/clock.ts';
import { Failure, orElse, StepPaused } from '../../runtime/errors.ts';
import type { HelmOperation } from '../release/release.ts';
import type { Run } from '../release/revisions.ts';
import { isBetweenHooks, type UnfinishedHook, unfinishedHook } from './hooks.ts';

/** The first rounds would come before Helm has written anything. */
const FIRST_ROUND = 5;
const NEEDLESS_WAIT_MS = 5000;
/** While Helm is still applying an upgrade, the objects that it has not reached look ready too. */
const APPLY_MS_PER_OBJECT = 100;

export interface MonitorOptions {
  /** Helm was given `--wait`. */
  waits?: boolean;
  /** Whether a newer request has taken over. */
  isSuperseded?: () => Promise<boolean>;
}

export class Monitor {
  /** The last sight of a hook in trouble. */
  #hook: UnfinishedHook | undefined;
  readonly #stopHelm = new AbortController();
  readonly #ended = new AbortController();
  readonly #watching: Promise<void>;

  constructor(operation: HelmOperation, planned: Run, options: MonitorOptions) {
    this.#watching = this.#watch(operation, planned, options).catch((error) => {
      if (!this.#ended.signal.aborted) operation.step.log.warn(`Stopped watching Helm: ${error}`);
    });
  }

  get signal(): AbortSignal {
    return this.#stopHelm.signal;
  }

  /** Adds what was seen of a hook that Helm has deleted since. */
  withEvidence(hook: UnfinishedHook): UnfinishedHook {
    if (hook.isTroubled || this.#hook?.label !== hook.label) return hook;
    return { ...hook, cause: [hook.cause, this.#hook.cause].filter(Boolean).join('; ') };
  }

  async end(): Promise<void> {
    this.#ended.abort();
    await this.#watching;
  }

  async #watch(operation: HelmOperation, planned: Run, { waits, isSuperseded }: MonitorOptions): Promise<void> {
    const { release } = operation;
    const startedAt = Date.now();
    let neededAt = startedAt;
    let lastHookAt: number | undefined;
    const look = async (): Promise<boolean> => {
      const record = await release.record(planned.revision);
      const hook = await unfinishedHook(release, record, planned.verb);
      if (hook?.isTroubled) this.#hook = hook;
      const isWaiting = waits && !hook?.isAwaited && isBetweenHooks(record, planned.verb, startedAt);
      const objects = isWaiting ? await release.objectsIn(record?.manifest) : [];
      if (planned.verb !== 'install') await replaceStuckPods(release.client, objects.map(refOf));
      // Helm's rules are not ours: it would wait for ever for a paused workload, or a claim that a hook has yet to use.
      const isNeedless = isWaiting && hook?.startedAt === lastHookAt && (await areReady(operation, objects));
      lastHookAt = hook?.startedAt;
      if (!isNeedless) neededAt = Date.now();
      const hasStalled = Date.now() - neededAt > NEEDLESS_WAIT_MS + objects.length * APPLY_MS_PER_OBJECT;
      return hasStalled || (await isSuperseded?.()) === true;
    };
    for (let round = FIRST_ROUND; !this.signal.aborted; round++) {
      await sleep(pollInterval(round, Date.now() - startedAt), undefined, { signal: this.#ended.signal });
      if (await look().catch(orElse(false))) this.#stopHelm.abort();
    }
  }
}

export function readinessInput(objects: KubeObject[]): WaitInput {
  return {
    ready: objects.filter((object) => !isExempt(object)).map(refOf),
    selfDeleting: objects.filter(deletesItself).map((job) => ({ ref: refOf(job) })),
  };
}

async function areReady({ step, release }: HelmOperation, objects: KubeObject[]): Promise<boolean> {
  const oneLook = { ...step, clock: new Clock({ ...step.clock.times, pauseAt: 0 }) };
  return awaitObjects(oneLook, release.client, readinessInput(objects)).then(
    () => true,
    (error) => {
      if (error instanceof StepPaused || error instanceof Failure) return false;
      throw error;
    },
  );
}
