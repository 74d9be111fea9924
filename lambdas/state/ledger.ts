// What we remember about a release beside Helm's own records, which Helm rewrites and prunes as it pleases.
import { textAt } from '../kube/fields.ts';
import { digest } from '../runtime/digest.ts';
import type { Claimant } from './claims.ts';
import { CLAIMS_ANNOTATION, MANAGED_BY_LABEL, SECRET_TYPES } from './names.ts';
import type { RecordFormat } from './record-store.ts';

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
  found?: (Bookmark & { request?: string })[];
  /** Our newest revision, whatever became of it. */
  lastWritten?: Bookmark;
  /** A revision whose objects are applied, but whose Helm was stopped before the post hooks; and who asked for it. */
  awaitsHooks?: Pick<Lease, 'request' | 'verb'> & { uid: string };
  /** The delete hooks that have run, so that another try does not run them again. `uid` is of the newest revision. */
  deleteHooks?: { uid: string; done: string[] };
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
  const outdated = deployments.filter(({ claim }) => claim === deployment.claim).slice(DEPLOYMENTS_PER_CLAIM - 1);
  return [deployment, ...deployments.filter((other) => !outdated.includes(other))];
}
