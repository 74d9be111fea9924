// Where a release stands. Pure: the caller reads, and then takes the one action that the state calls for.
import { isInstalled, isUnderWay, type Revision } from '../helm/release/revisions.ts';
import type { Intent, Lease, Ledger } from './ledger.ts';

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
  /** No revision has worked: install. */
  | { is: 'absent' }
  /** Upgrade, or roll back. */
  | { is: 'outdated' }
  /** This request's revision is applied, and its post hooks are still to run. */
  | { is: 'hooksDue'; verb: Lease['verb']; revision: number }
  /** This request has deployed the newest revision. */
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

export function stateOf({ history, ledger }: Pick<Observation, 'history' | 'ledger'>, intent: Intent): ReleaseState {
  const [latest] = history;
  if (!latest) return { is: 'absent' };
  const { awaitsHooks } = ledger;
  if (awaitsHooks?.request === intent.request && awaitsHooks.uid === latest.uid && latest.status === 'failed')
    return { is: 'hooksDue', verb: awaitsHooks.verb, revision: latest.number };
  if (!isInstalled(history)) return { is: 'absent' };
  const last = ledger.deployments.find(({ claim }) => claim === intent.claim);
  const isCurrent = last?.request === intent.request && last.uid === latest.uid && latest.status === 'deployed';
  return { is: isCurrent ? 'current' : 'outdated' };
}
