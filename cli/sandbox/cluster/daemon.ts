import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { killGroup, type Workspace } from '../workspace.ts';

const START_TIMEOUT_MS = 180_000;

export interface Daemon {
  /** Polls `isReady`. Fails with the end of the log if the program ends first. */
  ready(isReady: () => Promise<unknown>, signal?: AbortSignal): Promise<void>;
  kill(): Promise<void>;
}

/** Starts a program that logs to `<name>.log` in the workspace. It sees none of the user's environment. */
export function startDaemon(
  workspace: Workspace,
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv = {},
): Daemon {
  const name = basename(program);
  const logFile = join(workspace.folder, `${name}.log`);
  const log = openSync(logFile, 'a');
  const child = workspace.spawn(program, args, {
    cwd: workspace.folder,
    env: { HOME: workspace.folder, TMPDIR: workspace.folder, ...env },
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  let ending: string | undefined;
  child.on('error', (error) => (ending = `could not start (${error.message})`)).on('exit', () => (ending = 'ended'));

  return {
    kill: () => killGroup(child),
    async ready(isReady, signal) {
      const deadline = Date.now() + START_TIMEOUT_MS;
      while (!(await isReady().catch(() => false))) {
        if (ending || Date.now() > deadline) {
          const tail = readFileSync(logFile, 'utf8').trim().split('\n').slice(-5).join('\n');
          throw new Error(`The sandbox's ${name} ${ending ?? 'did not become ready'}:\n${tail}`);
        }
        await sleep(100, undefined, { signal });
      }
    },
  };
}
