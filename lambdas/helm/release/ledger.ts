// What we remember about a release beside Helm's own records, which Helm rewrites and prunes as it pleases.
import type { HelmCall } from '../command.ts';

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
  verb: HelmCall['verb'];
  /** The revision that the run will write. */
  revision: number;
};

/** A revision that Helm completed for us. The record's UID tells it from one of a release that was installed anew. */
export type Deployment = Intent & { revision: number; uid: string; isRestored?: boolean };

export type Ledger = {
  lease?: Lease;
  /** Newest first. */
  deployments: Deployment[];
};

export function withDeployment({ deployments }: Ledger, deployment: Deployment): Deployment[] {
  const outdated = deployments.filter(({ claim }) => claim === deployment.claim).slice(DEPLOYMENTS_PER_CLAIM - 1);
  return [deployment, ...deployments.filter((other) => !outdated.includes(other))];
}
