// Helm deletes what leaves a release at once, and by name, whatever it holds and whoever has it now. So it may delete nothing.
import { GUARDED_ANNOTATION, isKeptByHelm, RESOURCE_POLICY, unguarding } from '../../../helm/marks.ts';
import { annotate, type Pair, withLive, without } from '../../../helm/objects/live.ts';
import { isNotAdmitted, WebhookDown } from '../../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../../kube/client/client.ts';
import type { KubeObject } from '../../../kube/object.ts';
import { messageOf } from '../../../runtime/errors.ts';
import { forEach } from '../../../runtime/parallel.ts';
import { isReleases, type Operation } from '../operation.ts';

/**
 * Call before an upgrade or a rollback to `wanted`. What leaves is marked `keep`, until pruning judges it. What is no
 * longer the release's is struck from its records instead, so that neither Helm nor we write to it. So is what cannot be
 * marked in a rollback, since the webhook or policy in the way may be one that Helm is about to take back.
 */
export async function guardLeavingObjects(
  operation: Operation,
  wanted: KubeObject[],
  { isRollback = false } = {},
): Promise<void> {
  const { release } = operation;
  const leaving = await withLive(release.client, without(await release.objectsOf(release.liveRevisions()), wanted));
  const exposed = leaving.filter(({ live }) => live.metadata.annotations?.[RESOURCE_POLICY] !== 'keep');
  const { ours = [], foreign = [] } = Object.groupBy(exposed, ({ live }) =>
    isReleases(operation, live) ? 'ours' : 'foreign',
  );
  const struck = foreign.map(({ written }) => written);
  const guard = { [RESOURCE_POLICY]: 'keep', [GUARDED_ANNOTATION]: 'true' };
  await forEach(ours, PARALLEL_CALLS, ({ written, live }) =>
    annotate(release.client, live, guard, { optional: isRollback }).catch((error) => {
      if (!isRollback || !(error instanceof WebhookDown || isNotAdmitted(messageOf(error)))) throw error;
      struck.push(written);
    }),
  );
  await release.forgetObjects(release.liveRevisions(), struck);
}

/** Takes our guard off what is wanted again. The write also makes a follower's delete of it conflict. */
export function unguard({ client }: Operation, pairs: Pair[]): Promise<void> {
  return forEach(pairs, PARALLEL_CALLS, async ({ written, live }) => {
    const annotations = unguarding(live, isKeptByHelm(written));
    if (Object.keys(annotations).length > 0) await annotate(client, live, annotations);
  });
}
