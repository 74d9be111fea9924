import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isAssembly, listStacks } from '../template/assembly.ts';

/** The templates that a path stands for: the file itself, the stacks of a cloud assembly, or those under a folder. */
export function templateFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const files = templatesUnder(path);
  if (files.length === 0) throw new Error(`${path} holds no template`);
  return files;
}

function templatesUnder(folder: string): string[] {
  if (isAssembly(folder)) return listStacks(folder).map(({ templateFile }) => templateFile);
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') return [];
    if (entry.isDirectory()) return templatesUnder(path);
    return /\.(ya?ml|json|template)$/i.test(entry.name) && looksLikeTemplate(path) ? [path] : [];
  });
}

/** A folder also holds manifests, charts and settings. A file in UTF-16 has a zero beside each of these letters. */
function looksLikeTemplate(path: string): boolean {
  const text = readFileSync(path, 'latin1').replaceAll('\0', '');
  return /^\W*Resources\W*:|"Resources"\s*:/m.test(text) && /\bType\W*:\W*\w+::/.test(text);
}
