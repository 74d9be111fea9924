// Works out, without writing, what a request does to a target and to its layers.
import type { JsonObject } from '../../contract/json.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import type { Patch } from '../../kube/parsing/patch.ts';
import { digest } from '../../runtime/digest.ts';
import { reportIrreversible, whyIrreversible } from '../../state/journal/restore.ts';
import { differences, isIntact } from '../../state/patches/edits.ts';
import {
  editsBetween,
  type Layer,
  type LayerClaim,
  type LayerJournal,
  withJournalUndone,
  withoutClaim,
  withoutLayers,
} from '../../state/patches/layers.ts';
import type { Path } from '../../state/patches/paths.ts';
import { merged, rebased, sendPatch, turning } from './patch.ts';

export interface Target {
  client: KubeClient;
  live: KubeObject;
  layers: Layer[];
}

export interface Change {
  /** Absent when the object stays as it is. `expected` comes from a dry run. */
  write?: { patch: Patch; expected: KubeObject };
  layersAfter(result: JsonObject): Layer[];
}

/** Puts `patch` on top, in place of the one that `owner` had. */
export async function patching(target: Target, patch: Patch, owner: string, claim: LayerClaim): Promise<Change> {
  const { live, layers } = target;
  const id = digest(patch);
  const isInEffect = (layer: Layer, object: JsonObject): boolean =>
    layer.patch === id && layer.edits.every((edit) => isIntact(edit, object));
  const joining = (all: Layer[], same: Layer): Layer[] =>
    all.map((layer) => (layer === same ? { ...layer, claims: { ...layer.claims, [owner]: claim } } : layer));
  // Sent twice, a JSON patch would append twice, so the same patch is joined rather than repeated.
  const own = layers.find((layer) => owner in layer.claims && isInEffect(layer, live));
  if (own) return { layersAfter: () => joining(layers, own) };
  const base = withoutClaim({ object: live, layers }, owner);
  const same = base.layers.find((layer) => isInEffect(layer, base.object));
  if (same)
    return { write: await dryRun(target, turning(live, base.object)), layersAfter: () => joining(base.layers, same) };

  const wanted = base.layers.length > 0 ? await pathsSetBy(patch, withoutLayers(base), target) : [];
  return {
    write: await dryRun(target, rebased(patch, base.object, live)),
    layersAfter: (result) => [
      ...base.layers,
      { ...editsBetween(base.object, result, wanted), patch: id, claims: { [owner]: claim } },
    ],
  };
}

export async function restoring(target: Target, owner: string): Promise<Change> {
  const { object, layers } = withoutClaim({ object: target.live, layers: target.layers }, owner);
  return { write: await dryRun(target, turning(target.live, object)), layersAfter: () => layers };
}

/** Takes back the last Update of `owner`. What the cluster does not let go back stays, and is reported. */
export async function undoing(
  target: Target,
  owner: string,
  claim: LayerClaim,
  journal: LayerJournal,
): Promise<Change> {
  const { client, live } = target;
  const { object, layers } = withJournalUndone({ object: live, layers: target.layers }, owner, claim, journal);
  try {
    return { write: await dryRun(target, turning(live, object)), layersAfter: () => layers };
  } catch (error) {
    const why = whyIrreversible(error);
    if (why === undefined) throw error;
    reportIrreversible(client.scope.log, labelOf(refOf(live)), why);
    return reclaiming(target, owner, claim);
  }
}

/** Gives `owner` a layer for a patch that someone else has applied. It overwrote nothing. */
export function adopting({ layers }: Target, patch: Patch, owner: string, claim: LayerClaim): Change {
  return {
    layersAfter: () => [...layers, { edits: [], orders: [], patch: digest(patch), claims: { [owner]: claim } }],
  };
}

/** Changes only the claim of `owner`. */
export function reclaiming({ layers }: Target, owner: string, claim: LayerClaim): Change {
  const renewed = (layer: Layer): Layer => ({ ...layer, claims: { ...layer.claims, [owner]: claim } });
  return { layersAfter: () => layers.map((layer) => (owner in layer.claims ? renewed(layer) : layer)) };
}

export function noChange({ layers }: Target): Change {
  return { layersAfter: () => layers };
}

export async function dryRun({ client, live }: Target, patch: Patch): Promise<Change['write']> {
  if (patch.type === 'json' && patch.body.length === 0) return undefined;
  const expected = await sendPatch(client, live, patch, { dryRun: true });
  const { paths, orders } = differences(live, expected);
  return paths.length + orders.length > 0 ? { patch, expected } : undefined;
}

/** What the patch would change had nobody patched before it. A JSON patch that builds on another's does not apply there. */
async function pathsSetBy(patch: Patch, pristine: JsonObject, { client, live }: Target): Promise<Path[]> {
  const patched =
    patch.type === 'json'
      ? await sendPatch(client, live, rebased(patch, pristine, live), { dryRun: true }).catch(
          onStatus([400, 422], pristine),
        )
      : merged(pristine, patch);
  return differences(pristine, patched).paths;
}
