// From the properties `Patch` and `PatchType` to a patch for one object.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import type { PatchProperties } from '../../contract/kube-patch.ts';
import type { Redactor } from '../../runtime/redactor.ts';
import type { KubeClient } from '../client/client.ts';
import { groupKind, type KubeObject, type ObjectRef } from '../object.ts';
import { type Patch, patchOf, patchOfText } from '../parsing/patch.ts';
import { restorePatchTypes } from '../schema/restore-types.ts';
import { secretTexts } from '../secret-texts.ts';

/** A patch that is not yet fitted to an object. In map form, every scalar of it arrived as a string. */
export type GivenPatch = Patch & { isStringified: boolean };

export function parsePatch({ Patch: given, PatchType: type }: PatchProperties): GivenPatch {
  const isStringified = typeof given !== 'string';
  return { ...patchOf(type, isStringified ? given : patchOfText(given)), isStringified };
}

/** `crds` are those that the cluster may not have yet. */
export async function patchFor(
  client: KubeClient,
  ref: ObjectRef,
  { type, body: given, isStringified }: GivenPatch,
  crds: KubeObject[] = [],
): Promise<Patch> {
  const isSecret = groupKind(ref) === 'Secret';
  if (isSecret) hideSecretData(client.scope.redactor, given);
  const body = isStringified ? await restorePatchTypes(ref, given, client, crds, client.scope.log) : given;
  return patchOf(type, isSecret && isJsonObject(body) ? withoutStringData(body) : body);
}

/** The server quotes a Secret's values in some refusals. */
export function hideSecretData(redactor: Redactor, secretOrPatch: Json): void {
  for (const text of secretTexts(secretOrPatch)) redactor.add(text);
}

/** The server stores a Secret's `stringData` as `data`. */
export function asStored(object: KubeObject): KubeObject {
  return groupKind(object) === 'Secret' ? withoutStringData(object) : object;
}

function withoutStringData<T extends JsonObject>(secret: T): T {
  const { stringData, ...rest } = secret;
  if (!isJsonObject(stringData)) return secret;
  const encoded = Object.entries(stringData).map(([key, value]) => [
    key,
    typeof value === 'string' ? Buffer.from(value).toString('base64') : value,
  ]);
  return { ...rest, data: { ...(secret.data as JsonObject), ...Object.fromEntries(encoded) } } as JsonObject as T;
}
