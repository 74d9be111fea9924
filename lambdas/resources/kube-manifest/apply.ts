// A forward Create or Update.
import { groupKind, JOB, keyOf } from '../../kube/object.ts';
import { awaitObjects, compileWaits, type Waits } from '../../kube/wait/await-objects.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import type { Applied } from '../../runtime/resource.ts';
import { applyUsers } from '../../state/aws-auth/users.ts';
import { ownershipOf } from '../../state/claims.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import type { Sighting } from '../../state/journal/journal.ts';
import { type Contents, termsOf, type Work } from '../lifecycle/context.ts';
import { attributesOf } from './attributes.ts';
import { checkManifest } from './checks.ts';
import { type Desired, refOnly } from './desired.ts';
import { removeStrays } from './remove.ts';
import { rollOut, startDryRuns } from './rollout.ts';
import { SelfDeletingJobs } from './self-deleting-jobs.ts';
import type { Survey } from './survey.ts';
import { ObjectWriter } from './writer.ts';

export class ManifestWork implements Work {
  readonly id: string;
  readonly savesPruned = true;
  readonly #survey: Survey;
  readonly #writer: ObjectWriter;
  #waits: Waits = [];
  #journal: Journal | undefined;
  /** Set once all is applied. */
  #entries: Entry[] | undefined;

  constructor(found: Survey) {
    this.id = found.id;
    this.#survey = found;
    this.#writer = new ObjectWriter(found);
  }

  contents(): Contents {
    const { step, desired, claims } = this.#survey;
    const data = { users: step.properties.Users !== undefined, namedAfter: claims.claimant.namedAfter };
    return { objects: this.#entries ?? desired.map(refOnly), data };
  }

  async check(): Promise<Sighting> {
    const { step, desired, live, claims } = this.#survey;
    this.#waits = compileWaits(step.properties, desired.map(refOnly));
    await checkManifest(this.#survey);
    const sighting: Required<Sighting> = { taken: {}, absent: [] };
    for (const object of desired) {
      const current = live.get(keyOf(object));
      if (!current || current.metadata.deletionTimestamp) {
        sighting.absent.push(keyOf(object));
        continue;
      }
      const { taken } = await claims.claim(object, current);
      if (taken) sighting.taken[keyOf(object)] = taken;
    }
    startDryRuns({ step, writer: this.#writer, live }, desired);
    return sighting;
  }

  async apply(generation: Generation, journal: Journal): Promise<Applied> {
    const { step, client, inventory, desired, live, id } = this.#survey;
    const { Users, Wait } = step.properties;
    this.#journal = journal;
    if (Users) await inventory.amend(id, (own) => Object.assign(own, { data: { ...own.data, users: true } }));
    const jobs = new SelfDeletingJobs(step, client, inventory, generation);
    await rollOut({ step, client, writer: this.#writer, jobs, live }, desired);
    if (Users || generation.data?.users) {
      const revokes = step.request.RequestType === 'Update' && termsOf(this.#survey).ownsAdopted;
      await applyUsers(step, client, Users, id, revokes);
    }

    if (step.request.RequestType === 'Update') await replaceStuckPods(client, desired);
    const waited = await awaitObjects(step, client, {
      ready: desired.filter((object) => Wait ?? groupKind(object) === JOB).map(refOnly),
      waits: this.#waits,
      known: [...live.values()],
      selfDeleting: jobs.toAwait(desired),
    });
    this.#entries = desired.map((object) => ({ ...this.#entryOf(object), ...jobs.noteOn(object) }));
    const { attributes, spareAttributes } = attributesOf(desired, live);
    return {
      physicalId: id,
      attributes: { ...attributes, ...waited.attributes },
      spareAttributes,
      noEcho: waited.noEcho,
    };
  }

  async retract(wanted: () => Promise<Generation[]>): Promise<void> {
    await removeStrays(this.#survey, this.#journal, await wanted());
  }

  #entryOf(object: Desired): Entry {
    const stored = this.#survey.live.get(keyOf(object));
    const adopted = (stored && ownershipOf(stored)?.origin === 'adopted') || undefined;
    return { ...refOnly(object), uid: stored?.metadata.uid, adopted };
  }
}
