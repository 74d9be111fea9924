import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, refOf } from '../../kube/object.ts';

/** What to compare a dry run's result with. Someone may have written since `live` was read, and that change is not ours. */
export async function baselineFor(client: KubeClient, live: KubeObject, result: KubeObject): Promise<KubeObject> {
  if (result.metadata.resourceVersion === live.metadata.resourceVersion) return live;
  return (await client.get(refOf(live))) ?? live;
}
