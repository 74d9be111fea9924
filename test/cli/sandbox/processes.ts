import { spawnSync } from 'node:child_process';

/** Live processes, as `pid command line`. */
export function processes(): string[] {
  const { stdout } = spawnSync('ps', ['-A', '-ww', '-o', 'stat=,pid=,args='], { encoding: 'utf8' });
  return stdout.split('\n').flatMap((line) => /^\s*[^Z\s]\S*\s+(.*)/.exec(line)?.[1] ?? []);
}
