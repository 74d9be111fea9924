// Who may write a thing, and what its claims say when one of them goes. Pure rules, for objects and releases alike.
import type { DeletionPolicy } from '../contract/common.ts';
import { type Direction, stackName } from '../contract/request.ts';
import type { KubeObject } from '../kube/object.ts';
import { Failure } from '../runtime/errors.ts';
import { isSuccessor } from './lineage.ts';
import { CLAIMS_ANNOTATION, type ResourceId } from './names.ts';

const FORMAT_VERSION = 1;

/** `namedAfter` is the id of the earlier stack that its generated names come from, if that is not its own. */
export type KeptBy = ResourceId & { pruned?: boolean; namedAfter?: string };

/** One generation of one resource. */
export type Claimant = ResourceId & { generation: string; namedAfter?: string };

export type Claim = Claimant & {
  /** This claimant created the thing. */
  made?: boolean;
  /** The thing had been kept, and goes back to that in a rollback. */
  from?: KeptBy;
  /** The thing was there, and nobody's, until this request took it. `backup` has the content that it had. */
  found?: { request: string; backup?: string };
  /** Changed to force a write, which makes a superseded request's own write conflict. */
  stamp?: string;
  /** The backup that holds this claimant's content while another's is live, as `namespace/name`. */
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
  /** The generations in this resource's inventory. Its other claims are from before it was deleted and retained. */
  generations: string[];
  adopt: boolean;
  /** Such as `ConfigMap/shop/x`. */
  label: string;
  /** A Namespace may be shared between stacks. */
  anyStack?: boolean;
  /** This request's token. */
  request: string;
  mayBeNested(): boolean;
}

/** The thing exists, and the claimant may not have it. */
export class NotOurs extends Failure {}

export function newOwnership(claimant: Claimant): Ownership {
  return { version: FORMAT_VERSION, origin: 'made', claims: [{ ...claimant, made: true }] };
}

/** For a thing that we made for others' use, and that nobody claims yet. */
export function unclaimedOwnership(origin: Ownership['origin'] = 'made'): Ownership {
  return { version: FORMAT_VERSION, origin, claims: [] };
}

/** Whether only `Adopt` can give the claimant this thing. `current` is undefined for a thing that we never managed. */
export function needsAdoption(current: Ownership | undefined, request: ClaimRequest): boolean {
  const { claimant, anyStack, mayBeNested } = request;
  if (!current) return true;
  const { claims, kept } = current;
  if (anyStack || claims.some(({ stack }) => stack === claimant.stack)) return false;
  if (!kept) return true;
  // What one resource pruned may be on its way to another resource of the stack.
  if (kept.pruned && kept.stack === claimant.stack) return false;
  return kept.resource !== claimant.resource || !isSuccessor(claimant.stack, kept.stack, mayBeNested);
}

/** Adds a claim to a thing that exists, or says whose it is. */
export function addClaim(current: Ownership | undefined, request: ClaimRequest): Ownership {
  const { claimant, generations, adopt, label } = request;
  if (current && claimOf(current, claimant)) return current;
  if (!adopt && needsAdoption(current, request)) {
    throw new NotOurs(
      `${label} already exists and ${describeOwner(current)}. Set Adopt: true to take it over, or use another name`,
    );
  }
  const { origin, claims, kept } = current ?? unclaimedOwnership('adopted');
  const others = claims.filter((claim) => !sameResource(claim, claimant) || generations.includes(claim.generation));
  const from = kept ?? (others.length < claims.length ? keptBy(claimant) : undefined);
  const found = others.length === 0 && (from || origin === 'adopted') ? { request: request.request } : undefined;
  return { version: FORMAT_VERSION, origin, claims: [...others, { ...claimant, from, found }] };
}

/** The claim of one who writes the thing. Its content is live again, and an earlier request can no longer be undone. */
export function renewed(claim: Claim, request: string): Claim {
  return { ...claim, aside: undefined, found: claim.found?.request === request ? claim.found : undefined };
}

export function keptBy({ stack, resource, namedAfter }: Claimant): KeptBy {
  return { stack, resource, namedAfter };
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
  /** The resource's `OwnAdopted`. */
  ownsAdopted?: boolean;
  /** The request that added the claim never succeeded, so this is a rollback for certain. */
  hasFailed: boolean;
  /** Called only where the answer matters. A rollback that only this tells of never deletes more. */
  direction(): Direction;
  /** The thing left a resource that stays. */
  pruned?: boolean;
}

export interface DeletionRequest {
  policy: Exclude<DeletionPolicy, 'Retain'>;
  /** A Create made it and then failed, so it holds no data yet. */
  isJustMade?: boolean;
}

/** The ways in which a thing stays. `restore` names the backup of the content that it gets back. */
export type Stays =
  /** The claimant has no claim on it. */
  | { action: 'skip' }
  /** Others still claim it. */
  | { action: 'share'; ownership: Ownership }
  /** We never made it: our marks come off. */
  | { action: 'disown'; restore?: string }
  /** It stays marked as ours, to be taken back. */
  | { action: 'keep'; ownership: Ownership; why: string; restore?: string };

/** `delete` is not the last word: deletion/decide.ts may still keep the thing, which then gets `ifKept`. */
export type Decision = Stays | ({ action: 'delete'; ifKept: Ownership } & DeletionRequest);

export function withdrawClaim(current: Ownership | undefined, withdrawal: Withdrawal): Decision {
  const { claimant, policy, ownsAdopted, hasFailed, direction, pruned } = withdrawal;
  const claim = claimOf(current, claimant);
  if (!current || !claim) return { action: 'skip' };
  const isRollback = (): boolean => hasFailed || direction() === 'rollback';
  const restore = claim.found?.backup;

  const others = current.claims.filter((other) => other !== claim);
  if (others.length > 0) {
    // The others may be rolled back too, and the last of them must then know what was there.
    const inherited = restore && isRollback() ? { found: claim.found, from: claim.from } : {};
    return { action: 'share', ownership: { ...current, claims: others.map((other) => ({ ...other, ...inherited })) } };
  }

  const marked = (kept: KeptBy): Ownership => ({ ...current, claims: [], kept });
  if (claim.from && isRollback())
    return { action: 'keep', ownership: marked(claim.from), why: 'it was there before this deployment', restore };
  if (current.origin === 'adopted') {
    const mayOwn = policy === 'Delete' || ownsAdopted === true;
    if ((mayOwn || restore) && isRollback()) return { action: 'disown', restore };
    if (policy !== 'Delete' && !(ownsAdopted && direction() === 'forward')) return { action: 'disown' };
  }
  const ifKept = marked({ ...keptBy(claimant), pruned });
  if (policy === 'Retain') return { action: 'keep', ownership: ifKept, why: 'OnDelete is Retain' };
  return { action: 'delete', policy, isJustMade: hasFailed && claim.made === true, ifKept };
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

function describeOwner(ownership: Ownership | undefined): string {
  const name = ({ stack, resource }: KeptBy): string => `${resource} of stack ${stackName(stack)}`;
  if (ownership?.kept) return `was kept by ${name(ownership.kept)}`;
  return ownership?.claims[0] ? `belongs to ${name(ownership.claims[0])}` : 'was not made by cfn-kube';
}
