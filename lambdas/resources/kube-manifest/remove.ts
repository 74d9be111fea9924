// Every way in which a manifest's objects leave: Delete, pruning, and the leftovers of a superseded request.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { keyOf } from '../../kube/object.ts';
import { NotYet } from '../../runtime/clock.ts';
import { applyUsers } from '../../state/aws-auth/users.ts';
import { sweepBackups } from '../../state/backups.ts';
import { type Claimant, ownershipOf, sameResource } from '../../state/claims.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { inventoriesOf } from '../../state/inventory-record.ts';
import { resourceIdOf } from '../../state/names.ts';
import type { Removal } from '../lifecycle/inventoried.ts';
import { isMadeUp } from '../lifecycle/physical-id.ts';
import { type Desired, refOnly } from './desired.ts';
import { type ManifestContext, removerOf } from './ownership.ts';

/** CloudFormation starts independent resources together. One that takes over a pruned object gets this long to say so. */
const SIBLING_GRACE_MS = 4000;

export const MANIFEST_REMOVAL: Removal<KubeManifestProperties> = {
  isMadeUp: ({ request }) => isMadeUp(request.PhysicalResourceId),

  async remove(context, generation) {
    const { step, client, inventory } = context;
    const { OnDelete, StateNamespace } = step.properties;
    const withBackups = await removeObjects(client, generation.objects, {
      ...removerOf(context, inventory.claimant(generation), { hasFailed: !generation.committed }),
      assertCurrent: () => inventory.assertCurrent(),
    });
    // The search takes longer the more Secrets a namespace has, and a stray backup goes with its object anyway.
    const wasCutShort = !generation.committed || inventory.olderMayBeWriting || step.deadSteps.length > 0;
    await sweepBackups(
      client,
      inventory.claimant(generation),
      wasCutShort ? generation.objects : withBackups,
      StateNamespace,
    );
    if (generation.data?.users && OnDelete !== 'Retain') await applyUsers(step, client, undefined, generation.id);
  },
};

export function droppedFrom(generation: Pick<Generation, 'objects'>, desired: Desired[]): Entry[] {
  const wanted = new Set(desired.map(keyOf));
  return generation.objects.filter((entry) => !wanted.has(keyOf(entry)));
}

export async function prune(context: ManifestContext, generation: Generation, desired: Desired[]): Promise<void> {
  const { step, client, inventory } = context;
  const dropped = droppedFrom(generation, desired);
  if (dropped.length === 0) return;
  const { startedAt, deadline } = step.clock.times;
  const graceEndsAt = startedAt + Math.min(SIBLING_GRACE_MS, (deadline - startedAt) / 4);
  const nextOwners = await step.clock.until(async () => {
    const wanted = await wantedBySiblings(context);
    const isOver = Date.now() >= graceEndsAt || dropped.every((entry) => wanted.has(keyOf(entry)));
    return isOver ? wanted : new NotYet('Pruning has not begun');
  });
  await removeObjects(client, dropped, {
    ...removerOf(context, inventory.claimant(generation), { hasFailed: false, pruned: true, nextOwners }),
    assertCurrent: () => inventory.assertCurrent(),
  });
}

/** Takes back what a superseded request wrote after the newer one had looked, and that the newer one does not want. */
export async function removeStrays(context: ManifestContext, desired: Desired[], wanted: Generation[]): Promise<void> {
  const { step, client, inventory } = context;
  const live = await readMany(client, desired, { metadataOnly: true });
  const self = resourceIdOf(step.request);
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
    await removeObjects(
      client,
      found.map(({ object }) => refOnly(object)),
      removerOf(context, inventory.claimant({ token }), { hasFailed: token === inventory.token }),
    );
  }
  await sweepBackups(client, self, desired, step.properties.StateNamespace);
}

/** Which other resource of the stack is, at this moment, about to apply each object. By `keyOf`. */
async function wantedBySiblings({ step, client }: ManifestContext): Promise<Map<string, Claimant>> {
  const self = resourceIdOf(step.request);
  const all = await inventoriesOf(client, step.properties.StateNamespace, self.stack);
  const busy = all.filter((record) => !record.settled && !sameResource(record, self));
  return new Map(
    busy.flatMap(({ stack, resource, generations }) =>
      generations.flatMap(({ token, objects }) =>
        objects
          .filter(({ uid }) => !uid)
          .map((entry) => [keyOf(entry), { stack, resource, generation: token }] as const),
      ),
    ),
  );
}
