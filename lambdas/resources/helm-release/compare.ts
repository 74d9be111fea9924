// How live objects differ from a release's, found by dry runs of the very apply that Helm would send.

import pMap from 'p-map';
import type { FieldChange, ObjectChange } from '../../contract/plan.ts';
import { withHelmsMarks } from '../../helm/objects/ownership.ts';
import type { Release } from '../../helm/release/release.ts';
import { immutableFields } from '../../kube/apply/apply-object.ts';
import { hasStatus } from '../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { numberAt } from '../../kube/fields.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { belongsTo, HELM_FIELD_MANAGER } from '../../state/helm-marks.ts';
import { diffObjects, driftOf, isUnknown, unknownFields, withKnownValues } from '../plan/field-changes.ts';

export interface CompareOptions {
  /** As for `crds/`, which Helm does not mark as the release's. */
  isOutsideRelease?: boolean;
  /** What a release from Helm 3 applied. A dry run cannot tell which of its fields will be removed. */
  appliedClientSide?: KubeObject[];
}

export async function changesOf(
  release: Release,
  objects: KubeObject[],
  { isOutsideRelease, appliedClientSide = [] }: CompareOptions,
): Promise<ObjectChange[]> {
  const earlier = new Map(appliedClientSide.map((object) => [keyOf(refOf(object)), object]));
  return compare(release, objects, async (written, live) => {
    const wanted = isOutsideRelease ? written : withHelmsMarks(written, release);
    if (!live) return { action: 'create', fields: diffObjects(undefined, wanted) };
    const unknown = unknownFields(wanted, live);
    const result = await dryRun(release, withKnownValues(wanted, live) as KubeObject);
    if (result instanceof Failure && unknown.length === 0) throw result;
    const before = earlier.get(keyOf(refOf(written)));
    const removed = before ? diffObjects(before, written).filter(({ after }) => after === undefined) : [];
    const fields = distinct([...(result instanceof Failure ? [] : diffObjects(live, result)), ...removed, ...unknown]);
    const note = isOutsideRelease || belongsTo(live, release) ? undefined : 'adopted';
    return fields.length > 0 ? { action: 'change', note, fields } : undefined;
  });
}

export function driftIn(release: Release, objects: KubeObject[]): Promise<ObjectChange[]> {
  return compare(release, objects, async (written, live) => {
    const deletesItself = written.kind === 'Job' && numberAt(written, 'spec.ttlSecondsAfterFinished', -1) >= 0;
    if (!live) return deletesItself ? undefined : { action: 'delete', fields: [] };
    const result = await dryRun(release, withHelmsMarks(written, release));
    if (result instanceof Failure) return { action: 'change', note: 'it cannot be changed back in place', fields: [] };
    const fields = driftOf(result, live);
    return fields.length > 0 ? { action: 'change', fields } : undefined;
  });
}

async function compare(
  { client }: Release,
  objects: KubeObject[],
  decide: (written: KubeObject, live: KubeObject | undefined) => Promise<Omit<ObjectChange, 'object'> | undefined>,
): Promise<ObjectChange[]> {
  const live = await readMany(
    client,
    objects.map(refOf).filter((ref) => !isUnknown(labelOf(ref))),
  );
  const changeOf = async (written: KubeObject): Promise<ObjectChange[]> => {
    const change = await decide(written, live.get(keyOf(refOf(written))));
    return change ? [{ object: labelOf(refOf(written)), ...change }] : [];
  };
  return (await pMap(objects, changeOf, { concurrency: PARALLEL_CALLS })).flat();
}

/** Gives the server's refusal of an immutable field, which is as much of an answer as an object. */
async function dryRun({ client }: Release, object: KubeObject): Promise<KubeObject | Failure> {
  return client.apply(object, { dryRun: true, fieldManager: HELM_FIELD_MANAGER }).catch((error) => {
    if (hasStatus(error, 422) && immutableFields(error)) return error;
    throw error;
  });
}

function distinct(fields: FieldChange[]): FieldChange[] {
  return [...new Map(fields.map((field) => [field.path, field])).values()];
}
