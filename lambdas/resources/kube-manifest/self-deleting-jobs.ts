// A Job with `ttlSecondsAfterFinished` may be gone by the next step, which must then not run it a second time.

import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, keyOf, type ObjectRef } from '../../kube/object.ts';
import { jobsSeenSince } from '../../kube/readiness/events.ts';
import { deletesItself } from '../../kube/self-deleting.ts';
import type { Step } from '../../runtime/resource.ts';
import type { Entry, Generation, Inventory } from '../../state/inventory.ts';
import { type Desired, refOnly } from './desired.ts';

export class SelfDeletingJobs {
  readonly #step: Step;
  readonly #client: KubeClient;
  readonly #inventory: Inventory;
  readonly #generation: Generation;
  /** The UIDs of those that this request has run, by `keyOf`. */
  readonly #ran: Map<string, string | undefined>;

  constructor(step: Step, client: KubeClient, inventory: Inventory, generation: Generation) {
    this.#step = step;
    this.#client = client;
    this.#inventory = inventory;
    this.#generation = generation;
    const ran = generation.objects.filter(({ ranFor }) => ranFor === inventory.token);
    this.#ran = new Map(ran.map((entry) => [keyOf(entry), entry.uid]));
  }

  async hasRun(desired: Desired, live: KubeObject | undefined): Promise<boolean> {
    if (!deletesItself(desired.body)) return false;
    const isGone = !live || live.metadata.deletionTimestamp !== undefined;
    if (isGone && !this.#ran.has(keyOf(desired)) && this.#step.deadSteps.length > 0) await this.#lookForTraces(desired);
    return this.#ran.has(keyOf(desired));
  }

  async record(desired: Desired, stored: KubeObject): Promise<void> {
    if (!deletesItself(desired.body)) return;
    this.#ran.set(keyOf(desired), stored.metadata.uid);
    const note = ({ objects }: Generation): void => {
      Object.assign(objects.find((entry) => keyOf(entry) === keyOf(desired)) ?? {}, this.noteOn(desired));
    };
    await this.#inventory.amend(this.#generation.id, note);
  }

  /** What the inventory says of a Job that has run. */
  noteOn(ref: ObjectRef): Partial<Entry> {
    return this.#ran.has(keyOf(ref)) ? { uid: this.#ran.get(keyOf(ref)), ranFor: this.#inventory.token } : {};
  }

  toAwait(desired: Desired[]): { ref: ObjectRef; uid?: string }[] {
    return desired
      .filter(({ body }) => deletesItself(body))
      .map((job) => ({ ref: refOnly(job), uid: this.#ran.get(keyOf(job)) }));
  }

  /** A step may have died between creating the Job and recording that. Its Events outlive it. */
  async #lookForTraces(job: Desired): Promise<void> {
    const earlierUid = this.#generation.objects.find((entry) => keyOf(entry) === keyOf(job))?.uid;
    const seen = await jobsSeenSince(this.#client, job, this.#step.requestedAt);
    const uid = seen?.find((one) => one !== earlierUid);
    if (uid) this.#ran.set(keyOf(job), uid);
  }
}
