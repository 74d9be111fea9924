// Renders a kustomization with the user's own program, so that it comes out as it does for them.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const COMMANDS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** The kustomization's folder, if `path` is one or is the file in one. */
export function kustomizationAt(path: string): string | undefined {
  if (FILE_NAMES.some((name) => existsSync(join(path, name)))) return path;
  return FILE_NAMES.includes(basename(path)) && existsSync(path) ? dirname(path) : undefined;
}

/** The objects as YAML text, of at most `largestBytes`. */
export function kustomize(folder: string, largestBytes: number): string {
  for (const [program, verb] of COMMANDS) {
    // An absolute path cannot be taken for a flag or a URL.
    const { error, status, stdout, stderr } = spawnSync(program, [verb, resolve(folder)], {
      encoding: 'utf8',
      maxBuffer: largestBytes,
    });
    const code = (error as NodeJS.ErrnoException | undefined)?.code;
    if (code === 'ENOENT') continue;
    if (status === 0 && !error) return stdout;
    const cause =
      code === 'ENOBUFS' ? 'its output is over the limit for a manifest' : (error?.message ?? stderr.trim());
    throw new Error(`${program} ${verb} ${folder} failed: ${cause}`);
  }
  throw new Error(`${folder} is a kustomization, and neither kustomize nor kubectl is on PATH. Install one`);
}
