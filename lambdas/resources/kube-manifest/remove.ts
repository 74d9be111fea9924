// How all of a manifest's objects leave: at a Delete, and as the leftovers of a superseded request.
import pMap from 'p-map';
import { onStatus } from '../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type Collection, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { orElse } from '../../runtime/errors.ts';
import { applyUsers } from '../../state/aws-auth/users.ts';
import { claimOf, ownershipOf, sameResource } from '../../state/claims.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import { leaving, removerOf } from '../../state/deletion/remover.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { resourceIdOf, STACK_NAME_LABEL, stackNameLabel } from '../../state/names.ts';
import { holdingOf, termsOf } from '../lifecycle/context.ts';
import { completed, replayOn } from '../lifecycle/replaying.ts';
import { desiredObjects, refOnly } from './desired.ts';
import type { ManifestContext } from './ownership.ts';
import { readSource } from './source.ts';
import type { Survey } from './survey.ts';

export async function removeManifest(
  context: ManifestContext,
  generation: Generation,
  journal: Journal | undefined,
): Promise<void> {
  const { step, client, inventory } = context;
  const { objects } = generation;
  if (journal) {
    const isJustMade = (): boolean => inventory.classification.isJustMade === true;
    // What it took is the resource's only for as long as it bears the claim.
    const added = objects.map((entry) => (journal.taken[keyOf(entry)] ? refOnly(entry) : entry));
    await replayOn(context, holdingOf(context, generation), await completed(context, generation, journal), {
      held: [],
      added,
      isJustMade,
    });
  } else {
    const remover = removerOf(holdingOf(context, generation), termsOf(context));
    await removeObjects(client, leaving(objects, remover), { assertCurrent: () => inventory.record.assertCurrent() });
  }
  if (generation.data?.users && step.properties.OnDelete !== 'Retain')
    await applyUsers(step, client, undefined, generation.id);
}

/** Takes back what a superseded request wrote after the newer one had looked, and that the newer one does not want. */
export async function removeStrays(survey: Survey, journal: Journal | undefined, wanted: Generation[]): Promise<void> {
  const { client, inventory, desired, generation, claims } = survey;
  const listed = new Set(wanted.find(({ token }) => token === generation.token)?.objects.map(keyOf));
  const unwanted = desired.filter((object) => !listed.has(keyOf(object))).map(refOnly);
  const live = await readMany(client, unwanted, { metadataOnly: true });
  const added = unwanted.filter((entry) => {
    const stored = live.get(keyOf(entry));
    return stored && claimOf(ownershipOf(stored), claims.claimant);
  });
  if (added.length === 0) return;
  // A step that died may have written them, and the journal that it kept is gone.
  const own = journal ?? { token: inventory.token, generation: generation.token, taken: {}, endedAt: 0 };
  await replayOn(
    survey,
    holdingOf(survey, generation),
    { ...own, pages: undefined },
    { held: [], added, isSuperseded: true },
  );
}

/** By the manifest, or if that cannot be had, by the stack's label. */
export async function leftoversOf({ step, client }: ManifestContext): Promise<string[]> {
  const { request, properties } = step;
  const byManifest = async (): Promise<KubeObject[]> => {
    const namespace = properties.Namespace ?? client.connection.namespace;
    const desired = await desiredObjects(client, await readSource(step, properties), {
      request,
      namespace,
      assumeServed: true,
    });
    return [...(await readMany(client, desired, { metadataOnly: true })).values()];
  };
  const byLabel = async (): Promise<KubeObject[]> => {
    const options = {
      labelSelector: `${STACK_NAME_LABEL}=${stackNameLabel(request.StackId)}`,
      metadataOnly: true,
      optional: true,
    };
    const list = (type: Collection): Promise<KubeObject[]> =>
      client.list(type, options).catch(onStatus([400, 403, 405], []));
    return (await pMap(await client.discovery.all(), list, { concurrency: PARALLEL_CALLS })).flat();
  };
  const found = (await byManifest().catch(orElse(undefined))) ?? (await byLabel());
  const isClaimed = (object: KubeObject): boolean =>
    !object.metadata.deletionTimestamp &&
    ownershipOf(object)?.claims.some((claim) => sameResource(claim, resourceIdOf(request))) === true;
  return properties.OnDelete === 'Retain' ? [] : found.filter(isClaimed).map(refOf).map(labelOf);
}
