// What a rollback does about objects that someone else has made under our names. It must finish, and must not change them.
import { keyOf, labelOf } from '../../kube/object.ts';
import { claimOf, ownershipOf } from '../../state/claims.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import { type Desired, refOnly } from './desired.ts';
import { removerOf } from './ownership.ts';
import type { Survey } from './survey.ts';

/** In an entry, in place of a UID: the object that has this name is not ours. */
export const NOT_OURS = 'not-ours';

/** The desired objects that this request leaves alone. None, unless it is a rollback. */
export function foreignInRollback({ step, inventory, claims, desired, live }: Survey): Desired[] {
  if (step.request.RequestType !== 'Update') return [];
  return desired.filter((object) => {
    const current = live.get(keyOf(object));
    if (!current || current.metadata.deletionTimestamp) return false;
    const claim = claimOf(ownershipOf(current), claims.claimant);
    if (claim) return !claim.from && inventory.rollsBack(claim.found?.request);
    // What the Update had pruned is adopted again, if the properties allow that.
    const mayAdopt = step.properties.Adopt && !claims.entryOf(object)?.uid;
    return !mayAdopt && claims.isForeign(object, current) && inventory.direction() === 'rollback';
  });
}

/** Those that the Update adopted get their content back. */
export async function giveBack(survey: Survey, foreign: Desired[]): Promise<void> {
  const { step, client, inventory, claims, id } = survey;
  if (foreign.length === 0) return;
  const keys = new Set(foreign.map(keyOf));
  // First, or the inventory would still know each as ours by its UID.
  await inventory.amend(id, ({ objects }) => {
    for (const entry of objects) if (keys.has(keyOf(entry))) entry.uid = NOT_OURS;
  });
  await removeObjects(client, foreign.map(refOnly), {
    ...removerOf(survey, claims.claimant, { hasFailed: true }),
    assertCurrent: () => inventory.assertCurrent(),
  });
  for (const object of foreign)
    step.log.warn(`${labelOf(object)} is someone else's now, so the rollback leaves it alone`);
}
