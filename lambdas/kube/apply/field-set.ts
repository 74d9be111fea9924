// Sets of fields in the form of `managedFields`: `f:name` for a map's key, `k:{"port":80}` for a list's item by its
// keys, `v:"x"` for one by its value, and `.` for the holder itself. What has no members is owned as a whole.
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '../../contract/json.ts';

export type FieldSet = { [member: string]: FieldSet | undefined };

const itemKeys = new WeakMap<FieldSet, [member: string, keys: [string, Json][]][]>();

export function hasMembers(fields: FieldSet | undefined): fields is FieldSet {
  return Object.keys(fields ?? {}).some((member) => member !== '.');
}

export function union(sets: (FieldSet | undefined)[]): FieldSet {
  const all: FieldSet = {};
  for (const [member, inner] of sets.flatMap((set) => Object.entries(set ?? {}))) {
    all[member] = all[member] ? union([all[member], inner]) : inner;
  }
  return all;
}

export function intersection(a: FieldSet = {}, b: FieldSet = {}): FieldSet {
  const shared = Object.keys(a).filter((member) => b[member]);
  return Object.fromEntries(shared.map((member) => [member, intersection(a[member], b[member])]));
}

export function without(fields: FieldSet = {}, removed: FieldSet = {}): FieldSet {
  const left = Object.entries(fields).filter(([member]) => !removed[member] || hasMembers(removed[member]));
  return Object.fromEntries(left.map(([member, inner]) => [member, without(inner, removed[member])]));
}

/** How `fields`, which describes a list, names this item. Undefined if it does not have it. */
export function memberFor(fields: FieldSet | undefined, item: Json): string | undefined {
  if (!fields) return undefined;
  if (!isJsonObject(item)) return fields[`v:${stringifyJson(item)}`] && `v:${stringifyJson(item)}`;
  const keyed =
    itemKeys.get(fields) ??
    Object.keys(fields)
      .filter((member) => member.startsWith('k:'))
      .map((member): [string, [string, Json][]] => [member, Object.entries(JSON.parse(member.slice(2)))]);
  itemKeys.set(fields, keyed);
  // An item as it was written may leave a key to its default.
  const has = ([name, value]: [string, Json]): boolean =>
    (item[name] ?? (name === 'protocol' ? 'TCP' : value)) === value;
  return keyed.find(([, keys]) => keys.some(([name]) => item[name] !== undefined) && keys.every(has))?.[0];
}

/**
 * The fields that `value` sets. Only the server knows which lists have keys and which maps are atomic, so `known`, the
 * fields of all managers, serves as the schema.
 */
export function fieldsOf(value: Json | undefined, known: FieldSet | undefined): FieldSet {
  if (known && !hasMembers(known)) return {};
  const fields: FieldSet = {};
  if (Array.isArray(value)) {
    for (const item of value) {
      const member = memberFor(known, item);
      if (member) fields[member] = union([fields[member], fieldsOf(item, known?.[member])]);
    }
  } else if (isJsonObject(value)) {
    for (const [key, item] of Object.entries(value)) {
      if (item !== undefined && item !== null) fields[`f:${key}`] = fieldsOf(item, known?.[`f:${key}`]);
    }
  }
  return known?.['.'] && hasMembers(fields) ? { '.': {}, ...fields } : fields;
}

/** The part of `value` that `fields` covers. `known` tells a map that was applied empty from one owned as a whole. */
export function pick(value: Json, fields: FieldSet, known: FieldSet | undefined): Json {
  if (!hasMembers(fields) && !hasMembers(known)) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item) => {
      const member = memberFor(fields, item);
      return member ? [pick(item, fields[member] ?? {}, known?.[member])] : [];
    });
  }
  if (!isJsonObject(value)) return value;
  const picked: [string, Json][] = Object.entries(value).flatMap(([key, item]) => {
    const inner = fields[`f:${key}`];
    return inner && item !== undefined ? [[key, pick(item, inner, known?.[`f:${key}`])]] : [];
  });
  return Object.fromEntries(picked) as JsonObject;
}
