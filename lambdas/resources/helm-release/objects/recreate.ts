// The property `Recreate`: we delete an object whose immutable field changes, and Helm, finding it gone, creates it.
import pMap from 'p-map';
import { isKeptByHelm, RESOURCE_POLICY, withHelmsMarks } from '../../../helm/marks.ts';
import { dryRun } from '../../../helm/objects/dry-run.ts';
import { type Pair, withLive } from '../../../helm/objects/live.ts';
import { immutableFields } from '../../../kube/apply/apply-object.ts';
import { awaitGone } from '../../../kube/apply/delete-object.ts';
import { ApiFailure, hasStatus } from '../../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../../kube/object.ts';
import { Failure, isFinal, TransientFailure } from '../../../runtime/errors.ts';
import { othersThan, ownershipOf } from '../../../state/claims.ts';
import { Cascade } from '../../../state/deletion/cascade.ts';
import type { Deletion } from '../../../state/deletion/decide.ts';
import { assertCreatable, decideRecreation } from '../../../state/deletion/recreate.ts';
import { carryOutDeletion } from '../../../state/deletion/remove.ts';
import { ledgerRef } from '../../../state/names.ts';
import { holdingOn, isReleases, type Operation } from '../operation.ts';

/** How the server's refusal reads inside an error of Helm's. */
const REFUSAL = /(\S+) "([^"]+)" is invalid: \[?([^\s:]+): [^\n&]*(?:immutable|are forbidden|may not change)/g;

export interface Refused extends Pair {
  fields: string[];
}

/** Deletes those of the objects that cannot be changed in place: all of them, or none. */
export async function clearForRecreation(operation: Operation, objects: KubeObject[]): Promise<void> {
  const { release } = operation;
  const refusalOf = async (pair: Pair): Promise<Refused[]> => {
    // Any other refusal is for Helm to report.
    const result = await dryRun(release, withHelmsMarks(pair.written, release), false).catch((error) => {
      if (!isFinal(error)) throw error;
    });
    return result instanceof ApiFailure ? [{ ...pair, fields: immutableFields(result) ?? [] }] : [];
  };
  const refused = await pMap(await ownPairs(operation, objects), refusalOf, { concurrency: PARALLEL_CALLS });
  await remove(operation, refused.flat());
}

/**
 * The same for the objects that Helm's `error` names. A dry run misses a field that only goes away under client-side
 * apply. False if it names none.
 */
export async function clearAfterRefusal(operation: Operation, objects: KubeObject[], error: string): Promise<boolean> {
  const fields = new Map([...error.matchAll(REFUSAL)].map(([, kind, name, field = '']) => [`${kind}/${name}`, field]));
  const fieldOf = (object: KubeObject): string | undefined =>
    fields.get(`${groupKind(object)}/${object.metadata.name}`);
  const pairs = await ownPairs(operation, objects.filter(fieldOf));
  // The error gives no namespace.
  if (pairs.length === 0 || pairs.length > fields.size) return false;
  await remove(
    operation,
    pairs.map((pair) => ({ ...pair, fields: [fieldOf(pair.written) ?? ''] })),
  );
  return true;
}

/** Fails if the object must stay. It writes nothing. */
export async function planRecreation(operation: Operation, cascade: Cascade, refused: Refused): Promise<Deletion> {
  const { written, live } = refused;
  const problem = problemOf(refused);
  if ([written, live].some(isKeptByHelm)) {
    throw new Failure(
      `${problem}, and Recreate will not delete it because it has the annotation ${RESOURCE_POLICY}: keep. ` +
        'Give it a new name, or delete it yourself',
    );
  }
  const { OnDelete: policy } = operation.step.properties;
  const isAdopting = !(await isSolelyOurs(operation, live));
  const deletion = await decideRecreation(cascade, { live, wanted: written, policy, problem, isAdopting });
  await assertCreatable(operation.release.client, written, { isLenient: true });
  return deletion;
}

export function problemOf({ written, fields }: Omit<Refused, 'live'>): string {
  return `${labelOf(refOf(written))}: ${fields.join(', ')} is immutable`;
}

/** False while a rollback would have to give the object back to someone. */
async function isSolelyOurs(operation: Operation, live: KubeObject): Promise<boolean> {
  const { release, inventory } = operation;
  const holding = holdingOn(operation);
  const ownership = ownershipOf(live) && (await holding.holders.of(live, { ...holding, entry: refOf(live) }));
  const taken = inventory.hasBegun ? (inventory.journal?.taken ?? {}) : {};
  const isFirstClaim = release.ownership?.origin === 'adopted' && release.ownership.claims.length === 1;
  // A plan has written no claim.
  const isAdoptingRelease = release.ownership
    ? isFirstClaim && keyOf(ledgerRef(release)) in taken
    : release.history.length > 0;
  const isJustTaken = keyOf(refOf(live)) in taken || isAdoptingRelease;
  return isReleases(operation, live) && othersThan(ownership, holding.claimant).length === 0 && !isJustTaken;
}

async function ownPairs(operation: Operation, objects: KubeObject[]): Promise<Pair[]> {
  return (await withLive(operation.release.client, objects)).filter(({ live }) => isReleases(operation, live));
}

async function remove(operation: Operation, refused: Refused[]): Promise<void> {
  const { step, release } = operation;
  const cascade = new Cascade(release.client);
  const deletions = await pMap(refused, (one) => planRecreation(operation, cascade, one), { concurrency: 1 });
  const going: KubeObject[] = [];
  for (const deletion of deletions) {
    const label = labelOf(refOf(deletion.object));
    const deleted = await carryOutDeletion(release.client, deletion).catch((error) => {
      throw hasStatus(error, 409) ? new TransientFailure(`${label} keeps changing, so it cannot be recreated`) : error;
    });
    going.push(...deleted);
    step.log.info(`${label} deleted, to be recreated`);
  }
  if (going.length > 0) await awaitGone(release.client, going);
}
