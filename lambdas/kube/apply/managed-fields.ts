// Reads the API server's record of who set which field.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { FIELD_MANAGER } from '../client/client.ts';
import type { KubeObject, ManagedFieldsEntry } from '../object.ts';

/** A map's key, or a list's item. */
export type PathStep = string | { index: number; item: Json };

/** How kubectl signs objects that it applied or created. Those fields pass to us on adoption. */
const KUBECTL_MANAGERS = ['kubectl-client-side-apply', 'kubectl-create', 'kubectl'];

/** The part of a live object that we applied. */
export function appliedContent(live: KubeObject): KubeObject {
  const fields = entriesOf(live)
    .filter(isOurs)
    .reduce<JsonObject>((all, { fieldsV1 = {} }) => union(all, fieldsV1), {});
  const content = pick(live, fields) as JsonObject;
  const {
    apiVersion,
    kind,
    metadata: { name, namespace },
  } = live;
  return { ...content, apiVersion, kind, metadata: { ...(content.metadata as JsonObject), name, namespace } };
}

export function managersOf(live: KubeObject, path: PathStep[]): string[] {
  const owns = (fields: Json | undefined, [step, ...rest]: PathStep[]): boolean => {
    if (!isJsonObject(fields)) return false;
    if (step === undefined || Object.keys(fields).length === 0) return true;
    return owns(typeof step === 'string' ? fields[`f:${step}`] : fieldsOfItem(fields, step.item), rest);
  };
  const entries = live.metadata.managedFields ?? [];
  return [...new Set(entries.filter(({ fieldsV1 }) => owns(fieldsV1, path)).map(({ manager = '' }) => manager))];
}

/**
 * The entries with earlier managers' fields made ours, or undefined when there is nothing to fold. Without this, a field
 * that leaves the template would stay in the cluster for ever.
 */
export function foldedManagers(live: KubeObject, isAdopting: boolean): ManagedFieldsEntry[] | undefined {
  const folds = (entry: ManagedFieldsEntry): boolean =>
    !entry.subresource && (isOurs(entry) || (isAdopting && KUBECTL_MANAGERS.includes(entry.manager ?? '')));
  const folded = entriesOf(live).filter(folds);
  if (folded.every((entry) => isOurs(entry) && entry.operation === 'Apply')) return undefined;
  const fieldsV1 = folded.reduce<JsonObject>((all, entry) => union(all, entry.fieldsV1 ?? {}), {});
  const others = (live.metadata.managedFields ?? []).filter((entry) => !folds(entry));
  return [...others, { ...folded[0], manager: FIELD_MANAGER, operation: 'Apply', fieldsV1 }];
}

function entriesOf(live: KubeObject): ManagedFieldsEntry[] {
  return (live.metadata.managedFields ?? []).filter(({ subresource }) => !subresource);
}

function isOurs({ manager }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER;
}

function union(a: JsonObject, b: JsonObject): JsonObject {
  const both = Object.keys(a).filter((key) => key in b);
  return {
    ...a,
    ...b,
    ...Object.fromEntries(both.map((key) => [key, union(a[key] as JsonObject, b[key] as JsonObject)])),
  };
}

function pick(value: Json, fields: JsonObject): Json {
  if (Object.keys(fields).length === 0) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const itemFields = fieldsOfItem(fields, item);
      return itemFields ? [pick(item, itemFields)] : [];
    });
  }
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const itemFields = fields[`f:${key}`];
      return isJsonObject(itemFields) && item !== undefined ? [[key, pick(item, itemFields)]] : [];
    }),
  );
}

/** List items are named `k:{"name":"web"}` by their keys, or `v:"x"` by their value. */
function fieldsOfItem(fields: JsonObject, item: Json): JsonObject | undefined {
  const names = (key: string): boolean => {
    if (key.startsWith('v:')) return key.slice(2) === JSON.stringify(item);
    if (!key.startsWith('k:') || !isJsonObject(item)) return false;
    return Object.entries(JSON.parse(key.slice(2))).every(([name, value]) => item[name] === value);
  };
  const key = Object.keys(fields).find(names);
  return key === undefined ? undefined : (fields[key] as JsonObject);
}
