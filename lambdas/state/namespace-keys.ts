// Many stacks may ensure one Namespace, each with labels and annotations of its own, so a claim on one lists its keys.
import { managersOf } from '../kube/apply/managed-fields.ts';
import { groupKind, type KubeObject } from '../kube/object.ts';
import type { Claim } from './claims.ts';

const METADATA_MAPS = ['labels', 'annotations'] as const;

export function declaredKeys(object: KubeObject): Pick<Claim, 'labels' | 'annotations'> {
  if (groupKind(object) !== 'Namespace') return {};
  const [labels, annotations] = METADATA_MAPS.map((map) => Object.keys(object.metadata[map] ?? {}));
  return { labels: labels?.length ? labels : undefined, annotations: annotations?.length ? annotations : undefined };
}

/** For a claim that is written on another's behalf, which only the live object can tell the keys of. */
export function keysSetBy(manager: string, live: KubeObject): Pick<Claim, 'labels' | 'annotations'> {
  const [labels, annotations] = METADATA_MAPS.map((map) => {
    const entries = Object.entries(live.metadata[map] ?? {});
    return Object.fromEntries(entries.filter(([key]) => managersOf(live, ['metadata', map, key]).includes(manager)));
  });
  return declaredKeys({ ...live, metadata: { labels, annotations } });
}

/** `body` with the live labels and annotations that other claims declare. */
export function withKeysOf(others: Claim[], body: KubeObject, live: KubeObject): KubeObject {
  const metadata = { ...body.metadata };
  for (const map of METADATA_MAPS) {
    const theirs = Object.entries(live.metadata[map] ?? {}).filter(([key]) =>
      others.some((claim) => claim[map]?.includes(key)),
    );
    if (theirs.length > 0) metadata[map] = { ...Object.fromEntries(theirs), ...metadata[map] };
  }
  return { ...body, metadata };
}

/** A merge patch that removes the keys which only `leaving` declares. */
export function keysToRemove(
  leaving: Claim,
  others: Claim[],
  map: (typeof METADATA_MAPS)[number],
): Record<string, null> {
  const own = (leaving[map] ?? []).filter((key) => !others.some((claim) => claim[map]?.includes(key)));
  return Object.fromEntries(own.map((key) => [key, null]));
}

/** `body` without the labels and annotations that only other claims declare. Theirs are not for `own` to set back. */
export function withOnlyKeysOf(own: Claim[], others: Claim[], body: KubeObject): KubeObject {
  const metadata = { ...body.metadata };
  for (const map of METADATA_MAPS) {
    const declares =
      (key: string) =>
      (claim: Claim): boolean =>
        claim[map]?.includes(key) === true;
    const entries = Object.entries(metadata[map] ?? {});
    const kept = entries.filter(([key]) => own.some(declares(key)) || !others.some(declares(key)));
    if (kept.length < entries.length) metadata[map] = Object.fromEntries(kept);
  }
  return { ...body, metadata };
}
