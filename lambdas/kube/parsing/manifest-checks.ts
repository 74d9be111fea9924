// What can be wrong with a manifest that reads well. Needs no cluster, so `lint` runs it too.
import { isJsonObject } from '../../contract/json.ts';
import { hasSecretReference } from '../../contract/secret-reference.ts';
import { Failure } from '../../runtime/errors.ts';
import { groupKind, type KubeObject, labelOf, refOf } from '../object.ts';

export function checkManifestObjects(objects: KubeObject[]): void {
  // An export that failed is an empty file, and applying that would prune everything.
  if (objects.length === 0) throw new Failure('The manifest holds no objects. To remove them all, remove the resource');
  for (const object of objects) {
    const { apiVersion, kind, metadata } = object;
    const identity = [apiVersion, kind, metadata.name, metadata.generateName, metadata.namespace];
    if (identity.some((text) => hasSecretReference(String(text)))) {
      throw new Failure(
        "An object's kind, name and namespace appear in Ref and in logs, so they cannot come from a secret reference",
      );
    }
    if (groupKind(object) === 'Secret') checkSecretData(object);
  }
}

function checkSecretData(object: KubeObject): void {
  // The server would refuse these too, but quote the value.
  for (const field of ['data', 'stringData']) {
    const values = object[field] ?? {};
    const odd = isJsonObject(values) ? Object.keys(values).find((key) => typeof (values[key] ?? '') !== 'string') : '';
    if (odd === undefined) continue;
    throw new Failure(
      `${labelOf(refOf(object))}: ${odd ? `${field}.${odd} must be text. Put it in quotes` : `${field} must be a map`}`,
    );
  }
}
