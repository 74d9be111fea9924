// Kept as files, since any attached process may add a name that the owner's token webhook must know.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function addClusterName(sandboxFolder: string, name: string): void {
  if (!/^[\w-]{1,100}$/.test(name)) return; // no EKS cluster has such a name
  mkdirSync(join(sandboxFolder, 'clusters'), { recursive: true });
  writeFileSync(join(sandboxFolder, 'clusters', name), '');
}

export function clusterNames(sandboxFolder: string): string[] {
  return readdirSync(join(sandboxFolder, 'clusters'));
}
