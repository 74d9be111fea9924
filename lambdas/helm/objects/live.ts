// A release's objects as written, beside what is in the cluster.
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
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

export function without(objects: KubeObject[], others: KubeObject[]): KubeObject[] {
  const keys = new Set(others.map(refOf).map(keyOf));
  return objects.filter((object) => !keys.has(keyOf(refOf(object))));
}

export async function annotate(
  client: KubeClient,
  live: KubeObject,
  annotations: Record<string, string | null>,
): Promise<void> {
  const patch = { metadata: { uid: live.metadata.uid, annotations } };
  await client.patch(refOf(live), 'merge', patch).catch(onStatus([404], undefined));
}
