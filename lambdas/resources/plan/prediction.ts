// What an apply would make of an object, for when the server refuses to say. Pure.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { type FieldSet, hasMembers, memberFor } from '../../kube/apply/field-set.ts';
import { entriesAfterTransfer, ownersOf } from '../../kube/apply/managed-fields.ts';
import { threeWayMerge } from '../../kube/apply/three-way-merge.ts';
import { bytesOf } from '../../kube/apply/volume-size.ts';
import { FIELD_MANAGER } from '../../kube/client/client.ts';
import { isBuiltIn, type KubeObject } from '../../kube/object.ts';
import { asStored } from '../../kube/patch/read.ts';

/** The maps whose values the server stores in their shortest form, such as `500m` for `0.5`. */
const QUANTITIES = /^(requests|limits|hard|capacity|overhead|emptyDir|max|min|default|defaultRequest)$/;

export function predictApply(
  body: KubeObject,
  live: KubeObject,
  { manager, isAdopted = false }: { manager: string; isAdopted?: boolean },
): KubeObject {
  const isOwn = manager === FIELD_MANAGER;
  const managedFields = (!isOwn && entriesAfterTransfer(live, manager, FIELD_MANAGER)) || live.metadata.managedFields;
  const base = { ...live, metadata: { ...live.metadata, managedFields } };
  const { result } = threeWayMerge(asStored(body), base, isOwn && isAdopted);
  const place = { fields: ownersOf(live, false).all, name: '', isInAtom: false, omitsEmpty: isBuiltIn(live) };
  return inStoredForm(result, live, place) as KubeObject;
}

interface Place {
  fields: FieldSet | undefined;
  name: string;
  /** Within a value that is owned as a whole, nothing tells a default from a field that was written. */
  isInAtom: boolean;
  omitsEmpty: boolean;
}

/** `value` with `live`'s form wherever the server would store the two alike. */
function inStoredForm(value: Json, live: Json | undefined, place: Place): Json {
  const { fields, name, omitsEmpty } = place;
  const isInAtom = place.isInAtom || (fields !== undefined && !hasMembers(fields) && !isTextMap(name));
  if (Array.isArray(value) && Array.isArray(live)) {
    return value.map((item, index) => {
      const member = memberFor(fields, item);
      const twin = isInAtom ? live[index] : live.find((other) => member && memberFor(fields, other) === member);
      return inStoredForm(item, twin, { ...place, fields: fields?.[member ?? ''], isInAtom });
    });
  }
  if (!isJsonObject(value) || !isJsonObject(live)) return value;
  const entries = Object.entries(value).flatMap(([key, item]): [string, Json | undefined][] => {
    if (item === undefined || (omitsEmpty && live[key] === undefined && !isTextMap(name) && isEmpty(item))) return [];
    if (QUANTITIES.test(name) && amountOf(item) === amountOf(live[key])) return [[key, live[key]]];
    return [[key, inStoredForm(item, live[key], { ...place, fields: fields?.[`f:${key}`], name: key, isInAtom })]];
  });
  return { ...(isInAtom && !isTextMap(name) && live), ...Object.fromEntries(entries) };
}

/** These have no defaults, and keep an empty text. */
function isTextMap(name: string): boolean {
  return /^(labels|annotations|data|binaryData|matchLabels|selector|nodeSelector)$/.test(name);
}

function isEmpty(value: Json): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}

/** NaN for what is no quantity. */
function amountOf(quantity: Json | undefined): number {
  if (typeof quantity === 'string' && quantity.endsWith('m')) return Number(quantity.slice(0, -1)) / 1000;
  return typeof quantity === 'object' ? Number.NaN : bytesOf(quantity);
}
