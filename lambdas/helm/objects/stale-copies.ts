import { mayLeaveCopies, withoutStaleCopies } from '../../kube/apply/stale-copies.ts';
import { createMergePatch } from '../../kube/apply/three-way-merge.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { HELM_FIELD_MANAGER } from '../marks.ts';

/** Call when Helm has applied `current` after `earlier`. */
export async function dropStaleCopies(client: KubeClient, earlier: KubeObject[], current: KubeObject[]): Promise<void> {
  const byKey = new Map(current.map((object) => [keyOf(refOf(object)), object]));
  for (const before of earlier.filter(mayLeaveCopies)) {
    const now = byKey.get(keyOf(refOf(before)));
    const untouched = asStored(before);
    if (!now || withoutStaleCopies(untouched, before, now) === untouched) continue;
    const live = await client.get(refOf(now));
    const wanted = live && withoutStaleCopies(live, before, now);
    if (!live || !wanted || wanted === live) continue;
    await client
      .patch(refOf(now), 'merge', createMergePatch(live, wanted), { fieldManager: HELM_FIELD_MANAGER })
      .catch(onStatus([404, 422], undefined));
  }
}
