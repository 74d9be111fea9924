// Takes back what we applied to an object, and nothing else.
import type { JsonObject } from '../../contract/json.ts';
import type { KubeObject } from '../object.ts';
import { hasMembers, pick, union } from './field-set.ts';
import { ownersOf } from './managed-fields.ts';

/**
 * What to apply to `live` so that each field that we own, or owned in `saved`, is as it was in `saved`. That covers a hand
 * edit which we overwrote. What others have done to other fields since is not in it, and so stays.
 */
export function contentToReapply(saved: KubeObject, live: KubeObject): KubeObject {
  const [then, now] = [saved, live].map((object) => ownersOf(object, false));
  const fields = union([then?.applied, now?.applied]);
  const content = hasMembers(fields) ? (pick(saved, fields, union([then?.all, now?.all])) as JsonObject) : {};
  const { apiVersion, kind, metadata } = saved;
  const identity = { name: metadata.name, namespace: metadata.namespace };
  return { ...content, apiVersion, kind, metadata: { ...(content.metadata as JsonObject), ...identity } };
}
