import { NotYet } from '../../runtime/clock.ts';
import type { KubeClient } from '../client/client.ts';
import { Poller } from '../client/read-many.ts';
import { mapsAt } from '../fields.ts';
import { groupOf, type KubeObject, keyOf, labelOf, refOf } from '../object.ts';

/** Deletes this very object: one that was changed or made again since it was read gives a 409. True if it is gone at once. */
export function deleteObject(client: KubeClient, object: KubeObject): Promise<boolean> {
  const { uid, resourceVersion } = object.metadata;
  // A workload is not gone until its pods are.
  const hasPods = ['apps', 'batch'].includes(groupOf(object.apiVersion));
  return client.delete(refOf(object), { uid, resourceVersion }, hasPods ? 'Foreground' : 'Background');
}

/** Waits until none of these objects is left. Finalizers are named at the deadline, and never stripped. */
export async function awaitGone(client: KubeClient, objects: KubeObject[]): Promise<void> {
  let left = objects;
  const poller = new Poller(client, { metadataOnly: true });
  await client.scope.clock.until(async () => {
    const read = await poller.poll(left.map(refOf));
    left = left.filter((object) => {
      const key = keyOf(refOf(object));
      return !read.has(key) || read.get(key)?.metadata.uid === object.metadata.uid;
    });
    const [first] = left;
    if (!first) return undefined;
    return new NotYet(`${labelOf(refOf(first))} is still being deleted`, async () => {
      const others = left.length > 1 ? `. ${left.length - 1} more are also waiting` : '';
      return explainStuck((await client.get(refOf(first))) ?? first) + others;
    });
  });
}

/** Why an object is still there after its deletion. It starts with its own punctuation. */
export function explainStuck(object: KubeObject): string {
  const { finalizers = [] } = object.metadata;
  const conditions = mapsAt(object, 'status.conditions').filter(
    ({ type, status }) => status === 'True' && /^Namespace|^Terminating$/.test(String(type)),
  );
  const causes = [
    ...(finalizers.length > 0 ? [`it waits for the finalizers ${finalizers.join(', ')}`] : []),
    ...conditions.map(({ message }) => String(message)),
  ];
  if (causes.length === 0) return '. Raise TimeoutMinutes, or see what holds it with kubectl describe';
  return `: ${causes.join('; ')}. Start the controller that is responsible, or remove the finalizer yourself, then try again`;
}
