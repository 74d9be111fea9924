// A workload's default `rollingUpdate` has no owner, so server-side apply cannot change to another strategy, as Helm 3 could.
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { valueAt } from '../../kube/fields.ts';
import { groupOf, type KubeObject, refOf } from '../../kube/object.ts';
import { HELM_FIELD_MANAGER } from '../marks.ts';
import { mergeValues } from '../value-tree.ts';

export const STALE_STRATEGY = /spec\.(strategy|updateStrategy)\.rollingUpdate: /;

/** Makes those defaults Helm's, so that its next apply removes them. False if there was none left to transfer. */
export async function transferDefaultStrategies(client: KubeClient, objects: KubeObject[]): Promise<boolean> {
  let hasChanged = false;
  for (const written of objects.filter(({ apiVersion }) => groupOf(apiVersion) === 'apps')) {
    const field = written.kind === 'Deployment' ? 'strategy' : 'updateStrategy';
    const wanted = valueAt(written, `spec.${field}`);
    if (!isJsonObject(wanted) || (wanted.type ?? 'RollingUpdate') === 'RollingUpdate' || wanted.rollingUpdate) continue;
    const live = await client.get(refOf(written));
    const defaults = valueAt(live, `spec.${field}.rollingUpdate`);
    const { managedFields, resourceVersion } = live?.metadata ?? {};
    const helms = managedFields?.find(
      ({ manager, operation }) => manager === HELM_FIELD_MANAGER && operation === 'Apply',
    );
    if (!isJsonObject(defaults) || !helms || valueAt(helms.fieldsV1, `f:spec.f:${field}.f:rollingUpdate`)) continue;

    const owned: JsonObject = { '.': {}, ...Object.fromEntries(Object.keys(defaults).map((key) => [`f:${key}`, {}])) };
    helms.fieldsV1 = mergeValues(helms.fieldsV1 ?? {}, { 'f:spec': { [`f:${field}`]: { 'f:rollingUpdate': owned } } });
    await client
      .patch(refOf(written), 'merge', { metadata: { managedFields, resourceVersion } })
      .catch(onStatus([409], undefined));
    hasChanged = true;
  }
  return hasChanged;
}
