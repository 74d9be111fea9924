// Reading raw JSON whose shape the cluster, or some controller, decides.
import { isJsonObject, type Json, type JsonObject } from '../contract/json.ts';

/** The value at a dotted path, if there is one. */
export function valueAt(root: Json | undefined, path: string): Json | undefined {
  return path.split('.').reduce((value, key) => (isJsonObject(value) ? value[key] : undefined), root);
}

export function textAt(root: Json | undefined, path: string): string {
  const value = valueAt(root, path);
  return typeof value === 'string' ? value : '';
}

export function numberAt(root: Json | undefined, path: string, fallback = 0): number {
  const value = valueAt(root, path);
  return typeof value === 'number' ? value : fallback;
}

export function mapsAt(root: Json | undefined, path: string): JsonObject[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
