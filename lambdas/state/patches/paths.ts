// Addresses inside an object that still hold after others have added to or reordered its lists.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { digest } from '../../runtime/digest.ts';

/**
 * A list item: the one whose field `by`, or else whose whole value, has the digest `id`. `nth` tells equal items apart.
 * Digests keep what a patch wrote, which may be a secret, out of the record.
 */
export type Item = { by?: string; id: string; nth: number };
export type Path = (string | Item)[];

export function itemsOf(list: Json[], by: string | undefined): Item[] {
  const seen = new Map<string, number>();
  return list.map((value) => {
    const id = digest(by && isJsonObject(value) ? value[by] : value);
    const nth = seen.get(id) ?? 0;
    seen.set(id, nth + 1);
    return { by, id, nth };
  });
}

export function indexOfItem(items: Item[], { id, nth }: Item): number {
  return items.findIndex((item) => item.id === id && item.nth === nth);
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce(child, root);
}

/** How many of the path's segments exist. */
export function depthOf(root: Json, path: Path): number {
  const missing = path.findIndex((_, at) => valueAt(root, path.slice(0, at + 1)) === undefined);
  return missing < 0 ? path.length : missing;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return digest(path.slice(0, prefix.length)) === digest(prefix);
}

/** A copy with the value set, or removed if undefined. A new list item goes to `position`, by default the end. */
export function withValue(
  root: Json | undefined,
  path: Path,
  value: Json | undefined,
  position?: number,
): Json | undefined {
  const [segment, ...rest] = path;
  if (segment === undefined) return value;
  const current = child(root, segment);
  // Missing maps and lists are made on the way, but never half of a list item.
  const isOutOfReach = current === undefined && typeof segment !== 'string' && rest.length > 0;
  const next = isOutOfReach ? undefined : withValue(current, rest, value, position);
  if (next === current) return root;
  if (typeof segment === 'string') {
    if (root !== undefined && !isJsonObject(root)) return root;
    return Object.fromEntries(Object.entries({ ...root, [segment]: next }).filter(([, item]) => item !== undefined));
  }
  if (root !== undefined && !Array.isArray(root)) return root;
  const list = root ?? [];
  const at = indexOfItem(itemsOf(list, segment.by), segment);
  const replacement = next === undefined ? [] : [next];
  return at < 0 ? list.toSpliced(position ?? list.length, 0, ...replacement) : list.toSpliced(at, 1, ...replacement);
}

/** Where the list item at `path` stands; undefined for anything else. */
export function positionOf(root: Json, path: Path): number | undefined {
  const [list, item] = [valueAt(root, path.slice(0, -1)), path.at(-1)];
  if (!Array.isArray(list) || typeof item !== 'object') return undefined;
  const at = indexOfItem(itemsOf(list, item.by), item);
  return at < 0 ? undefined : at;
}

export function fieldOf(object: JsonObject, name: string): Json | undefined {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

function child(parent: Json | undefined, segment: string | Item): Json | undefined {
  if (typeof segment === 'string') return isJsonObject(parent) ? fieldOf(parent, segment) : undefined;
  return Array.isArray(parent) ? parent[indexOfItem(itemsOf(parent, segment.by), segment)] : undefined;
}
