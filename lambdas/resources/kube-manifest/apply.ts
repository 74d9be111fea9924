// Create and Update.
import { groupKind, JOB, keyOf } from '../../kube/object.ts';
import { awaitObjects, compileWaits, type Waits } from '../../kube/wait/await-objects.ts';
import { replaceStuckPods } from '../../kube/wait/stuck-pods.ts';
import { StepPaused } from '../../runtime/errors.ts';
import type { Applied } from '../../runtime/resource.ts';
import { applyUsers } from '../../state/aws-auth/users.ts';
import { sweepBackups } from '../../state/backups.ts';
import { NotOurs, ownershipOf } from '../../state/claims.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { withCluster } from '../cluster-access.ts';
import { phasesOf, type Work } from '../lifecycle/inventoried.ts';
import { applyInPhases } from '../lifecycle/phases.ts';
import { attributesOf } from './attributes.ts';
import { checkManifest } from './checks.ts';
import { type Desired, refOnly } from './desired.ts';
import { foreignInRollback, giveBack, NOT_OURS } from './foreign.ts';
import { MANIFEST_REMOVAL, prune, removeStrays } from './remove.ts';
import { rollOut, startDryRuns } from './rollout.ts';
import { SelfDeletingJobs } from './self-deleting-jobs.ts';
import { readSource } from './source.ts';
import { type ManifestStep, type Survey, survey } from './survey.ts';
import { answerIfUntouched } from './untouched.ts';
import { ObjectWriter } from './writer.ts';

export async function applyManifest(step: ManifestStep): Promise<Applied> {
  const { properties, oldProperties } = step;
  const untouched =
    oldProperties &&
    properties.Url &&
    (await withCluster(step, properties, (client) => answerIfUntouched(step, client)));
  if (untouched) return untouched;
  const source = await readSource(step, properties);
  return applyInPhases(step, async (client) => {
    const found = await survey(step, client, source);
    return phasesOf(found, MANIFEST_REMOVAL, new ManifestWork(found));
  });
}

class ManifestWork implements Work {
  readonly id: string;
  readonly #survey: Survey;
  readonly #writer: ObjectWriter;
  #waits: Waits = [];
  /** The desired objects that a rollback leaves to their new owners. */
  #foreign: Desired[] = [];
  /** Set once all is applied. */
  #entries: Entry[] | undefined;

  constructor(found: Survey) {
    const { step, inventory } = found;
    // What an Update was allowed to recreate, its rollback has to recreate too.
    const Recreate = step.properties.Recreate || (inventory.undoesLastRequest && step.oldProperties?.Recreate === true);
    this.id = found.id;
    this.#survey = found;
    this.#writer = new ObjectWriter(found, Recreate);
  }

  contents(): ReturnType<Work['contents']> {
    const { step, desired, claims } = this.#survey;
    const data = { users: step.properties.Users !== undefined, namedAfter: claims.claimant.namedAfter };
    return { objects: this.#entries ?? desired.map(refOnly), data };
  }

  async check(): Promise<void> {
    const { step, desired, live, claims } = this.#survey;
    this.#waits = compileWaits(step.properties, desired.map(refOnly));
    this.#foreign = foreignInRollback(this.#survey);
    await checkManifest(this.#survey);
    for (const object of this.#ours) {
      const current = live.get(keyOf(object));
      if (!current?.metadata.deletionTimestamp) claims.ownershipAfter(object, current);
    }
    if (!step.checkpoint.rollout) startDryRuns({ writer: this.#writer, live }, this.#ours);
  }

  async apply(generation: Generation): Promise<Applied> {
    const { step, client, inventory, desired, live, id } = this.#survey;
    const { Users, Wait, OwnAdopted } = step.properties;
    if (Users) await inventory.amend(id, (own) => Object.assign(own, { data: { ...own.data, users: true } }));
    await giveBack(this.#survey, this.#foreign);
    const ours = this.#ours;
    const jobs = new SelfDeletingJobs(step, client, inventory, generation);
    await rollOut({ step, client, writer: this.#writer, jobs, live }, ours).catch((error) => {
      if (!(error instanceof NotOurs) || inventory.direction() !== 'rollback') throw error;
      // Someone made the object again just now. The next step sees that in time, and leaves it alone.
      throw new StepPaused(error.message);
    });
    if (Users || generation.data?.users) {
      const revokes = OwnAdopted && step.request.RequestType === 'Update' && inventory.direction() === 'forward';
      await applyUsers(step, client, Users, id, revokes);
    }

    // A rollback must not hang on what was unwell before the Update, or on what is no longer ours.
    const awaited = inventory.hasNothingToUndo ? [] : ours;
    if (step.request.RequestType === 'Update') await replaceStuckPods(client, awaited);
    const keys = new Set(awaited.map(keyOf));
    const waited = await awaitObjects(step, client, {
      ready: awaited.filter((object) => Wait ?? groupKind(object) === JOB).map(refOnly),
      waits: this.#waits.filter(({ ref, attribute }) => attribute || keys.has(keyOf(ref))),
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

  async prune(generation: Generation): Promise<void> {
    const { step, client, inventory, desired } = this.#survey;
    await prune(this.#survey, generation, desired);
    // Only a write that was cut short can have left a backup that no claim refers to.
    if (step.deadSteps.length > 0 || inventory.olderMayBeWriting || generation.objects.length > desired.length) {
      await sweepBackups(client, inventory.claimant(generation), generation.objects, step.properties.StateNamespace);
    }
  }

  async undo(wanted: () => Promise<Generation[]>): Promise<void> {
    await removeStrays(this.#survey, this.#survey.desired, await wanted());
  }

  get #ours(): Desired[] {
    return this.#survey.desired.filter((object) => !this.#foreign.includes(object));
  }

  #entryOf(object: Desired): Entry {
    if (this.#foreign.includes(object)) return { ...refOnly(object), uid: NOT_OURS };
    const stored = this.#survey.live.get(keyOf(object));
    const adopted = (stored && ownershipOf(stored)?.origin === 'adopted') || undefined;
    return { ...refOnly(object), uid: stored?.metadata.uid, adopted };
  }
}
