// The rollback of an Update that wrote nothing. The file behind the old Url may have changed or gone since, and is not needed.
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { awaitObjects, compileWaits } from '../../kube/wait/await-objects.ts';
import type { Applied } from '../../runtime/resource.ts';
import { Inventory } from '../../state/inventory.ts';
import { attributesOf } from './attributes.ts';
import { refOnly } from './desired.ts';
import type { ManifestStep } from './survey.ts';

/** Undefined unless this Update returns to the properties of the last request that reached the cluster, and that succeeded. */
export async function answerIfUntouched(step: ManifestStep, client: KubeClient): Promise<Applied | undefined> {
  const { properties } = step;
  const inventory = await Inventory.open(step, client, properties.StateNamespace);
  const generation = inventory.named;
  if (!generation || !inventory.hasNothingToUndo) return undefined;

  const objects = await Promise.all(
    generation.objects.map(async (entry) => ({ ...refOnly(entry), path: await client.pathOf(entry) })),
  );
  const live = await readMany(client, objects.slice(0, 1));
  const waits = compileWaits({ Attributes: properties.Attributes }, objects.map(refOnly));
  const read = await awaitObjects(step, client, { ready: [], waits });
  // It also shuts out the Update that is being rolled back, should that still arrive.
  await inventory.commit(generation.id, generation.objects);
  const { attributes, spareAttributes } = attributesOf(objects, live);
  return {
    physicalId: generation.id,
    attributes: { ...attributes, ...read.attributes },
    spareAttributes,
    noEcho: read.noEcho,
  };
}
