// All that is read before anything is written. `apply` and `plan` both start here.

import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import type { KubeObject } from '../../kube/object.ts';
import type { Step } from '../../runtime/resource.ts';
import type { Generation } from '../../state/inventory.ts';
import type { Opened } from '../lifecycle/inventoried.ts';
import { openInventory } from '../lifecycle/inventoried.ts';
import { type Desired, desiredObjects } from './desired.ts';
import { chooseId } from './identity.ts';
import type { Source } from './source.ts';

export type ManifestStep = Step<KubeManifestProperties>;

export interface Survey extends Opened<KubeManifestProperties> {
  desired: Desired[];
  /** By `keyOf`. */
  live: Map<string, KubeObject>;
  id: string;
  /** What the inventory has under `id`, or would start with. */
  generation: Pick<Generation, 'token' | 'objects'>;
}

export async function survey(
  step: ManifestStep,
  client: KubeClient,
  source: Source,
  assumeServed = false,
): Promise<Survey> {
  const { request, properties } = step;
  const context = { request, namespace: properties.Namespace ?? client.connection.namespace, assumeServed };
  const reading = desiredObjects(client, source, context).then(async (desired) => ({
    desired,
    live: await readMany(client, desired),
  }));
  const opening = openInventory(step, client);
  await Promise.allSettled([reading, opening]);
  const { desired, live } = await reading;
  const opened = await opening;

  const { inventory, former } = opened;
  const id = chooseId(step, inventory, desired, former?.named);
  const known = [...inventory.generations, former?.named].find((generation) => generation?.id === id);
  return { ...opened, desired, live, id, generation: known ?? { token: inventory.token, objects: [] } };
}
