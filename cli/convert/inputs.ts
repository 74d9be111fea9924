import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { LIMITS, MIB } from '../../lambdas/contract/limits.ts';
import { decodeText } from '../../lambdas/kube/parsing/text.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { kustomizationAt, kustomize } from '../../toolchain/kustomize.ts';

export interface Input {
  name: string;
  text: string;
  /** From a kustomization, so that no file holds the text. */
  isRendered?: boolean;
}

export const STANDARD_INPUT = 'standard input';
const MANIFEST_FILE = /\.(ya?ml|json)(\.gz)?$/i;

/** Files, folders with all that is under them, kustomizations, and `-` for standard input. */
export async function readInputs(paths: string[]): Promise<Input[]> {
  const inputs: Input[] = [];
  const seen = new Set<string>();
  for (const path of paths) {
    const kustomization = path === '-' ? undefined : kustomizationAt(path);
    for (const file of kustomization ? [join(kustomization, '.')] : path === '-' ? [path] : await filesAt(path)) {
      if (!seen.has(file)) inputs.push(kustomization ? render(file) : await readInput(file));
      seen.add(file);
    }
  }
  return inputs;
}

function render(folder: string): Input {
  return { name: folder, text: kustomize(folder, LIMITS.manifestBytes), isRendered: true };
}

async function filesAt(path: string): Promise<string[]> {
  const entry = await stat(path).catch((error) => Promise.reject(unreadable(path, error)));
  if (!entry.isDirectory()) return [join(path)];
  const files = await filesUnder(path);
  if (files.length === 0) throw new Failure(`${path} holds no .yaml, .yml or .json file`);
  return files;
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  // Bases and overlays lie side by side, and only the user knows which of them is to be deployed.
  if (kustomizationAt(folder))
    throw new Failure(`${folder} is a kustomization. Name the ones to convert, and not a folder above them`);
  if (entries.some(({ name }) => name === 'Chart.yaml')) {
    throw new Failure(`${folder} must be rendered first: helm template ${folder} | cfn-kube convert -`);
  }
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) files.push(...(await filesUnder(join(folder, entry.name))));
    else if (MANIFEST_FILE.test(entry.name)) files.push(join(folder, entry.name));
  }
  return files;
}

async function readInput(file: string): Promise<Input> {
  const name = file === '-' ? STANDARD_INPUT : file;
  try {
    const bytes = await readWithinLimit(file === '-' ? process.stdin : createReadStream(file), name);
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return {
      name,
      text: decodeText(isGzip ? gunzipSync(bytes, { maxOutputLength: LIMITS.manifestBytes }) : bytes, name),
    };
  } catch (error) {
    throw error instanceof Failure ? error : unreadable(name, error as NodeJS.ErrnoException);
  }
}

async function readWithinLimit(stream: Readable, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.manifestBytes) throw tooLarge(name);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function unreadable(name: string, error: NodeJS.ErrnoException): Failure {
  if (error.code === 'ERR_BUFFER_TOO_LARGE') return tooLarge(name);
  return new Failure(`Cannot read ${name}: ${error.code === 'ENOENT' ? 'no such file or folder' : messageOf(error)}`);
}

function tooLarge(name: string): Failure {
  return new Failure(`${name} is larger than the limit of ${LIMITS.manifestBytes / MIB} MiB`);
}
