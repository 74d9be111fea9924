import type { ObjectChange, Plan, PlanCall } from '../../contract/plan.ts';
import { leavingFields } from '../../kube/apply/ignore-fields.ts';
import { isResized } from '../../kube/apply/volume-size.ts';
import { FIELD_MANAGER } from '../../kube/client/client.ts';
import { keyOf, labelOf } from '../../kube/object.ts';
import { compileWaits } from '../../kube/wait/await-objects.ts';
import { orElse } from '../../runtime/errors.ts';
import { ownershipOf } from '../../state/claims.ts';
import type { Generation } from '../../state/inventory.ts';
import { pendingAsDrift } from '../../state/pending/report.ts';
import { withCluster } from '../cluster-access.ts';
import { termsOf } from '../lifecycle/context.ts';
import { planDelete } from '../lifecycle/inventoried.ts';
import { changesOf, type DiffSubject, driftIn } from '../plan/compare.ts';
import { hideFieldsWithSecrets } from '../plan/field-changes.ts';
import { attributesOf } from './attributes.ts';
import { checkManifest } from './checks.ts';
import { type Desired, refOnly } from './desired.ts';
import type { ManifestContext } from './ownership.ts';
import { removals } from './plan-removals.ts';
import { planUsers } from './plan-users.ts';
import { readSource } from './source.ts';
import { type ManifestStep, type Survey, survey } from './survey.ts';
import { concurrencyFor } from './weight.ts';
import { ObjectWriter } from './writer.ts';

export async function planManifest(step: ManifestStep, mode: PlanCall['Plan']): Promise<Plan> {
  const { request, properties, oldProperties } = step;
  if (request.RequestType === 'Delete') return planDelete(step, removalOfAll);
  // Reading the old manifest teaches the redactor the secrets that are about to be replaced.
  const old = oldProperties?.Manifest ? await readSource(step, oldProperties).catch(orElse(undefined)) : undefined;
  hideFieldsWithSecrets(step.redactor, old?.objects ?? []);
  const source = await readSource(step, properties);
  return withCluster(step, properties, async (client): Promise<Plan> => {
    const found = await survey(step, client, source, { assumeServed: true });
    const { desired, inventory, id, generation } = found;
    if (mode === 'diff') await checkManifest(found);
    const writer = new ObjectWriter(found);
    const subjects = desired.map((object) => subjectOf(found, writer, object));
    const changes = await (mode === 'diff' ? changesOf : driftIn)(client, subjects, concurrencyFor(desired));
    const previous = id === request.PhysicalResourceId ? generation : inventory.named;
    let leaving = mode === 'drift' ? pendingAsDrift(inventory.generations) : [];
    if (mode === 'diff' && previous) leaving = await removals(found, previous, desired);
    // No earlier set here means that it is in another cluster.
    else if (mode === 'diff' && oldProperties)
      leaving = (await planDelete({ ...step, properties: oldProperties }, removalOfAll)).changes;
    // A replacement ends with the same mappings as an Update in place.
    const physicalId = (previous && request.PhysicalResourceId) ?? id;
    const revokes = request.RequestType === 'Update' && termsOf(found).ownsAdopted;
    const users =
      properties.Users || previous?.data?.users
        ? await planUsers(found, { users: properties.Users, physicalId, revokes }, mode)
        : { changes: [], holds: [] };
    return {
      changes: [...changes, ...users.changes, ...leaving],
      holds: [...desired.map(labelOf), ...users.holds],
      physicalId: id.endsWith(inventory.token) ? undefined : id,
      attributes: knownAttributes(step, found, changes.length === 0 || mode === 'drift'),
    };
  });
}

async function removalOfAll(context: ManifestContext, generation: Generation): Promise<ObjectChange[]> {
  const unmaps = generation.data?.users && context.step.properties.OnDelete !== 'Retain';
  const users = unmaps ? await planUsers(context, { users: undefined, physicalId: generation.id }, 'diff') : undefined;
  return [...(await removals(context, generation)), ...(users?.changes ?? [])];
}

function subjectOf({ step, live: all }: Survey, writer: ObjectWriter, desired: Desired): DiffSubject {
  const live = all.get(keyOf(desired));
  const ignored = step.properties.IgnoreFields ?? [];
  return {
    wanted: live ? leavingFields(ignored, desired.body, live) : desired.body,
    ignored,
    live,
    manager: FIELD_MANAGER,
    isAdopted: live !== undefined && !ownershipOf(live),
    checkCreation: (body) => writer.dryRun({ ...desired, body }, undefined),
    dryRun: (body, current) => writer.dryRunInPlace({ ...desired, body }, current),
    planRecreation: (current, refusal) => writer.planRecreation(desired, current, refusal),
  };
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
