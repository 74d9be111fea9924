import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that holds dist/ and templates/, whether this runs from the source or from the bundle. */
export function packageRoot(folder = dirname(fileURLToPath(import.meta.url))): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  if (folder === dirname(folder)) throw new Error('Cannot find the files of cfn-kube. Install the whole package');
  return packageRoot(dirname(folder));
}
