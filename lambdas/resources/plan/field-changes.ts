// Field-level differences, for `diff` and `drift`. Nothing here writes.
import { diffArrays } from 'diff';
import { canonicalJson, isJsonObject, type Json, type JsonObject, stringifyJson } from '../../contract/json.ts';
import { type FieldChange, NOT_KNOWN_YET, SECRET_VALUE, UNKNOWN_VALUE } from '../../contract/plan.ts';
import { contentOf } from '../../kube/apply/apply-object.ts';
import { LAST_APPLIED, managersOf, type PathStep } from '../../kube/apply/managed-fields.ts';
import { FIELD_MANAGER } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import { CLAIMS_ANNOTATION, STACK_NAME_LABEL } from '../../state/names.ts';
import { credentialMasker, type Sides } from './credentials.ts';

/** Past this many, aligning two lists takes too long, and their items are paired by position. */
const MOST_EDITS = 1000;

const CLUSTER_ROLE = 'ClusterRole.rbac.authorization.k8s.io';

interface Difference {
  path: PathStep[];
  before?: Json;
  after?: Json;
}

/** Leaf by leaf, with credentials marked for masking. Either side may be absent. */
export function diffObjects(before: KubeObject | undefined, after: KubeObject | undefined): FieldChange[] {
  return describe([...differences(visible(before), visible(after), [])], { before, after });
}

/** How `live` departs from `wanted`, which is what applying the template again would make of it. */
export function driftOf(wanted: KubeObject, live: KubeObject): FieldChange[] {
  const found = [...differences(visible(wanted), visible(live), [])];
  return describe(found, { before: wanted, after: live }).map((field, index) => {
    const manager = managersOf(live, found[index]?.path ?? [])
      .filter((name) => name !== FIELD_MANAGER)
      .join(', ');
    return { ...field, manager: (field.after !== undefined && manager) || undefined };
  });
}

/** Teaches the redactor which fields the deployed objects gave its secrets to. */
export function hideFieldsWithSecrets(redactor: Redactor, deployed: KubeObject[]): void {
  for (const object of deployed.filter((one) => groupKind(one) !== 'Secret' && redactor.reveals(stringifyJson(one)))) {
    for (const { path, after = '' } of diffObjects(undefined, object))
      if (redactor.reveals(after)) redactor.addPlace(labelOf(refOf(object)), path);
  }
}

export function isUnknown(value: unknown): boolean {
  return typeof value === 'string' && (value.includes(UNKNOWN_VALUE) || value === UNKNOWN_IN_SECRET);
}

/** What a Secret's `data` holds for a value that is not known yet. */
export const UNKNOWN_IN_SECRET = Buffer.from(UNKNOWN_VALUE).toString('base64');

/** `wanted` with each value that is not known yet taken from `source`, or left out, so that the server can judge the rest. */
export function withKnownValues(wanted: Json, source: Json | undefined): Json | undefined {
  if (isUnknown(wanted)) return source;
  if (Array.isArray(wanted)) {
    const twins = Array.isArray(source) ? source : [];
    return wanted
      .map((item, index) => withKnownValues(item, twinOf(item, index, twins)))
      .filter((item) => item !== undefined);
  }
  if (!isJsonObject(wanted)) return wanted;
  const twin = isJsonObject(source) ? source : {};
  return Object.fromEntries(
    Object.entries(wanted).map(([key, item]) => [key, item && withKnownValues(item, twin[key])]),
  );
}

/** The fields of `wanted` whose values are not known yet. */
export function unknownFields(wanted: KubeObject, live: KubeObject | undefined): FieldChange[] {
  return diffObjects(live, wanted).filter(({ after }) => after === NOT_KNOWN_YET);
}

function visible(object: KubeObject | undefined): JsonObject | undefined {
  if (!object) return undefined;
  const { metadata, ...content } = contentOf(object);
  const annotations = { ...metadata.annotations, [CLAIMS_ANNOTATION]: undefined, [LAST_APPLIED]: undefined };
  const labels = { ...metadata.labels, [STACK_NAME_LABEL]: undefined };
  const identity = { name: undefined, namespace: undefined };
  return {
    ...content,
    apiVersion: undefined,
    kind: undefined,
    // Kubernetes fills these in, whatever is written.
    ...(groupKind(object) === CLUSTER_ROLE && object.aggregationRule ? { rules: undefined } : {}),
    metadata: { ...metadata, ...identity, labels, annotations },
  };
}

function* differences(before: Json | undefined, after: Json | undefined, path: PathStep[]): Generator<Difference> {
  // Maps and texts are compared as they are: a copy of a megabyte at each level would fill the worker's memory.
  const areMaps = isJsonObject(before) && isJsonObject(after);
  const isSame =
    typeof before === 'string' ? before === after : !areMaps && canonicalJson([before]) === canonicalJson([after]);
  if (isSame) return;
  const sides = [before, after].filter((side) => side !== undefined && side !== null);
  const isEmpty = sides.every((side) => typeof side === 'object' && Object.keys(side).length === 0);
  if (areMaps || (!isEmpty && sides.every(isJsonObject))) {
    const [from, to] = [(before ?? {}) as JsonObject, (after ?? {}) as JsonObject];
    for (const key of new Set([...Object.keys(from), ...Object.keys(to)]))
      yield* differences(from[key], to[key], [...path, key]);
  } else if (!isEmpty && sides.every((side) => Array.isArray(side) && side.every(isJsonObject))) {
    const [from, to] = [(before ?? []) as Json[], (after ?? []) as Json[]];
    const isNamed = [...from, ...to].some((item) => nameOf(item) !== undefined);
    const found = [...(isNamed ? namedItemDifferences : alignedItemDifferences)(from, to, path)];
    // The same items in another order.
    yield* found.length > 0 ? found : [{ path, before: from.map(nameOf), after: to.map(nameOf) } as Difference];
  } else yield { path, before: before ?? undefined, after: after ?? undefined };
}

function* namedItemDifferences(from: Json[], to: Json[], path: PathStep[]): Generator<Difference> {
  const unmatched = new Set(from);
  for (const [index, item] of to.entries()) {
    const twin = nameOf(item) === undefined ? from[index] : twinOf(item, index, [...unmatched]);
    const isFree = twin !== undefined && unmatched.delete(twin);
    yield* differences(isFree ? twin : undefined, item, [...path, { index, item }]);
  }
  for (const item of unmatched) yield* differences(item, undefined, [...path, { index: from.indexOf(item), item }]);
}

/** Equal items are paired first, so that one new rule at the top of a Role does not change every rule below it. */
function* alignedItemDifferences(from: Json[], to: Json[], path: PathStep[]): Generator<Difference> {
  const runs = diffArrays(from.map(canonicalJson), to.map(canonicalJson), { maxEditLength: MOST_EDITS });
  if (!runs) return yield* namedItemDifferences(from, to, path);
  const [before, after] = [from.entries(), to.entries()];
  let removedItems: [number, Json][] = [];
  for (const { added, removed, count } of [...runs, { added: false, removed: false, count: 0 }]) {
    const next = (entries: typeof before): [number, Json][] =>
      Array.from({ length: count }, () => entries.next().value as [number, Json]);
    if (removed) removedItems = next(before);
    else if (added) {
      // An item that comes where another goes is taken to be that one, edited.
      for (const [index, item] of next(after))
        yield* differences(removedItems.shift()?.[1], item, [...path, { index, item }]);
    } else {
      for (const [index, item] of removedItems.splice(0))
        yield* differences(item, undefined, [...path, { index, item }]);
      next(before);
      next(after);
    }
  }
}

function twinOf(item: Json, index: number, list: Json[]): Json | undefined {
  const name = nameOf(item);
  return name === undefined ? list[index] : list.find((other) => nameOf(other) === name);
}

function nameOf(item: Json): string | undefined {
  return isJsonObject(item) && typeof item.name === 'string' ? item.name : undefined;
}

function describe(found: Difference[], objects: Sides<KubeObject>): FieldChange[] {
  const object = objects.before ?? objects.after;
  if (!object || found.length === 0) return [];
  const changes = found.map(({ path, ...sides }) => ({
    ...sides,
    path: path.map(showStep).join('').replace(/^\./, ''),
  }));
  const isOfSecret = (path: string): boolean => groupKind(object) === 'Secret' && /^(data|stringData)\b/.test(path);
  // A Secret's content is hidden whole, and may be a megabyte to search.
  const withoutCredentials = changes.every(({ path }) => isOfSecret(path))
    ? undefined
    : credentialMasker(objects, changes);
  return changes.map((change) => {
    const { path, before, after } = change;
    const isSecret = isOfSecret(path);
    const show = (value: Json | undefined): string | undefined => {
      if (value === undefined) return undefined;
      if (isUnknown(typeof value === 'string' ? value : stringifyJson(value))) return NOT_KNOWN_YET;
      return isSecret ? SECRET_VALUE : stringifyJson(value);
    };
    const masked = isSecret ? undefined : withoutCredentials?.(change);
    return { path, before: show(before), after: show(after), ...(masked && { masked }) };
  });
}

function showStep(step: PathStep): string {
  if (typeof step === 'string') return /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  const name = nameOf(step.item);
  return name === undefined ? `[${step.index}]` : `[name=${name}]`;
}
