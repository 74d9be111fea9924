import { finish } from '../../helm/actions/finish.ts';
import { install } from '../../helm/actions/install.ts';
import { readinessInput } from '../../helm/actions/monitor.ts';
import { rollBack } from '../../helm/actions/rollback.ts';
import type { RunResult } from '../../helm/actions/run.ts';
import { awaitTurn, withLease } from '../../helm/release/lease.ts';
import type { ReleaseState } from '../../helm/release/state.ts';
import { awaitObjects } from '../../kube/wait/await-objects.ts';
import { Failure, StepPaused, TransientFailure } from '../../runtime/errors.ts';
import { claimOf } from '../../state/claims.ts';
import { keyOfClaim, type Lease, type Ledger } from '../../state/ledger.ts';
import { claimRelease, type Deploy, intentOf, prepare } from './deploy.ts';

const MOST_SUCCESSES = 3;
const VERBS = { absent: 'install', unfinished: 'install', outdated: 'upgrade', reverted: 'rollback' } as const;

export async function converge(deploy: Deploy): Promise<void> {
  const { step, release } = deploy;
  const stepMs = step.clock.remainingMs;
  for (let successes = 0; successes < MOST_SUCCESSES; ) {
    await awaitTurn(deploy);
    const ownership = claimRelease(deploy);
    const state = await prepare(deploy);
    if (state.is === 'current') return;
    if (state.is === 'hooksDue' && step.checkpoint.workloads !== 'ready') await awaitWorkloads(deploy);
    step.clock.pauseIfDue(`deploying ${release.label}`);
    pauseForFreshStep(deploy, stepMs);

    const work = state.is === 'hooksDue' ? { verb: state.verb, revision: state.revision } : { verb: VERBS[state.is] };
    const request = { ...work, intent: intentOf(deploy), ownership, ledger: ledgerOnClaiming(deploy) };
    const result = await withLease(deploy, request, async (lease) => {
      const ending = await act(deploy, lease, state);
      if (ending === 'unready') await noteHooksDue(deploy, lease);
      return ending;
    });
    if (result === 'succeeded') successes++;
    else await deploy.inventory.assertCurrent();
  }
  throw new Failure(
    `${release.label} is not as Helm has just deployed it. Stop whatever else changes it, and try again`,
  );
}

/** A run of Helm cannot be resumed in the next step, so it does not start when little of this one is left. */
function pauseForFreshStep({ step: { clock, checkpoint }, release }: Deploy, stepMs: number): void {
  const isLate = clock.remainingMs < stepMs / 2 && clock.times.pauseAt < clock.times.deadline;
  checkpoint.hasPausedForHelm = isLate && !checkpoint.hasPausedForHelm;
  if (checkpoint.hasPausedForHelm) throw new StepPaused(`${release.label} is about to be deployed`);
}

async function act(deploy: Deploy, lease: Lease, state: ReleaseState): Promise<RunResult> {
  const { step, inventory } = deploy;
  // A newer request that begins after this check finds our lease, and waits.
  await inventory.assertCurrent();
  const options = {
    waits: step.properties.Wait,
    isSuperseded: () => inventory.refresh().then(() => inventory.isSuperseded),
  };
  if (state.is === 'reverted') return rollBack(deploy, lease, state.revision, options);
  if (state.is === 'hooksDue') return finish(deploy, lease, options);
  return install(deploy, lease, await deploy.content(), { ...options, crds: step.properties.Crds });
}

/** In the ledger, so that a second copy of this request goes on with the same revision too. */
async function noteHooksDue({ step, release }: Deploy, { request, verb }: Lease): Promise<void> {
  await release.refreshHistory();
  await release.save({ ...release.ledger, awaitsHooks: { request, verb, uid: release.history[0]?.uid ?? '' } });
  step.checkpoint.workloads = 'unready';
}

/** A new claim notes the revision that it found, to give the release back that way in a rollback. */
function ledgerOnClaiming({ release, claimant, inventory }: Deploy): Ledger {
  const { ownership, history } = release;
  const ledger = ownership ? release.ledger : { deployments: [] };
  const found = history.find(({ status }) => status === 'deployed') ?? history[0];
  if (!found || claimOf(ownership, claimant)) return ledger;
  const bookmark = { claim: keyOfClaim(claimant), revision: found.number, uid: found.uid, request: inventory.token };
  return { ...ledger, found: [...(ledger.found ?? []), bookmark] };
}

/** Helm ran out of time before its post hooks. We wait in its place, over as many steps as it takes. */
async function awaitWorkloads({ step, release }: Deploy): Promise<void> {
  const objects = await release.objectsOf(release.history.slice(0, 1));
  await awaitObjects(step, release.client, readinessInput(objects)).catch((error) => {
    if (!(error instanceof Failure) || error instanceof TransientFailure) throw error;
    const hint = "The chart's hooks have not run yet; if its workloads need them first, set Wait: false";
    throw new Failure(`${error.message}. ${hint}`, { cause: error });
  });
  step.checkpoint.workloads = 'ready';
}
