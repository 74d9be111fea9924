// Gives an object back its earlier content, and its earlier field managers.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { onStatus } from '../client/api-failure.ts';
import type { KubeClient } from '../client/client.ts';
import { type KubeObject, type ManagedFieldsEntry, refOf } from '../object.ts';
import { type FieldSet, hasMembers, pick, union } from './field-set.ts';

/**
 * Makes `live` what `saved` was, with its field managers, as if `writers` had never written to it. What others have set
 * since stays. An object that has changed since `live` was read gives a 409.
 */
export async function revertObject(
  client: KubeClient,
  saved: KubeObject,
  live: KubeObject,
  writers: RegExp,
): Promise<KubeObject> {
  const entries = live.metadata.managedFields ?? [];
  // The server credits `before-first-apply` with all that an object had before, which includes the writers' work.
  const others = entries.filter(({ manager = '' }) => !writers.test(manager) && manager !== 'before-first-apply');
  const theirs = fieldsIn(others);
  const content = overlaid(saved, hasMembers(theirs) ? pick(live, theirs, fieldsIn(entries)) : {}) as KubeObject;
  const { labels, annotations } = content.metadata;
  const earlier = saved.metadata.managedFields ?? [];
  const isNew = (entry: ManagedFieldsEntry): boolean => !earlier.some((old) => nameOf(old) === nameOf(entry));
  const metadata = { ...live.metadata, labels, annotations };
  const reverted = await client.replace({ ...content, status: live.status, metadata });
  return withManagersOf(client, reverted, [...earlier, ...others.filter(isNew)]);
}

/** Our write has made us the owner of all that it changed, which would conflict with the real owner's next apply. */
export function withManagersOf(
  client: KubeClient,
  stored: KubeObject,
  entries: ManagedFieldsEntry[],
): Promise<KubeObject> {
  // A lone empty entry tells the server that there are none.
  const patch = { metadata: { uid: stored.metadata.uid, managedFields: entries.length > 0 ? entries : [{}] } };
  return client.patch(refOf(stored), 'merge', patch).catch(onStatus([404, 409, 422], stored));
}

/** A list that `base` has stays whole, since only the server knows how to merge its items. */
function overlaid(base: Json | undefined, top: Json | undefined): Json | undefined {
  if (top === undefined || Array.isArray(base)) return base;
  if (!isJsonObject(base) || !isJsonObject(top)) return top;
  return { ...base, ...Object.fromEntries(Object.entries(top).map(([key, item]) => [key, overlaid(base[key], item)])) };
}

function fieldsIn(entries: ManagedFieldsEntry[]): FieldSet {
  return union(entries.map(({ fieldsV1 }) => fieldsV1 as FieldSet));
}

function nameOf({ manager, operation, subresource }: ManagedFieldsEntry): string {
  return [manager, operation, subresource].join();
}
