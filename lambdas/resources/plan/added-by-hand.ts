// Fields that a person has added with kubectl. An update leaves them, since it removes only what it once applied.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import type { FieldChange } from '../../contract/plan.ts';
import { type FieldSet, fieldsOf, hasMembers, intersection, memberFor, union } from '../../kube/apply/field-set.ts';
import { lastApplied, managersOf } from '../../kube/apply/managed-fields.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { numberAt, textAt, valueAt, withField } from '../../kube/fields.ts';
import { groupKind, type KubeObject, type ManagedFieldsEntry } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';
import { driftOf } from './field-changes.ts';

/** Not the commands that make an object, which the server credits with all of its defaults. */
const BY_HAND = /^kubectl(-(edit|patch|set|label|annotate|replace|rollout|client-side-apply))?$/;
/** kubectl's notes to itself, such as the time of a `rollout restart`. */
const KUBECTLS_NOTE = /^(kubectl\.kubernetes\.io\/|kubernetes\.io\/change-cause$)/;
const SCALABLE = /^(Deployment|StatefulSet|ReplicaSet)\.apps$/;
const REPLICAS = ['spec', 'replicas'];
const DEFAULT_REPLICAS = 1;

/** `result` is what an update would make of `live`. */
export async function addedByHand(
  client: KubeClient,
  wanted: KubeObject,
  live: KubeObject,
  result: KubeObject,
): Promise<FieldChange[]> {
  const entries = (live.metadata.managedFields ?? []).filter(({ subresource }) => subresource !== 'status');
  const isByHand = ({ manager = '' }: ManagedFieldsEntry): boolean => BY_HAND.test(manager);
  const fieldsIn = ({ fieldsV1 }: ManagedFieldsEntry): FieldSet => fieldsV1 as FieldSet;
  const all = union(entries.map(fieldsIn));
  // `kubectl apply` may have made the object too.
  const typedIn = (entry: ManagedFieldsEntry): FieldSet =>
    entry.manager === 'kubectl-client-side-apply'
      ? intersection(fieldsIn(entry), fieldsOf(appliedByKubectl(live), all))
      : fieldsIn(entry);
  const byHand = union(entries.filter(isByHand).map(typedIn));
  const others = union([fieldsOf(wanted, all), ...entries.filter((one) => !isByHand(one)).map(fieldsIn)]);
  let before = withoutFields(result, byHand, others) as KubeObject;
  if (await isScaledByHand(client, wanted, live)) before = withField(before, REPLICAS, undefined) as KubeObject;
  const { managedFields } = live.metadata;
  return driftOf(before, { ...result, metadata: { ...result.metadata, managedFields } }).map((field) => ({
    ...field,
    addedByHand: true,
  }));
}

function appliedByKubectl(live: KubeObject): Json | undefined {
  const applied = lastApplied(live);
  return isJsonObject(applied) ? asStored(applied as KubeObject) : undefined;
}

/** `value` without what `removed` has and `kept` lacks. */
function withoutFields(value: Json, removed: FieldSet | undefined, kept: FieldSet | undefined): Json {
  if (!hasMembers(removed)) return value;
  const rest = (item: Json, member: string | undefined, keptMember = member): Json[] => {
    const [own, others] = [removed[member ?? ''], kept?.[keptMember ?? '']];
    const isWhole = own && !others && (!hasMembers(own) || (own['.'] && !member?.startsWith('f:')));
    return isWhole ? [] : [withoutFields(item, own, others)];
  };
  if (Array.isArray(value)) return value.flatMap((item) => rest(item, memberFor(removed, item), memberFor(kept, item)));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, item = null]) =>
    (KUBECTLS_NOTE.test(key) ? [item] : rest(item, `f:${key}`)).map((left) => [key, left]),
  );
  return Object.fromEntries(entries) as JsonObject;
}

/** The server records no manager for the scaling of what was left to its default, whoever scaled it. */
async function isScaledByHand(client: KubeClient, wanted: KubeObject, live: KubeObject): Promise<boolean> {
  const isWritten = (valueAt(wanted, REPLICAS) ?? null) !== null;
  if (!SCALABLE.test(groupKind(live)) || isWritten || managersOf(live, REPLICAS).length > 0) return false;
  if (numberAt(live, 'spec.replicas', DEFAULT_REPLICAS) === DEFAULT_REPLICAS) return false;
  const { name, namespace } = live.metadata;
  const autoscalers = await client
    .list({ apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', namespace }, { optional: true })
    .catch(onStatus([403], undefined));
  const scalesIt = (autoscaler: KubeObject): boolean =>
    textAt(autoscaler, 'spec.scaleTargetRef.kind') === live.kind &&
    textAt(autoscaler, 'spec.scaleTargetRef.name') === name;
  return autoscalers !== undefined && !autoscalers.some(scalesIt);
}
