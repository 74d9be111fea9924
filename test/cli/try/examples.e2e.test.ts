import { spawnSync } from 'node:child_process';
import { globSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { cfnLintCommand } from '../../../scripts/toolchain.mjs';

test('the examples pass cfn-lint', () => {
  const [program, ...launcher] = cfnLintCommand();
  const examples = globSync('templates/examples/*.yaml');
  expect(examples).toContain('templates/examples/hello.yaml');
  expect(spawnSync(program, [...launcher, '--', ...examples], { encoding: 'utf8' })).toMatchObject({
    status: 0,
    stdout: '',
  });
});
