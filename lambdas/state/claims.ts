// Who manages a thing. Pure rules, shared by objects and Helm releases.

import type { DeletionPolicy } from '../contract/common.ts';
import { stackLineage, stackName } from '../contract/request.ts';
import type { KubeObject } from '../kube/object.ts';
import { Failure } from '../runtime/errors.ts';
import type { ResourceId } from './names.ts';
import { CLAIMS_ANNOTATION } from './names.ts';

const FORMAT_VERSION = 1;

/** One generation of one resource. */
export type Claimant = ResourceId & { generation: string };

/** The resource that left a thing in the cluster instead of deleting it. */
export type KeptBy = ResourceId & { pruned?: boolean };

export type Claim = Claimant & {
  /** This claimant created the thing. */
  made?: boolean;
  /** The thing had been kept, and goes back to that if this claimant's Create fails. */
  from?: KeptBy;
  /** Changed to force a write, which makes an superseded request's own write conflict. */
  stamp?: string;
  /** `namespace/name` of the Secret that holds this claimant's content while another's is live. */
  aside?: string;
  /** On a Namespace: the keys that this claimant declares. */
  labels?: string[];
  annotations?: string[];
};

export type Ownership = {
  version: typeof FORMAT_VERSION;
  origin: 'made' | 'adopted';
  claims: Claim[];
  kept?: KeptBy;
};

export interface ClaimRequest {
  claimant: Claimant;
  /** The generations in this resource's inventory. Its other claims are from an earlier life. */
  generations: string[];
  adopt: boolean;
  /** Such as `ConfigMap/shop/x`. */
  label: string;
  /** A Namespace may be shared between stacks. */
  anyStack?: boolean;
}

export function newOwnership(claimant: Claimant): Ownership {
  return { version: FORMAT_VERSION, origin: 'made', claims: [{ ...claimant, made: true }] };
}

/** For a thing that we made for others' use, and that nobody claims yet. */
export function unclaimedOwnership(origin: Ownership['origin'] = 'made'): Ownership {
  return { version: FORMAT_VERSION, origin, claims: [] };
}

/** Adds a claim to a thing that exists, or says whose it is. `current` is undefined for a thing that we never managed. */
export function addClaim(current: Ownership | undefined, request: ClaimRequest): Ownership {
  const { claimant, generations, adopt, label, anyStack } = request;
  if (current && claimOf(current, claimant)) return current;
  if (!adopt && !(current && (anyStack || mayShare(current, claimant)))) {
    throw new Failure(
      `${label} already exists and ${describeOwner(current)}. Set Adopt: true to take it over, or use another name`,
    );
  }
  const { origin, claims, kept } = current ?? unclaimedOwnership('adopted');
  const others = claims.filter((claim) => !sameResource(claim, claimant) || generations.includes(claim.generation));
  const from =
    kept ?? (others.length < claims.length ? { stack: claimant.stack, resource: claimant.resource } : undefined);
  return { version: FORMAT_VERSION, origin, claims: [...others, { ...claimant, from }] };
}

export function claimOf(ownership: Ownership | undefined, claimant: Claimant): Claim | undefined {
  return ownership?.claims.find((claim) => isSameClaimant(claim, claimant));
}

export function isSameClaimant(a: Claimant, b: Claimant): boolean {
  return sameResource(a, b) && a.generation === b.generation;
}

export function sameResource(a: ResourceId, b: ResourceId): boolean {
  return a.stack === b.stack && a.resource === b.resource;
}

export interface Withdrawal {
  claimant: Claimant;
  policy: DeletionPolicy;
  /** The generation never succeeded, so this is the rollback of its Create. */
  isRollback: boolean;
  /** The thing left the manifest of a resource that stays. */
  pruned?: boolean;
}

/** What becomes of a thing when a claim goes. */
export type Decision =
  /** The claimant has no claim on it. */
  | { action: 'skip' }
  /** Others still claim it. */
  | { action: 'share'; ownership: Ownership }
  /** We never made it: our mark comes off. */
  | { action: 'disown' }
  | { action: 'keep'; ownership: Ownership; why: string }
  /** It goes, unless `guard` finds a reason to keep it. Then it gets `ifKept`. */
  | { action: 'delete'; guard: Protection; ifKept: Ownership };

/** What may not go down with a thing. `none`: only objects marked Retain; `others`: also other resources'; `data`: all of Protect. */
export type Protection = 'none' | 'others' | 'data';

export function withdrawClaim(
  current: Ownership | undefined,
  { claimant, policy, isRollback, pruned }: Withdrawal,
): Decision {
  const claim = claimOf(current, claimant);
  if (!current || !claim) return { action: 'skip' };
  const claims = current.claims.filter((other) => other !== claim);
  if (claims.length > 0) return { action: 'share', ownership: { ...current, claims } };

  const marked = (kept: KeptBy): Ownership => ({ ...current, claims, kept });
  const ifKept = marked({ stack: claimant.stack, resource: claimant.resource, pruned });
  if (isRollback && claim.from)
    return { action: 'keep', ownership: marked(claim.from), why: 'it was there before this Create' };
  if (current.origin === 'adopted' && (isRollback || policy !== 'Delete')) return { action: 'disown' };
  if (policy === 'Retain') return { action: 'keep', ownership: ifKept, why: 'OnDelete is Retain' };
  if (policy === 'Delete') return { action: 'delete', guard: 'none', ifKept };
  return { action: 'delete', guard: isRollback && claim.made ? 'others' : 'data', ifKept };
}

export function ownershipOf(object: KubeObject): Ownership | undefined {
  return parseOwnership(object.metadata.annotations?.[CLAIMS_ANNOTATION]);
}

/** A mark that someone has mangled counts as none, so the thing is foreign and safe from us. */
export function parseOwnership(text: string | undefined): Ownership | undefined {
  let parsed: Partial<Omit<Ownership, 'version'> & { version: number }> | null;
  try {
    parsed = JSON.parse(text ?? 'null');
  } catch {
    return undefined;
  }
  if ((parsed?.version ?? 0) > FORMAT_VERSION)
    throw new Failure('A newer cfn-kube wrote the claims here. Upgrade the provider');
  const isWhole = Array.isArray(parsed?.claims) && parsed.claims.every((claim) => typeof claim?.stack === 'string');
  return isWhole ? (parsed as Ownership) : undefined;
}

function mayShare({ claims, kept }: Ownership, claimant: Claimant): boolean {
  if (!kept) return claims.some(({ stack }) => stack === claimant.stack);
  const isSameName = stackLineage(kept.stack) === stackLineage(claimant.stack) && kept.resource === claimant.resource;
  // What one resource pruned may be on its way to another resource of the stack.
  return isSameName || (kept.pruned === true && kept.stack === claimant.stack);
}

function describeOwner(ownership: Ownership | undefined): string {
  const name = ({ stack, resource }: KeptBy): string => `${resource} of stack ${stackName(stack)}`;
  if (ownership?.kept) return `was kept by ${name(ownership.kept)}`;
  return ownership?.claims[0] ? `belongs to ${name(ownership.claims[0])}` : 'was not made by cfn-kube';
}
