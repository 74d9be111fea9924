// What the types that keep an inventory, manifests and releases, work with, and what each must supply.
import type { AccessProperties, DeletionPolicy } from '../../contract/common.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Applied, Step } from '../../runtime/resource.ts';
import type { Terms } from '../../state/claims.ts';
import type { Holding } from '../../state/deletion/remover.ts';
import { claimantOn, Holders } from '../../state/holders.ts';
import { type Generation, Inventory } from '../../state/inventory.ts';
import type { Journal } from '../../state/inventory-record.ts';
import type { Sighting } from '../../state/journal/journal.ts';
import type { Undone } from '../../state/journal/replay.ts';
import { resourceIdOf } from '../../state/names.ts';
import { Queue } from '../../state/pending/queue.ts';

export type Stateful = AccessProperties & { StateNamespace: string; OnDelete: DeletionPolicy; OwnAdopted: boolean };

/** One request at work in one cluster. */
export interface Context<P> {
  step: Step<P>;
  client: KubeClient;
  inventory: Inventory;
  holders: Holders;
}

export interface Opened<P> extends Context<P> {
  queue: Queue;
  /** The inventory in the old StateNamespace, when that property has changed. */
  former?: Inventory;
}

export type Contents = Pick<Generation, 'objects' | 'data'>;

/** What one forward Create or Update wants. */
export interface Work {
  id: string;
  /** Whether an abandoned replacement could stand in the way, and so must go first. */
  needsRoom?: boolean;
  /** Fails if the request cannot succeed. It writes nothing. */
  check(): Promise<Sighting>;
  /** What the generation holds: before `apply` as planned, and after it as written. */
  contents(): Contents;
  /** False while `contents` may lack something that the request wants. */
  readonly isKnown?: boolean;
  apply(generation: Generation, journal: Journal): Promise<Applied>;
  /** Whether what is pruned at once gets a page. For a release, its earlier revision has that. */
  savesPruned?: boolean;
  /** For a superseded request: takes back what it wrote that the newer one does not want. `wanted` waits for that one. */
  retract(wanted: () => Promise<Generation[]>): Promise<void>;
}

export interface InventoriedType<P> {
  /** Whether the physical id is one that CloudFormation invented for a Create that it gave up on. */
  isMadeUp(step: Step<P>): boolean;
  /** Reads what a forward request needs, while the inventory is being opened. It writes nothing. */
  prepare(step: Step<P>, client: KubeClient, opening: Promise<Opened<P>>): Promise<Work>;
  /** Undoes the journal's Update of a generation that stays. */
  undo(context: Context<P>, generation: Generation, journal: Journal): Promise<Undone>;
  /** The answer of an undo, once what it restored is ready. */
  answer(context: Context<P>, generation: Generation, undone: Undone | undefined): Promise<Applied>;
  /** Takes a generation's things out of the cluster. With `journal`, that is the undo of the request which made it. */
  remove(context: Context<P>, generation: Generation, journal: Journal | undefined): Promise<void>;
  /** Whether removing the generation would take its objects away, which for a release is not theirs to say. */
  ownsObjects?(context: Context<P>, generation: Generation): Promise<boolean>;
  /** For a Delete that finds no inventory: what of the resource's is still there. */
  leftovers(context: Context<P>): Promise<string[]>;
}

export async function openContext<P extends Stateful>(
  step: Step<P>,
  client: KubeClient,
  { namespace = step.properties.StateNamespace, isMadeUp = false } = {},
): Promise<Context<P>> {
  const inventory = await Inventory.open(step, client, namespace, isMadeUp);
  return { step, client, inventory, holders: new Holders(client, namespace) };
}

export async function openInventory<P extends Stateful>(
  step: Step<P>,
  client: KubeClient,
  isMadeUp = false,
): Promise<Opened<P>> {
  const { properties, oldProperties = properties } = step;
  const [context, queue] = await Promise.all([openContext(step, client, { isMadeUp }), queueOf(step, client).read()]);
  if (oldProperties.StateNamespace === properties.StateNamespace) return { ...context, queue };
  const former = await Inventory.open(step, client, oldProperties.StateNamespace).catch((error) => {
    // The rollback of a move to a namespace that we may not use must not need that namespace.
    if (context.inventory.named && error instanceof Failure) return undefined;
    throw error;
  });
  return { ...context, queue, former };
}

export function queueOf({ stack, request, properties }: Step<Stateful>, client: KubeClient): Queue {
  return new Queue(client, stack.root ?? request.StackId, properties);
}

export function holdingOf(context: Context<unknown>, generation: Pick<Generation, 'token' | 'data'>): Holding {
  const { step, holders, inventory } = context;
  const generations = inventory.generations.map(({ token }) => token);
  return { holders, claimant: claimantOn(resourceIdOf(step.request), generation), generations };
}

/** What a rollback may be behind never deletes more for `OwnAdopted`. */
export function termsOf({ step: { properties }, inventory }: Context<Stateful>): Terms {
  const { direction } = inventory.classification;
  const ownsAdopted = properties.OwnAdopted && direction === 'forward';
  return { policy: properties.OnDelete, ownsAdopted, isRollback: direction === 'rollback' };
}

/** What an Update was allowed to recreate, only recreating can bring back. */
export function mayRecreate({ step, inventory }: Pick<Context<{ Recreate: boolean }>, 'step' | 'inventory'>): boolean {
  return step.properties.Recreate || (mayBeRollback({ inventory }) && step.oldProperties?.Recreate === true);
}

export function mayBeRollback({ inventory }: Pick<Context<unknown>, 'inventory'>): boolean {
  return inventory.classification.direction !== 'forward';
}
