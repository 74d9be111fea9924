// Every way in which a manifest's objects leave: Delete, pruning, and the leftovers of requests that were cut short.
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { keyOf } from '../../kube/object.ts';
import { NotYet } from '../../runtime/clock.ts';
import { sweepAsides } from '../../state/backups.ts';
import { ownershipOf, sameResource } from '../../state/claims.ts';
import { releaseObjects } from '../../state/deletion/remove.ts';
import { type Entry, type Generation, Inventory } from '../../state/inventory.ts';
import { applyUsers } from '../aws-auth.ts';
import { withClusterUnlessGone } from '../cluster-access.ts';
import { wantedBySuccessor } from '../lifecycle.ts';
import { type Desired, refOnly } from './desired.ts';
import { isMadeUp } from './identity.ts';
import type { ManifestStep, Survey } from './survey.ts';

/** CloudFormation starts independent resources together. One that takes over a pruned object gets this long to say so. */
const HEIR_GRACE_MS = 4000;

export function removeManifest(step: ManifestStep): Promise<void> {
  return withClusterUnlessGone(step, step.properties, async (client) => {
    const inventory = await Inventory.open(step, client, step.properties.StateNamespace);
    await removeGenerations(
      step,
      client,
      inventory,
      await inventory.beginDelete(isMadeUp(step.request.PhysicalResourceId)),
    );
  });
}

export function droppedFrom(generation: Pick<Generation, 'objects'>, desired: Desired[]): Entry[] {
  const wanted = new Set(desired.map(keyOf));
  return generation.objects.filter((entry) => !wanted.has(keyOf(entry)));
}

export async function prune(
  step: ManifestStep,
  client: KubeClient,
  inventory: Inventory,
  generation: Generation,
  desired: Desired[],
): Promise<void> {
  const dropped = droppedFrom(generation, desired);
  if (dropped.length === 0) return;
  const { startedAt, deadline } = step.clock.times;
  const graceEndsAt = startedAt + Math.min(HEIR_GRACE_MS, (deadline - startedAt) / 4);
  const heirs = await step.clock.until(async () => {
    const intents = await inventory.siblingIntents();
    const isOver = Date.now() >= graceEndsAt || dropped.every((entry) => intents.has(keyOf(entry)));
    return isOver ? intents : new NotYet('Pruning has not begun');
  });
  await releaseObjects(client, dropped, {
    claimant: inventory.claimant(generation),
    policy: step.properties.OnDelete,
    isRollback: false,
    pruned: true,
    heirs,
    assertCurrent: () => inventory.assertCurrent(),
  });
}

/** Takes back what this request wrote after a newer one had passed by, and that the newer one does not want. */
export async function undoOvertaken(
  step: ManifestStep,
  client: KubeClient,
  { inventory, desired }: Survey,
): Promise<void> {
  const wanted = await wantedBySuccessor(step, inventory);
  const live = await readMany(client, desired, { metadataOnly: true });
  const self = inventory.claimant({ token: '' });
  const strays = desired.flatMap((object) => {
    const stored = live.get(keyOf(object));
    const isWanted = (token: string): boolean =>
      wanted.some(
        (generation) =>
          generation.token === token && generation.objects.some((entry) => keyOf(entry) === keyOf(object)),
      );
    const claims = (stored && ownershipOf(stored)?.claims) ?? [];
    return claims
      .filter((claim) => sameResource(claim, self) && !isWanted(claim.generation))
      .map(({ generation }) => ({ object, token: generation }));
  });
  for (const [token, found] of Map.groupBy(strays, (stray) => stray.token)) {
    await releaseObjects(
      client,
      found.map(({ object }) => refOnly(object)),
      {
        claimant: inventory.claimant({ token }),
        policy: step.properties.OnDelete,
        isRollback: token === inventory.newToken,
      },
    );
  }
  await sweepAsides(client, self, desired, step.properties.StateNamespace);
  await inventory.discardOwnRecord();
}

export async function removeGenerations(
  step: ManifestStep,
  client: KubeClient,
  inventory: Inventory,
  generations: Generation[],
): Promise<void> {
  for (const generation of generations) {
    await releaseObjects(client, generation.objects, {
      claimant: inventory.claimant(generation),
      policy: step.properties.OnDelete,
      isRollback: !generation.committed,
      assertCurrent: () => inventory.assertCurrent(),
    });
    await sweepAsides(client, inventory.claimant(generation), generation.objects, step.properties.StateNamespace);
    if (generation.data?.users && step.properties.OnDelete !== 'Retain')
      await applyUsers(step, client, undefined, generation.id);
  }
  await inventory.forget(generations);
}
