// How live objects differ from a release's, found by dry runs of the very apply that Helm would send.
import pMap from 'p-map';
import type { FieldChange, ObjectChange } from '../../contract/plan.ts';
import { belongsTo, withHelmsMarks } from '../../helm/marks.ts';
import { dryRun, RECREATE_REMEDY } from '../../helm/objects/dry-run.ts';
import type { Release } from '../../helm/release/release.ts';
import { immutableFields } from '../../kube/apply/apply-object.ts';
import { isResized } from '../../kube/apply/volume-size.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { hideSecretsAmong } from '../../kube/secret-texts.ts';
import { deletesItself } from '../../kube/self-deleting.ts';
import { Failure } from '../../runtime/errors.ts';
import { Cascade } from '../../state/deletion/cascade.ts';
import { dependentsIn } from '../../state/deletion/plan.ts';
import { GROWTH_NOTE } from '../../state/volume-growth.ts';
import { baselineFor } from '../plan/baseline.ts';
import { diffObjects, driftOf, isUnknown, unknownFields, withKnownValues } from '../plan/field-changes.ts';
import { planRecreation, problemOf } from './objects/recreate.ts';
import type { Operation } from './operation.ts';

export interface CompareOptions {
  /** As for `crds/`, which Helm does not mark as the release's. */
  isOutsideRelease?: boolean;
  isServerSide?: boolean;
  /** What a release from Helm 3 applied. A dry run cannot tell which of its fields will be removed. */
  appliedClientSide?: KubeObject[];
  recreate?: boolean;
}

export async function changesOf(
  operation: Operation,
  objects: KubeObject[],
  { isOutsideRelease, isServerSide = false, appliedClientSide = [], recreate }: CompareOptions,
): Promise<ObjectChange[]> {
  const { release } = operation;
  const cascade = new Cascade(release.client);
  const byKey = (all: KubeObject[]): Map<string, KubeObject> => new Map(all.map((one) => [keyOf(refOf(one)), one]));
  const earlier = byKey(appliedClientSide);
  const applied = byKey(recreate ? await release.objectsOf(release.liveRevisions()) : []);
  return compare(release, objects, async (written, live) => {
    const key = keyOf(refOf(written));
    const wanted = isOutsideRelease ? written : withHelmsMarks(written, release);
    if (!live) return { action: 'create', fields: diffObjects(undefined, wanted) };
    const unknown = unknownFields(wanted, live);
    const result = await dryRun(release, withKnownValues(wanted, live) as KubeObject, isServerSide);
    if (result instanceof Failure && unknown.length === 0) {
      const refused = { written, live, fields: immutableFields(result) ?? [] };
      if (isOutsideRelease) throw result;
      if (!recreate) throw new Failure(`${problemOf(refused)}. ${RECREATE_REMEDY}`);
      const deletion = await planRecreation(operation, cascade, refused);
      return { action: 'recreate', dependents: dependentsIn(deletion), fields: diffObjects(applied.get(key), written) };
    }
    const before = earlier.get(key);
    const removed = before
      ? diffObjects(asStored(before), asStored(written)).filter(({ after }) => after === undefined)
      : [];
    const judged =
      result instanceof Failure ? [] : diffObjects(await baselineFor(release.client, live, result), result);
    const fields = distinct([...judged, ...removed, ...unknown]);
    const note = isOutsideRelease || belongsTo(live, release) ? undefined : 'adopted';
    const growth = !(result instanceof Failure) && isResized(result, live) ? GROWTH_NOTE : undefined;
    return fields.length > 0
      ? { action: 'change', note: note ?? growth, adopted: note ? true : undefined, fields }
      : undefined;
  });
}

export function driftIn(release: Release, objects: KubeObject[]): Promise<ObjectChange[]> {
  return compare(release, objects, async (written, live) => {
    if (!live) return deletesItself(written) ? undefined : { action: 'delete', fields: [] };
    const result = await dryRun(release, withHelmsMarks(written, release), false);
    if (result instanceof Failure) return { action: 'change', note: 'it cannot be changed back in place', fields: [] };
    const fields = driftOf(result, await baselineFor(release.client, live, result));
    return fields.length > 0 ? { action: 'change', fields } : undefined;
  });
}

async function compare(
  { client }: Release,
  objects: KubeObject[],
  decide: (written: KubeObject, live: KubeObject | undefined) => Promise<Omit<ObjectChange, 'object'> | undefined>,
): Promise<ObjectChange[]> {
  // A chart also keeps short settings in its Secrets, such as the user `admin`, which half of its fields have in them.
  hideSecretsAmong(client.scope.redactor, objects, { shortest: 8 });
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

function distinct(fields: FieldChange[]): FieldChange[] {
  return [...new Map(fields.map((field) => [field.path, field])).values()];
}
