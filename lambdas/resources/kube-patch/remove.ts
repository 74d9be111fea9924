// Delete: takes this resource's patch off its object.
import type { KubeClient } from '../../kube/client/client.ts';
import { isSuperseded, stampOf } from '../../state/fence.ts';
import { resourceIdOf } from '../../state/names.ts';
import { fenceIn, type Layer } from '../../state/patches/layers.ts';
import { patchRecordStore } from '../../state/patches/record.ts';
import { TombstoneStore } from '../../state/tombstones.ts';
import { withClusterUnlessGone } from '../cluster-access.ts';
import { isMadeUp } from '../lifecycle/physical-id.ts';
import { noChange } from './changes.ts';
import { ownClaim, type PatchStep, pathToRestore } from './identity.ts';
import { takingOff } from './restore-patch.ts';
import { changeTarget, readTarget } from './write.ts';

export function deletePatch(step: PatchStep): Promise<void> {
  return withClusterUnlessGone(step, step.properties, async (client) => {
    const id = step.request.PhysicalResourceId;
    const path = await pathToRestore(step, client);
    if (path) await removePatch(step, client, path, isMadeUp(id) ? undefined : id);
  });
}

/** With `physicalId`, only the patch that has this id goes: the resource may have got another for the same object. */
export async function removePatch(
  step: PatchStep,
  client: KubeClient,
  path: string,
  physicalId?: string,
): Promise<void> {
  const { StateNamespace } = step.properties;
  const subject = { client, store: patchRecordStore(client, StateNamespace, path) };
  const mayRemove = (layers: Layer[]): boolean => {
    const claim = ownClaim(step, layers);
    return !isSuperseded(stampOf(step), fenceIn(claim)) && (!physicalId || claim?.physicalId === physicalId);
  };
  const tombstones = new TombstoneStore(client, StateNamespace, resourceIdOf(step.request));
  const requestsIn = (layers: Layer[]): string[] => ownClaim(step, layers)?.requests ?? [];
  const bury = (requests: string[]): Promise<void> =>
    tombstones.write({ deletedAt: step.requestedAt, requests, paths: [path] });
  // The tombstone comes first, to stop a request that is late or still running.
  const first = (await readTarget(subject)).target?.layers ?? [];
  if (mayRemove(first)) await bury(requestsIn(first));
  await changeTarget(step, subject, async (target) => {
    if (!mayRemove(target.layers)) return noChange(target);
    const newer = requestsIn(target.layers).filter((request) => !requestsIn(first).includes(request));
    if (newer.length > 0) await bury(newer);
    return takingOff(step, target);
  });
}
