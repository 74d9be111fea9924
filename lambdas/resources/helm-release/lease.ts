// Only one of our steps works on a release at a time, and only what its lease vouches for is ever unlocked.

import { type ReleaseRecord, rewriteRecord } from '../../helm/release/records.ts';
import { isUnderWay, writtenBy } from '../../helm/release/revisions.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { NotYet } from '../../runtime/clock.ts';
import { checkpointOf } from '../../runtime/resource.ts';
import type { Ownership } from '../../state/claims.ts';
import { type Intent, type Lease, type Ledger, withDeployment } from '../../state/ledger.ts';
import { type Obstacle, obstacleOf } from '../../state/release-state.ts';
import type { Operation } from './operation.ts';

/** The step that last took the lease. */
type Leased = { leasedIn: string };

/** By this long after the deadline, a step that is alive has stopped its Helm. */
const STOPPED_WITHIN_MS = 15_000;

/** Returns once nothing is under way. The release must have been read just before. */
export async function awaitTurn(operation: Operation): Promise<void> {
  const { step, release } = operation;
  let isFresh = true;
  await step.clock.until(async () => {
    if (!isFresh) await release.refresh();
    isFresh = false;
    await endLeaseIfAbandoned(operation);
    const obstacle = obstacleIn(operation);
    if (!obstacle) return undefined;
    if (obstacle.is !== 'locked') {
      const until = new Date(obstacle.lease.killedAt).toISOString();
      return new NotYet(`${release.label} is still in use by another request`, () => `. Try again after ${until}`);
    }
    return new NotYet(
      `${release.label}: revision ${obstacle.revision.number} is ${obstacle.revision.status} by someone else's Helm run`,
      () => `. If that run is dead, end it with "helm rollback" or "helm uninstall", and try again`,
    );
  });
}

export async function endLeaseIfAbandoned(operation: Operation): Promise<void> {
  const obstacle = obstacleIn(operation);
  if (obstacle?.is === 'abandoned') await endLease(operation, obstacle.lease);
}

export interface LeaseRequest extends Pick<Lease, 'verb'> {
  intent: Intent;
  /** The revision that it works on. Default: the next. */
  revision?: number;
  /** Written together with the lease. */
  ledger?: Ledger;
  ownership?: Ownership;
}

/** Runs `work` under the lease. Undefined, with the release read afresh, when another step was quicker. */
export async function withLease<T>(
  operation: Operation,
  { intent, verb, revision, ownership, ledger = operation.release.ledger }: LeaseRequest,
  work: (lease: Lease) => Promise<T>,
): Promise<T | undefined> {
  const { step, release } = operation;
  const lease = {
    ...intent,
    verb,
    step: step.id,
    killedAt: Math.min(step.killedAt, step.clock.times.deadline + STOPPED_WITHIN_MS),
    revision: revision ?? (release.history[0]?.number ?? 0) + 1,
  };
  // If the lease cannot be given back, the next step still knows that its holder has ended.
  checkpointOf<Leased>(step).leasedIn = step.id;
  if (!(await release.save({ ...ledger, lease }, ownership))) {
    await release.refresh();
    return undefined;
  }
  try {
    return await work(lease);
  } finally {
    await release.refreshHistory();
    await endLease(operation, lease);
  }
}

function obstacleIn({ step, release: { history, ledger } }: Operation): Obstacle | undefined {
  const endedSteps = [...step.deadSteps, step.id, checkpointOf<Leased>(step).leasedIn ?? ''];
  return obstacleOf({ history, ledger, now: Date.now(), endedSteps });
}

/** Ends a lease whose Helm is no longer running, and records what came of it. */
async function endLease({ step, release }: Operation, lease: Lease): Promise<void> {
  while (release.ledger.lease?.step === lease.step) {
    const written = writtenBy(lease, release.history);
    if (written && isUnderWay(written)) {
      step.log.warn(`Repairing revision ${written.number} of ${release.label}, which our Helm left ${written.status}`);
      await rewriteRecord(release.client, release, written.number, repaired).catch(onStatus([404, 409], undefined));
    } else {
      const { step: _step, killedAt: _killedAt, verb, ...intent } = lease;
      const ledger: Ledger = { ...release.ledger, lease: undefined };
      if (written && verb !== 'uninstall') {
        ledger.lastWritten = { claim: lease.claim, revision: written.number, uid: written.uid };
        const deployment = { ...intent, uid: written.uid };
        if (written.status === 'deployed') ledger.deployments = withDeployment(ledger, deployment);
      }
      if (await release.save(ledger)) return;
    }
    await release.refresh();
  }
}

function repaired(record: ReleaseRecord): ReleaseRecord {
  const info = { ...record.info, status: 'failed', description: `Interrupted while ${record.info.status}` };
  if (record.info.status !== 'uninstalling') return { ...record, info };
  const { hooks = [] } = record;
  // Helm deletes nothing until these have succeeded. After that they must not run again: what they need may be gone.
  const hasBegun = hooks.every(
    ({ events, last_run }) => !events?.includes('pre-delete') || last_run?.phase === 'Succeeded',
  );
  if (!hasBegun) return { ...record, info: { ...info, status: 'deployed' } };
  const rest = hooks.map((hook) => ({ ...hook, events: hook.events?.filter((event) => event !== 'pre-delete') }));
  return { ...record, info, hooks: rest };
}
