// Asks the API server about each object before Helm runs, so that what it refuses costs no revision and no write.

import { immutableFields } from '../../kube/apply/apply-object.ts';
import { ApiFailure, dependsOnAnother, hasStatus, isDenial } from '../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { groupOf, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { Failure, isFinal, TransientFailure } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import { HELM_FIELD_MANAGER, withHelmsMarks } from '../marks.ts';
import { dryRun } from '../objects/dry-run.ts';
import type { HelmOperation } from '../release/release.ts';
import { groupsDefinedBy } from '../release/retired-apis.ts';
import { withoutValues } from '../values/masking.ts';
import type { Content } from './content.ts';
import { failureOf } from './failure.ts';

/** What the chart's other objects, or those that leave, may be about to change. */
export const PASSING = /exceeded quota|already allocated|being terminated/;

export interface Rehearsal {
  verb: 'install' | 'upgrade';
  objects: KubeObject[];
  /** Those of `crds/` that will be written. */
  crds: KubeObject[];
  content: Content;
  isServerSide: boolean;
  /** `Recreate` will delete what cannot be changed in place, or a hook may. */
  mayRecreate: boolean;
}

interface Refusal {
  raw: string;
  /** Tells a plan whether rights are all that is lacking. */
  cause?: ApiFailure;
}

/** Fails only where Helm is sure to. Anything else is for Helm to find out. */
export async function rehearse(operation: HelmOperation, rehearsal: Rehearsal): Promise<void> {
  const { objects, crds } = rehearsal;
  // The server would judge these by a CRD that is about to change.
  const groups = groupsDefinedBy([...crds, ...objects]);
  const judged = objects.filter(({ apiVersion }) => !groups.has(groupOf(apiVersion)));
  await forEach(judged, PARALLEL_CALLS, (object) =>
    rehearseObject(operation, rehearsal, withHelmsMarks(object, operation.release)),
  );
}

export async function rehearseObject(
  operation: HelmOperation,
  rehearsal: Rehearsal,
  object: KubeObject,
): Promise<void> {
  const { step, release } = operation;
  const { verb, content } = rehearsal;
  step.clock.pauseIfDue(`checking ${labelOf(refOf(object))}`);
  const refusal = await refusalOf(operation, object, rehearsal);
  if (!refusal) return;
  const { raw, cause } = refusal;
  const masked = withoutValues(raw, content.values, [release.label, labelOf(refOf(object))]);
  throw Object.assign(await failureOf(operation, verb, { raw, masked, content }), { cause });
}

async function refusalOf(
  { release }: HelmOperation,
  object: KubeObject,
  rehearsal: Rehearsal,
): Promise<Refusal | undefined> {
  const { client } = release;
  if (!(await client.discovery.find(object))) return undefined;
  const subject = labelOf(refOf(object));
  try {
    const result = await dryRun(release, object, rehearsal.isServerSide, { optional: true });
    if (!(result instanceof ApiFailure) || rehearsal.mayRecreate) return undefined;
    // The server's own message would quote the whole field, which may hold secrets.
    return { raw: `${subject}: ${immutableFields(result)?.join(', ')} is immutable` };
  } catch (error) {
    if (error instanceof TransientFailure) return undefined;
    if (!(error instanceof Failure)) throw error;
    if (!(error instanceof ApiFailure))
      return error.cause instanceof ApiFailure ? wordsOf(subject, error.cause) : { raw: error.message };
    if (dependsOnAnother(error) || PASSING.test(error.message)) return undefined;
    if (isDenial(error) || hasStatus(error, 403)) return wordsOf(subject, error);
    // Helm's own way of merging may get past what an apply does not. An object that is invalid by itself is beyond it.
    const options = { dryRun: true, optional: true, isLenient: true, fieldManager: HELM_FIELD_MANAGER };
    const alone = await client.create(object, options).catch((refusal) => refusal);
    const isInvalid = isFinal(alone) && hasStatus(alone, 400, 413, 422) && !PASSING.test(alone.message);
    return isInvalid ? wordsOf(subject, error) : undefined;
  }
}

/** Without the remedy that is meant for a manifest. */
function wordsOf(subject: string, cause: ApiFailure): Refusal {
  return { raw: cause.body.message ? `${subject}: ${cause.body.message}` : cause.message, cause };
}
