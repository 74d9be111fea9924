// Stands in for every operator: a custom object that would be waited for is given a status that says it is ready.
import type { JsonObject } from '../../../lambdas/contract/json.ts';
import { mapsAt, textAt, valueAt } from '../../../lambdas/kube/fields.ts';
import type { KubeObject } from '../../../lambdas/kube/object.ts';
import { conditionIs } from '../../../lambdas/kube/readiness/conditions.ts';
import { expectedByCrd, statusSchemaOf, versionIn } from '../../../lambdas/kube/readiness/expected-status.ts';
import { readinessOf, WAIT_ANNOTATION } from '../../../lambdas/kube/readiness/rules.ts';
import type { AdminApi } from '../kube-api.ts';
import { behaviourOf } from './behaviour.ts';
import { control, type Reconcile } from './controller.ts';
import { readyStatus } from './operator-status.ts';

const MANAGER = 'sandbox-operator';

/** Follows the CRDs that `picks` accepts, until `kube` is closed. */
export function simulateOperators(kube: AdminApi, picks: (crd: KubeObject) => boolean = () => true): void {
  const watches = new Map<string | undefined, { generation?: number; stop: AbortController }>();
  kube.watch<KubeObject>('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', (type, crd) => {
    const { uid, generation } = crd.metadata;
    if (type !== 'DELETED' && watches.get(uid)?.generation === generation) return;
    watches.get(uid)?.stop.abort();
    watches.delete(uid);
    const served = mapsAt(crd, 'spec.versions').filter((version) => version.served);
    const version = served.find(({ storage }) => storage) ?? served[0];
    if (type === 'DELETED' || !version || !conditionIs(crd, 'Established', 'True') || !picks(crd)) return;
    const stop = new AbortController();
    watches.set(uid, { generation, stop });
    const api = `/apis/${textAt(crd, 'spec.group')}/${version.name}`;
    control(kube, `${api}/${textAt(crd, 'spec.names.plural')}`, reconcileObjectOf(crd), stop.signal);
  });
}

function reconcileObjectOf(crd: KubeObject): Reconcile<KubeObject> {
  return async (kube, object) => {
    const { apiVersion, metadata } = object;
    const { fault, readyAt } = behaviourOf(metadata);
    const expected = expectedByCrd(crd, apiVersion);
    const isWaitedFor = (seen: KubeObject): boolean => readinessOf(seen, { expected }).state === 'waiting';
    const needsStatus = isWaitedFor(object) || (expected.isPossible && !object.status);
    if (fault || metadata.deletionTimestamp || !needsStatus || hasStatusFromOthers(object)) return undefined;
    if (Date.now() < readyAt) return readyAt;

    const version = versionIn(crd, apiVersion);
    const namespace = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
    const path = `/apis/${apiVersion}${namespace}/${textAt(crd, 'spec.names.plural')}/${metadata.name}`;
    const subresource = valueAt(version, 'subresources.status') ? '/status' : '';
    const status = readyStatus(object, expected, statusSchemaOf(version), subresource !== '');
    const patch: JsonObject = { metadata: { resourceVersion: metadata.resourceVersion }, status };
    const reply = await kube.request<KubeObject>('PATCH', `${path}${subresource}?fieldManager=${MANAGER}`, patch);
    if (reply.status === 404 || reply.status === 409) return undefined;
    if (reply.status >= 500) throw new Error(`PATCH ${path} gave ${reply.status}`);
    // The CRD's own rules may refuse a made-up status. That must not fail a template that would work.
    if (isWaitedFor(reply.status === 200 ? reply.body : object)) {
      const annotations = { [WAIT_ANNOTATION]: 'false' };
      await kube.call('PATCH', `${path}?fieldManager=${MANAGER}`, { metadata: { annotations } });
    }
    return undefined;
  };
}

/** Whoever sets a status by hand is playing the operator. */
function hasStatusFromOthers({ metadata }: KubeObject): boolean {
  return (metadata.managedFields ?? []).some(
    ({ manager, subresource, fieldsV1 }) =>
      manager !== MANAGER && subresource === 'status' && valueAt(fieldsV1, 'f:status') !== undefined,
  );
}
