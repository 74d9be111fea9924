// Runs Helm, under the lease, until this request has deployed the release's newest revision.
import { finish } from '../../helm/actions/finish.ts';
import { hooksAt } from '../../helm/actions/hooks.ts';
import { type MonitorOptions, readinessInput } from '../../helm/actions/monitor.ts';
import type { RunResult } from '../../helm/actions/run.ts';
import { awaitObjects } from '../../kube/wait/await-objects.ts';
import { Failure, isFinal, StepPaused } from '../../runtime/errors.ts';
import { checkpointOf } from '../../runtime/resource.ts';
import type { Lease } from '../../state/ledger.ts';
import { stateOf } from '../../state/release-state.ts';
import { awaitTurn, type LeaseRequest, withLease } from './lease.ts';
import { checkHooks } from './objects/hook-objects.ts';
import { intentOf, type Operation } from './operation.ts';

const MOST_SUCCESSES = 3;

type Progress = {
  /** Helm was stopped while it waited for the workloads, and what has become of them since. */
  workloads: 'unready' | 'ready';
  /** The last step paused so that Helm would get a whole invocation. */
  hasPausedForHelm: boolean;
};

/** The next run of Helm. */
export interface Action extends Omit<LeaseRequest, 'intent'> {
  run(lease: Lease, options: MonitorOptions): Promise<RunResult>;
}

/** `prepare` is called before each run, with the release just read and nothing under way. */
export async function converge(operation: Operation, prepare: () => Promise<Action>, waits: boolean): Promise<void> {
  const { step, release, inventory } = operation;
  const { record } = inventory;
  const stepMs = step.clock.remainingMs;
  const options = { waits, isSuperseded: () => record.refresh().then(() => record.isSuperseded) };
  for (let successes = 0; successes < MOST_SUCCESSES; ) {
    await awaitTurn(operation);
    const intent = intentOf(operation);
    const state = stateOf(release, intent);
    if (state.is === 'current') return;
    const action = state.is === 'hooksDue' ? await finishing(operation, state) : await prepare();
    step.clock.pauseIfDue(`deploying ${release.label}`);
    pauseForFreshStep(operation, stepMs);

    const result = await withLease(operation, { ...action, intent }, async (lease) => {
      // A newer request that begins after this check finds our lease, and waits.
      await record.assertCurrent();
      const ending = await action.run(lease, options);
      if (ending === 'unready') await noteHooksDue(operation, lease);
      return ending;
    });
    if (result === 'succeeded') successes++;
    else await record.assertCurrent();
  }
  throw new Failure(
    `${release.label} is not as Helm has just deployed it. Stop whatever else changes it, and try again`,
  );
}

/** A run of Helm cannot be resumed in the next step, so it does not start when little of this one is left. */
export function pauseForFreshStep({ step, release }: Operation, stepMs: number): void {
  const { clock } = step;
  const checkpoint = checkpointOf<Progress>(step);
  const isLate = clock.remainingMs < stepMs / 2 && clock.times.pauseAt < clock.times.deadline;
  checkpoint.hasPausedForHelm = isLate && !checkpoint.hasPausedForHelm;
  if (checkpoint.hasPausedForHelm) throw new StepPaused(`${release.label} is about to be deployed`);
}

/** In the ledger, so that a second copy of this request goes on with the same revision too. */
async function noteHooksDue({ step, release }: Operation, { request, verb }: Lease): Promise<void> {
  await release.refreshHistory();
  await release.save({ ...release.ledger, awaitsHooks: { request, verb, uid: release.history[0]?.uid ?? '' } });
  checkpointOf<Progress>(step).workloads = 'unready';
}

/** Helm ran out of time before its post hooks. We wait in its place, over as many steps as it takes. */
async function finishing(operation: Operation, { verb, revision }: Pick<Lease, 'verb' | 'revision'>): Promise<Action> {
  const { step, release } = operation;
  const checkpoint = checkpointOf<Progress>(step);
  const record = await release.record(revision);
  if (checkpoint.workloads !== 'ready') {
    await awaitObjects(step, release.client, readinessInput(await release.objectsIn(record?.manifest))).catch(
      (error) => {
        if (!isFinal(error)) throw error;
        const hint = "The chart's hooks have not run yet; if its workloads need them first, set Wait: false";
        throw new Failure(`${error.message}. ${hint}`, { cause: error });
      },
    );
    checkpoint.workloads = 'ready';
  }
  await checkHooks(operation, hooksAt(record, `post-${verb}`));
  return { verb, revision, run: (lease, options) => finish(operation, lease, options) };
}
