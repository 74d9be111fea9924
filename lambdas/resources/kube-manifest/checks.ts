// What a Create or Update is refused for before its first write, apart from others' objects. `diff` checks the same.

import { leavingFields } from '../../kube/apply/ignore-fields.ts';
import { appliedContent } from '../../kube/apply/managed-fields.ts';
import { groupKind, type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { mayHoldData } from '../../state/deletion/data-kinds.ts';
import { STATEFUL_SET } from '../../state/deletion/stateful-sets.ts';
import { planGrowth } from '../../state/volume-growth.ts';
import { hasLostInventory, requireAdoptable } from '../lifecycle/adoption.ts';
import { mayBeRollback } from '../lifecycle/context.ts';
import { diffObjects, isUnknown } from '../plan/field-changes.ts';
import type { Desired } from './desired.ts';
import { checkAdoptLabel } from './from-kubectl.ts';
import type { Survey } from './survey.ts';

export async function checkManifest(survey: Survey): Promise<void> {
  checkAdoption(survey);
  await checkAdoptLabel(survey);
  const nameless = survey.desired.filter((object) => object.series && mayHoldData(object));
  for (const series of Map.groupBy(nameless, (object) => object.series?.next).values())
    await checkSeries(survey, series);
  await checkVolumes(survey);
}

async function checkVolumes(survey: Survey): Promise<void> {
  const { step, client, desired, live } = survey;
  for (const object of desired.filter((one) => groupKind(one) === STATEFUL_SET)) {
    const current = live.get(keyOf(object));
    if (!current || current.metadata.deletionTimestamp) continue;
    const wanted = leavingFields(step.properties.IgnoreFields ?? [], object.body, current);
    await planGrowth(client, wanted, current, { isUndo: mayBeRollback(survey) });
  }
}

function checkAdoption(survey: Survey): void {
  const { step, desired, live, claims } = survey;
  if (step.properties.Adopt !== 'Required' || hasLostInventory(survey, survey.id)) return;
  const isMissing = (object: Desired): boolean => {
    const current = live.get(keyOf(object));
    // It speaks of the adoption. What has been ours, and is gone, is made again.
    const wasOurs = claims.entryOf(object)?.uid !== undefined;
    return (!current || current.metadata.deletionTimestamp !== undefined) && !wasOurs && !isUnknown(labelOf(object));
  };
  requireAdoptable(survey, desired.filter(isMissing).map(labelOf));
}

/**
 * Nameless objects of one kind are named by their position. If one is added or removed anywhere but at the end, or two
 * change places, the others get each other's names, and with those each other's data.
 */
async function checkSeries(survey: Survey, series: Desired[]): Promise<void> {
  const { client, inventory, live, claims } = survey;
  const last = series.at(-1) as Desired;
  if (inventory.hasBegun) return;
  const existing = series.flatMap((object) => {
    const current = claims.entryOf(object) && live.get(keyOf(object));
    return current ? [{ object, current }] : [];
  });
  const next = { ...last, name: last.series?.next ?? '' };
  const dropped = claims.entryOf(next) && (await client.get(next));
  const changed = existing.filter(({ object, current }) => !isAsWritten(current, object));
  const isTwin = (current: KubeObject): boolean => series.some((object) => isAsWritten(current, object));
  const isSwapped = changed.length > 1 && changed.some(({ current }) => isTwin(current));
  const isResized = Boolean(dropped) || existing.length < series.length;
  const isAmbiguous = isSwapped || (isResized && changed.length > 0) || (dropped && isTwin(dropped));
  if (!isAmbiguous || inventory.classification.direction !== 'forward') return;
  const names = [...existing.map(({ object }) => object.name), ...(dropped ? [next.name] : [])];
  throw new Failure(
    `${labelOf((changed[0] ?? existing[0])?.object ?? last)}: the ${last.kind} objects that have no name are told apart ` +
      'by their order, so this change could give one the data of another. Give each a metadata.name first; in their ' +
      `present order they are named ${names.join(', ')}`,
  );
}

/** Whether we applied the same to `live`, whatever its name. */
function isAsWritten(live: KubeObject, { body }: Desired): boolean {
  return diffObjects(appliedContent(live), body).length === 0;
}
