// Each entry of `managedFields` names the API version of its write, and the server converts the object to all of those
// versions at every later write. Where it cannot, an apply fails, and any other write wipes the entries.
import { NotYet } from '../../runtime/clock.ts';
import { messageOf } from '../../runtime/errors.ts';
import { onStatus } from '../client/api-failure.ts';
import type { KubeClient } from '../client/client.ts';
import { isBuiltIn, type KubeObject, labelOf, refOf } from '../object.ts';
import { entriesInOwnVersion, otherVersionsIn } from './managed-fields.ts';
import { withoutNulls } from './three-way-merge.ts';

/** It has no entry, so its dry run takes no field away. */
const PROBE_MANAGER = 'cfn-kube-probe';

/** The version is gone, or lacks a field that the object has. A field that the written version lacks is the writer's mistake. */
export function isConversionFailure(message: string): boolean {
  return /invalid group\/version|field not declared in schema/.test(message) && !/typed patch object/.test(message);
}

/** `live` with these entries in its own version, or undefined if none is stale. `body` is about to be written. */
export async function withoutStaleEntries(
  client: KubeClient,
  live: KubeObject,
  body?: KubeObject,
): Promise<KubeObject | undefined> {
  const others = otherVersionsIn(live);
  const { apiVersion, kind, ...metadata } = refOf(live);
  const retired: string[] = [];
  for (const version of others)
    if (!(await client.discovery.find({ apiVersion: version, kind }))) retired.push(version);
  if (retired.length < others.length && !isBuiltIn(live)) {
    // Only the server knows whether a webhook converts between the two, and so keeps the entry good.
    const probe = withoutNulls(body ?? { apiVersion, kind, metadata }) as KubeObject;
    const refusal = await client
      .apply(probe, { dryRun: true, optional: true, fieldManager: PROBE_MANAGER })
      .then(() => '', messageOf);
    if (isConversionFailure(refusal)) return withEntriesMoved(live, others);
  }
  return retired.length > 0 ? withEntriesMoved(live, retired) : undefined;
}

export function withEntriesMoved(live: KubeObject, versions = otherVersionsIn(live)): KubeObject {
  return { ...live, metadata: { ...live.metadata, managedFields: entriesInOwnVersion(live, versions) } };
}

/** Stores that, ahead of a write that cannot carry the entries. False if none was stale. `read` may be only metadata. */
export function mendStaleEntries(client: KubeClient, read: KubeObject, body?: KubeObject): Promise<boolean> {
  const ref = refOf(read);
  let live: KubeObject | undefined = read;
  return client.scope.clock.until(async () => {
    const mended = live && (await withoutStaleEntries(client, live, body));
    if (!mended) return live !== read;
    const { resourceVersion, managedFields } = mended.metadata;
    const patch = { metadata: { resourceVersion, managedFields } };
    if (await client.patch(ref, 'merge', patch).catch(onStatus([404, 409], undefined))) return true;
    live = await client.get(ref, { metadataOnly: true });
    return new NotYet(`${labelOf(ref)} keeps changing`);
  });
}
