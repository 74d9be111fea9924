// The files and charts that `--s3` names.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { copyFile, readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import type { Sandbox } from '../sandbox/types.ts';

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
  await helm(sandbox, ['repo', 'index'], folder);
  return readFile(join(folder, 'index.yaml'));
}

async function packageChart(sandbox: Sandbox, chart: string): Promise<string> {
  const folder = sandbox.makeFolder();
  await helm(sandbox, ['package', '--destination', folder], chart);
  const [archive = ''] = await readdir(folder);
  return join(folder, archive);
}

async function helm(sandbox: Sandbox, args: string[], path: string): Promise<void> {
  const options = { env: { HOME: sandbox.makeFolder() }, timeout: 60_000 };
  try {
    await promisify(execFile)(join(sandbox.description.bin, 'helm'), [...args, '--', path], options);
  } catch (error) {
    const { stderr } = error as { stderr?: string };
    throw new Error(`helm ${args[0]} failed for ${path}: ${stderr?.replace(/^Error: /, '') || messageOf(error)}`);
  }
}
