// Reads the `Patch` property, and sends patches.

import { resolveSecrets } from '../../aws/secrets.ts';
import { canonicalJson, type Json, type JsonObject } from '../../contract/json.ts';
import type { PatchProperties } from '../../contract/kube-patch.ts';
import { ApiFailure } from '../../kube/client/api-failure.ts';
import type { KubeClient, WriteOptions } from '../../kube/client/client.ts';
import { pointerTo } from '../../kube/fields.ts';
import { type KubeObject, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import type { Patch } from '../../kube/parsing/patch.ts';
import { mergePatch, strategicPatch } from '../../kube/patch/merge.ts';
import { parsePatch, patchFor } from '../../kube/patch/read.ts';

// Not the manifests' manager, whose fields a later apply would fold into its own and remove.
const FIELD_MANAGER = 'cfn-kube-patch';

export async function readPatch(client: KubeClient, ref: ObjectRef, properties: PatchProperties): Promise<Patch> {
  return patchFor(client, ref, await resolveSecrets(client.scope, parsePatch(properties)));
}

/** One patch that does to `live` what `patch` would do to `base`. */
export function rebased(patch: Patch, base: JsonObject, live: KubeObject): Patch {
  const reset = turning(live, base);
  if (reset.body.length === 0) return patch;
  if (patch.type === 'json') return { type: 'json', body: [...reset.body, ...patch.body] };
  return turning(live, merged(base, patch));
}

export function merged(base: JsonObject, { type, body }: Patch & { body: JsonObject }): JsonObject {
  return type === 'merge' ? (mergePatch(base, body) as JsonObject) : strategicPatch(base, body);
}

/** A patch that turns `live` into `wanted`. */
export function turning(live: KubeObject, wanted: JsonObject): Patch & { type: 'json' } {
  const body = [...new Set([...Object.keys(live), ...Object.keys(wanted)])].flatMap((name): Json[] => {
    const [path, value] = [pointerTo([name]), wanted[name]];
    if (value === undefined) return [{ op: 'remove', path }];
    return canonicalJson(live[name]) === canonicalJson(value) ? [] : [{ op: 'add', path, value }];
  });
  return { type: 'json', body };
}

/** Conditional on `live` being the latest version. */
export async function sendPatch(
  client: KubeClient,
  live: KubeObject,
  patch: Patch,
  options: WriteOptions = {},
): Promise<KubeObject> {
  const { resourceVersion = '' } = live.metadata;
  const body =
    patch.type === 'json'
      ? [...patch.body, { op: 'add', path: '/metadata/resourceVersion', value: resourceVersion }]
      : { ...patch.body, metadata: { ...(patch.body.metadata as JsonObject), resourceVersion } };
  try {
    return await client.patch(refOf(live), patch.type, body, { ...options, fieldManager: FIELD_MANAGER });
  } catch (error) {
    throw error instanceof ApiFailure ? new ApiFailure(explain(error, live), error.status, error.body) : error;
  }
}

function explain({ status, message }: ApiFailure, live: KubeObject): string {
  const label = labelOf(refOf(live));
  if (status === 415) return `${label}: a custom resource takes no strategic patch. Set PatchType to merge or json`;
  if (/rejected our request due to an error/.test(message)) {
    return `${label}: the JSON patch does not apply. Check that each path exists and each test holds`;
  }
  // The whole patched object comes before the cause, and would crowd it out of the answer.
  return message.replace(/Invalid value: "(\{|map\[).*[}\]]": /s, '');
}
