// Classifies a release. Pure: the caller reads, and then takes the one action that the state calls for.
import type { Deployment, Intent, Lease, Ledger } from '../../state/ledger.ts';

/** What the labels of a release record say. */
export interface Revision {
  number: number;
  status: string;
  uid: string;
  step?: string;
}

export interface Observation {
  /** Newest first. */
  history: Revision[];
  ledger: Ledger;
  now: number;
  /** Steps that are known to run no Helm any more. */
  endedSteps: string[];
}

/** Nothing may be started in these. */
export type Obstacle =
  /** A step of ours that may be alive holds the lease: wait. */
  | { is: 'busy'; lease: Lease }
  /** Its holder is dead: repair what it left, and end the lease. */
  | { is: 'abandoned'; lease: Lease }
  /** Someone else's Helm is at work, or was killed: wait, and never unlock. */
  | { is: 'locked'; revision: Revision };

export type ReleaseState =
  /** Install. */
  | { is: 'absent' }
  /** No revision ever worked. Install again, since an upgrade would skip the install hooks. */
  | { is: 'unfinished' }
  /** Upgrade. If the chart cannot be had, `fallback` is a revision with the same properties. */
  | { is: 'outdated'; fallback?: number }
  /** The stack goes back to properties that it had: roll back, which needs no chart. */
  | { is: 'reverted'; revision: number }
  /** This request's revision is applied, and its post hooks are still to run. */
  | { is: 'hooksDue'; verb: Lease['verb']; revision: number }
  /** Nothing to do. */
  | { is: 'current' };

export function obstacleOf({
  history: [latest],
  ledger: { lease },
  now,
  endedSteps,
}: Observation): Obstacle | undefined {
  if (lease) return { is: endedSteps.includes(lease.step) || now > lease.killedAt ? 'abandoned' : 'busy', lease };
  return latest && isUnderWay(latest) ? { is: 'locked', revision: latest } : undefined;
}

/** `isRollback` is called only where the answer matters. */
export function classify(
  { history, ledger }: Pick<Observation, 'history' | 'ledger'>,
  intent: Intent,
  isRollback = (): boolean => false,
): ReleaseState {
  const [latest] = history;
  if (!latest) return { is: 'absent' };
  const { awaitsHooks } = ledger;
  if (awaitsHooks?.request === intent.request && awaitsHooks.uid === latest.uid && latest.status === 'failed')
    return { is: 'hooksDue', verb: awaitsHooks.verb, revision: latest.number };
  if (latest.status === 'uninstalled' || !history.some(hasWorked)) return { is: 'unfinished' };

  const [last, previous] = ledger.deployments.filter(({ claim }) => claim === intent.claim);
  const target = [last, previous].find((one) => one?.inputs === intent.inputs && isOnRecord(one, history));
  if (!last || !target) return { is: 'outdated' };
  // The same change once more is a new attempt, which should see a mended chart or secret.
  const isNewAttempt = target === last ? !last.isRestored && last.from === intent.from : last.isRestored;
  if (isNewAttempt && target.request !== intent.request && !isRollback())
    return { is: 'outdated', fallback: target.revision };
  if (target.uid === latest.uid && latest.status === 'deployed') return { is: 'current' };
  return { is: 'reverted', revision: target.revision };
}

export function isOnRecord({ uid }: Pick<Deployment, 'uid'>, history: Revision[]): boolean {
  return history.some((revision) => revision.uid === uid);
}

export function isUnderWay({ status }: Revision): boolean {
  return status.startsWith('pending-') || status === 'uninstalling';
}

export function hasWorked({ status }: Revision): boolean {
  return status === 'deployed' || status === 'superseded';
}

/** The revision that the lease's run wrote, if it came that far. */
export function writtenUnder(lease: Lease, history: Revision[]): Revision | undefined {
  const revision = history.find(({ number }) => number === lease.revision);
  if (!revision) return undefined;
  if (lease.verb === 'install' || lease.verb === 'upgrade') return revision.step === lease.step ? revision : undefined;
  // These two commands take no labels.
  const underWay = lease.verb === 'rollback' ? 'pending-rollback' : 'uninstalling';
  return !isUnderWay(revision) || revision.status === underWay ? revision : undefined;
}
