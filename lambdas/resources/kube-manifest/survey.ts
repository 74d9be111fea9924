// All that is read before anything is written. `apply` and `plan` both start here.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import type { KubeObject } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { type Generation, Inventory } from '../../state/inventory.ts';
import { type Desired, desiredObjects } from './desired.ts';
import { chooseId } from './identity.ts';
import type { Source } from './source.ts';

export type ManifestStep = Step<KubeManifestProperties>;

export interface Survey {
  desired: Desired[];
  /** By `keyOf`. */
  live: Map<string, KubeObject>;
  inventory: Inventory;
  id: string;
  /** What the inventory has under `id`, or would start with. */
  generation: Pick<Generation, 'token' | 'objects'>;
  /** The inventory in the old StateNamespace, when the generation has yet to move out of it. */
  formerInventory?: Inventory;
}

export async function survey(
  step: ManifestStep,
  client: KubeClient,
  source: Source,
  assumeServed = false,
): Promise<Survey> {
  const { request, properties, oldProperties } = step;
  const context = { request, namespace: properties.Namespace ?? client.connection.namespace, assumeServed };
  const reading = desiredObjects(client, source, context).then(async (desired) => ({
    desired,
    live: await readMany(client, desired),
  }));
  const opening = Inventory.open(step, client, properties.StateNamespace);
  await Promise.allSettled([reading, opening]);
  const { desired, live } = await reading;
  const inventory = await opening;

  const formerNamespace = oldProperties?.StateNamespace ?? properties.StateNamespace;
  const former =
    formerNamespace === properties.StateNamespace
      ? undefined
      : await openFormer(step, client, formerNamespace, inventory);
  const id = chooseId(step, inventory, desired, former?.named);
  const formerInventory = former?.named?.id === id ? former : undefined;
  const known = inventory.generations.find((generation) => generation.id === id) ?? formerInventory?.named;
  return {
    desired,
    live,
    inventory,
    id,
    generation: known ?? { token: inventory.newToken, objects: [] },
    formerInventory,
  };
}

/** The rollback of a move to a namespace that we may not use must not need that namespace. */
function openFormer(
  step: ManifestStep,
  client: KubeClient,
  namespace: string,
  inventory: Inventory,
): Promise<Inventory | undefined> {
  return Inventory.open(step, client, namespace).catch((error) => {
    if (inventory.named && error instanceof Failure) return undefined;
    throw error;
  });
}
