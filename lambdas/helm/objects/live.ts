// A release's objects as written, beside what is in the cluster.
import pMap from 'p-map';
import { mendStaleEntries } from '../../kube/apply/stale-entries.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS, type WriteOptions } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';

export interface Pair {
  written: KubeObject;
  /** Its metadata, at least. */
  live: KubeObject;
}

/** Those of the objects that exist. */
export async function withLive(client: KubeClient, objects: KubeObject[]): Promise<Pair[]> {
  const found = await readMany(client, objects.map(refOf), { metadataOnly: true });
  return objects.flatMap((written) => {
    const live = found.get(keyOf(refOf(written)));
    return live ? [{ written, live }] : [];
  });
}

/** Call before Helm writes them. False if there was nothing to mend. */
export async function mendManagedFields(client: KubeClient, pairs: Pair[]): Promise<boolean> {
  const mend = ({ written, live }: Pair): Promise<boolean> => mendStaleEntries(client, live, written);
  return (await pMap(pairs, mend, { concurrency: PARALLEL_CALLS })).includes(true);
}

export function without(objects: KubeObject[], others: KubeObject[]): KubeObject[] {
  const keys = new Set(others.map(refOf).map(keyOf));
  return objects.filter((object) => !keys.has(keyOf(refOf(object))));
}

export async function annotate(
  client: KubeClient,
  live: KubeObject,
  annotations: Record<string, string | null>,
  options?: WriteOptions,
): Promise<void> {
  const patch = { metadata: { uid: live.metadata.uid, annotations } };
  await client.patch(refOf(live), 'merge', patch, options).catch(onStatus([404], undefined));
}
