// A StatefulSet replaces a pod only once it is ready. So after a bad image, going back to a good one changes nothing
// until someone deletes the broken pod.
import { NotYet } from '../../runtime/clock.ts';
import { onStatus } from '../client/api-failure.ts';
import type { KubeClient } from '../client/client.ts';
import { readMany } from '../client/read-many.ts';
import { numberAt, textAt } from '../fields.ts';
import { groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../object.ts';
import { conditionIs } from '../readiness/conditions.ts';
import { podProblem, podSelector } from '../readiness/diagnosis.ts';

/** Call once an update of these objects is applied. Objects of other kinds cost nothing. */
export async function replaceStuckPods(client: KubeClient, objects: ObjectRef[]): Promise<void> {
  const refs = objects.filter((ref) => groupKind(ref) === 'StatefulSet.apps');
  const sets = await client.scope.clock.until(async () => {
    const unwell = [...(await readMany(client, refs)).values()].filter(mayBeStuck);
    const unseen = unwell.find((set) => !isObserved(set));
    if (!unseen) return unwell;
    return new NotYet(`${labelOf(refOf(unseen))} has not been seen by its controller`);
  });
  for (const set of sets) await replacePodsOf(client, set);
}

async function replacePodsOf(client: KubeClient, set: KubeObject): Promise<void> {
  const { log } = client.scope;
  const label = labelOf(refOf(set));
  try {
    const type = { apiVersion: 'v1', kind: 'Pod', namespace: set.metadata.namespace };
    for (const pod of stuckPods(set, await client.list(type, { labelSelector: podSelector(set) }))) {
      await client.delete(refOf(pod), { uid: pod.metadata.uid }).catch(onStatus([409], undefined));
      log.info(`${labelOf(refOf(pod))} deleted: it was not ready, and held up the rollout of ${label}`);
    }
  } catch (error) {
    onStatus([403], undefined)(error);
    log.warn(`${label} may be held up by a broken pod, which this role may not replace. Delete it with kubectl`);
  }
}

/** The pods of `set` that are not ready and run a revision that has failed. */
export function stuckPods(set: KubeObject, candidates: KubeObject[]): KubeObject[] {
  const [wanted, current] = [textAt(set, 'status.updateRevision'), textAt(set, 'status.currentRevision')];
  if (!wanted || !mayBeStuck(set) || !isObserved(set)) return [];
  const pods = candidates.filter(({ metadata }) =>
    metadata.ownerReferences?.some(({ uid }) => uid === set.metadata.uid),
  );
  const revisionOf = (pod: KubeObject): string | undefined => pod.metadata.labels?.['controller-revision-hash'];
  const isReady = (pod: KubeObject): boolean => conditionIs(pod, 'Ready', 'True') !== undefined;
  const currentPods = pods.filter((pod) => revisionOf(pod) === current);
  // The revision that was last rolled out in full has failed only if none of its pods is up, and one says why.
  const hasCurrentFailed = !currentPods.some(isReady) && currentPods.some(podProblem);
  const lowestOrdinal =
    numberAt(set, 'spec.ordinals.start') + numberAt(set, 'spec.updateStrategy.rollingUpdate.partition');
  return pods.filter(
    (pod) =>
      !isReady(pod) &&
      !pod.metadata.deletionTimestamp &&
      Number(pod.metadata.name?.split('-').at(-1)) >= lowestOrdinal &&
      ![undefined, wanted].includes(revisionOf(pod)) &&
      (revisionOf(pod) !== current || hasCurrentFailed),
  );
}

function mayBeStuck(set: KubeObject): boolean {
  const rolls = textAt(set, 'spec.updateStrategy.type') !== 'OnDelete' && !set.metadata.deletionTimestamp;
  return rolls && numberAt(set, 'status.readyReplicas') < numberAt(set, 'status.replicas');
}

/** Until then, the status names the revision that was wanted before. */
function isObserved(set: KubeObject): boolean {
  return numberAt(set, 'status.observedGeneration') >= (set.metadata.generation ?? 0);
}
