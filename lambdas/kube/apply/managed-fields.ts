// The API server's record of who set which field: what it says, and how it reads once fields change owner. Pure.
import { isJsonObject, type Json, type JsonObject, parseJson } from '../../contract/json.ts';
import { FIELD_MANAGER } from '../client/client.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object.ts';
import { type FieldSet, fieldsOf, hasMembers, intersection, memberFor, pick, union, without } from './field-set.ts';

/** A map's key, or a list's item. */
export type PathStep = string | { index: number; item: Json };

/** Where `kubectl apply` keeps what it applied. It repeats the whole object, a Secret's data included. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const LAST_APPLIED_FIELD: FieldSet = { 'f:metadata': { 'f:annotations': { [`f:${LAST_APPLIED}`]: {} } } };
/** How kubectl signs objects that it applied or created. */
const KUBECTL_MANAGERS = ['kubectl-client-side-apply', 'kubectl-create', 'kubectl'];

export interface Owners {
  /** What was applied before, and so goes if it is not applied again. */
  applied: FieldSet | undefined;
  others: FieldSet | undefined;
  all: FieldSet | undefined;
}

/** On adoption, what kubectl applied counts as applied by us. Else a field that the template lacks would stay for ever. */
export function ownersOf(live: KubeObject, isAdopting: boolean): Owners {
  const entries = live.metadata.managedFields ?? [];
  const inherited = isAdopting ? predecessorsOf(live) : [];
  const all = fieldsIn(entries);
  const others = fieldsIn(entries.filter((entry) => !isOurs(entry) && !inherited.includes(entry)));
  const ours = fieldsIn(entries.filter(isOurs));
  if (!isAdopting) return { applied: ours, others, all };
  const byKubectl = lastAppliedFields(live);
  if (!byKubectl) return { applied: union([ours, fieldsIn(inherited)]), others, all };
  // The server credits kubectl with the defaults too, which kubectl would never remove.
  const written = fieldsOf(byKubectl, all);
  const unchanged = inherited.length > 0 ? intersection(written, fieldsIn(inherited)) : written;
  return { applied: union([ours, unchanged, LAST_APPLIED_FIELD]), others, all };
}

/** The part of a live object that we applied, or with `isAdopting` that an apply would treat as ours. */
export function appliedContent(live: KubeObject, isAdopting = false): KubeObject {
  const { applied = {}, all } = ownersOf(live, isAdopting);
  const content = hasMembers(applied) ? (pick(live, applied, all) as JsonObject) : {};
  const { apiVersion, kind, metadata } = live;
  const identity = { name: metadata.name, namespace: metadata.namespace };
  return { ...content, apiVersion, kind, metadata: { ...(content.metadata as JsonObject), ...identity } };
}

export function managersOf(live: KubeObject, path: PathStep[]): string[] {
  const owns = (fields: FieldSet | undefined, [step, ...rest]: PathStep[]): boolean => {
    if (!fields) return false;
    if (step === undefined || Object.keys(fields).length === 0) return true;
    return owns(fields[typeof step === 'string' ? `f:${step}` : (memberFor(fields, step.item) ?? '')], rest);
  };
  const entries = live.metadata.managedFields ?? [];
  return [...new Set(entries.filter((entry) => owns(fieldsIn([entry]), path)).map(({ manager = '' }) => manager))];
}

/** Whether server-side apply would overlook some of what `ownersOf` calls applied. */
export function hasFieldsToTakeOver(live: KubeObject, isAdopting: boolean): boolean {
  const isInherited = isAdopting && (predecessorsOf(live).length > 0 || lastAppliedFields(live) !== undefined);
  return isInherited || ownEntriesOf(live).some(({ operation }) => operation !== 'Apply');
}

/** The entries as they would be had `body` been applied server-side, with kubectl's gone on adoption. */
export function entriesAfterApply(live: KubeObject, body: KubeObject, isAdopting: boolean): ManagedFieldsEntry[] {
  const entries = live.metadata.managedFields ?? [];
  const replaced = [...ownEntriesOf(live), ...(isAdopting ? predecessorsOf(live) : [])];
  const fieldsV1 = fieldsOf(ownable(body), fieldsIn(entries));
  const own = {
    manager: FIELD_MANAGER,
    operation: 'Apply',
    apiVersion: body.apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1,
  };
  return [...entries.filter((entry) => !replaced.includes(entry)), own];
}

/** The entries with all that `from` applied made `to`'s. Undefined if `from` applied nothing. */
export function entriesAfterTransfer(live: KubeObject, from: string, to: string): ManagedFieldsEntry[] | undefined {
  const entries = live.metadata.managedFields ?? [];
  const applied = (name: string): ManagedFieldsEntry | undefined =>
    entries.find(({ manager, operation, subresource }) => manager === name && operation === 'Apply' && !subresource);
  const [given, own] = [applied(from), applied(to)];
  if (!given) return undefined;
  const merged = { ...given, manager: to, fieldsV1: fieldsIn(own ? [given, own] : [given]) };
  return [...entries.filter((entry) => entry !== given && entry !== own), merged];
}

/** The API versions that the entries name, but for the one that the object was read in. */
export function otherVersionsIn({ apiVersion: own, metadata }: KubeObject): string[] {
  return [...new Set(metadata.managedFields?.map(({ apiVersion }) => apiVersion ?? own))].filter((one) => one !== own);
}

/** The entries, as if those of these versions had been written in the object's own. A manager's two may become one. */
export function entriesInOwnVersion(live: KubeObject, versions: string[]): ManagedFieldsEntry[] {
  const moved = (live.metadata.managedFields ?? []).map((entry) =>
    versions.includes(entry.apiVersion ?? '') ? { ...entry, apiVersion: live.apiVersion } : entry,
  );
  const groups = Map.groupBy(moved, (one) => [one.manager, one.operation, one.subresource, one.apiVersion].join());
  return [...groups.values()].map((entries) => ({ ...entries.at(-1), fieldsV1: fieldsIn(entries) }));
}

/** `live` as if we had written all that `manager` set but for `marks`, so that an apply removes what it lacks. */
export function inheritingFrom(manager: string, live: KubeObject, marks: FieldSet): KubeObject {
  const managedFields = live.metadata.managedFields?.flatMap((entry) => {
    if (entry.manager !== manager || entry.subresource) return [entry];
    const fields = fieldsIn([entry]);
    const inherited = { ...entry, manager: FIELD_MANAGER, operation: 'Update', fieldsV1: without(fields, marks) };
    return [{ ...entry, fieldsV1: intersection(fields, marks) }, inherited];
  });
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

/** What `kubectl apply` last sent. Undefined if its annotation is missing or damaged. */
export function lastApplied(live: KubeObject): Json | undefined {
  try {
    return parseJson(live.metadata.annotations?.[LAST_APPLIED] ?? '');
  } catch {
    return undefined;
  }
}

export function ownEntriesOf(live: KubeObject): ManagedFieldsEntry[] {
  return (live.metadata.managedFields ?? []).filter(isOurs);
}

function isOurs({ manager, subresource }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER && !subresource;
}

/** kubectl, and any tool that applies as it does. `kubectl edit` updates the annotation too, but applies nothing. */
function predecessorsOf(live: KubeObject): ManagedFieldsEntry[] {
  const appliers = managersOf(live, ['metadata', 'annotations', LAST_APPLIED]).filter(
    (manager) => lastAppliedFields(live) && manager !== FIELD_MANAGER && !manager.startsWith('kubectl-'),
  );
  return (live.metadata.managedFields ?? []).filter(
    ({ manager = '', subresource }) => !subresource && [...KUBECTL_MANAGERS, ...appliers].includes(manager),
  );
}

function lastAppliedFields(live: KubeObject): JsonObject | undefined {
  const object = lastApplied(live);
  if (!isJsonObject(object)) return undefined;
  const { stringData, data } = object;
  // A Secret stores both in `data`.
  return ownable(isJsonObject(stringData) ? { ...object, data: { ...(data as JsonObject), ...stringData } } : object);
}

/** Without the fields that name an object or that the server keeps, which nobody owns. */
function ownable({ apiVersion: _version, kind: _kind, metadata, ...content }: JsonObject): JsonObject {
  const { labels, annotations, finalizers, ownerReferences, generateName } = isJsonObject(metadata) ? metadata : {};
  return { ...content, metadata: { labels, annotations, finalizers, ownerReferences, generateName } };
}

function fieldsIn(entries: ManagedFieldsEntry[]): FieldSet | undefined {
  return entries.length > 0 ? union(entries.map(({ fieldsV1 }) => fieldsV1 as FieldSet)) : undefined;
}
