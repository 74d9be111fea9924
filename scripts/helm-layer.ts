// Writes dist/layers: finds the Helm binary for layers/helm.ts, and keeps the finished zip in the cache.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { LAYER_SHA256, zipHelm } from '../layers/helm.ts';
import { cacheFolder } from '../toolchain/conda.mjs';
import { HELM_VERSION } from '../toolchain/programs.mjs';
import { legalTextIn, NOTICES_FILE, type Notice, writeNotices } from './notices.ts';
import { toolchainBin } from './toolchain.mjs';

export async function buildHelmLayer(): Promise<void> {
  const cached = join(cacheFolder(), `helm-layer-${HELM_VERSION}-${LAYER_SHA256.slice(0, 16)}`);
  // The zip comes last, since it marks the folder as complete.
  if (!existsSync(join(cached, 'helm.zip'))) {
    const helm = linuxHelm();
    const zip = await zipHelm(helm, HELM_VERSION);
    await mkdir(cached, { recursive: true });
    await writeNotices(cached, await helmNotices(helm));
    await putInPlace(join(cached, 'helm.zip'), (partial) => writeFile(partial, zip));
  }
  for (const file of ['helm.zip', NOTICES_FILE]) {
    await putInPlace(join(import.meta.dirname, '../dist/layers', file), (partial) =>
      copyFile(join(cached, file), partial),
    );
  }
}

/** The binary lists the Go modules that are linked into it, and conda-forge's package has their licences. */
async function helmNotices(helm: string): Promise<Notice[]> {
  const linked = (await readFile(helm, 'latin1')).matchAll(/^(?:mod|dep)\t([\w./-]+)\t(\S+)\t/gm);
  const modules = new Set([...linked].map(([, path, version]) => `${path} ${version}`));
  const listing = {
    title: `Helm ${HELM_VERSION} (Apache-2.0), which links these Go modules`,
    text: [...modules].join('\n'),
  };

  const records = join(helm, '../../conda-meta');
  const record = (await readdir(records)).find((name) => name.startsWith('kubernetes-helm-')) ?? '';
  const { link } = JSON.parse(await readFile(join(records, record), 'utf8'));
  const licences = join(link.source, 'info/licenses');
  if (!existsSync(licences)) {
    console.warn(`${link.source} was cleaned up, so the notices link to the licences of Helm's modules`);
    return [
      { ...listing, text: `${listing.text}\n\nEach licence is at https://pkg.go.dev/<module>@<version>?tab=licenses` },
    ];
  }
  const folders = (await readdir(licences, { recursive: true, withFileTypes: true })).filter((entry) =>
    entry.isDirectory(),
  );
  const notices = await Promise.all(
    folders.map(async ({ parentPath, name }) => ({
      title: relative(licences, join(parentPath, name)).replace(/^(license-files|src)\//, ''),
      text: await legalTextIn(join(parentPath, name)),
    })),
  );
  return [listing, ...notices.filter(({ text }) => text)];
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
  const args = ['--input-type=module', '--eval', script, import.meta.resolve('./toolchain.mjs')];
  return join(execFileSync(process.execPath, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 2] }), 'helm');
}

async function putInPlace(path: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = `${path}.${process.pid}`;
  await mkdir(dirname(path), { recursive: true });
  await write(partial);
  await rename(partial, path);
}
