// The patches that lie on one object, oldest first. Any one can be pulled out, and the others stay in effect.
import type { JsonObject } from '../../contract/json.ts';
import type { Fence } from '../fence.ts';
import { differences, type Edits, editAt, redo, undo } from './edits.ts';
import { type Path, startsWith } from './paths.ts';

/** A resource's claim on a layer, with its fence: the ids of its latest requests, and the time of the last. */
export type LayerClaim = { physicalId: string; requestedAt: number; requests: string[] };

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

  let below = object;
  const lifted: { above: Layer; source: JsonObject }[] = [];
  for (const above of layers.slice(at + 1).reverse()) {
    lifted.unshift({ above, source: below });
    below = undo(above, below);
  }
  const result = { object: undo(layer, below), layers: layers.slice(0, at) };
  for (const { above, source } of lifted) {
    const edits = above.edits.map(({ path, now }) => ({ ...editAt(path, result.object, source), now }));
    result.layers.push({ ...above, edits, orders: [...above.orders, ...layer.orders] });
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
