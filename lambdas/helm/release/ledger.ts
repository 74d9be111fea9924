// What we remember about a release beside Helm's own records, which Helm rewrites and prunes as it pleases.

import { digest } from '../../runtime/digest.ts';
import type { Claimant } from '../../state/claims.ts';

const DEPLOYMENTS_PER_CLAIM = 2;

/** Who asks for what. */
export type Intent = {
  claim: string;
  request: string;
  /** Digests of the properties, and of those before this Update. */
  inputs: string;
  from?: string;
};

/** Taken before each run of Helm. It is the proof that a `pending-*` revision is ours. */
export type Lease = Intent & {
  step: string;
  /** After this time the holder cannot be alive. */
  killedAt: number;
  verb: 'install' | 'upgrade' | 'rollback' | 'uninstall';
  /** The revision that the run will write. */
  revision: number;
};

/** The record's UID tells a revision from one of the same number in a release that was installed anew. */
export type Bookmark = { claim: string; revision: number; uid: string };

/** A revision that Helm completed for us. */
export type Deployment = Intent & Bookmark & { isRestored?: boolean };

export type Ledger = {
  lease?: Lease;
  /** Newest first. */
  deployments: Deployment[];
  /** For each claim on a release that was there already, the revision that it found. */
  found?: Bookmark[];
  /** Our newest revision, whatever became of it. */
  lastWritten?: Bookmark;
};

export function keyOfClaim({ stack, resource, generation }: Claimant): string {
  return digest([stack, resource, generation]);
}

export function withoutClaim(ledger: Ledger, key: string): Ledger {
  const isOthers = ({ claim }: Bookmark): boolean => claim !== key;
  return { ...ledger, deployments: ledger.deployments.filter(isOthers), found: ledger.found?.filter(isOthers) };
}

export function withDeployment({ deployments }: Ledger, deployment: Deployment): Deployment[] {
  const outdated = deployments.filter(({ claim }) => claim === deployment.claim).slice(DEPLOYMENTS_PER_CLAIM - 1);
  return [deployment, ...deployments.filter((other) => !outdated.includes(other))];
}
