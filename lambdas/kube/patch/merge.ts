// The server can only patch the object that it has. These merge as it does, for an object that it does not have: one
// that a chart rendered, or what a live one would be without an earlier patch.
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';

const BY_VALUE = '';
const DELETE_VALUES = '$deleteFromPrimitiveList/';

/** The lists that a strategic patch merges, by `parent/field`, with the key of their items. It replaces all others. */
const MERGE_KEYS: [RegExp, string][] = [
  [/^spec\/(\w*[cC]ontainers|volumes|imagePullSecrets|resourceClaims|schedulingGates|variables)$/, 'name'],
  [/^(\/webhooks|\/secrets|\w+\/matchConditions|\w*[cC]ontainers\/env)$/, 'name'],
  [/[cC]ontainers\/ports$/, 'containerPort'],
  [/[cC]ontainers\/volumeMounts$/, 'mountPath'],
  [/[cC]ontainers\/volumeDevices$/, 'devicePath'],
  [/^spec\/ports$/, 'port'],
  [/^spec\/hostAliases$/, 'ip'],
  [/^spec\/topologySpreadConstraints$/, 'topologyKey'],
  [/^metadata\/ownerReferences$/, 'uid'],
  [/^(metadata\/finalizers|spec\/podCIDRs)$/, BY_VALUE],
];

/** RFC 7386. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isJsonObject(patch)) return patch;
  const fields = new Map(Object.entries(isJsonObject(target) ? target : {}));
  for (const [name, value = null] of Object.entries(patch)) {
    if (value === null) fields.delete(name);
    else fields.set(name, mergePatch(fields.get(name), value));
  }
  return Object.fromEntries(fields);
}

export function strategicPatch(target: Json | undefined, patch: JsonObject, parent = ''): JsonObject {
  if (patch.$patch === 'delete') return {};
  const fields = new Map(Object.entries(isJsonObject(target) && patch.$patch !== 'replace' ? target : {}));
  for (const [name, value = null] of Object.entries(patch)) {
    if (name === '$retainKeys' && Array.isArray(value)) {
      for (const key of fields.keys()) if (!value.includes(key)) fields.delete(key);
    } else if (name.startsWith(DELETE_VALUES) && Array.isArray(value)) {
      const field = name.slice(DELETE_VALUES.length);
      const list = fields.get(field);
      if (Array.isArray(list))
        fields.set(
          field,
          list.filter((item) => !value.includes(item)),
        );
    } else if (name === '$patch' || name.startsWith('$setElementOrder/')) continue;
    else if (value === null) fields.delete(name);
    else if (Array.isArray(value)) fields.set(name, mergeList(fields.get(name), value, parent, name));
    else fields.set(name, isJsonObject(value) ? strategicPatch(fields.get(name), value, name) : value);
  }
  return Object.fromEntries(fields);
}

function mergeList(target: Json | undefined, patch: Json[], parent: string, name: string): Json[] {
  const key = MERGE_KEYS.find(([pattern]) => pattern.test(`${parent}/${name}`))?.[1];
  const directiveOf = (item: Json): Json | undefined => (isJsonObject(item) ? item.$patch : undefined);
  const given = patch.filter((item) => !directiveOf(item));
  if (key === undefined) return given;

  const idOf = (item: Json): string => canonicalJson(isJsonObject(item) ? item[key] : item);
  const deleted = patch.filter((item) => directiveOf(item) === 'delete').map(idOf);
  const isReplaced = patch.some((item) => directiveOf(item) === 'replace');
  const old = (Array.isArray(target) && !isReplaced ? target : []).filter((item) => !deleted.includes(idOf(item)));
  const oldIds = old.map(idOf);
  const mentioned = new Set(given.map((item) => oldIds.indexOf(idOf(item))));
  const untouched = old.map((item, at) => ({ item, at })).filter(({ at }) => !mentioned.has(at));

  // As the server orders them: the patch's items in its own order, each after the untouched ones that were before it.
  const merged: Json[] = [];
  for (const item of given) {
    const at = oldIds.indexOf(idOf(item));
    const passed = untouched.splice(0, untouched.filter((other) => other.at < at).length);
    merged.push(...passed.map((other) => other.item), isJsonObject(item) ? strategicPatch(old[at], item, name) : item);
  }
  return [...merged, ...untouched.map(({ item }) => item)];
}
