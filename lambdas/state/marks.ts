// Ownership as it is written on an object.
import type { KubeObject } from '../kube/object.ts';
import { type Claimant, type Ownership, ownershipOf, unclaimedOwnership } from './claims.ts';
import type { Entry } from './inventory-record.ts';
import { CLAIMS_ANNOTATION } from './names.ts';

export function withOwnership(object: KubeObject, ownership: Ownership | undefined): KubeObject {
  const { [CLAIMS_ANNOTATION]: _old, ...annotations } = object.metadata.annotations ?? {};
  if (ownership) annotations[CLAIMS_ANNOTATION] = JSON.stringify(ownership);
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** `kubectl replace` wipes our mark, but the inventory still knows the object by its UID. */
export function currentOwnership(
  live: KubeObject,
  entry: Entry | undefined,
  claimant: Claimant,
): Ownership | undefined {
  const marked = ownershipOf(live);
  if (marked || !entry?.uid || entry.uid !== live.metadata.uid) return marked;
  return { ...unclaimedOwnership(entry.adopted ? 'adopted' : 'made'), claims: [claimant] };
}
