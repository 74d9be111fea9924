// The property `IgnoreFields`. Helm removes a field that it once set and now does not, so such a field is not left out:
// Helm is given the value that it has in the cluster.

import { readMany } from '../../kube/client/read-many.ts';
import { keysOfPointer, valueAt, withField } from '../../kube/fields.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { HOOK_ANNOTATION } from '../marks.ts';
import { editDocuments, type Rendered } from '../release/documents.ts';
import { rewriteRecord } from '../release/records.ts';
import type { Release } from '../release/release.ts';

/** The objects, in the same order, with these fields as they are live. One that does not exist yet stays as it is. */
export async function withLiveFields(
  release: Release,
  pointers: string[],
  objects: KubeObject[],
): Promise<KubeObject[]> {
  if (pointers.length === 0) return objects;
  const applied = new Map((await release.objectsOf(release.liveRevisions())).map((one) => [keyOf(refOf(one)), one]));
  const pathsIn = (object: KubeObject): string[][] => {
    if (object.metadata.annotations?.[HOOK_ANNOTATION]) return [];
    const versions = [object, applied.get(keyOf(refOf(object))) ?? object].map(asStored);
    return pointers
      .map((pointer) =>
        keysOfPointer(groupKind(object) === 'Secret' ? pointer.replace(/^\/stringData\b/, '/data') : pointer),
      )
      .filter((keys) => versions.some((version) => valueAt(version, keys) !== undefined));
  };
  const live = await readMany(release.client, objects.filter((object) => pathsIn(object).length > 0).map(refOf));
  return objects.map((object) => {
    const found = live.get(keyOf(refOf(object)));
    if (!found) return object;
    const leave = (result: KubeObject, keys: string[]): KubeObject =>
      withField(result, keys, valueAt(found, keys)) as KubeObject;
    return pathsIn(object).reduce(leave, asStored(object));
  });
}

export async function leaveFields(release: Release, pointers: string[], rendered: Rendered[]): Promise<void> {
  const present = rendered.filter(({ object }) => object);
  const objects = await withLiveFields(
    release,
    pointers,
    present.flatMap(({ object }) => object ?? []),
  );
  for (const [index, one] of present.entries()) one.object = objects[index];
}

/** A rollback renders nothing: it applies a stored manifest, which has these fields as they were then. */
export async function leaveFieldsOnRollback(release: Release, pointers: string[], revision: number): Promise<void> {
  if (pointers.length === 0) return;
  const stored = (await release.record(revision))?.manifest ?? '';
  const manifest = await editDocuments(release, stored, (rendered) => leaveFields(release, pointers, rendered));
  if (manifest !== stored)
    await rewriteRecord(release.client, release, revision, (record) => ({ ...record, manifest }));
}
