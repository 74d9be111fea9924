// Helm cannot change the volume sizes of a StatefulSet, so that is done before it runs.
import { readMany } from '../../../kube/client/read-many.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../../kube/object.ts';
import { STATEFUL_SET } from '../../../state/deletion/stateful-sets.ts';
import { growVolumes, planGrowth } from '../../../state/volume-growth.ts';
import { mayBeRollback } from '../../lifecycle/context.ts';
import type { Operation } from '../operation.ts';

/** Fails if a volume cannot grow. It writes nothing. */
export function checkVolumes(operation: Operation, objects: KubeObject[]): Promise<void> {
  return forEachSet(operation, objects, planGrowth);
}

export function resizeVolumes(operation: Operation, objects: KubeObject[]): Promise<void> {
  return forEachSet(operation, objects, growVolumes);
}

async function forEachSet(
  operation: Operation,
  objects: KubeObject[],
  act: typeof planGrowth | typeof growVolumes,
): Promise<void> {
  const { client } = operation;
  const sets = objects.filter((object) => groupKind(object) === STATEFUL_SET);
  const found = await readMany(client, sets.map(refOf));
  for (const wanted of sets) {
    const live = found.get(keyOf(refOf(wanted)));
    if (live) await act(client, wanted, live, { isUndo: mayBeRollback(operation) });
  }
}
