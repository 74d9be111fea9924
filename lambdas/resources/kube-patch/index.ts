import { kubePatch } from '../../contract/kube-patch.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { labelOf } from '../../kube/object.ts';
import { TransientFailure } from '../../runtime/errors.ts';
import { type Applied, defineResource } from '../../runtime/resource.ts';
import { withCluster, withClusterUnlessGone } from '../cluster-access.ts';
import { ARRIVAL_PATIENCE_MS, requireRef } from '../named-object.ts';
import {
  bury,
  claimFor,
  isBuried,
  isOvertaken,
  isReleasedBy,
  ownerOf,
  type PatchStep,
  pathToRestore,
  physicalIdOf,
} from './claim.ts';
import { commit, readTarget } from './commit.ts';
import { patching, restoring, staying } from './moves.ts';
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
  const { properties, request } = step;
  const ref = await requireRef(client, properties);
  const [path, patch, isLate] = await Promise.all([
    client.pathOf(ref),
    readPatch(client, ref, properties),
    isBuried(step, client),
  ]);
  let physicalId = path;
  if (isLate) return { physicalId };
  await leaveOldStateNamespace(step, client, path);

  const subject = { client, store: new RecordStore(client, properties.StateNamespace, path), ref };
  const exists = await commit(step, subject, async (target) => {
    physicalId = physicalIdOf(step, path, target.layers);
    if (isOvertaken(step, target.layers)) return staying(target);
    const move = await patching(target, patch, ownerOf(step), claimFor(step, physicalId, target.layers));
    step.fixId(physicalId);
    return move;
  });
  if (!exists) {
    const message = `${labelOf(ref)} does not exist. Check Name and Namespace, or depend on what creates it`;
    throw new TransientFailure(message, { patienceMs: ARRIVAL_PATIENCE_MS });
  }
  // A Delete leaves its mark and then looks for our record; we have written our record and now look for its mark.
  if (request.RequestType === 'Create' && (await isBuried(step, client))) {
    await commit(step, subject, async (target) =>
      isOvertaken(step, target.layers) ? staying(target) : restoring(target, ownerOf(step)),
    );
  }
  return { physicalId };
}

async function remove(step: PatchStep, client: KubeClient): Promise<void> {
  const path = await pathToRestore(step, client);
  if (!path) return;
  const subject = { client, store: new RecordStore(client, step.properties.StateNamespace, path) };
  await bury(step, client, (await readTarget(subject)).target?.layers ?? []);
  await commit(step, subject, async (target) =>
    isReleasedBy(step, target.layers) ? restoring(target, ownerOf(step)) : staying(target),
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
