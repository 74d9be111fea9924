import { spawnSync } from 'node:child_process';

/** Runs a program to its end. Its output is shown only if it fails. */
export function run(cwd: string, program: string, ...args: string[]): string {
  // Otherwise jsii asks GitHub about its own releases.
  const env = { ...process.env, JSII_SILENCE_SUPPORT_WARNING: '1' };
  const { error, status, stdout, stderr } = spawnSync(program, args, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  if (error) throw new Error(`Cannot run ${program}. Install it, and put it on PATH (${error.message})`);
  if (status !== 0) throw new Error(`${[program, ...args].join(' ')} failed in ${cwd}:\n${stdout}${stderr}`);
  return stdout;
}
