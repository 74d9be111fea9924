// The files and charts that `--s3` names.
import { existsSync, readFileSync } from 'node:fs';
import { copyFile, readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { zipSync } from 'fflate';
import type { Sandbox } from '../sandbox/types.ts';
import type { Asset } from '../template/assets.ts';
import { cannotRead, isFile } from '../template/files.ts';
import { runTool } from './tools.ts';

const MOST_FILES = 1000;

export interface FileSource {
  path: string;
  /** Without it, a file is put wherever a template looks for its name. */
  destination?: string;
}

export interface LocalFile {
  path: string;
  /** Its path under the folder that was named. A chart folder gets its archive's name. */
  key: string;
}

export function parseFileSource(text: string): FileSource {
  const [, path = text, destination] = /^(.+?)=(s3:\/\/.+)$/s.exec(text) ?? [];
  if (!existsSync(path)) throw new Error(`Cannot put ${path} into S3: no such file or folder`);
  return { path, destination };
}

export async function collectFiles(sandbox: Sandbox, root: string): Promise<LocalFile[]> {
  const files: LocalFile[] = [];
  const visit = async (path: string, prefix: string, isRoot: boolean): Promise<void> => {
    if (files.length >= MOST_FILES)
      throw new Error(`${root} holds more than ${MOST_FILES} files. Name a smaller folder`);
    const entry = await stat(path);
    if (entry.isFile()) files.push({ path, key: prefix + basename(path) });
    else if (existsSync(join(path, 'Chart.yaml'))) {
      const archive = await packageChart(sandbox, path);
      files.push({ path: archive, key: prefix + basename(archive) });
    } else if (entry.isDirectory()) {
      const names = (await readdir(path)).filter((name) => !name.startsWith('.') && name !== 'node_modules');
      for (const name of names) await visit(join(path, name), isRoot ? '' : `${prefix}${basename(path)}/`, false);
    }
  };
  await visit(root, '', true);
  return files;
}

/** The `index.yaml` of a repository that holds these archives side by side. */
export async function repositoryIndex(sandbox: Sandbox, archives: LocalFile[]): Promise<Buffer> {
  const folder = sandbox.makeFolder();
  for (const { path, key } of archives) await copyFile(path, join(folder, basename(key)));
  await runTool(sandbox, 'helm', ['repo', 'index', '--', folder], { subject: folder });
  return readFile(join(folder, 'index.yaml'));
}

async function packageChart(sandbox: Sandbox, chart: string): Promise<string> {
  const folder = sandbox.makeFolder();
  await runTool(sandbox, 'helm', ['package', '--destination', folder, '--', chart], { subject: chart });
  const [archive = ''] = await readdir(folder);
  return join(folder, archive);
}

/** The bytes that the CDK would upload. */
export async function readAsset({ path, isZipped }: Asset): Promise<Uint8Array> {
  try {
    if (!isZipped) return await readFile(path);
    const names = (await readdir(path, { recursive: true })).filter((name) => isFile(join(path, name)));
    return zipSync(Object.fromEntries(names.map((name) => [name, readFileSync(join(path, name))])));
  } catch (error) {
    throw cannotRead(path, error);
  }
}
