// A release's objects as subjects of a comparison: the dry runs are of the very apply that Helm would send.
import { type FieldChange, NOT_KNOWN_YET, type ObjectChange, SECRET_VALUE } from '../../contract/plan.ts';
import { PASSING, type Rehearsal, rehearseObject } from '../../helm/actions/rehearse.ts';
import { render } from '../../helm/actions/render.ts';
import { mentions } from '../../helm/chart/archive.ts';
import { belongsTo, HELM_FIELD_MANAGER, withHelmsMarks } from '../../helm/marks.ts';
import { dryRun, RECREATE_REMEDY } from '../../helm/objects/dry-run.ts';
import { STALE_STRATEGY } from '../../helm/objects/strategy.ts';
import { DRAWS } from '../../helm/post-render/drawn-values.ts';
import type { Release } from '../../helm/release/release.ts';
import { immutableFields } from '../../kube/apply/apply-object.ts';
import { withoutStaleCopies } from '../../kube/apply/stale-copies.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { hideSecretsAmong } from '../../kube/secret-texts.ts';
import { Failure } from '../../runtime/errors.ts';
import { Cascade } from '../../state/deletion/cascade.ts';
import { changesOf, type DiffSubject, driftIn, type Subject } from '../plan/compare.ts';
import { diffObjects, isUnknown } from '../plan/field-changes.ts';
import { planRecreation, problemOf } from './objects/recreate.ts';
import type { Operation } from './operation.ts';

/** `applied` is what the release has applied so far, where a dry run cannot tell what will become of it. */
export async function releaseChanges(
  operation: Operation,
  rehearsal: Rehearsal,
  { applied, isClientSide }: { applied: KubeObject[]; isClientSide: boolean },
): Promise<ObjectChange[]> {
  const { step, release } = operation;
  const cascade = new Cascade(release.client);
  const earlier = new Map(applied.map((object) => [keyOf(refOf(object)), object]));
  const complete = (subject: Subject, isInRelease: boolean): DiffSubject => ({
    ...subject,
    isAdopted: isInRelease && subject.live !== undefined && !belongsTo(subject.live, release),
    earlier: isClientSide ? earlier.get(keyOf(refOf(subject.wanted))) : undefined,
    async dryRun(body, live) {
      const [result, before] = [await subject.dryRun(body, live), earlier.get(keyOf(refOf(body)))];
      return before ? withoutStaleCopies(result, before, body) : result;
    },
    checkCreation: (body) => rehearseObject(operation, rehearsal, body),
    getsPast: ({ message }) => PASSING.test(message) || STALE_STRATEGY.test(message),
    planRecreation(live, refusal) {
      const refused = { written: subject.wanted, live, fields: immutableFields(refusal) ?? [] };
      if (!isInRelease) throw refusal;
      if (!step.properties.Recreate) throw new Failure(`${problemOf(refused)}. ${RECREATE_REMEDY}`);
      return planRecreation(operation, cascade, refused);
    },
  });
  // Helm does not mark what is in `crds/` as the release's.
  const crds = await subjectsOf(operation, rehearsal.crds, false);
  const objects = await subjectsOf(operation, marked(release, rehearsal.objects), rehearsal.isServerSide);
  const subjects = [...crds.map((crd) => complete(crd, false)), ...objects.map((object) => complete(object, true))];
  return changesOf(release.client, subjects, PARALLEL_CALLS);
}

/** The upgrade will draw its own random values, so those of this rendering are not shown. */
export async function withoutDraws(
  operation: Operation,
  { objects, content }: Rehearsal,
  changes: ObjectChange[],
): Promise<ObjectChange[]> {
  if (changes.length === 0 || !mentions(content.chart, DRAWS)) return changes;
  const byLabel = (all: KubeObject[]): Map<string, KubeObject> =>
    new Map(all.map((object) => [labelOf(refOf(object)), asStored(object)]));
  const [first, second] = [byLabel(objects), byLabel((await render(operation, content)).objects)];
  return changes.map((change) => {
    const [one, twin] = [first.get(change.object), second.get(change.object)];
    if (!twin) return one ? { ...change, note: 'its name is drawn at random, and will be another' } : change;
    const drawn = new Set(diffObjects(one, twin).map(({ path }) => path));
    const hide = ({ masked, ...field }: FieldChange): FieldChange => ({
      ...field,
      after: NOT_KNOWN_YET,
      ...(masked && { masked: { ...masked, after: NOT_KNOWN_YET } }),
    });
    return {
      ...change,
      fields: change.fields.map((field) =>
        drawn.has(field.path) && field.after !== SECRET_VALUE ? hide(field) : field,
      ),
    };
  });
}

export async function releaseDrift(operation: Operation, objects: KubeObject[]): Promise<ObjectChange[]> {
  const { release } = operation;
  return driftIn(release.client, await subjectsOf(operation, marked(release, objects), false), PARALLEL_CALLS);
}

function marked(release: Release, objects: KubeObject[]): KubeObject[] {
  return objects.map((object) => withHelmsMarks(object, release));
}

async function subjectsOf(
  { step, release }: Operation,
  objects: KubeObject[],
  isServerSide: boolean,
): Promise<Subject[]> {
  const { client } = release;
  // A chart also keeps short settings in its Secrets, such as the user `admin`, which half of its fields have in them.
  hideSecretsAmong(client.scope.redactor, objects, { shortest: 8 });
  const live = await readMany(
    client,
    objects.map(refOf).filter((ref) => !isUnknown(labelOf(ref))),
  );
  return objects.map((wanted) => ({
    wanted,
    live: live.get(keyOf(refOf(wanted))),
    ignored: step.properties.IgnoreFields ?? [],
    manager: HELM_FIELD_MANAGER,
    async dryRun(body) {
      const answer = await dryRun(release, body, isServerSide);
      if (answer instanceof Failure) throw answer;
      return answer;
    },
  }));
}
