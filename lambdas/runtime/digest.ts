import { hash } from 'node:crypto';
import { canonicalJson } from '../contract/json.ts';

/** A short, stable hash that is valid in any Kubernetes name or label. Stored names depend on it: never change it. */
export function digest(value: unknown, length = 16): string {
  return hash('sha256', canonicalJson(value)).slice(0, length);
}
