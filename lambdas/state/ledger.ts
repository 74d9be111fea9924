// What we remember about a release beside Helm's own records, which Helm rewrites and prunes as it pleases.
import { MANAGED_BY_LABEL } from '../helm/marks.ts';
import type { Run } from '../helm/release/revisions.ts';
import { textAt } from '../kube/fields.ts';
import { digest } from '../runtime/digest.ts';
import type { Claimant } from './claims.ts';
import { CLAIMS_ANNOTATION, SECRET_TYPES } from './names.ts';
import type { RecordFormat } from './record-store.ts';

/** Who asks for what. */
export type Intent = {
  claim: string;
  request: string;
  /** A digest of the properties. */
  inputs: string;
};

/** Taken before each run of Helm. It is the proof that a `pending-*` revision is ours. */
export type Lease = Intent &
  Run & {
    /** After this time the holder cannot be alive. */
    killedAt: number;
  };

/** The record's UID tells a revision from one of the same number in a release that was installed anew. */
export type Bookmark = { claim: string; revision: number; uid: string };

/** A revision that Helm completed for us. */
export type Deployment = Intent & Bookmark;

export type Ledger = {
  lease?: Lease;
  /** The last of each claim, newest first. */
  deployments: Deployment[];
  /** For each claim on a release that was there already, the revision that it found, by which it knows that release. */
  found?: Bookmark[];
  /** Our newest revision, whatever became of it. */
  lastWritten?: Bookmark;
  /** A revision whose objects are applied, but whose Helm was stopped before the post hooks; and who asked for it. */
  awaitsHooks?: Pick<Lease, 'request' | 'verb'> & { uid: string };
  /** The delete hooks that have run, so that another try does not run them again. `uid` is of the newest revision. */
  deleteHooks?: { uid: string; done: string[] };
  /** The UID of the revision whose tests have last passed. */
  tested?: string;
};

/** The release's claims are on the ledger's Secret, in the annotation that objects have. */
export type LedgerRecord = { ledger: Ledger; claims?: string };

export const LEDGER_FORMAT: RecordFormat<LedgerRecord> = {
  version: 1,
  remedy: 'Delete it, and update with Adopt: true',

  decode(secret) {
    const text = Buffer.from(textAt(secret, 'data.ledger'), 'base64').toString();
    const { version = 1, ...ledger } = JSON.parse(text || '{}');
    const claims = secret.metadata.annotations?.[CLAIMS_ANNOTATION];
    return { version, record: { ledger: { deployments: [], ...ledger }, claims } };
  },

  encode({ ledger, claims }, stored) {
    const annotations = { ...stored?.metadata.annotations, ...(claims && { [CLAIMS_ANNOTATION]: claims }) };
    return {
      type: SECRET_TYPES.ledger,
      metadata: { ...stored?.metadata, labels: { [MANAGED_BY_LABEL]: 'cfn-kube' }, annotations },
      data: { ledger: Buffer.from(JSON.stringify({ ...ledger, version: 1 })).toString('base64') },
    };
  },
};

export function keyOfClaim({ stack, resource, generation }: Claimant): string {
  return digest([stack, resource, generation]);
}

export function withoutClaim(ledger: Ledger, key: string): Ledger {
  const isOthers = ({ claim }: Bookmark): boolean => claim !== key;
  return { ...ledger, deployments: ledger.deployments.filter(isOthers), found: ledger.found?.filter(isOthers) };
}

export function withDeployment({ deployments }: Ledger, deployment: Deployment): Deployment[] {
  return [deployment, ...deployments.filter(({ claim }) => claim !== deployment.claim)];
}
