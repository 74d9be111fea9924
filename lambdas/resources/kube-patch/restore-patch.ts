// `RestorePatch`, for a patch that another tool may have applied first. Nothing recorded what that one overwrote.

import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { keysOfPointer, valueAt } from '../../kube/fields.ts';
import { type ObjectRef, refOf } from '../../kube/object.ts';
import type { Patch } from '../../kube/parsing/patch.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure, isFinal } from '../../runtime/errors.ts';
import { directionOf } from '../../state/classify.ts';
import { differences } from '../../state/patches/edits.ts';
import { type LayerClaim, withoutClaim } from '../../state/patches/layers.ts';
import { adopting, type Change, dryRun, patching, restoring, type Target } from './changes.ts';
import { ownerOf, type PatchStep } from './identity.ts';
import { readPatch, sendPatch } from './patch.ts';

export async function readRestorePatch(
  step: PatchStep,
  client: KubeClient,
  ref: ObjectRef,
): Promise<Patch | undefined> {
  const { RestorePatch, PatchType } = step.properties;
  if (RestorePatch === undefined) return undefined;
  // The CDK requires one, so its apps say "nothing" with an empty map, whatever the type.
  const text = typeof RestorePatch === 'string' ? RestorePatch : canonicalJson(RestorePatch);
  if (['{}', '[]'].includes(text.trim())) return { type: 'json', body: [] };
  return readPatch(client, ref, { Patch: RestorePatch, PatchType }).catch((error) => {
    throw isFinal(error) ? new Failure(`RestorePatch: ${error.message}`, { cause: error }) : error;
  });
}

/** As `patching`, but with `restore` a new resource's patch may be on the object already. */
export async function patchingOnce(
  target: Target,
  patch: Patch,
  restore: Patch | undefined,
  owner: string,
  claim: LayerClaim,
): Promise<Change> {
  const isKnown = target.layers.some((layer) => owner in layer.claims || layer.patch === digest(patch));
  const isThere = restore && !isKnown && (await isOnObject(target, patch, restore));
  return (isThere ? adopting : patching)(target, patch, owner, claim);
}

/** Only a JSON patch needs to know: sent again, it would append twice or fail. */
async function isOnObject(target: Target, patch: Patch, restore: Patch): Promise<boolean> {
  if (patch.type !== 'json' || restore.type !== 'json') return false;
  if (patch.body.every((operation) => isDone(operation, target.live))) return true;
  const leavesAsIs = async (first: Json[], second: Json[]): Promise<boolean> => {
    const both: Patch = { type: 'json', body: [...first, ...second] };
    const result = await sendPatch(target.client, target.live, both, { dryRun: true }).catch(
      onStatus([400, 422], undefined),
    );
    return result !== undefined && differences(target.live, result).paths.length === 0;
  };
  // Putting an item into a list and taking it out again changes nothing either way, so the first test is not enough.
  return (await leavesAsIs(restore.body, patch.body)) && !(await leavesAsIs(patch.body, restore.body));
}

function isDone(operation: Json, live: JsonObject): boolean {
  if (!isJsonObject(operation)) return false;
  const keys = keysOfPointer(String(operation.path));
  const parent = valueAt(live, keys.slice(0, -1));
  if (operation.op === 'test') return true;
  if (operation.op === 'remove') return valueAt(live, keys) === undefined;
  if (operation.op !== 'add' && operation.op !== 'replace') return false;
  const candidates = operation.op === 'add' && Array.isArray(parent) ? parent : [valueAt(live, keys)];
  return candidates.some((value) => canonicalJson(value) === canonicalJson(operation.value));
}

/** Takes the resource's patch off. A rollback puts back only what the resource itself overwrote. */
export async function takingOff(step: PatchStep, target: Target): Promise<Change> {
  const owner = ownerOf(step);
  const { layers } = withoutClaim({ object: target.live, layers: target.layers }, owner);
  // Otherwise a renamed resource still wants the same patch.
  const isLast = layers.length < target.layers.length;
  const isWanted = isLast && step.properties.RestorePatch !== undefined && directionOf(step.stack) === 'forward';
  const restore = isWanted && (await readRestorePatch(step, target.client, refOf(target.live)));
  return restore ? { write: await dryRun(target, restore), layersAfter: () => layers } : restoring(target, owner);
}
