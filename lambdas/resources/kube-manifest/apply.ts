import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, JOB, keyOf } from '../../kube/object.ts';
import { awaitObjects, compileWaits } from '../../kube/wait/await-objects.ts';
import { digest } from '../../runtime/digest.ts';
import type { Applied } from '../../runtime/resource.ts';
import { sweepAsides } from '../../state/backups.ts';
import { ownershipOf } from '../../state/claims.ts';
import { type Entry, Superseded } from '../../state/inventory.ts';
import { applyUsers } from '../aws-auth.ts';
import { withCluster } from '../cluster-access.ts';
import { removeAbandoned, withOutcomeRecorded } from '../lifecycle.ts';
import { attributesOf } from './attributes.ts';
import { prune, removeGenerations, undoOvertaken } from './clean-up.ts';
import { type Desired, refOnly } from './desired.ts';
import { rollOut } from './rollout.ts';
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
  return withCluster(step, properties, async (client) => {
    const found = await survey(step, client, source);
    return withOutcomeRecorded(
      step,
      found.inventory,
      () => converge(step, client, found),
      () => undoOvertaken(step, client, found),
    );
  });
}

async function converge(step: ManifestStep, client: KubeClient, found: Survey): Promise<Applied> {
  const { properties } = step;
  const { desired, live, inventory, id, formerInventory } = found;
  if (inventory.isSuperseded) throw new Superseded();
  const waits = compileWaits(properties, desired.map(refOnly));
  // What an Update was allowed to recreate, its rollback has to recreate too.
  const Recreate = properties.Recreate || (inventory.undoesLastRequest && step.oldProperties?.Recreate === true);
  const writer = new ObjectWriter(client, inventory, { ...properties, Recreate }, found.generation);
  for (const object of desired) {
    const current = live.get(keyOf(object));
    if (!current?.metadata.deletionTimestamp) writer.claim(object, current);
  }

  const moved = formerInventory?.named;
  const generation = await inventory.begin(id, desired.map(refOnly), moved);
  if (moved) await formerInventory.forget([moved]);
  if (properties.Users) await inventory.amend(id, (own) => Object.assign(own, { data: { users: true } }));
  const jobs = new SelfDeletingJobs(step, client, inventory, generation);
  await rollOut({ step, client, writer, jobs, live }, desired);
  if (properties.Users || generation.data?.users) await applyUsers(step, client, properties.Users, id);

  const ready = desired.filter((object) => properties.Wait ?? groupKind(object) === JOB).map(refOnly);
  const waited = await awaitObjects(step, client, {
    ready,
    waits,
    known: [...live.values()],
    selfDeleting: jobs.toAwait(desired),
  });
  await prune(step, client, inventory, generation, desired);
  await removeAbandoned(step, { client, inventory, id }, removeGenerations);
  if (step.deadSteps.length > 0 || inventory.overtook || generation.objects.length > desired.length) {
    await sweepAsides(client, inventory.claimant(generation), generation.objects, properties.StateNamespace);
  }

  const entryOf = (object: Desired): Entry => {
    const stored = live.get(keyOf(object));
    const adopted = (stored && ownershipOf(stored)?.origin === 'adopted') || undefined;
    return { ...refOnly(object), uid: stored?.metadata.uid, adopted, ...jobs.noteOn(object) };
  };
  await inventory.commit(id, desired.map(entryOf), {
    users: properties.Users !== undefined,
    inputs: digest(step.request.ResourceProperties),
  });
  const { attributes, spareAttributes } = attributesOf(desired, live);
  return {
    physicalId: id,
    attributes: { ...attributes, ...waited.attributes },
    spareAttributes,
    noEcho: waited.noEcho,
  };
}
