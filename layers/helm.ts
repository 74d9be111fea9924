// The Helm layer: the pinned conda-forge binary at /opt/helm/helm, where AWS's kubectl layer also has it.
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { reproducibleZip } from './zip.ts';

/** Of `bin/helm` in conda-forge's linux-64 package. It changes with HELM_VERSION. */
const HELM_SHA256 = '8101057a541c4e16ef20c83f0f4422ee36b4675219a3284125c28af66bec03ba';
/** Of the finished zip, which also names it in the cache. */
export const LAYER_SHA256 = '6c29e16894d39c119e58d8f9babdb39105ec448a4549614bc2b5315f6407ae72';

export async function zipHelm(path: string, version: string): Promise<Uint8Array> {
  const content = await readFile(path);
  expectHash(path, content, HELM_SHA256, 'HELM_SHA256');
  const notice = `Helm ${version}, as built by conda-forge. Copyright The Helm Authors.
Licensed under the Apache License, Version 2.0: https://www.apache.org/licenses/LICENSE-2.0
Source: https://github.com/helm/helm/tree/v${version}
`;
  const zip = reproducibleZip([
    { path: 'helm/NOTICE', content: Buffer.from(notice) },
    { path: 'helm/helm', content, isExecutable: true },
  ]);
  expectHash('The layer', zip, LAYER_SHA256, 'LAYER_SHA256');
  return zip;
}

function expectHash(what: string, content: Uint8Array, expected: string, constant: string): void {
  const actual = hash('sha256', content);
  if (actual === expected) return;
  throw new Error(`${what} has the SHA-256 ${actual}. If you meant to change it, set ${constant} in layers/helm.ts`);
}
