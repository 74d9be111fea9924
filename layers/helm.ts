// The Helm layer: the pinned conda-forge binary at /opt/helm/helm, where AWS's kubectl layer also has it.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cacheFolder, HELM_VERSION, toolchainBin } from '../scripts/toolchain.mjs';
import { reproducibleZip } from './zip.ts';

/** Of `bin/helm` in conda-forge's linux-64 package. It changes with HELM_VERSION. */
const HELM_SHA256 = '8101057a541c4e16ef20c83f0f4422ee36b4675219a3284125c28af66bec03ba';
/** Of the finished zip, which also names it in the cache. */
export const LAYER_SHA256 = '6c29e16894d39c119e58d8f9babdb39105ec448a4549614bc2b5315f6407ae72';

const NOTICE = `Helm ${HELM_VERSION}, as built by conda-forge. Copyright The Helm Authors.
Licensed under the Apache License, Version 2.0: https://www.apache.org/licenses/LICENSE-2.0
Source: https://github.com/helm/helm/tree/v${HELM_VERSION}
`;

export async function buildHelmLayer(): Promise<void> {
  const cached = join(cacheFolder(), `helm-layer-${HELM_VERSION}-${LAYER_SHA256.slice(0, 16)}.zip`);
  if (!existsSync(cached)) {
    const zip = await zipHelm(linuxHelm());
    expectHash('The layer', zip, LAYER_SHA256, 'LAYER_SHA256');
    await putInPlace(cached, (partial) => writeFile(partial, zip));
  }
  await putInPlace(join(import.meta.dirname, '../dist/layers/helm.zip'), (partial) => copyFile(cached, partial));
}

export async function zipHelm(path: string): Promise<Uint8Array> {
  const content = await readFile(path);
  expectHash(path, content, HELM_SHA256, 'HELM_SHA256');
  return reproducibleZip([
    { path: 'helm/NOTICE', content: Buffer.from(NOTICE) },
    { path: 'helm/helm', content, isExecutable: true },
  ]);
}

/** Lambda runs Linux on x86-64, whatever this machine is. */
function linuxHelm(): string {
  if (process.platform === 'linux' && process.arch === 'x64') return join(toolchainBin('build'), 'helm');
  const env = {
    ...process.env,
    CFN_KUBE_CACHE: join(cacheFolder(), 'linux-64'),
    CONDA_SUBDIR: 'linux-64',
    CONDA_OVERRIDE_GLIBC: '2.34',
    CONDA_OVERRIDE_LINUX: '5.10',
  };
  const script = "process.stdout.write((await import(process.argv[1])).toolchainBin('build'))";
  const args = ['--input-type=module', '--eval', script, import.meta.resolve('../scripts/toolchain.mjs')];
  return join(execFileSync(process.execPath, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 2] }), 'helm');
}

function expectHash(what: string, content: Uint8Array, expected: string, constant: string): void {
  const actual = hash('sha256', content);
  if (actual === expected) return;
  throw new Error(`${what} has the SHA-256 ${actual}. If you meant to change it, set ${constant} in layers/helm.ts`);
}

async function putInPlace(path: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true });
  await write(partial);
  await rename(partial, path);
}
