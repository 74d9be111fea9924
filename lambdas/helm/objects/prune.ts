// Once a revision is ready: removes what the revisions before it had and it has not.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { isDataKind } from '../../state/deletion/data-kinds.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import type { Operation } from '../release/release.ts';
import { unguard } from './guard.ts';
import { without } from './live.ts';
import { entriesOf, removerOf } from './ownership.ts';

export async function prune(operation: Operation, current: KubeObject[], isUndo: () => boolean): Promise<void> {
  const { release, inventory } = operation;
  const older = release.history.slice(1);
  // A revision that Helm completed may still have failed our wait, and so never have been pruned.
  const since = Math.min(inventory.named?.data?.revision ?? Infinity, release.liveRevisions(older).at(-1)?.number ?? 0);
  const earlier = await release.objectsOf(older.filter(({ number }) => number >= since));
  const remover = removerOf(operation, { hasFailed: false, pruned: true, isUndo });
  await removeObjects(release.client, entriesOf(without(earlier, current)), remover);
  await dropStaleSecretKeys(release.client, earlier, current);
  await unguard(operation, earlier.length > 0 ? current : current.filter(isOftenKept));
}

function isOftenKept(object: KubeObject): boolean {
  return isDataKind(object) || ['Namespace', 'CustomResourceDefinition'].includes(object.kind);
}

/** Server-side apply does not remove what left a Secret's `stringData`. */
async function dropStaleSecretKeys(client: KubeClient, earlier: KubeObject[], current: KubeObject[]): Promise<void> {
  const keysOf = (map: Json | undefined): string[] => (isJsonObject(map) ? Object.keys(map) : []);
  for (const before of earlier.filter((object) => groupKind(object) === 'Secret')) {
    const now = current.find((object) => keyOf(refOf(object)) === keyOf(refOf(before)));
    const stale = keysOf(before.stringData).filter(
      (key) => ![now?.stringData, now?.data].flatMap(keysOf).includes(key),
    );
    if (!now || stale.length === 0) continue;
    const data = Object.fromEntries(stale.map((key) => [key, null]));
    await client.patch(refOf(now), 'merge', { data }).catch(onStatus([404, 422], undefined));
  }
}
