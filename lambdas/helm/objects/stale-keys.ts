import { isJsonObject, type Json } from '../../contract/json.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';

/** Server-side apply does not remove what left a Secret's `stringData`. */
export async function dropStaleSecretKeys(
  client: KubeClient,
  earlier: KubeObject[],
  current: KubeObject[],
): Promise<void> {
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
