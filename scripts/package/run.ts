// What the scripts of this folder share.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');

const LANGUAGES = ['js', 'python', 'java', 'go'] as const;
export type Language = (typeof LANGUAGES)[number];

/** Those on the command line, or all. */
export function namedLanguages(): readonly Language[] {
  const named = process.argv.slice(2) as Language[];
  const unknown = named.find((name) => !LANGUAGES.includes(name));
  if (unknown) throw new Error(`Unknown language "${unknown}". Choose from: ${LANGUAGES.join(', ')}`);
  return named.length > 0 ? named : LANGUAGES;
}

/** Runs a script's `main` with a folder that is removed afterwards. */
export function withScratch(main: (folder: string) => void): void {
  const folder = mkdtempSync(join(tmpdir(), 'cfn-kube-package-'));
  try {
    main(folder);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Runs a program to its end. Its output is shown only if it fails. */
export function run(cwd: string, program: string, ...args: string[]): void {
  // Otherwise jsii asks GitHub about its own releases.
  const env = { ...process.env, JSII_SILENCE_SUPPORT_WARNING: '1' };
  const { error, status, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (error) throw new Error(`Cannot run ${program}. Install it, and put it on PATH (${error.message})`);
  if (status !== 0) throw new Error(`${[program, ...args].join(' ')} failed in ${cwd}:\n${stdout}${stderr}`);
}
