// Addresses inside an object that still hold after others have added to or reordered its lists.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { type PathKey, valueAt } from '../../kube/fields.ts';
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

/** How many of the path's segments exist. */
export function depthOf(root: Json, path: Path): number {
  const missing = path.findIndex((_, at) => valueAt(root, keysOf(path.slice(0, at + 1))) === undefined);
  return missing < 0 ? path.length : missing;
}

export function startsWith(path: Path, prefix: Path): boolean {
  return digest(path.slice(0, prefix.length)) === digest(prefix);
}

/** Where the list item at `path` stands; undefined for anything else. */
export function positionOf(root: Json, path: Path): number | undefined {
  const [list, item] = [valueAt(root, keysOf(path.slice(0, -1))), path.at(-1)];
  if (!Array.isArray(list) || typeof item !== 'object') return undefined;
  const at = indexOfItem(itemsOf(list, item.by), item);
  return at < 0 ? undefined : at;
}

/** The path as `valueAt` and `withValueAt` take it. */
export function keysOf(path: Path): PathKey[] {
  return path.map((step) => (typeof step === 'string' ? step : (list) => indexOfItem(itemsOf(list, step.by), step)));
}
