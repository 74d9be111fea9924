// All that is read before anything is written. `apply` and `plan` both start here.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { looksNested } from '../../contract/request.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { groupKind, type KubeObject } from '../../kube/object.ts';
import type { Step } from '../../runtime/resource.ts';
import { mayHoldData } from '../../state/deletion/data-kinds.ts';
import { policyOf } from '../../state/deletion/policy.ts';
import { STATEFUL_SET } from '../../state/deletion/stateful-sets.ts';
import { type Opened, openInventory } from '../lifecycle/context.ts';
import { stackToNameAfter } from '../lifecycle/earlier-names.ts';
import { type Desired, desiredObjects } from './desired.ts';
import { withLaterEdits } from './from-kubectl.ts';
import { chooseId } from './identity.ts';
import { type KnownGeneration, ManifestClaims, type ManifestContext } from './ownership.ts';
import type { Source } from './source.ts';

export type ManifestStep = Step<KubeManifestProperties>;

export interface Survey extends Opened<KubeManifestProperties> {
  desired: Desired[];
  /** By `keyOf`. */
  live: Map<string, KubeObject>;
  id: string;
  /** What the inventory has under `id`, or would start with. */
  generation: KnownGeneration;
  claims: ManifestClaims;
}

export async function survey(
  step: ManifestStep,
  client: KubeClient,
  source: Source,
  { assumeServed = false, opening = openInventory(step, client) } = {},
): Promise<Survey> {
  const { request, properties } = step;
  const namespace = properties.Namespace ?? client.connection.namespace;
  const nameless = looksNested(request.StackId) ? source.objects.filter(({ metadata }) => !metadata.name) : [];
  const namedAfter = nameless.length > 0 ? await earlierStack(await opening, nameless, namespace) : undefined;
  const context = { request: { ...request, StackId: namedAfter ?? request.StackId }, namespace, assumeServed };
  const reading = desiredObjects(client, source, context).then(async (desired) => ({
    desired,
    live: await readMany(client, desired),
  }));
  await Promise.allSettled([reading, opening]);
  const { desired, live } = await reading;
  const opened = await opening;

  const { inventory, former } = opened;
  const id = chooseId(step, inventory, desired, former?.named);
  const known = [...inventory.generations, former?.named].find((generation) => generation?.id === id);
  const generation = known ?? { token: inventory.token, objects: [], data: { namedAfter } };
  const claims = new ManifestClaims(opened, generation);
  const found = { ...opened, desired, live, id, generation, claims };
  return { ...found, desired: withLaterEdits(found) };
}

function earlierStack(
  context: ManifestContext,
  nameless: KubeObject[],
  namespace: string,
): Promise<string | undefined> {
  const { OnDelete } = context.step.properties;
  const mayBeKept = nameless.filter((object) => mayHoldData(object) || policyOf(object, OnDelete) === 'Retain');
  const where = mayBeKept.map((object) =>
    // A StatefulSet itself goes, and leaves its volume claims.
    groupKind(object) === STATEFUL_SET
      ? { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: object.metadata.namespace || namespace }
      : { apiVersion: object.apiVersion, kind: object.kind, namespace: object.metadata.namespace || namespace },
  );
  return stackToNameAfter(context, where);
}
