// Our records are ConfigMaps and Secrets. A resource's own webhook on those, if it does not answer, would stop us from
// writing them, and so from ever removing that webhook.
import { onStatus, WebhookDown } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { mapsAt } from '../../kube/fields.ts';
import { groupOf, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { diagnose } from '../../kube/readiness/diagnosis.ts';
import { readinessOf } from '../../kube/readiness/rules.ts';
import { orElse } from '../../runtime/errors.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import { leaving, removerOf } from '../../state/deletion/remover.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import { addedBy } from '../../state/journal/journal.ts';
import { inventoryRef, resourceIdOf } from '../../state/names.ts';
import { type Context, holdingOf, type InventoriedType, type Stateful, termsOf } from './context.ts';

/** Call before the first write of a Delete, or with `journal` of an undo. */
export async function clearOwnWebhooks<P extends Stateful>(
  context: Context<P>,
  type: InventoriedType<P>,
  generation: Generation,
  journal?: Journal,
): Promise<void> {
  const { client } = context;
  if (!generation.objects.some(isWebhookConfiguration)) return;
  const blocking = await configurationsOf(client, generation, await refusalsOfRecords(context, generation));
  if (blocking.length === 0 || (await type.ownsObjects?.(context, generation)) === false) return;
  const added = new Set((journal ? addedBy(journal, generation) : generation.objects).map(keyOf));
  // Helm makes a release's again. A manifest's that stays can only be mended, by the undo itself.
  if (journal && !type.ownsObjects && blocking.some((entry) => !added.has(keyOf(entry)))) {
    await type.undo(context, generation, journal);
    return;
  }
  const undo =
    (journal ?? context.inventory.classification.replays)
      ? { taken: context.inventory.journal?.taken ?? {} }
      : undefined;
  const remover = removerOf(holdingOf(context, generation), { ...termsOf(context), undo });
  await removeObjects(
    client,
    leaving(
      blocking.filter((entry) => !undo?.taken[keyOf(entry)]),
      remover,
    ),
  );
}

/** Adds what is wrong with the resource's own workloads to a complaint about its own webhook. */
export async function explainOwnWebhook({ client, inventory }: Context<unknown>, error: unknown): Promise<unknown> {
  if (!(error instanceof Error) || !/failed calling webhook/.test(error.message)) return error;
  const objects = inventory.generations.flatMap((generation) => generation.objects);
  const explain = async (): Promise<void> => {
    if ((await configurationsOf(client, { objects }, [error.message])).length === 0) return;
    const workloads = await readMany(
      client,
      objects.filter(({ apiVersion }) => groupOf(apiVersion) === 'apps'),
    );
    const unwell = [...workloads.values()].find((workload) => readinessOf(workload).state !== 'ready');
    if (unwell) error.message += `. ${labelOf(refOf(unwell))} is not ready: ${await diagnose(client, unwell)}`;
  };
  await explain().catch(orElse(undefined));
  return error;
}

/** What the server says to dry runs of our records. */
async function refusalsOfRecords(
  { step, client, inventory }: Context<unknown>,
  { objects }: Generation,
): Promise<string[]> {
  const record = inventoryRef(inventory.namespace, resourceIdOf(step.request));
  const options = { dryRun: true, optional: true };
  const namespaces = new Set(objects.map(({ namespace = inventory.namespace }) => namespace));
  const tries = [
    client.get(record).then((stored) => stored && client.replace(stored, options)),
    ...[...namespaces].map((namespace) =>
      client.create({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name: record.name } }, options),
    ),
  ];
  const results = await Promise.allSettled(tries);
  return results.flatMap((result) =>
    result.status === 'rejected' && result.reason instanceof WebhookDown ? result.reason.message : [],
  );
}

/** Those of the generation's webhook configurations that the refusals name. */
async function configurationsOf(
  client: KubeClient,
  { objects }: Pick<Generation, 'objects'>,
  refusals: string[],
): Promise<Entry[]> {
  const entries = refusals.length > 0 ? objects.filter(isWebhookConfiguration) : [];
  const live = await readMany(client, entries).catch(onStatus([403], undefined));
  return entries.filter((entry) =>
    mapsAt(live?.get(keyOf(entry)), 'webhooks').some(({ name }) =>
      refusals.some((text) => text.includes(`webhook "${name}"`)),
    ),
  );
}

function isWebhookConfiguration({ apiVersion, kind }: Entry): boolean {
  return groupOf(apiVersion) === 'admissionregistration.k8s.io' && kind.endsWith('WebhookConfiguration');
}
