// One resource at work on one release, and the shared rules of ownership as they apply to that.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { belongsTo, isKeptByHelm, releaseOf } from '../../helm/marks.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { digest } from '../../runtime/digest.ts';
import { type Claim, type Claimant, claimOf, objectClaimant, ownershipOf } from '../../state/claims.ts';
import type { Holding } from '../../state/deletion/remover.ts';
import type { Entry, Generation } from '../../state/inventory.ts';
import { type Intent, keyOfClaim } from '../../state/ledger.ts';
import { ManagedRelease } from '../../state/managed-release.ts';
import { ledgerRef, resourceIdOf } from '../../state/names.ts';
import { type Context, mayBeRollback } from '../lifecycle/context.ts';
import { placeIn } from './identity.ts';

export type ReleaseContext = Context<HelmReleaseProperties>;

export interface Operation extends ReleaseContext {
  release: ManagedRelease;
  /** Of the claim on the release as a whole. */
  claimant: Claimant;
  /** The physical id. */
  id: string;
}

/** The release has not been read yet. */
export function operationOn(context: ReleaseContext, generation: Generation): Operation {
  const { step, client, inventory, holders } = context;
  const release = new ManagedRelease(client, placeIn(generation), holders, resourceIdOf(step.request));
  return { ...context, release, claimant: inventory.claimant(generation), id: generation.id };
}

export function intentOf({ step: { request }, claimant }: Operation): Intent {
  return { claim: keyOfClaim(claimant), request: request.RequestId, inputs: digest(request.ResourceProperties) };
}

export function runsTests(operation: Operation): boolean {
  return operation.step.properties.Test && !mayBeRollback(operation);
}

/** For the claims on single objects. */
export function holdingOn({ holders, inventory, claimant, release }: Operation): Holding {
  const generations = inventory.generations.map(({ token }) => token);
  return { holders, claimant: objectClaimant(claimant, release), generations };
}

/** The objects that the inventory lists for the release. Its first entry is the ledger, which is not among them. */
export function listedFor({ inventory, claimant, release }: Operation): Entry[] {
  const { objects = [] } = inventory.generations.find(({ token }) => token === claimant.generation) ?? {};
  return objects.filter((entry) => keyOf(entry) !== keyOf(ledgerRef(release)));
}

export function entriesOf(objects: KubeObject[]): Entry[] {
  return objects.map((written) => ({ ...refOf(written), keep: isKeptByHelm(written) || undefined }));
}

/** The release's claim on an object. It has one only if it took the object over, or shares it. */
export function releasesClaim({ claimant, release }: Operation, live: KubeObject): Claim | undefined {
  return claimOf(ownershipOf(live), objectClaimant(claimant, release));
}

/** A manifest that shares an object may have removed Helm's marks from it. */
export function isReleases(operation: Operation, live: KubeObject): boolean {
  return releaseOf(live) ? belongsTo(live, operation.release) : releasesClaim(operation, live) !== undefined;
}
