// Objects that a chart renders, but that exist already and are not this release's.

import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { forEach } from '../../runtime/parallel.ts';
import { addClaim, type Ownership, ownershipOf } from '../../state/claims.ts';
import { CLAIMS_ANNOTATION, MANAGED_BY_LABEL } from '../../state/names.ts';
import type { Operation } from '../release/release.ts';
import { annotate, withLive } from './guard.ts';
import { belongsTo, objectClaimant, RELEASE_NAME, RELEASE_NAMESPACE, releaseOf } from './ownership.ts';

export interface Takeover {
  live: KubeObject;
  ownership: Ownership | undefined;
}

/** Fails, naming the owner, if one of them may not be taken. It writes nothing. */
export async function planTakeovers(operation: Operation, objects: KubeObject[], adopt: boolean): Promise<Takeover[]> {
  const { release } = operation;
  const claimant = objectClaimant(operation);
  return (await withLive(release.client, objects)).flatMap(({ live }) => {
    const current = ownershipOf(live);
    if (belongsTo(live, release))
      return live.metadata.labels?.[MANAGED_BY_LABEL] === 'Helm' ? [] : [{ live, ownership: current }];
    const label = labelOf(refOf(live));
    const other = releaseOf(live);
    if (other && !current?.kept) {
      throw new Failure(
        `${label} belongs to the Helm release ${other.namespace}/${other.name}, so ${release.label} cannot have it ` +
          "too. Give it another name through the chart's values, or remove the other release first",
      );
    }
    const anyStack = groupKind(live) === 'Namespace';
    return [{ live, ownership: addClaim(current, { claimant, generations: [], adopt, label, anyStack }) }];
  });
}

/** Marks each object so that Helm accepts it. */
export async function takeOver({ release }: Operation, takeovers: Takeover[]): Promise<void> {
  const mark = ({ live, ownership }: Takeover): Promise<void> => {
    const claims = ownership && { [CLAIMS_ANNOTATION]: JSON.stringify(ownership) };
    const annotations = { ...claims, [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace };
    return annotate(release.client, live, annotations, { [MANAGED_BY_LABEL]: 'Helm' });
  };
  await forEach(takeovers, PARALLEL_CALLS, mark);
}
