// What Protect keeps: things that hold data, and things whose deletion would cascade.

import pMap from 'p-map';
import { DELETION_POLICIES, type DeletionPolicy } from '../../contract/common.ts';
import { hasStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { ApiType } from '../../kube/client/discovery.ts';
import { mapsAt, textAt } from '../../kube/fields.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { Failure, orElse } from '../../runtime/errors.ts';
import { ownershipOf, type Protection } from '../claims.ts';
import { KEPT_BECAUSE_ANNOTATION, KEPT_EVENT, ON_DELETE_ANNOTATION, STACK_LABEL } from '../names.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
const VOLUME_KINDS = ['PersistentVolumeClaim', 'PersistentVolume'];

/** Whether `reasonToKeep` can ever keep this kind. */
export function isProtectable(type: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return [...VOLUME_KINDS, 'Namespace', CRD].includes(groupKind(type));
}

/** The object's own policy, else the resource's. A misspelt one on a live object protects rather than deletes. */
export function policyOf(object: KubeObject, resourcePolicy: DeletionPolicy): DeletionPolicy {
  const own = object.metadata.annotations?.[ON_DELETE_ANNOTATION];
  return own === undefined ? resourcePolicy : (namedPolicy(own) ?? 'Retain');
}

export function checkPolicyAnnotation(object: KubeObject): void {
  const own = object.metadata.annotations?.[ON_DELETE_ANNOTATION];
  if (own === undefined || namedPolicy(own)) return;
  throw new Failure(
    `${labelOf(refOf(object))}: the annotation ${ON_DELETE_ANNOTATION} must be ${DELETION_POLICIES.join(', ')}`,
  );
}

/** Why this object must stay, if it must. `leaving` holds the keys of objects that will be gone by then. */
export async function reasonToKeep(
  client: KubeClient,
  object: KubeObject,
  guard: Protection,
  leaving: ReadonlySet<string> = new Set(),
): Promise<string | undefined> {
  const kind = groupKind(object);
  if (kind === 'Namespace' && SYSTEM_NAMESPACES.includes(object.metadata.name ?? '')) return 'it is a system namespace';

  if (VOLUME_KINDS.includes(kind)) return guard === 'data' ? 'it holds data' : undefined;
  if (kind === CRD && guard === 'data' && !mapsAt(object, 'spec.versions').some(({ served }) => served)) {
    return 'it serves no version, so its instances cannot be counted';
  }
  const stays = (other: KubeObject): boolean => !leaving.has(keyOf(refOf(other)));
  try {
    if (kind === CRD)
      return await instanceOf(
        client,
        object,
        (other) => stays(other) && (guard === 'data' || describeTenant(other, guard) !== undefined),
      );
    if (kind === 'Namespace') return await tenantOf(client, object.metadata.name ?? '', guard, stays);
    return undefined;
  } catch (error) {
    if (hasStatus(error, 403)) return guard === 'data' ? 'the role may not look at what would go with it' : undefined;
    throw error;
  }
}

/** Says what was kept, in the log and in an Event. */
export async function reportKept(client: KubeClient, object: KubeObject, why: string): Promise<void> {
  const ref = refOf(object);
  const message = `Kept ${labelOf(ref)}, because ${why}. To remove it, delete it with kubectl`;
  client.scope.log.warn(message);
  const now = new Date().toISOString();
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: {
      namespace: ref.namespace ?? 'default',
      generateName: KEPT_EVENT.generateName,
      annotations: { [KEPT_BECAUSE_ANNOTATION]: why },
    },
    involvedObject: { ...ref, uid: object.metadata.uid },
    source: { component: 'cfn-kube' },
    type: 'Warning',
    reason: KEPT_EVENT.reason,
    message,
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await client.create(event, { optional: true }).catch(orElse(undefined));
}

async function instanceOf(
  client: KubeClient,
  crd: KubeObject,
  counts: (instance: KubeObject) => boolean,
): Promise<string | undefined> {
  const served = mapsAt(crd, 'spec.versions').filter((version) => version.served);
  // The stored version is read without a conversion webhook, which may be gone by now.
  const version = served.find(({ storage }) => storage) ?? served[0];
  if (!version) return undefined;
  const type = { apiVersion: `${textAt(crd, 'spec.group')}/${version.name}`, kind: textAt(crd, 'spec.names.kind') };
  const [instance] = await client.list(type, { metadataOnly: true, limit: 1, keep: counts });
  return instance && `it still has instances, such as ${labelOf(refOf(instance))}`;
}

async function tenantOf(
  client: KubeClient,
  namespace: string,
  guard: Protection,
  stays: (object: KubeObject) => boolean,
): Promise<string | undefined> {
  client.discovery.forget();
  // Kinds that cannot be deleted are views, such as metrics, and nothing is lost with them.
  const holdsObjects = ({ namespaced, verbs, kind }: ApiType): boolean =>
    namespaced && verbs.includes('list') && verbs.includes('delete') && kind !== 'Event';
  const keep = (object: KubeObject): boolean => stays(object) && describeTenant(object, guard) !== undefined;
  const found = await pMap(
    (await client.discovery.all()).filter(holdsObjects),
    ({ apiVersion, kind }) => client.list({ apiVersion, kind, namespace }, { metadataOnly: true, limit: 1, keep }),
    { concurrency: PARALLEL_CALLS },
  );
  const [tenant] = found.flat();
  return tenant && `it holds ${describeTenant(tenant, guard)}, ${labelOf(refOf(tenant))}`;
}

function describeTenant(object: KubeObject, guard: Protection): string | undefined {
  const { labels = {}, finalizers = [] } = object.metadata;
  const kind = groupKind(object);
  if (policyOf(object, 'Delete') === 'Retain') return 'an object that is marked Retain';
  if (guard === 'none') return undefined;
  if (kind === 'PersistentVolumeClaim' && guard === 'data') return 'a volume claim';
  if ((kind === 'Secret' || kind === 'ConfigMap') && labels.owner === 'helm') return 'a Helm release';
  if (isClaimed(object) || (kind === 'ConfigMap' && labels[STACK_LABEL])) return "another resource's object";
  if (guard === 'data' && finalizers.length > 0 && !isBuiltIn(object)) return 'a custom resource with finalizers';
  return undefined;
}

/** Controllers copy annotations to what they make, so a mark on an object with an owner is no claim. */
function isClaimed(object: KubeObject): boolean {
  return ownershipOf(object) !== undefined && !object.metadata.ownerReferences?.length;
}

function namedPolicy(text: string): DeletionPolicy | undefined {
  return DELETION_POLICIES.find((policy) => policy.toLowerCase() === String(text).toLowerCase());
}
