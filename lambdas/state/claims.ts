// Who may write a thing, and what its claims say when one of them goes. Pure rules, for objects and releases alike.
// A claim is only a hint, since people and controllers copy annotations. holders.ts says which of them count.
import type { DeletionPolicy } from '../contract/common.ts';
import { stackName } from '../contract/request.ts';
import { type Place, releaseOf } from '../helm/marks.ts';
import { type KubeObject, keyOf, refOf } from '../kube/object.ts';
import { Failure } from '../runtime/errors.ts';
import { isSuccessor } from './lineage.ts';
import { CLAIMS_ANNOTATION, type ResourceId } from './names.ts';

const FORMAT_VERSION = 1;
const RELEASE_PREFIX = 'release:';

/** `namedAfter` is the id of the earlier stack that its generated names come from, if that is not its own. */
export type KeptBy = ResourceId & { pruned?: boolean; namedAfter?: string };

/** One generation of one resource. */
export type Claimant = ResourceId & { generation: string; namedAfter?: string };

export type Claim = Claimant & {
  /** The token of the journal under which this claimant last changed the object. An undo takes it off. */
  journal?: string;
  /** Changed to force a write, which makes a write or a delete that is already on its way conflict. */
  stamp?: string;
  /** On a Namespace: the keys that this claimant declares. */
  labels?: string[];
  annotations?: string[];
};

export type Ownership = {
  version: typeof FORMAT_VERSION;
  /** The `keyOf` of the object that this was written on. On any other it is a copy, and says nothing. */
  object?: string;
  origin: 'made' | 'adopted';
  claims: Claim[];
  kept?: KeptBy;
};

/** A thing that was there before a request claimed it. `kept` says who had kept it. */
export type Taken = { kept?: KeptBy };

export interface ClaimRequest {
  claimant: Claimant;
  adopt: boolean;
  /** Such as `ConfigMap/shop/x`. */
  label: string;
  /** A Namespace may be shared between stacks. */
  anyStack?: boolean;
  mayBeNested: boolean;
}

/** The thing exists, and the claimant may not have it. */
export class NotOurs extends Failure {}

export function newOwnership(claimant: Claimant): Ownership {
  return { version: FORMAT_VERSION, origin: 'made', claims: [claimant] };
}

/** For a thing that nobody claims yet. One that we made so is for anyone's use. */
export function unclaimedOwnership(origin: Ownership['origin'] = 'made'): Ownership {
  return { version: FORMAT_VERSION, origin, claims: [] };
}

/** Whether only `Adopt` can give the claimant this thing. `current` is undefined for a thing that nobody of ours holds. */
export function needsAdoption(current: Ownership | undefined, request: Omit<ClaimRequest, 'adopt' | 'label'>): boolean {
  const { claimant, anyStack, mayBeNested } = request;
  if (!current) return true;
  const { origin, claims, kept } = current;
  if (anyStack || claims.some(({ stack }) => stack === claimant.stack)) return false;
  if (claims.length > 0) return true;
  if (!kept) return origin === 'adopted';
  // What one resource pruned may be on its way to another resource of the stack.
  if (kept.pruned && kept.stack === claimant.stack) return false;
  return kept.resource !== claimant.resource || !isSuccessor(claimant.stack, kept.stack, mayBeNested);
}

/** Adds a claim to a thing that exists, or says whose it is. */
export function addClaim(current: Ownership | undefined, request: ClaimRequest): Ownership {
  const { claimant, adopt, label } = request;
  if (current && claimOf(current, claimant)) return { ...current, kept: undefined };
  if (!adopt && needsAdoption(current, request)) {
    throw new NotOurs(
      `${label} already exists and ${describeOwner(current)}. Set Adopt: true to take it over, or use another name`,
    );
  }
  const { origin, claims } = current ?? unclaimedOwnership('adopted');
  return { version: FORMAT_VERSION, origin, claims: [...claims, claimant] };
}

/** With the claimant's own claim written anew, in its place among the others. */
export function withClaim(ownership: Ownership, claim: Claim): Ownership {
  const claims = ownership.claims.map((other) => (isSameClaimant(other, claim) ? claim : other));
  return { ...ownership, claims: claims.includes(claim) ? claims : [...claims, claim] };
}

/**
 * A resource that was retained and is made again, or whose inventory was lost, finds claims of generations that it does not
 * know. It takes those things back, as if it had kept them. `generations` are the tokens of those that it knows.
 */
export function withEarlierSelfAsKept(ownership: Ownership, self: Claimant, generations: string[]): Ownership {
  const isEarlier = (claim: Claim): boolean =>
    sameResource(claim, self) &&
    !placeClaimedBy(claim) &&
    ![self.generation, ...generations].includes(claim.generation);
  const earlier = ownership.claims.find(isEarlier);
  if (!earlier) return ownership;
  return { ...ownership, claims: ownership.claims.filter((claim) => !isEarlier(claim)), kept: keptBy(earlier) };
}

export function keptBy({ stack, resource, namedAfter }: Claimant): KeptBy {
  return { stack, resource, namedAfter };
}

export function claimOf(ownership: Ownership | undefined, claimant: Claimant): Claim | undefined {
  return ownership?.claims.find((claim) => isSameClaimant(claim, claimant));
}

export function othersThan(ownership: Ownership | undefined, claimant: Claimant): Claim[] {
  return ownership?.claims.filter((claim) => !isSameClaimant(claim, claimant)) ?? [];
}

export function isSameClaimant(a: Claimant, b: Claimant): boolean {
  return a.generation === b.generation && (placeClaimedBy(a) !== undefined || sameResource(a, b));
}

export function sameResource(a: ResourceId, b: ResourceId): boolean {
  return a.stack === b.stack && a.resource === b.resource;
}

/** On a single object the claim is the release's, so it holds whichever logical id has the release by then. */
export function objectClaimant(claimant: Claimant, { name, namespace }: Place): Claimant {
  return { ...claimant, generation: `${RELEASE_PREFIX}${namespace}/${name}` };
}

/** The release, for a claim that `objectClaimant` gave. */
export function placeClaimedBy({ generation }: Claimant): Place | undefined {
  if (!generation.startsWith(RELEASE_PREFIX)) return undefined;
  const [namespace = '', name = ''] = generation.slice(RELEASE_PREFIX.length).split('/');
  return { name, namespace };
}

/** On what terms a resource lets go of things. */
export interface Terms {
  policy: DeletionPolicy;
  /** What was adopted goes as if we had made it. */
  ownsAdopted?: boolean;
  /** A rollback never deletes what was adopted. */
  isRollback?: boolean;
  /** The thing left a resource that stays. */
  pruned?: boolean;
}

export interface Withdrawal extends Terms {
  claimant: Claimant;
  /** The request that added the claim is being undone. */
  undo?: { taken?: Taken; isJustMade?: boolean };
}

export interface DeletionRequest {
  policy: Exclude<DeletionPolicy, 'Retain'>;
  /** A Create made it, failed and is being rolled back, so it holds no data yet. */
  isJustMade?: boolean;
}

/** The ways in which a thing stays. */
export type Stays =
  /** The claimant has no claim on it. */
  | { action: 'skip' }
  /** Others still claim it. */
  | { action: 'share'; ownership: Ownership }
  /** We never made it: our marks come off. */
  | { action: 'disown' }
  /** It stays marked as ours, to be taken back. */
  | { action: 'keep'; ownership: Ownership; why: string };

/** `delete` is not the last word: deletion/decide.ts may still keep the thing, which then gets `ifKept`. */
export type Decision = Stays | ({ action: 'delete'; ifKept: Ownership } & DeletionRequest);

export function withdrawClaim(current: Ownership | undefined, withdrawal: Withdrawal): Decision {
  const { claimant, policy, ownsAdopted, isRollback, pruned, undo } = withdrawal;
  if (!current || !claimOf(current, claimant)) return { action: 'skip' };
  const wasKept = undo && (undo.taken?.kept ?? current.kept);
  const claims = othersThan(current, claimant);
  // The others may be undone too, and the last of them must then know that the thing had been kept.
  if (claims.length > 0) return { action: 'share', ownership: { ...current, claims, kept: wasKept } };

  const marked = (kept: KeptBy): Ownership => ({ ...current, claims, kept });
  if (wasKept) return { action: 'keep', ownership: marked(wasKept), why: 'it was there before this deployment' };
  const mayOwn = !undo && !isRollback && (policy === 'Delete' || ownsAdopted);
  if (current.origin === 'adopted' && !mayOwn) return { action: 'disown' };
  const ifKept = marked({ ...keptBy(claimant), pruned });
  if (policy === 'Retain') return { action: 'keep', ownership: ifKept, why: 'OnDelete is Retain' };
  return { action: 'delete', policy, isJustMade: undo?.isJustMade && !undo.taken, ifKept };
}

/** What the object's annotation says. Nothing has checked that its claims still count. */
export function ownershipOf(object: KubeObject): Ownership | undefined {
  const ownership = parseOwnership(object.metadata.annotations?.[CLAIMS_ANNOTATION]);
  return ownership?.object === undefined || ownership.object === keyOf(refOf(object)) ? ownership : undefined;
}

/** The value of the annotation. */
export function claimsText(object: KubeObject, { version, origin, claims, kept }: Ownership): string {
  return JSON.stringify({ version, object: keyOf(refOf(object)), origin, claims, kept });
}

export function withOwnership(object: KubeObject, ownership: Ownership | undefined): KubeObject {
  const { [CLAIMS_ANNOTATION]: _old, ...annotations } = object.metadata.annotations ?? {};
  if (ownership) annotations[CLAIMS_ANNOTATION] = claimsText(object, ownership);
  return { ...object, metadata: { ...object.metadata, annotations } };
}

/** Whether a resource of some stack claims the object, or a Helm release has it. */
export function isManaged(live: KubeObject): boolean {
  return Boolean(ownershipOf(live)?.claims.length || releaseOf(live));
}

/** A mark that someone has mangled counts as none. */
export function parseOwnership(text: string | undefined): Ownership | undefined {
  let parsed: Partial<Omit<Ownership, 'version'> & { version: number }> | null;
  try {
    parsed = JSON.parse(text ?? 'null');
  } catch {
    return undefined;
  }
  if ((parsed?.version ?? 0) > FORMAT_VERSION)
    throw new Failure('A newer cfn-kube wrote the claims here. Upgrade the provider');
  const isClaim = (claim: Claim | null): boolean =>
    [claim?.stack, claim?.resource, claim?.generation].every((field) => typeof field === 'string');
  return Array.isArray(parsed?.claims) && parsed.claims.every(isClaim) ? (parsed as Ownership) : undefined;
}

function describeOwner(ownership: Ownership | undefined): string {
  const name = ({ stack, resource }: KeptBy): string => `${resource} of stack ${stackName(stack)}`;
  if (ownership?.claims[0]) return `belongs to ${name(ownership.claims[0])}`;
  return ownership?.kept ? `was kept by ${name(ownership.kept)}` : 'was not made by cfn-kube';
}
