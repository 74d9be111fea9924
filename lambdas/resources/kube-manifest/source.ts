// From the properties to a list of objects. Needs no cluster.
import { hash } from 'node:crypto';
import { download, gunzipIfNeeded } from '../../aws/download.ts';
import { resolveSecrets } from '../../aws/secrets.ts';
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { LIMITS } from '../../contract/limits.ts';
import type { KubeObject } from '../../kube/object.ts';
import { objectsOfMaps, objectsOfText } from '../../kube/parsing/documents.ts';
import { checkManifestObjects } from '../../kube/parsing/manifest-checks.ts';
import { decodeText } from '../../kube/parsing/text.ts';
import { hideSecretsAmong } from '../../kube/secret-texts.ts';
import { Failure } from '../../runtime/errors.ts';
import { displayUrl } from '../../runtime/redactor.ts';
import type { Scope } from '../../runtime/resource.ts';

export interface Source {
  objects: KubeObject[];
  /** Map form: every scalar arrived as a string. */
  isStringified: boolean;
}

export async function readSource(
  scope: Scope,
  { Manifest, Url, Sha256, Namespace }: KubeManifestProperties,
): Promise<Source> {
  const isStringified = typeof Manifest === 'object';
  let objects: KubeObject[] = [];
  if (Url) objects = await downloadObjects(scope, Url, Sha256);
  else if (Manifest) objects = isStringified ? objectsOfMaps(Manifest) : objectsOfText(Manifest, 'Manifest');
  if (Url || Manifest) checkManifestObjects(objects);
  if (!Url) objects = await resolveSecrets(scope, objects);
  hideSecretsAmong(scope.redactor, objects, { names: [Namespace ?? ''] });
  return { objects, isStringified };
}

async function downloadObjects(scope: Scope, url: string, sha256: string | undefined): Promise<KubeObject[]> {
  const limit = { what: 'the manifest', maxBytes: LIMITS.manifestBytes, wayOut: 'Split it between resources' };
  const bytes = await download(scope, await resolveSecrets(scope, url), limit);
  const source = displayUrl(url);
  const actual = sha256 && hash('sha256', bytes);
  if (actual !== sha256?.toLowerCase()) {
    throw new Failure(
      `The manifest at ${source} has the SHA-256 ${actual}, not ${sha256}. Check the file, then update Sha256`,
    );
  }
  return objectsOfText(decodeText(gunzipIfNeeded(bytes, limit), source), source);
}
