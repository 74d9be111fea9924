// Keeps Helm from deleting what our own rules must decide, by marking it `keep` for the length of a run.

import { stringifyJson } from '../../contract/json.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { forEach } from '../../runtime/parallel.ts';
import { ownershipOf } from '../../state/claims.ts';
import { CLAIMS_ANNOTATION, GUARDED_ANNOTATION } from '../../state/names.ts';
import { rewriteRecord } from '../release/records.ts';
import type { Operation } from '../release/release.ts';
import { helmMayDelete, isKeptByHelm, objectClaimant, RESOURCE_POLICY } from './ownership.ts';

const GUARD = { [RESOURCE_POLICY]: 'keep', [GUARDED_ANNOTATION]: 'true' };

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

export async function annotate(
  client: KubeClient,
  live: KubeObject,
  annotations: Record<string, string | null>,
  labels?: Record<string, string | null>,
): Promise<void> {
  const patch = { metadata: { uid: live.metadata.uid, annotations, labels } };
  await client.patch(refOf(live), 'merge', patch).catch(onStatus([404], undefined));
}

/** An upgrade or a rollback looks for `keep` on the live object. */
export async function guardLiveObjects(operation: Operation): Promise<void> {
  const { release } = operation;
  const pairs = await withLive(release.client, await release.objectsOf(release.liveRevisions()));
  const exposed = pairs.filter(
    ({ written, live }) =>
      live.metadata.annotations?.[RESOURCE_POLICY] !== 'keep' && !helmMayDelete(operation, written, live),
  );
  await forEach(exposed, PARALLEL_CALLS, ({ live }) => annotate(release.client, live, GUARD));
}

/** An uninstall looks for `keep` in the record, and fails on a kind that the cluster no longer serves. */
export async function guardRecord(operation: Operation, revision: number): Promise<void> {
  const { release } = operation;
  const objects = await release.objectsIn((await release.record(revision))?.manifest);
  const live = new Map((await withLive(release.client, objects)).map((pair) => [pair.written, pair.live]));
  const guarded: KubeObject[] = [];
  for (const object of objects) {
    const found = live.get(object);
    const isServed = await release.client.discovery.find(object);
    const isSafe = isKeptByHelm(object) || (isServed && (!found || helmMayDelete(operation, object, found)));
    const annotations = { ...object.metadata.annotations, ...GUARD };
    guarded.push(isSafe ? object : { ...object, metadata: { ...object.metadata, annotations } });
  }
  if (guarded.every((object, index) => object === objects[index])) return;
  const manifest = guarded.map((object) => `---\n${stringifyJson(object)}\n`).join('');
  await rewriteRecord(release.client, release, revision, (record) => ({ ...record, manifest }));
}

/** The annotations that take our guard off, if it is on. */
export function unguarding({ written, live }: Pair): Record<string, null> {
  if (!live.metadata.annotations?.[GUARDED_ANNOTATION]) return {};
  return isKeptByHelm(written)
    ? { [GUARDED_ANNOTATION]: null }
    : { [GUARDED_ANNOTATION]: null, [RESOURCE_POLICY]: null };
}

/** For objects that the release holds now. One that had been kept is claimed again, and remembers that it was. */
export async function unguard(operation: Operation, objects: KubeObject[]): Promise<void> {
  const { client } = operation.release;
  const clear = async (pair: Pair): Promise<void> => {
    const { kept, ...mark } = ownershipOf(pair.live) ?? {};
    const claimed = kept && JSON.stringify({ ...mark, claims: [{ ...objectClaimant(operation), from: kept }] });
    const annotations = { ...unguarding(pair), ...(claimed && { [CLAIMS_ANNOTATION]: claimed }) };
    if (Object.keys(annotations).length > 0) await annotate(client, pair.live, annotations);
  };
  await forEach(await withLive(client, objects), PARALLEL_CALLS, clear);
}
