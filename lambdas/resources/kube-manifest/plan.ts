import type { ObjectChange, Plan, PlanCall } from '../../contract/plan.ts';
import { appliedContent } from '../../kube/apply/managed-fields.ts';
import { isResized } from '../../kube/apply/volume-size.ts';
import { type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { deletesItself } from '../../kube/self-deleting.ts';
import { compileWaits } from '../../kube/wait/await-objects.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import { FieldBudget } from '../../runtime/field-budget.ts';
import { forEach } from '../../runtime/parallel.ts';
import { ownershipOf } from '../../state/claims.ts';
import { dependentsIn } from '../../state/deletion/plan.ts';
import { pendingAsDrift } from '../../state/pending/report.ts';
import { GROWTH_NOTE } from '../../state/volume-growth.ts';
import { withCluster } from '../cluster-access.ts';
import { planDelete } from '../lifecycle/inventoried.ts';
import { baselineFor } from '../plan/baseline.ts';
import {
  diffObjects,
  driftOf,
  hideFieldsWithSecrets,
  isUnknown,
  unknownFields,
  withKnownValues,
} from '../plan/field-changes.ts';
import { attributesOf } from './attributes.ts';
import { checkManifest } from './checks.ts';
import { type Desired, refOnly } from './desired.ts';
import { removals } from './plan-removals.ts';
import { readSource } from './source.ts';
import { type ManifestStep, type Survey, survey } from './survey.ts';
import { concurrencyFor } from './weight.ts';
import { type DryRun, ObjectWriter } from './writer.ts';

export async function planManifest(step: ManifestStep, mode: PlanCall['Plan']): Promise<Plan> {
  const { request, properties, oldProperties } = step;
  if (request.RequestType === 'Delete') return planDelete(step, removals);
  // Reading the old manifest teaches the redactor the secrets that are about to be replaced.
  const old = oldProperties?.Manifest ? await readSource(step, oldProperties).catch(orElse(undefined)) : undefined;
  hideFieldsWithSecrets(step.redactor, old?.objects ?? []);
  const source = await readSource(step, properties);
  return withCluster(step, properties, async (client): Promise<Plan> => {
    const found = await survey(step, client, source, { assumeServed: true });
    const { desired, inventory, id, generation } = found;
    const writer = new ObjectWriter(found);
    if (mode === 'diff') await checkManifest(found);
    const changes = new Map<Desired, ObjectChange | undefined>();
    const budget = new FieldBudget();
    await forEach(desired, concurrencyFor(desired), async (object) => {
      changes.set(
        object,
        budget.add(
          await (mode === 'drift' ? driftOfObject : changeOf)(found, writer, object, found.live.get(keyOf(object))),
        ),
      );
    });
    const previous = id === request.PhysicalResourceId ? generation : inventory.named;
    let leaving = mode === 'drift' ? pendingAsDrift(inventory.generations) : [];
    if (mode === 'diff' && previous) leaving = await removals(found, previous, desired);
    // No earlier set here means that it is in another cluster.
    else if (mode === 'diff' && oldProperties)
      leaving = (await planDelete({ ...step, properties: oldProperties }, removals)).changes;
    return {
      changes: [...desired.flatMap((object) => changes.get(object) ?? []), ...leaving],
      holds: desired.map(labelOf),
      physicalId: id.endsWith(inventory.token) ? undefined : id,
      attributes: knownAttributes(step, found, [...changes.values()].every((change) => !change) || mode === 'drift'),
    };
  });
}

async function changeOf(
  { client, claims }: Survey,
  writer: ObjectWriter,
  desired: Desired,
  live: KubeObject | undefined,
): Promise<ObjectChange | undefined> {
  const object = labelOf(desired);
  const creation = (note?: string): ObjectChange => ({
    object,
    action: 'create',
    note,
    fields: diffObjects(undefined, desired.body),
  });
  if (isUnknown(object)) return creation('its name is not known yet');
  if (!(await client.discovery.find(desired))) return creation('its kind is not served yet');
  const unknown = unknownFields(desired.body, live);
  const known = { ...desired, body: withKnownValues(desired.body, live) as KubeObject };
  if (!live) {
    // The server cannot judge an object that lacks the values still to come.
    if (unknown.length === 0) await writer.dryRun(known, undefined);
    return creation();
  }
  await claims.claim(desired, live);
  const { result, deletion } = await writer.dryRun(known, live).catch((error): DryRun => {
    if (unknown.length === 0 || !(error instanceof Failure)) throw error;
    return { action: 'configured', result: undefined };
  });
  const isAdopted = !ownershipOf(live);
  const judged = result
    ? diffObjects(await baselineFor(client, live, result), result)
    : diffObjects(appliedContent(live, isAdopted), known.body);
  const fields = [...judged, ...unknown];
  if (deletion) return { object, action: 'recreate', dependents: dependentsIn(deletion), fields };
  const growth = result && isResized(result, live) ? GROWTH_NOTE : undefined;
  return fields.length > 0 || isAdopted
    ? { object, action: 'change', note: isAdopted ? 'adopted' : growth, adopted: isAdopted || undefined, fields }
    : undefined;
}

async function driftOfObject(
  { client }: Survey,
  writer: ObjectWriter,
  desired: Desired,
  live: KubeObject | undefined,
): Promise<ObjectChange | undefined> {
  const object = labelOf(desired);
  if (isUnknown(object) || (!live && deletesItself(desired.body))) return undefined;
  if (!live) return { object, action: 'delete', fields: [] };
  try {
    const { result } = await writer.dryRun(
      { ...desired, body: withKnownValues(desired.body, live) as KubeObject },
      live,
    );
    if (!result) return { object, action: 'change', note: 'it cannot be changed back in place', fields: [] };
    const fields = driftOf(result, await baselineFor(client, live, result));
    return fields.length > 0 ? { object, action: 'change', fields } : undefined;
  } catch (error) {
    if (!/already exists and|is immutable/.test((error as Error).message)) throw error;
    return {
      object,
      action: 'change',
      note: `it was made again by someone else: ${(error as Error).message}`,
      fields: [],
    };
  }
}

/** Values that the cluster assigns are known only while nothing changes. */
function knownAttributes(
  { properties }: ManifestStep,
  { desired, live }: Survey,
  isUnchanged: boolean,
): Record<string, string> {
  const { attributes, spareAttributes } = attributesOf(desired, live);
  const { uid, resourceVersion, ...names } = attributes;
  const read = compileWaits(properties, desired.map(refOnly)).flatMap(({ ref, attribute }) => {
    const object = live.get(keyOf(ref));
    return attribute && object && ref.kind !== 'Secret' ? [[attribute.name, attribute.path.print(object)]] : [];
  });
  const assigned = isUnchanged ? { resourceVersion, ...Object.fromEntries(read) } : {};
  const [first] = desired;
  const mayBeReplaced = properties.Recreate || (first && isResized(first.body, live.get(keyOf(first)) ?? first.body));
  return { ...Object.fromEntries(spareAttributes), ...names, ...(uid && !mayBeReplaced && { uid }), ...assigned };
}
