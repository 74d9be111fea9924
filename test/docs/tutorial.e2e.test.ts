// Runs the tutorial's local steps as they are printed, and looks for the output that it shows.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { file, runCli, scratch } from '../cli/command.ts';
import { blocksOf } from './pages.ts';

const squeezed = (text) => text.replace(/ +/g, ' ');

test('the tutorial does what it says', () => {
  file('shop.yaml', blocksOf('tutorial.md', 'yaml')[0]);
  const steps = blocksOf('tutorial.md', 'console').flatMap((block) => block.split(/^\$ /m).slice(1));
  expect(steps.filter((step) => step.startsWith('cfn-kube try'))).toHaveLength(3);
  for (const step of steps) {
    const [command, ...shown] = step.trim().split('\n');
    const script = `cfn-kube() { "$NODE" "$CLI" "$@"; }; ${command}`;
    const env = { ...process.env, NODE: process.execPath, CLI: resolve('dist/cli/main.mjs') };
    const { status, stdout, stderr } = spawnSync('bash', ['-c', script], { cwd: scratch, env, encoding: 'utf8' });
    for (const line of shown) expect(squeezed(stdout + stderr)).toContain(squeezed(line));
    expect(status).toBe(step.includes('ROLLBACK') ? 1 : 0);
  }
});

test('the migration of the guide runs before the app changes, and a failed one leaves all as it was', async () => {
  const [template] = blocksOf('database-migrations.md', 'yaml');
  const versions = ['1.8', '1.9', 'sandbox-fail'].map((tag) => file(`${tag}.yaml`, template.replace('1.8', tag)));
  const { stdout } = await runCli(['try', ...versions, '--stack', 'shop', '--json']);
  const { operations, events, leftovers } = JSON.parse(stdout);
  expect(operations.map(({ status }) => status)).toEqual([
    'CREATE_COMPLETE',
    'UPDATE_COMPLETE',
    'UPDATE_ROLLBACK_COMPLETE',
    'DELETE_COMPLETE',
  ]);
  expect(operations[2].reason).toContain('Job/default/migrate-sandbox-fail');
  const updated = events.filter(({ status, logicalId }) => status === 'UPDATE_COMPLETE' && logicalId !== 'shop');
  expect(updated.map(({ logicalId }) => logicalId).slice(0, 2)).toEqual(['Migrate', 'Web']);
  expect(updated.filter(({ logicalId }) => logicalId === 'Web')).toHaveLength(1);
  expect(leftovers).toEqual([]);
});
