// Client-side, Helm patches a custom object with the difference between two revisions, and never looks at the live one.
import { canonicalJson, isJsonObject, type Json } from '../../contract/json.ts';
import { withoutNulls } from '../../kube/apply/three-way-merge.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { isBuiltIn, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { NotYet } from '../../runtime/clock.ts';
import { forEach } from '../../runtime/parallel.ts';
import { belongsTo, HELM_FIELD_MANAGER } from '../marks.ts';
import { withLiveFields } from '../post-render/ignored-fields.ts';
import type { HelmOperation } from '../release/release.ts';

/** Gives the custom objects among these what the chart says, as Helm has done for the others. */
export async function correctCustomObjects(
  { step, release }: HelmOperation,
  objects: KubeObject[],
  assertCurrent: () => Promise<void>,
): Promise<void> {
  const { client } = release;
  let left = objects.filter((object) => !isBuiltIn(object));
  await step.clock.until(async () => {
    const found = await readMany(client, left.map(refOf));
    const wanted = await withLiveFields(release, step.properties.IgnoreFields ?? [], left);
    if (found.size > 0) await assertCurrent();
    left = [];
    await forEach(wanted, PARALLEL_CALLS, async (written) => {
      const live = found.get(keyOf(refOf(written)));
      const { labels, annotations } = written.metadata;
      const content = withoutNulls({ ...written, status: null, metadata: { labels, annotations } }) as KubeObject;
      if (!live || !belongsTo(live, release) || isWithin(content, live)) return;
      const patch = { ...content, metadata: { ...content.metadata, resourceVersion: live.metadata.resourceVersion } };
      const options = { fieldManager: HELM_FIELD_MANAGER, isLenient: true };
      if (!(await client.patch(refOf(live), 'merge', patch, options).catch(onStatus([404, 409], undefined))))
        left.push(written);
    });
    return left[0] && new NotYet(`${labelOf(refOf(left[0]))} keeps changing`);
  });
}

/** Whether `live` has all that is written. It may have more, such as defaults. */
function isWithin(written: Json | undefined, live: Json | undefined): boolean {
  if (Array.isArray(written) && Array.isArray(live))
    return written.length === live.length && written.every((item, index) => isWithin(item, live[index]));
  if (isJsonObject(written) && isJsonObject(live))
    return Object.entries(written).every(([key, item]) => isWithin(item, live[key]));
  return canonicalJson([written]) === canonicalJson([live]);
}
