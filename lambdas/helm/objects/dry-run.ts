// Dry runs of the apply that Helm would send for one object.

import { applyObject, immutableFields } from '../../kube/apply/apply-object.ts';
import { inheritingFrom } from '../../kube/apply/managed-fields.ts';
import { isConversionFailure } from '../../kube/apply/stale-entries.ts';
import { isResized, withSizesOf } from '../../kube/apply/volume-size.ts';
import { ApiFailure, hasStatus } from '../../kube/client/api-failure.ts';
import { isBuiltIn, type KubeObject, refOf } from '../../kube/object.ts';
import { claimTemplatesOf } from '../../kube/uses.ts';
import { Failure } from '../../runtime/errors.ts';
import { HELM_FIELD_MANAGER } from '../marks.ts';
import type { Release } from '../release/release.ts';

/** What server-side apply refuses, and client-side apply lets pass. */
export const ONLY_SERVER_SIDE =
  /field not declared in schema|strict decoding error|duplicate entries for key|must be of type \w+: "null"/;
/** For this one, an install goes over to client-side apply by itself. Such as an `extraEnv` that repeats a name. */
export const REPEATED_KEY = /duplicate entries for key/;
export const CLIENT_SIDE_REMEDY =
  'Server-side apply refuses what Helm 3 lets pass. Set ServerSideApply: false, or correct the object with Patches';

export const RECREATE_REMEDY =
  'Set Recreate: true to delete and create the object, or leave the field as it is with IgnoreFields';

/** Gives the server's refusal of an immutable field, which is as much of an answer. */
export async function dryRun(
  release: Release,
  object: KubeObject,
  isServerSide: boolean,
  { optional = false } = {},
): Promise<KubeObject | ApiFailure> {
  const answer = await dryRunAsIs(release, object, isServerSide, optional);
  // A StatefulSet gets its new volume sizes before Helm runs.
  const mayBeResized = answer instanceof ApiFailure && claimTemplatesOf(object).length > 0;
  const live = mayBeResized ? await release.client.get(refOf(object)) : undefined;
  if (!live || !isResized(object, live)) return answer;
  const rest = await dryRunAsIs(release, withSizesOf(live, object), isServerSide, optional);
  return rest instanceof ApiFailure ? rest : withSizesOf(object, rest);
}

async function dryRunAsIs(
  { client }: Release,
  object: KubeObject,
  isServerSide: boolean,
  optional: boolean,
): Promise<KubeObject | ApiFailure> {
  const options = { dryRun: true, fieldManager: HELM_FIELD_MANAGER, optional };
  try {
    return await client.apply(object, options).catch(async (error) => {
      // Its stale entries are mended before Helm runs. A dry run can only carry the mended ones in a patch.
      const live = hasStatus(error, 500) && isConversionFailure(error.message) && (await client.get(refOf(object)));
      if (live) return applyObject(client, object, inheritingFrom(HELM_FIELD_MANAGER, live, {}), { dryRun: true });
      if (!hasStatus(error, 400, 422, 500) || !ONLY_SERVER_SIDE.test(error.message)) throw error;
      if (isServerSide && !REPEATED_KEY.test(error.message))
        throw new Failure(`${error.message}. ${CLIENT_SIDE_REMEDY}`, { cause: error });
      return client.patch(refOf(object), isBuiltIn(object) ? 'strategic' : 'merge', object, {
        ...options,
        isLenient: true,
      });
    });
  } catch (error) {
    if (hasStatus(error, 400, 403, 422) && immutableFields(error)) return error;
    throw error;
  }
}
