import { kubePatch } from '../../contract/kube-patch.ts';
import type { KubeClient } from '../../kube/client.ts';
import { labelOf } from '../../kube/object.ts';
import { TransientFailure } from '../../runtime/errors.ts';
import { type Applied, defineResource } from '../../runtime/resource.ts';
import { withCluster, withClusterUnlessGone } from '../cluster-access.ts';
import { ARRIVAL_PATIENCE_MS, requireRef } from '../named-object.ts';
import { isOvertaken, isReleasedBy, ownerOf, type PatchStep, pathToRestore, physicalIdOf } from './claim.ts';
import { commit } from './commit.ts';
import { patching, restoring } from './moves.ts';
import { readPatch } from './patch.ts';
import { planPatch } from './plan.ts';
import { RecordStore } from './record.ts';

export const kubePatchResource = defineResource({
  contract: kubePatch,
  apply: (step) => withCluster(step, step.properties, (client) => apply(step, client)),
  remove: (step) => withClusterUnlessGone(step, step.properties, (client) => remove(step, client)),
  plan: planPatch,
});

async function apply(step: PatchStep, client: KubeClient): Promise<Applied> {
  const { properties, requestedAt } = step;
  const ref = await requireRef(client, properties);
  const [path, patch] = await Promise.all([client.pathOf(ref), readPatch(client, ref, properties)]);
  await leaveOldStateNamespace(step, client, path);

  let physicalId = path;
  const store = new RecordStore(client, properties.StateNamespace, path);
  const exists = await commit(step, { client, store, ref }, async (target) => {
    physicalId = physicalIdOf(step, path, target.layers);
    if (isOvertaken(step, target.layers)) return { layersAfter: () => target.layers };
    const move = await patching(target, patch, ownerOf(step), { physicalId, requestedAt });
    step.fixId(physicalId);
    return move;
  });
  if (exists) return { physicalId };
  throw new TransientFailure(`${labelOf(ref)} does not exist. Check Name and Namespace, or depend on what creates it`, {
    patienceMs: ARRIVAL_PATIENCE_MS,
  });
}

async function remove(step: PatchStep, client: KubeClient): Promise<void> {
  const path = await pathToRestore(step, client);
  if (!path) return;
  await commit(
    step,
    { client, store: new RecordStore(client, step.properties.StateNamespace, path) },
    async (target) =>
      isReleasedBy(step, target.layers) ? restoring(target, ownerOf(step)) : { layersAfter: () => target.layers },
  );
}

/** Otherwise the new record would take our own values for the original ones. */
async function leaveOldStateNamespace(step: PatchStep, client: KubeClient, path: string): Promise<void> {
  const old = step.oldProperties?.StateNamespace;
  if (!old || old === step.properties.StateNamespace) return;
  await commit(step, { client, store: new RecordStore(client, old, path) }, (target) =>
    restoring(target, ownerOf(step)),
  );
}
