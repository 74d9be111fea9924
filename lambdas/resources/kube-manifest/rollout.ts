// Applies a manifest stage by stage, picking up where the last step stopped.
import { MIB } from '../../contract/limits.ts';
import { inApplyOrder } from '../../kube/apply/stages.ts';
import { hasStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { CRD, groupKind, type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { awaitObjects } from '../../kube/wait/await-objects.ts';
import { NotYet } from '../../runtime/clock.ts';
import { digest } from '../../runtime/digest.ts';
import { forEach } from '../../runtime/parallel.ts';
import { checkpointOf, type Step } from '../../runtime/resource.ts';
import { type Desired, refOnly } from './desired.ts';
import type { SelfDeletingJobs } from './self-deleting-jobs.ts';
import { concurrencyFor, weightOf } from './weight.ts';
import type { DryRun, ObjectWriter } from './writer.ts';

/** Progress is recorded after this many objects. */
const BATCH_SIZE = 100;
/** Past this, the results of dry runs are dropped, and each write makes its own. */
const MOST_KEPT_BYTES = 40 * MIB;
const SERVICE_ACCOUNT_PATIENCE_MS = 10_000;

/** How far a manifest has been applied. */
type Position = {
  /** A digest of its objects' names. */
  manifest: string;
  /** How many objects have had their dry run. */
  rehearsed: number;
  written: number;
};

export interface Rollout {
  step: Step;
  client: KubeClient;
  writer: ObjectWriter;
  jobs: SelfDeletingJobs;
  /** By `keyOf`: as read before the first write, then as we wrote it. */
  live: Map<string, KubeObject>;
}

export async function rollOut(rollout: Rollout, desired: Desired[]): Promise<void> {
  const position = resume(rollout.step, desired);
  let offset = 0;
  for (const stage of inApplyOrder(desired)) {
    const dryRuns = new Map<Desired, DryRun>();
    const keepsResults = weightOf(stage) <= MOST_KEPT_BYTES;
    for (const batch of batchesFrom(stage, position.rehearsed - offset)) {
      await dryRun(rollout, batch, (object, found) => {
        if (keepsResults || !found.result) dryRuns.set(object, found);
      });
      position.rehearsed += batch.length;
    }
    for (const batch of batchesFrom(stage, position.written - offset)) {
      await write(rollout, batch, dryRuns);
      position.written += batch.length;
    }
    offset += stage.length;
    await awaitCrds(rollout, stage, desired);
  }
}

/** A dry run writes nothing, so the first few need not wait for the inventory to be written. */
export function startDryRuns(
  { step, writer, live }: Pick<Rollout, 'step' | 'writer' | 'live'>,
  desired: Desired[],
): void {
  if (checkpointOf<{ rollout: Position }>(step).rollout) return;
  const [stage = []] = inApplyOrder(desired);
  const first = stage.slice(0, PARALLEL_CALLS);
  for (const object of first.slice(0, concurrencyFor(first))) {
    const current = live.get(keyOf(object));
    if (!current?.metadata.deletionTimestamp) writer.startDryRun(object, current);
  }
}

/** The position lives in the checkpoint. A download that has changed since the last step starts over. */
function resume(step: Step, desired: Desired[]): Position {
  const checkpoint = checkpointOf<{ rollout: Position }>(step);
  const manifest = digest(desired.map(keyOf));
  const saved = checkpoint.rollout;
  const position = saved?.manifest === manifest ? saved : { manifest, rehearsed: 0, written: 0 };
  checkpoint.rollout = position;
  return position;
}

function* batchesFrom(stage: Desired[], done: number): Generator<Desired[]> {
  for (let start = Math.max(done, 0); start < stage.length; start += BATCH_SIZE)
    yield stage.slice(start, start + BATCH_SIZE);
}

async function dryRun(
  { step, writer, jobs, live }: Rollout,
  batch: Desired[],
  keep: (desired: Desired, found: DryRun) => void,
): Promise<void> {
  step.clock.pauseIfDue(`checking ${labelOf(batch[0] as Desired)}`);
  await forEach(batch, concurrencyFor(batch), async (desired) => {
    const current = live.get(keyOf(desired));
    if (current?.metadata.deletionTimestamp || (await jobs.hasRun(desired, current))) return;
    keep(desired, await writer.dryRun(desired, current));
  });
  step.clock.madeProgress = true;
}

async function write(rollout: Rollout, batch: Desired[], dryRuns: Map<Desired, DryRun>): Promise<void> {
  const { step, writer, jobs, live } = rollout;
  step.clock.pauseIfDue(`applying ${labelOf(batch[0] as Desired)}`);
  const writeOne = async (desired: Desired): Promise<void> => {
    if (await jobs.hasRun(desired, live.get(keyOf(desired)))) return;
    const giveUpAt = Date.now() + SERVICE_ACCOUNT_PATIENCE_MS;
    const stored = await step.clock.until(() =>
      writer.write(desired, dryRuns.get(desired)).catch((error) => {
        // A new namespace gets its default ServiceAccount a moment later.
        const isEarly = hasStatus(error, 403) && /serviceaccount "default" not found/.test(error.message);
        if (isEarly && Date.now() < giveUpAt) return new NotYet(error.message);
        throw error;
      }),
    );
    live.set(keyOf(desired), stored);
    dryRuns.delete(desired);
    await jobs.record(desired, stored);
  };
  // What the dry run could not judge may depend on an earlier object, so those go last, in the manifest's order.
  const isUnjudged = (desired: Desired): boolean =>
    dryRuns.has(desired) && !dryRuns.get(desired)?.result && dryRuns.get(desired)?.action !== 'recreated';
  const { true: unjudged = [], false: judged = [] } = Object.groupBy(batch, (desired) => String(isUnjudged(desired)));
  await forEach(judged, concurrencyFor(judged), writeOne);
  await forEach(unjudged, 1, writeOne);
}

/** A CRD is Established a moment before discovery lists its kind. */
async function awaitCrds({ step, client, live }: Rollout, stage: Desired[], all: Desired[]): Promise<void> {
  const crds = stage.filter((desired) => groupKind(desired) === CRD);
  if (crds.length === 0) return;
  await awaitObjects(step, client, {
    ready: crds.map(refOnly),
    known: crds.flatMap((crd) => live.get(keyOf(crd)) ?? []),
  });
  await step.clock.until(async () => {
    client.discovery.forget();
    for (const desired of all) {
      if (!(await client.discovery.find(desired))) {
        return new NotYet(
          `${labelOf(desired)}: ${desired.apiVersion} is not served`,
          () => '. Check `served` in its CRD',
        );
      }
    }
    return undefined;
  });
}
