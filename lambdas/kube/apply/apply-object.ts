// Applies one object, with the result that `kubectl apply` has. Server-side apply nearly always gives that in one call.
// Where it would refuse or store something else, we merge here and send the difference as a patch.

import { canonicalJson } from '../../contract/json.ts';
import { orElse } from '../../runtime/errors.ts';
import { type ApiFailure, hasStatus, onStatus } from '../client/api-failure.ts';
import type { KubeClient, WriteOptions } from '../client/client.ts';
import { type KubeObject, refOf } from '../object.ts';
import { appliedContent, entriesAfterApply, hasFieldsToTakeOver, ownEntriesOf } from './managed-fields.ts';
import { isConversionFailure, withEntriesMoved, withoutStaleEntries } from './stale-entries.ts';
import { createMergePatch, threeWayMerge, withoutNulls, withTextAnnotations } from './three-way-merge.ts';

/** No object has this version, so the apply creates the object or conflicts. */
const ONLY_IF_ABSENT = '1';
const IMMUTABLE =
  /immutable|updates to .* (are|is) forbidden|may not (be )?change|can(not|'t) (be )?change|may not be (updated|modified)/i;
/** What server-side apply alone objects to. */
const NOT_MERGEABLE = /duplicate entries for key|omits (all )?key field|failed to create typed live object/;
const OWNERSHIP_TRIES = 4;

export interface ApplyOptions extends Pick<WriteOptions, 'dryRun'> {
  /** `live` was not ours until now. What kubectl applied to it becomes ours, and goes if `body` lacks it. */
  isAdopting?: boolean;
}

/** Applies `body` on top of `live`. If the object has changed since `live` was read, a real write gives a 409. */
export async function applyObject(
  client: KubeClient,
  body: KubeObject,
  live: KubeObject | undefined,
  { dryRun, isAdopting = false }: ApplyOptions = {},
): Promise<KubeObject> {
  const written = withTextAnnotations(body);
  const plain = withoutNulls(written) as KubeObject;
  const precondition = { uid: live?.metadata.uid, resourceVersion: live?.metadata.resourceVersion ?? ONLY_IF_ABSENT };
  const applyOnServer = (): Promise<KubeObject> =>
    client.apply(dryRun ? plain : { ...plain, metadata: { ...plain.metadata, ...precondition } }, { dryRun });
  if (!live) {
    return applyOnServer().catch((error) => {
      if (!isNotMergeable(error)) throw error;
      return client
        .create(plain, { dryRun })
        .then((stored) => (dryRun ? stored : ownOnlyWritten(client, plain, stored)));
    });
  }

  const { result, departs } = threeWayMerge(written, live, isAdopting);
  const applyAsPatch = async (owned = live): Promise<KubeObject> => {
    const changes = createMergePatch(live, result);
    const resourceVersion = dryRun ? undefined : live.metadata.resourceVersion;
    const managedFields = entriesAfterApply(owned, plain, isAdopting);
    const patch = { ...changes, metadata: { ...(changes.metadata as object), resourceVersion, managedFields } };
    const stored = await client.patch(refOf(body), 'merge', patch, { dryRun });
    return dryRun ? withOwnEntry(stored, plain) : ownOnlyWritten(client, plain, stored);
  };
  const mended = await withoutStaleEntries(client, live, plain);
  if (mended || departs || hasFieldsToTakeOver(live, isAdopting)) return applyAsPatch(mended);
  return applyOnServer().catch((error) => {
    // Its CRD has changed just now.
    if (hasStatus(error, 500) && isConversionFailure(error.message)) return applyAsPatch(withEntriesMoved(live));
    const isInvalid = hasStatus(error, 422) && !immutableFields(error);
    if (!isInvalid && !isNotMergeable(error)) throw error;
    return applyAsPatch();
  });
}

function isNotMergeable(error: unknown): boolean {
  return hasStatus(error, 400, 422, 500) && NOT_MERGEABLE.test(error.message);
}

/**
 * A patch or a create makes us the owner of the server's defaults too, under an entry that server-side apply ignores.
 * This puts that right. If it cannot, the next apply is a patch again, and tries once more.
 */
async function ownOnlyWritten(client: KubeClient, body: KubeObject, stored: KubeObject): Promise<KubeObject> {
  const ownEntries = canonicalJson(ownEntriesOf(stored));
  let current: KubeObject | undefined = stored;
  for (let tries = 0; tries < OWNERSHIP_TRIES; tries++) {
    const isOurWrite =
      current?.metadata.uid === stored.metadata.uid && current && canonicalJson(ownEntriesOf(current)) === ownEntries;
    if (!current || !isOurWrite || !hasFieldsToTakeOver(current, false)) break;
    const { resourceVersion, managedFields } = withOwnEntry(current, body).metadata;
    const tidied = await client
      .patch(refOf(body), 'merge', { metadata: { resourceVersion, managedFields } })
      .catch(onStatus([404, 409], undefined));
    if (tidied) return tidied;
    // Most often its controller has just written the status.
    current = await client.get(refOf(body)).catch(orElse(undefined));
  }
  return stored;
}

function withOwnEntry(stored: KubeObject, body: KubeObject): KubeObject {
  return { ...stored, metadata: { ...stored.metadata, managedFields: entriesAfterApply(stored, body, false) } };
}

/** Whether the dry run's `result` shows nothing to write: neither content, nor a field that would become ours. */
export function isApplied(result: KubeObject, live: KubeObject): boolean {
  return sameContent(result, live) && sameContent(appliedContent(result), appliedContent(live));
}

/** The fields that an update may not change, when those are the server's only complaint, or a webhook's. */
export function immutableFields(error: ApiFailure): string[] | undefined {
  const denial = /(?:denied the request|denied request): (.*)/s.exec(error.body.message ?? '')?.[1];
  if (denial !== undefined)
    return IMMUTABLE.test(denial) ? [/\bspec(\.[\w-]+)+/.exec(denial)?.[0] ?? 'a field'] : undefined;
  const causes = error.body.details?.causes ?? [];
  // A message may quote the value first, and a value may say anything.
  const isAboutImmutability = ({ message = '' }): boolean =>
    IMMUTABLE.test(message.replace(/^Invalid value: .*[}"\]]: /s, ''));
  if (error.status !== 422 || causes.length === 0 || !causes.every(isAboutImmutability)) return undefined;
  return [...new Set(causes.map(({ field = 'a field' }) => field))];
}

/** An object without what the server keeps for itself. */
export function contentOf(object: KubeObject): KubeObject {
  const bookkeeping = {
    uid: undefined,
    resourceVersion: undefined,
    generation: undefined,
    creationTimestamp: undefined,
  };
  return { ...object, status: undefined, metadata: { ...object.metadata, ...bookkeeping, managedFields: undefined } };
}

export function sameContent(a: KubeObject, b: KubeObject): boolean {
  return canonicalJson(contentOf(a)) === canonicalJson(contentOf(b));
}
