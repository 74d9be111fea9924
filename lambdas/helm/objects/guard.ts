// Helm deletes what leaves a release at once, and by name, whatever it holds and whoever has it now. So it may delete nothing.
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { KubeObject } from '../../kube/object.ts';
import { forEach } from '../../runtime/parallel.ts';
import { dropReplacedBackups } from '../../state/backups.ts';
import { type Ownership, ownershipOf, renewed } from '../../state/claims.ts';
import { objectClaimant, RESOURCE_POLICY } from '../../state/helm-marks.ts';
import { CLAIMS_ANNOTATION, GUARDED_ANNOTATION } from '../../state/names.ts';
import type { Operation } from '../release/release.ts';
import { annotate, type Pair, withLive, without } from './live.ts';
import { isReleases, releasesClaim, unguarding } from './ownership.ts';

/**
 * Call before an upgrade or a rollback to `wanted`. What leaves is marked `keep`, until `prune` judges it. What is no
 * longer the release's is struck from its records instead, so that neither Helm nor we write to it.
 */
export async function guardLeavingObjects(operation: Operation, wanted: KubeObject[]): Promise<void> {
  const { release } = operation;
  const leaving = await withLive(release.client, without(await release.objectsOf(release.liveRevisions()), wanted));
  const exposed = leaving.filter(({ live }) => live.metadata.annotations?.[RESOURCE_POLICY] !== 'keep');
  const { ours = [], foreign = [] } = Object.groupBy(exposed, ({ live }) =>
    isReleases(operation, live) ? 'ours' : 'foreign',
  );
  await release.forgetObjects(
    release.liveRevisions(),
    foreign.map(({ written }) => written),
  );
  const guard = { [RESOURCE_POLICY]: 'keep', [GUARDED_ANNOTATION]: 'true' };
  await forEach(ours, PARALLEL_CALLS, ({ live }) => annotate(release.client, live, guard));
}

/** For objects that the release holds now: takes our guard off, and brings their claims up to date. */
export async function unguard(operation: Operation, objects: KubeObject[]): Promise<void> {
  const { client } = operation.release;
  const clear = async ({ written, live }: Pair): Promise<void> => {
    const ownership = isReleases(operation, live) ? renewedOwnership(operation, live) : undefined;
    if (ownership) await dropReplacedBackups(client, ownershipOf(live), ownership);
    const claims = ownership && { [CLAIMS_ANNOTATION]: JSON.stringify(ownership) };
    const annotations = { ...unguarding(written, live), ...claims };
    if (Object.keys(annotations).length > 0) await annotate(client, live, annotations);
  };
  await forEach(await withLive(client, objects), PARALLEL_CALLS, clear);
}

/** Undefined if nothing changes. An object that had been kept is claimed again, and remembers that it was. */
function renewedOwnership(operation: Operation, live: KubeObject): Ownership | undefined {
  const { claimant, release, inventory } = operation;
  const current = ownershipOf(live);
  if (current?.kept)
    return { ...current, kept: undefined, claims: [{ ...objectClaimant(claimant, release), from: current.kept }] };
  const own = releasesClaim(operation, live);
  if (!current || !own?.found || own.found.request === inventory.token) return undefined;
  const claims = current.claims.map((claim) =>
    claim.generation === own.generation ? { ...renewed(claim, inventory.token), aside: claim.aside } : claim,
  );
  return { ...current, claims };
}
