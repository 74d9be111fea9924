// Gives one object back the content that its page has.
import { RELEASE_NAME, RELEASE_NAMESPACE, releaseOf } from '../../helm/marks.ts';
import { applyObject, contentOf, immutableFields } from '../../kube/apply/apply-object.ts';
import { awaitGone } from '../../kube/apply/delete-object.ts';
import { leavingFields } from '../../kube/apply/ignore-fields.ts';
import { ownEntriesOf } from '../../kube/apply/managed-fields.ts';
import { contentToReapply } from '../../kube/apply/reapply-object.ts';
import { revertObject, withManagersOf } from '../../kube/apply/revert-object.ts';
import { reassignmentWarning } from '../../kube/apply/service-type.ts';
import { resizeWarning, VOLUME_SIZE } from '../../kube/apply/volume-size.ts';
import { ApiFailure, hasStatus, isDenial, unknownField } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import { groupKind, JOB, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { Failure, isFinal } from '../../runtime/errors.ts';
import type { Log } from '../../runtime/log.ts';
import { type Claimant, claimOf, type Ownership, othersThan, ownershipOf, withOwnership } from '../claims.ts';
import { Cascade } from '../deletion/cascade.ts';
import { decideRecreation } from '../deletion/recreate.ts';
import { carryOutDeletion } from '../deletion/remove.ts';
import { CLAIMS_ANNOTATION } from '../names.ts';
import { withKeysOf, withOnlyKeysOf } from '../namespace-keys.ts';
import { growVolumes } from '../volume-growth.ts';
import type { Page } from './pages.ts';

/** Helm signs with the name of its binary. */
const OUR_MANAGERS = /^cfn-kube$|^helm/;

export const MADE_AGAIN = 'it had been deleted, so it is made again with a new UID';

export interface Restoration {
  page: Page;
  /** What the object is to have afterwards. */
  ownership: Ownership;
  claimant: Claimant;
  policy: Parameters<typeof decideRecreation>[1]['policy'];
  ignoreFields: string[];
}

/** No later try would do better, so the rollback leaves the object as it is and goes on. */
export class Irreversible extends Failure {}

export function reportIrreversible(log: Log, label: string, why: string): void {
  log.warn(`Cannot undo ${label}: ${why}`);
}

/** Whether Kubernetes itself refuses the way back, and not a policy or a lack of rights. Gives the cause. */
export function whyIrreversible(error: unknown): string | undefined {
  if (!(error instanceof ApiFailure)) return undefined;
  const immutable = immutableFields(error);
  if (immutable) return `${immutable.join(', ')} is immutable`;
  const unknown = unknownField(error.message);
  if (unknown) return `its kind no longer has the field ${unknown}`;
  if (error.status !== 422 || isDenial(error)) return undefined;
  // The server's own message would quote values.
  const fields = new Set(error.body.details?.causes?.map(({ field }) => field).filter(Boolean));
  return `the cluster does not let ${[...fields].join(', ') || 'it'} go back`;
}

/** Gives the object as stored. One that has changed since `live` was read gives a 409. */
export async function restoreObject(
  client: KubeClient,
  read: KubeObject | undefined,
  stored: Restoration,
): Promise<KubeObject> {
  // The page's version may have been retired since, or have gone with the rollback of its CRD.
  const { apiVersion } = (await client.discovery.findInAnyVersion(stored.page.object)) ?? stored.page.object;
  const restoration = { ...stored, page: { ...stored.page, object: { ...stored.page.object, apiVersion } } };
  const { page, policy } = restoration;
  const live = read && (await growVolumes(client, page.object, read, { isUndo: true }));
  if (!live) return createAgain(client, restoration);
  const wasRecreated = page.isReleased && live.metadata.uid !== page.object.metadata.uid;
  try {
    return await changeBack(client, live, restoration);
  } catch (error) {
    const why = whyIrreversible(error);
    if (why === undefined) throw error;
    if (!wasRecreated) throw new Irreversible(why);
    assertRepeatable(page.object);
    const deletion = await decideRecreation(new Cascade(client), {
      live,
      wanted: page.object,
      policy,
      problem: why,
    }).catch((refusal) => {
      throw isFinal(refusal) && !(refusal instanceof ApiFailure) ? new Irreversible(refusal.message) : refusal;
    });
    await awaitGone(client, await carryOutDeletion(client, deletion));
    return createAgain(client, restoration);
  }
}

/** Making such an object again would run it again. */
export function runsOnce(object: KubeObject): boolean {
  const kind = groupKind(object);
  return kind === JOB || (kind === 'Pod' && ['Never', 'OnFailure'].includes(textAt(object, 'spec.restartPolicy')));
}

function assertRepeatable(saved: KubeObject): void {
  if (runsOnce(saved)) throw new Irreversible(`a ${saved.kind} that has run is not run again`);
}

async function changeBack(client: KubeClient, live: KubeObject, restoration: Restoration): Promise<KubeObject> {
  const { page, ownership, claimant, ignoreFields } = restoration;
  const saved = page.object;
  const others = othersThan(ownership, claimant);
  const hasGrown = resizeWarning(saved, live);
  const lost = hasGrown ?? reassignmentWarning(saved, live);
  if (lost) reportIrreversible(client.scope.log, labelOf(refOf(live)), lost);
  const left = hasGrown ? [VOLUME_SIZE] : [];
  // Between manifests, what we applied is all that changes hands. Anything else gets its field managers back too.
  if (ownEntriesOf(saved).length > 0 && ownershipOf(saved) && !releaseOf(saved) && !releaseOf(live)) {
    const own = [saved, live].flatMap((object) => claimOf(ownershipOf(object), claimant) ?? []);
    const content = withOnlyKeysOf(own, others, contentToReapply(saved, live));
    const body = withKeysOf(others, leavingFields([...ignoreFields, ...left], content, live), live);
    return applyObject(client, withOwnership(body, ownership), live);
  }
  const body = withOwnership(withKeysOf(others, leavingFields(left, saved, live), live), ownership);
  return revertObject(client, body, withoutMarks(live), OUR_MANAGERS);
}

/** With all that it had, so that what a controller had filled in, or the server had assigned, comes back too. */
async function createAgain(client: KubeClient, { page, ownership }: Restoration): Promise<KubeObject> {
  assertRepeatable(page.object);
  const { metadata, ...content } = contentOf(withOwnership(page.object, ownership));
  const object = { ...content, metadata: { ...metadata, deletionTimestamp: undefined } } as KubeObject;
  const created = await client.create(object).catch((error) => {
    const why = hasStatus(error, 404) ? 'its namespace or its kind is gone' : whyIrreversible(error);
    throw why ? new Irreversible(why) : error;
  });
  reportIrreversible(client.scope.log, labelOf(refOf(created)), MADE_AGAIN);
  return withManagersOf(client, created, page.object.metadata.managedFields ?? []);
}

/** Whoever is credited with them, the marks that an object has afterwards are those of its page and its claims. */
function withoutMarks(object: KubeObject): KubeObject {
  const marks = [CLAIMS_ANNOTATION, RELEASE_NAME, RELEASE_NAMESPACE];
  const annotations = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => !marks.includes(key));
  return { ...object, metadata: { ...object.metadata, annotations: Object.fromEntries(annotations) } };
}
