// The patches that lie on one object, oldest first. Any one can be pulled out, and the others stay in effect.
import type { JsonObject } from '../../contract/json.ts';
import type { Fence } from '../fence.ts';
import { differences, type Edits, editAt, isIntact, redo, undo } from './edits.ts';
import { type Path, startsWith } from './paths.ts';

/** A resource's claim on a layer, with its fence: the ids of its latest requests, and the time of the last. */
export type LayerClaim = {
  physicalId: string;
  requestedAt: number;
  requests: string[];
  /** A digest of the properties that the layer came from. */
  inputs?: string;
  journal?: LayerJournal;
};

/** What the undo of the last Update needs, so that it needs no patch and no secret. */
export type LayerJournal = {
  /** A digest of that Update's old properties. */
  from: string;
  /** The layer that the resource had, and its place among the others. */
  layer: Omit<Layer, 'claims'>;
  at: number;
  /** What taking that layer off did to the object. */
  removal: Edits;
};

export type Layer = Edits & {
  /** The digest of the patch. Resources with the same patch, as during a rename, share one layer. */
  patch: string;
  claims: Record<string, LayerClaim>;
};

export interface Patched {
  object: JsonObject;
  layers: Layer[];
}

export function fenceIn(claim: LayerClaim | undefined): Fence | undefined {
  if (!claim) return undefined;
  const { requestedAt, requests } = claim;
  return { request: requests.at(-1) ?? '', requestedAt, pastRequests: requests.slice(0, -1) };
}

export function claimWith(physicalId: string, { request, requestedAt, pastRequests }: Fence): LayerClaim {
  return { physicalId, requestedAt, requests: [...pastRequests, request] };
}

/** The object and its layers once `claim` has let go. */
export function withoutClaim({ object, layers }: Patched, claim: string): Patched {
  const at = layers.findIndex(({ claims }) => claim in claims);
  const layer = layers[at];
  if (!layer) return { object, layers };
  const { [claim]: _withdrawn, ...claims } = layer.claims;
  if (Object.keys(claims).length > 0) return { object, layers: layers.with(at, { ...layer, claims }) };

  return beneath({ object, layers }, at + 1, layer.orders, (below) => ({
    object: undo(layer, below.object),
    layers: below.layers.slice(0, at),
  }));
}

/** For an Update that is about to replace the layer of `claim`. Undefined if it has none. */
export function journalOf({ object, layers }: Patched, claim: string, from: string): LayerJournal | undefined {
  const at = layers.findIndex(({ claims }) => claim in claims);
  if (at < 0) return undefined;
  const { claims: _claims, ...layer } = layers[at] as Layer;
  const withIt = withoutLayers({ object, layers: layers.slice(at + 1) });
  return { from, layer, at, removal: editsBetween(withIt, undo(layer, withIt), []) };
}

/** The object and its layers with the journal's layer back in its place, instead of the one that `owner` has now. */
export function withJournalUndone(patched: Patched, owner: string, claim: LayerClaim, journal: LayerJournal): Patched {
  const { layer, at, removal } = journal;
  const base = withoutClaim(patched, owner);
  const shared = base.layers.find(({ patch }) => patch === layer.patch);
  if (shared) {
    const joined = { ...shared, claims: { ...shared.claims, [owner]: claim } };
    return { ...base, layers: base.layers.with(base.layers.indexOf(shared), joined) };
  }
  return beneath(base, Math.min(at, base.layers.length), [], (below) => {
    const object = undo(removal, below.object);
    // What someone had overwritten stays overwritten. For the rest, the layers below may have changed meanwhile.
    const edits = layer.edits.map((edit) => (isIntact(edit, object) ? editAt(edit.path, below.object, object) : edit));
    return { object, layers: [...below.layers, { ...layer, edits, claims: { [owner]: claim } }] };
  });
}

/** Lifts the layers from `at` upwards, changes what is beneath them, and puts them back. They inherit `orders`. */
function beneath(
  { object, layers }: Patched,
  at: number,
  orders: Edits['orders'],
  change: (below: Patched) => Patched,
): Patched {
  let below = object;
  const lifted: { above: Layer; source: JsonObject }[] = [];
  for (const above of layers.slice(at).reverse()) {
    lifted.unshift({ above, source: below });
    below = undo(above, below);
  }
  const result = change({ object: below, layers: layers.slice(0, at) });
  for (const { above, source } of lifted) {
    const edits = above.edits.map(({ path, now }) => ({ ...editAt(path, result.object, source), now }));
    result.layers.push({ ...above, edits, orders: [...above.orders, ...orders] });
    result.object = redo(above, source, result.object);
  }
  return result;
}

export function withoutLayers({ object, layers }: Patched): JsonObject {
  return layers.reduceRight((result, layer) => undo(layer, result), object);
}

/** `wanted` are paths that the patch sets, even if a layer below has already given them the same value. */
export function editsBetween(before: JsonObject, after: JsonObject, wanted: Path[]): Edits {
  const { paths, orders } = differences(before, after);
  const others = paths.filter((path) => !wanted.some((prefix) => startsWith(path, prefix)));
  const uncovered = wanted.filter((path) => !others.some((prefix) => startsWith(path, prefix)));
  return { edits: [...uncovered, ...others].map((path) => editAt(path, before, after)), orders };
}
