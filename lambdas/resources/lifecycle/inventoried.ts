// The lifecycle of the types that keep an inventory: manifests and releases.
import type { AccessProperties } from '../../contract/common.ts';
import type { ObjectChange, Plan } from '../../contract/plan.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { NotYet } from '../../runtime/clock.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import type { Applied, Step } from '../../runtime/resource.ts';
import { type Generation, Inventory } from '../../state/inventory.ts';
import { sameAccess, withCluster, withClusterUnlessGone } from '../cluster-access.ts';
import type { Phases } from './phases.ts';

const SUCCESSOR_PATIENCE_MS = 60_000;
const OLD_ACCESS_PATIENCE_MS = 10_000;

type Stateful = AccessProperties & { StateNamespace: string };

/** One request at work in one cluster. */
export interface Context<P> {
  step: Step<P>;
  client: KubeClient;
  inventory: Inventory;
}

/** `former` is the inventory in the old StateNamespace, when that property has changed. */
export type Opened<P> = Context<P> & { former?: Inventory };

/** How a type takes a generation's things out of the cluster. */
export interface Removal<P> {
  /** Whether the physical id is one that CloudFormation invented for a Create that it gave up on. */
  isMadeUp(step: Step<P>): boolean;
  remove(context: Context<P>, generation: Generation): Promise<void>;
}

type Contents = Pick<Generation, 'objects' | 'data'>;

/** What one Create or Update wants. */
export interface Work {
  id: string;
  /** What the generation holds: before `apply` as planned, and after it as written. */
  contents(): Contents;
  /** Whether an abandoned replacement could stand in the way, and so must go first. */
  needsRoom?: boolean;
  /** Fails if the request cannot succeed. It writes nothing. */
  check(): Promise<void>;
  apply(generation: Generation): Promise<Applied>;
  prune(generation: Generation): Promise<void>;
  /** As in `Phases`. `wanted` waits for the newer request to end. */
  undo(wanted: () => Promise<Generation[]>): Promise<void>;
}

export async function openInventory<P extends Stateful>(step: Step<P>, client: KubeClient): Promise<Opened<P>> {
  const { properties, oldProperties = properties } = step;
  const inventory = await Inventory.open(step, client, properties.StateNamespace);
  if (oldProperties.StateNamespace === properties.StateNamespace) return { step, client, inventory };
  const former = await Inventory.open(step, client, oldProperties.StateNamespace).catch((error) => {
    // The rollback of a move to a namespace that we may not use must not need that namespace.
    if (inventory.named && error instanceof Failure) return undefined;
    throw error;
  });
  return { step, client, inventory, former };
}

export function phasesOf<P extends Stateful>(opened: Opened<P>, removal: Removal<P>, work: Work): Phases<Generation> {
  const { inventory, former } = opened;
  return {
    record: inventory,
    async begin() {
      await work.check();
      const { objects, data } = work.contents();
      const moving = former?.named?.id === work.id ? former.named : undefined;
      const generation = await inventory.begin(work.id, objects, moving ?? { data });
      if (moving) await former?.forget([moving]);
      if (work.needsRoom) await removeAbandoned(opened, removal, work.id);
      return generation;
    },
    work: (generation) => work.apply(generation),
    async cleanUp(generation) {
      await work.prune(generation);
      if (!work.needsRoom) await removeAbandoned(opened, removal, work.id);
    },
    commit() {
      const { objects, data } = work.contents();
      return inventory.commit(work.id, objects, data);
    },
    async undo() {
      await work.undo(() => wantedBySuccessor(opened));
      await inventory.discardOwnRecord();
    },
  };
}

/** Delete. It goes by the inventory, so it needs no manifest, chart or secret. */
export function deleteResource<P extends Stateful>(step: Step<P>, removal: Removal<P>): Promise<void> {
  return withClusterUnlessGone(step, step.properties, async (client) => {
    const context = await openInventory(step, client);
    await removeAll(context, removal, await context.inventory.beginDelete(removal.isMadeUp(step)));
  });
}

/** What a Delete with these properties would do. */
export function planDelete<P extends Stateful>(
  step: Step<P>,
  changesOf: (context: Context<P>, generation: Generation) => Promise<ObjectChange[]>,
): Promise<Plan> {
  return withCluster(step, step.properties, async (client) => {
    const inventory = await Inventory.open(step, client, step.properties.StateNamespace);
    const changes = inventory.named ? await changesOf({ step, client, inventory }, inventory.named) : [];
    return { changes, attributes: {} };
  });
}

async function removeAll<P>(context: Context<P>, removal: Removal<P>, generations: Generation[]): Promise<void> {
  for (const generation of generations) await removal.remove(context, generation);
  await context.inventory.forget(generations);
}

function wantedBySuccessor({ step, inventory }: Context<unknown>): Promise<Generation[]> {
  const giveUpAt = Date.now() + SUCCESSOR_PATIENCE_MS;
  return step.clock.until(async () => {
    await inventory.refresh();
    const wanted = inventory.finalGenerations ?? (Date.now() > giveUpAt ? inventory.generations : undefined);
    return wanted ?? new NotYet('A newer request for this resource is still at work');
  });
}

/** The rollback of a cancelled replacement names only the old id, so no Delete will ever come for the new one. */
async function removeAbandoned<P extends Stateful>(here: Context<P>, removal: Removal<P>, id: string): Promise<void> {
  const { step } = here;
  const { properties, oldProperties: old, request } = step;
  const removeFrom = (context: Context<P>): Promise<void> =>
    removeAll(
      context,
      removal,
      context.inventory.abandoned(id).map((generation) => ({ ...generation, committed: false })),
    );
  await removeFrom(here);
  if (!old || id !== request.PhysicalResourceId) return;
  if (sameAccess(old, properties) && old.StateNamespace === properties.StateNamespace) return;
  // The old access may be dead for good reason, such as a kubeconfig that has moved, so it gets only a short try.
  await withCluster({ ...step, clock: step.clock.within(OLD_ACCESS_PATIENCE_MS) }, old, async (client) =>
    removeFrom({ step, client, inventory: await Inventory.open(step, client, old.StateNamespace) }),
  ).catch(orElse(undefined));
}
