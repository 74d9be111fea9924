// Diff and drift of objects, for manifests and releases alike. Each type says only how it would write an object.
import pMap from 'p-map';
import type { FieldChange, ObjectChange } from '../../contract/plan.ts';
import { immutableFields } from '../../kube/apply/apply-object.ts';
import { isResized } from '../../kube/apply/volume-size.ts';
import { ApiFailure, dependsOnAnother, WebhookDown } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { keysOfPointer, textAt, valueAt, withValueAt } from '../../kube/fields.ts';
import { CRD, groupKind, groupOf, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { deletesItself } from '../../kube/self-deleting.ts';
import { isFinal } from '../../runtime/errors.ts';
import { FieldBudget } from '../../runtime/field-budget.ts';
import { NotOurs } from '../../state/claims.ts';
import type { Deletion } from '../../state/deletion/decide.ts';
import { dependentsIn } from '../../state/deletion/plan.ts';
import { GROWTH_NOTE } from '../../state/volume-growth.ts';
import { addedByHand } from './added-by-hand.ts';
import { diffObjects, driftOf, isUnknown, unknownFields, withKnownValues } from './field-changes.ts';
import { predictApply } from './prediction.ts';

/** One object that a resource wants. */
export interface Subject {
  wanted: KubeObject;
  live: KubeObject | undefined;
  /** `IgnoreFields`. */
  ignored: string[];
  /** The field manager that writes it. */
  manager: string;
  /** What the server would store in place of `live`. It throws the server's refusal. */
  dryRun(body: KubeObject, live: KubeObject): Promise<KubeObject>;
}

export interface DiffSubject extends Subject {
  isAdopted: boolean;
  /** What was applied client-side before. A dry run cannot tell which of its fields will be removed. */
  earlier?: KubeObject;
  /** Fails if the object could not be created. */
  checkCreation(body: KubeObject): Promise<unknown>;
  /** For the refusal of an immutable field: what goes with the object. Fails if the object must stay. */
  planRecreation(live: KubeObject, refusal: ApiFailure): Promise<Deletion>;
  /** Whether the deployment has a way past this refusal. */
  getsPast?(refusal: Error): boolean;
}

type Change = Omit<ObjectChange, 'object'>;

/** What deploying would do to them. It fails where the deployment would. */
export async function changesOf(
  client: KubeClient,
  subjects: DiffSubject[],
  concurrency: number,
): Promise<ObjectChange[]> {
  const budget = new FieldBudget();
  const changes = new Map<DiffSubject, ObjectChange | undefined>();
  // CRDs are written first, so until then the server would judge their objects by the wrong schema.
  const changingGroups = new Set<string>();
  const compare = async (subject: DiffSubject): Promise<void> => {
    const { wanted } = subject;
    const change = await changeOf(client, subject, changingGroups.has(groupOf(wanted.apiVersion)));
    if (change && isCrd(subject)) changingGroups.add(textAt(wanted, 'spec.group'));
    changes.set(subject, budget.add(labelled(subject, change)));
  };
  for (const stage of [subjects.filter(isCrd), subjects.filter((subject) => !isCrd(subject))])
    await pMap(stage, compare, { concurrency });
  return subjects.flatMap((subject) => changes.get(subject) ?? []);
}

/** How they depart from what was deployed. */
export async function driftIn(client: KubeClient, subjects: Subject[], concurrency: number): Promise<ObjectChange[]> {
  const budget = new FieldBudget();
  const compare = async (subject: Subject): Promise<ObjectChange | undefined> =>
    budget.add(labelled(subject, await driftOfObject(client, subject)));
  return (await pMap(subjects, compare, { concurrency })).filter((change) => change !== undefined);
}

async function changeOf(
  client: KubeClient,
  subject: DiffSubject,
  isSchemaChanging: boolean,
): Promise<Change | undefined> {
  const { wanted, live, isAdopted } = subject;
  const creation = (note?: string): Change => ({ action: 'create', note, fields: diffObjects(undefined, wanted) });
  if (isUnknown(labelOf(refOf(wanted)))) return creation('its name is not known yet');
  if (!(await client.discovery.find(wanted))) return creation('its kind is not served yet');
  const unknown = unknownFields(wanted, live);
  const known = withKnownValues(wanted, live) as KubeObject;
  // Nor can the server judge an object that lacks the values still to come.
  const canJudge = unknown.length === 0 && !isSchemaChanging;
  if (!live) {
    if (canJudge) await subject.checkCreation(known);
    return creation();
  }

  const answer = await subject.dryRun(known, live).catch(refusalIn);
  const isRefused = answer instanceof Error;
  const isImmutable = answer instanceof ApiFailure && immutableFields(answer) !== undefined;
  const deletion = isImmutable && unknown.length === 0 ? await subject.planRecreation(live, answer) : undefined;
  const mayPass =
    isRefused && ((answer instanceof ApiFailure && dependsOnAnother(answer)) || subject.getsPast?.(answer));
  if (answer instanceof NotOurs || (isRefused && canJudge && !deletion && !mayPass)) throw answer;

  const result = isRefused ? predictApply(known, live, subject) : answer;
  const before = isRefused ? live : await baselineFor(client, live, result);
  const fields = distinct([...diffObjects(before, result), ...droppedFields(subject), ...unknown]);
  if (deletion) return { action: 'recreate', dependents: dependentsIn(deletion), fields };
  if (isAdopted) return { action: 'change', note: 'adopted', adopted: true, fields };
  const note = isResized(result, live) ? GROWTH_NOTE : undefined;
  return fields.length > 0 ? { action: 'change', note, fields } : undefined;
}

async function driftOfObject(client: KubeClient, subject: Subject): Promise<Change | undefined> {
  const { wanted, live } = subject;
  if (isUnknown(labelOf(refOf(wanted))) || (!live && deletesItself(wanted))) return undefined;
  if (!live) return { action: 'delete', fields: [] };
  const known = withKnownValues(wanted, live) as KubeObject;
  // A refusal is no reason to hide what differs: that is when it is needed most.
  const answer = await subject
    .dryRun(known, live)
    .catch((error) => (error instanceof WebhookDown ? error : refusalIn(error)));
  if (answer instanceof NotOurs)
    return { action: 'change', note: `it was made again by someone else: ${answer.message}`, fields: [] };
  const isRefused = answer instanceof Error;
  const result = isRefused ? predictApply(known, live, subject) : answer;
  const current = isRefused ? live : await baselineFor(client, live, result);
  // An ignored field is wanted as it is, whoever has set it.
  const leave = (body: KubeObject, keys: string[]): KubeObject =>
    withValueAt(body, keys, valueAt(current, keys)) as KubeObject;
  const added = await addedByHand(
    client,
    subject.ignored.map(keysOfPointer).reduce(leave, asStored(known)),
    current,
    result,
  );
  const fields = distinct([...added, ...driftOf(result, current)]);
  const isImmutable = answer instanceof ApiFailure && immutableFields(answer) !== undefined;
  if (isImmutable) return { action: 'change', note: 'it cannot be changed back in place', fields };
  const note = isRefused ? `an update would be refused: ${answer.message}` : undefined;
  return fields.length > 0 ? { action: 'change', note, fields } : undefined;
}

/** For a `catch`: a refusal is as much of an answer. */
function refusalIn(error: unknown): Error {
  if (isFinal(error)) return error;
  throw error;
}

/** What to compare a dry run's result with. Someone may have written since `live` was read, and that change is not ours. */
async function baselineFor(client: KubeClient, live: KubeObject, result: KubeObject): Promise<KubeObject> {
  if (result.metadata.resourceVersion === live.metadata.resourceVersion) return live;
  return (await client.get(refOf(live))) ?? live;
}

function droppedFields({ earlier, wanted }: DiffSubject): FieldChange[] {
  return earlier ? diffObjects(asStored(earlier), asStored(wanted)).filter(({ after }) => after === undefined) : [];
}

function isCrd({ wanted }: Subject): boolean {
  return groupKind(wanted) === CRD;
}

function labelled({ wanted }: Subject, change: Change | undefined): ObjectChange | undefined {
  return change && { object: labelOf(refOf(wanted)), ...change };
}

function distinct(fields: FieldChange[]): FieldChange[] {
  return [...new Map(fields.map((field) => [field.path, field])).values()];
}
