import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// Its input closes when the owner stops or dies, by SIGKILL too. It is text, since the CLI ships as one file.
const REAPER = `
const folder = process.argv[1];
const groups = new Set();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => groups[line[0] === '+' ? 'add' : 'delete'](Number(line.slice(1))))
  .on('close', () => {
    for (const pid of groups) try { process.kill(-pid, 'SIGKILL'); } catch {}
    setTimeout(() => require('node:fs').rmSync(folder, { recursive: true, force: true, maxRetries: 5 }), groups.size && 200);
  });
`;

/** A temporary folder and the processes that use it. None of them outlives this process. */
export class Workspace {
  readonly folder = mkdtempSync(join(tmpdir(), 'cfn-kube-'));
  private readonly children = new Set<ChildProcess>();
  private readonly reaper = spawn(process.execPath, ['-e', REAPER, this.folder], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  private readonly reaped = once(this.reaper, 'exit');
  private isClosed = false;

  makeFolder(prefix = 'folder'): string {
    return mkdtempSync(join(this.folder, `${prefix}-`));
  }

  /** Starts a process in a group of its own. When it ends, so do its children. */
  spawn(program: string, args: string[], options: SpawnOptions): ChildProcess {
    if (this.isClosed) throw new Error('The sandbox has stopped');
    const child = spawn(program, args, { ...options, detached: true });
    if (child.pid === undefined) return child; // its `error` event says why
    this.children.add(child);
    this.reaper.stdin.write(`+${child.pid}\n`);
    return child.once('exit', () => {
      signalGroup(child, 'SIGKILL');
      this.children.delete(child);
      this.reaper.stdin.write(`-${child.pid}\n`);
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.children].map(killGroup));
    this.reaper.stdin.end();
    await this.reaped;
  }
}

export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // the group is gone already
  }
}

export async function killGroup(child: ChildProcess): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  signalGroup(child, 'SIGKILL');
  await once(child, 'exit');
}
