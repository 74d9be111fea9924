// What `kubectl apply` makes of an object: the live one, with what is written now, less what was applied before and is
// no longer written. `managedFields` stands in for kubectl's annotation and for the schema.
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { isBuiltIn, type KubeObject } from '../object.ts';
import { hasMembers, memberFor } from './field-set.ts';
import { appliedContent, type Owners, ownersOf } from './managed-fields.ts';
import { mayLeaveCopies, withoutStaleCopies } from './stale-copies.ts';

/** Controllers add entries of their own to these. When one leaves the manifest, kubectl would wipe theirs too; we do not. */
const SHARED = /^(metadata|labels|annotations|finalizers|ownerReferences|data|binaryData)$/;
/** In built-in kinds, these hold one of several choices, so a change drops the keys that are not written. */
const ONE_OF = /^(strategy|updateStrategy|volumes|resourceClaims)$/;

export interface Merge {
  result: KubeObject;
  /** Server-side apply would store something else. */
  departs: boolean;
}

export function threeWayMerge(body: KubeObject, live: KubeObject, isAdopting: boolean): Merge {
  const merger = new Merger(body, isAdopting);
  const written = { ...body, status: body.status ?? undefined };
  const merged = merger.map(written, live, ownersOf(live, isAdopting), '') as KubeObject;
  const result = mayLeaveCopies(body) ? withoutStaleCopies(merged, appliedContent(live, isAdopting), body) : merged;
  return { result, departs: merger.departs || result !== merged };
}

/** kubectl takes a null to mean that the key is not there. Server-side apply stores a zero value, or refuses. */
export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) =>
      item === null || item === undefined ? [] : [[key, withoutNulls(item)]],
    ),
  );
}

/** The exception: kubectl reads an object's own annotations as text, so a null there is empty text. */
export function withTextAnnotations(body: KubeObject): KubeObject {
  if (!isJsonObject(body.metadata.annotations)) return body;
  const entries = Object.entries(body.metadata.annotations).map(([key, text]) => [key, text === null ? '' : text]);
  return { ...body, metadata: { ...body.metadata, annotations: Object.fromEntries(entries) } };
}

class Merger {
  departs = false;
  readonly #isBuiltIn: boolean;
  readonly #kind: string;
  readonly #isAdopting: boolean;

  constructor(body: KubeObject, isAdopting: boolean) {
    this.#isBuiltIn = isBuiltIn(body);
    this.#kind = body.kind;
    this.#isAdopting = isAdopting;
  }

  map(written: JsonObject, live: JsonObject, owners: Owners, name: string): JsonObject {
    const keepsOnlyWritten = this.#isOneOf(name) && choosesAnother(written, live);
    const entries = [...new Set([...Object.keys(live), ...Object.keys(written)])].map((key) => {
      const [wanted, current] = [ownValue(written, key), ownValue(live, key)];
      const inner = within(owners, `f:${key}`);
      if (wanted !== undefined && wanted !== null) return [key, this.#value(wanted, current, inner, key)];
      // The server records no owner for an empty list with keys.
      const isLeftOver = !inner.all && Array.isArray(current) && current.length === 0;
      const isDropped = wanted === null || inner.applied !== undefined || keepsOnlyWritten || isLeftOver;
      return [key, isDropped && current !== undefined ? this.#remainder(current, inner, key) : current];
    });
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  #value(written: Json, live: Json | undefined, owners: Owners, name: string): Json {
    const isAtomic = owners.all !== undefined && !hasMembers(owners.all) && !SHARED.test(name);
    // Server-side apply turns a map or list whose last entry goes into a null.
    if (hasMembers(owners.applied) && isEmpty(withoutNulls(written))) this.departs = true;
    if (isJsonObject(written) && isJsonObject(live) && !isAtomic) return this.map(written, live, owners, name);
    if (Array.isArray(written) && Array.isArray(live) && hasMembers(owners.all)) {
      return this.#keyedList(written, live, owners, name);
    }
    return withoutNulls(written);
  }

  /** What is left of a field that is no longer written. */
  #remainder(live: Json, owners: Owners, name: string): Json | undefined {
    if (SHARED.test(name) && (isJsonObject(live) || (Array.isArray(live) && hasMembers(owners.all)))) {
      const left = Array.isArray(live) ? this.#keyedList([], live, owners, name) : this.map({}, live, owners, name);
      return isEmpty(left) ? undefined : left;
    }
    this.#noteRemoval(live, owners);
    return undefined;
  }

  #keyedList(written: Json[], live: Json[], owners: Owners, name: string): Json[] {
    const memberOf = (item: Json): string | undefined => memberFor(owners.all, item);
    const [wanted, current] = [written.map(memberOf), live.map(memberOf)];
    // kubectl lets a list repeat a key, which server-side apply does not. Such a list is stored as it is written.
    if (hasRepeats(wanted) || hasRepeats(current)) {
      this.departs = true;
      return written.map(withoutNulls);
    }
    // An item that nobody owns, such as one that a webhook added, has no member to be found by.
    const twins = written.map((item, index) =>
      wanted[index]
        ? current.indexOf(wanted[index])
        : live.findIndex((other, at) => !current[at] && isLike(item, other)),
    );
    const merged = written.map((item, index) =>
      this.#value(item, live[twins[index] ?? -1], within(owners, wanted[index]), name),
    );
    const others = [...live.entries()].filter(
      ([at, item]) => !twins.includes(at) && this.#keeps(item, within(owners, current[at]), written, name),
    );
    const isRearranged = twins.some((twin, index) => twin < (twins[index - 1] ?? 0));
    if (others.length > 0 && (isRearranged || written.length === 0)) this.departs = true;
    // As with kubectl, someone else's item stays ahead of the written ones that it was ahead of.
    const result: Json[] = [];
    for (const [index, item] of merged.entries()) {
      while (others[0] && others[0][0] < (twins[index] ?? -1))
        result.push(...others.splice(0, 1).map(([, kept]) => kept));
      result.push(item);
    }
    return [...result, ...others.map(([, kept]) => kept)];
  }

  /** Whether a live item that is not written stays. */
  #keeps(item: Json, owners: Owners, written: Json[], name: string): boolean {
    // kubectl replaces a custom object's lists, so no item of an earlier manager is left.
    const isReplaced = this.#isAdopting && !this.#isBuiltIn && !SHARED.test(name);
    // A port is known by its number, but its name must be unique too.
    const isRenumbered = name === 'ports' && written.some((port) => isLike(port, item));
    if (!owners.applied && !isReplaced && !isRenumbered) return true;
    this.#noteRemoval(item, owners);
    return false;
  }

  /** Server-side apply removes only what is ours alone, and leaves an empty list, or a null in its place. */
  #noteRemoval(live: Json, { applied, others }: Owners): void {
    if (others || !applied || holdsEmptyList(live)) this.departs = true;
  }

  #isOneOf(name: string): boolean {
    return this.#isBuiltIn && ONE_OF.test(name) && !(name === 'updateStrategy' && this.#kind === 'DaemonSet');
  }
}

function within({ applied, others, all }: Owners, member = ''): Owners {
  return { applied: applied?.[member], others: others?.[member], all: all?.[member] };
}

/** Whether `written` makes another choice: it has a key that `live` lacks, or another `type`. */
function choosesAnother(written: JsonObject, live: JsonObject): boolean {
  const isNew = Object.entries(written).some(([key, value]) => value && live[key] === undefined);
  return isNew || (written.type ?? live.type) !== live.type;
}

function isLike(a: Json, b: Json): boolean {
  if (!isJsonObject(a) || !isJsonObject(b)) return a === b;
  return a.name === undefined && b.name === undefined ? canonicalJson(a) === canonicalJson(b) : a.name === b.name;
}

function hasRepeats(members: (string | undefined)[]): boolean {
  const known = members.filter(Boolean);
  return new Set(known).size < known.length;
}

function isEmpty(value: Json): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0;
}

function holdsEmptyList(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return (Array.isArray(value) && value.length === 0) || Object.values(value).some(holdsEmptyList);
}

function ownValue(map: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** The JSON merge patch that turns `from` into `to`. */
export function createMergePatch(from: JsonObject, to: JsonObject): JsonObject {
  const changes = [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key) => {
    const [before, after] = [ownValue(from, key), ownValue(to, key)];
    if (canonicalJson([before]) === canonicalJson([after])) return [];
    return [[key, isJsonObject(before) && isJsonObject(after) ? createMergePatch(before, after) : (after ?? null)]];
  });
  return Object.fromEntries(changes);
}
