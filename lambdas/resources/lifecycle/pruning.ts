// An Update only records what it has dropped. That is pruned once the root stack has committed: by the gateway that
// follows the deployment, or else by a later request.

import { accessProperties } from '../../contract/common.ts';
import type { JsonObject } from '../../contract/json.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { isFinal, StepPaused } from '../../runtime/errors.ts';
import type { Applied, Step } from '../../runtime/resource.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import { leaving, removerOf } from '../../state/deletion/remover.ts';
import { Superseded } from '../../state/fence.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import type { Journal, Pending } from '../../state/inventory-record.ts';
import { inventoryName, requestToken, resourceIdOf } from '../../state/names.ts';
import { settleQueue, withDeadline } from '../../state/pending/prune.ts';
import { withClusterUnlessGone } from '../cluster-access.ts';
import { type Context, holdingOf, type Opened, queueOf, type Stateful, termsOf } from './context.ts';

/** What a request spends on an earlier deployment's pruning before it turns to its own work: at most this, or a quarter of its time. */
const OVERDUE_PATIENCE_MS = 60_000;

/** Records success. What is `dropped` among the objects joins the queue, and this request follows the deployment. */
export async function commitWithPending(
  opened: Opened<Stateful>,
  id: string,
  { objects, data, pending: earlier }: Pick<Generation, 'objects' | 'data' | 'pending'>,
): Promise<Pick<Applied, 'followWith'> | undefined> {
  const { step, inventory } = opened;
  const { token: request } = inventory;
  const { startedAt, deadline } = step.clock.times;
  const own: Pending = { ...termsOf(opened), request, timeoutMs: deadline - startedAt };
  const pending = objects.some(({ dropped }) => dropped) ? (earlier ?? own) : undefined;
  await inventory.commit(id, { objects, data, pending });
  return joinQueue(opened, pending);
}

export async function joinQueue(
  { step, inventory, queue }: Opened<Stateful>,
  pending: Pending | undefined,
): Promise<Pick<Applied, 'followWith'> | undefined> {
  const [name, request] = [inventoryName(resourceIdOf(step.request)), inventory.token];
  const { deployment, phase, isRollbackOff } = step.stack;
  await queue.change((record) => {
    record.follower = request;
    if (!inventory.generations.some((generation) => generation.pending)) delete record.resources[name];
    if (pending?.request !== request || record.resources[name]?.request === request) return;
    record.resources[name] = {
      request,
      queuedAt: Date.now(),
      deployment,
      isRollback: phase === 'rollback' || undefined,
      isHeld: isRollbackOff,
    };
  });
  return queue.current && phase !== 'unknown' ? { followWith: accessOf(step) } : undefined;
}

/** With `journal`, each object gets a page first, so that the undo of this request can bring it back. */
export function pruneAtOnce(
  context: Context<Stateful>,
  id: string,
  dropped: Entry[],
  journal?: Journal,
): Promise<void> {
  const { client, inventory } = context;
  const terms = { ...termsOf(context), pruned: true, spared: inventory.journal?.spared };
  const remover = removerOf(holdingOf(context, inventory.generation(id)), terms);
  const held = new Set(journal?.before?.objects.filter((entry) => !entry.dropped).map(keyOf));
  const save = async (live: KubeObject): Promise<void> => {
    const whole = held.has(keyOf(refOf(live))) && (await client.get(refOf(live)));
    if (whole && journal) await inventory.pagesOf(journal).save(whole, { isReleased: true });
  };
  return removeObjects(client, leaving(dropped, remover), {
    save,
    assertCurrent: () => inventory.record.assertCurrent(),
  });
}

/** What an earlier deployment dropped, and this request does not want back, goes first: a new object may need it gone. */
export async function pruneOverdue(opened: Opened<Stateful>, id: string): Promise<void> {
  const { step, client, inventory, queue } = opened;
  const generation = inventory.generation(id);
  const { pending } = generation;
  const queued = queue.current?.resources[inventoryName(resourceIdOf(step.request))];
  const isOpen = queued?.isHeld || inventory.classification.direction !== 'forward';
  if (!pending || pending.request === inventory.token || (isOpen && queued?.dueAt === undefined)) return;
  const dropped = generation.objects.filter((entry) => entry.dropped);
  const remover = removerOf(holdingOf(opened, generation), { ...pending, pruned: true });
  const assertCurrent = (): Promise<void> => inventory.record.assertCurrent();
  try {
    await withDeadline(client, step.clock.times.startedAt, patienceOf(step), (timed) =>
      removeObjects(timed, leaving(dropped, remover), { assertCurrent }),
    );
  } catch (error) {
    if (!isFinal(error) || error instanceof Superseded) throw error;
    return step.log.warn(`Could not prune: ${error.message}. It is tried again when this deployment has ended`);
  }
  await inventory.amend(id, (own) => {
    Object.assign(own, { objects: own.objects.filter((entry) => !entry.dropped), pending: undefined });
  });
}

/** For a Delete, which may take away what the others' pruning needs, such as an operator. Its own goes with the rest. */
export async function pruneForOthers({ step, client, inventory, queue }: Opened<Stateful>): Promise<void> {
  if (!queue.current) return;
  const going = inventory.hasBegun ? inventory.toDelete : [];
  if (going.some(({ pending }) => pending)) {
    await queue.change(({ resources }) => void delete resources[inventoryName(resourceIdOf(step.request))]);
  }
  await settleQueue(client, { queue, stack: step.stack, limitMs: patienceOf(step) });
}

/** One look at the deployment, for the gateway that follows it. */
export function followDeployment(step: Step<Stateful>): Promise<void> {
  return withClusterUnlessGone(step, step.properties, async (client) => {
    const queue = await queueOf(step, client).read();
    if (queue.current?.follower !== requestToken(step.request.RequestId)) return;
    if (!(await settleQueue(client, { queue, stack: step.stack })))
      throw new StepPaused('The deployment has not ended');
  });
}

function patienceOf({ clock: { times } }: Step): number {
  return Math.min(OVERDUE_PATIENCE_MS, (times.deadline - times.startedAt) / 4);
}

/** All that a follower needs. It travels in hand-overs for as long as the deployment takes. */
function accessOf({ request }: Step): JsonObject {
  const names = [...Object.keys(accessProperties), 'StateNamespace'];
  return Object.fromEntries(Object.entries(request.ResourceProperties).filter(([name]) => names.includes(name)));
}
