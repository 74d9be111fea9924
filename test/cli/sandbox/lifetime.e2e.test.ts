import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { eventually } from '../../support/index.ts';
import { processes } from './processes.ts';

const script = fileURLToPath(new URL('../../support/serve-sandbox.ts', import.meta.url));

test.each(['SIGINT', 'SIGKILL'])('%s during start-up leaves no process and no folder', async (signal) => {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'lifetime-'));
  const owner = spawn(process.execPath, [script], { env: { ...process.env, TMPDIR }, stdio: 'ignore' });
  const started = () => processes().filter((line) => line.includes(TMPDIR));
  await eventually(() => started().some((line) => line.includes('kube-apiserver')));
  owner.kill(signal);
  await once(owner, 'exit');
  await eventually(() => started().length === 0, 10_000);
  expect(readdirSync(TMPDIR)).toEqual([]);
  rmdirSync(TMPDIR);
});
