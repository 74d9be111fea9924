import { globSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { NOTICES_FILE } from '../../scripts/notices.ts';

const noticesOf = (folder) => readFileSync(`dist/${folder}/${NOTICES_FILE}`, 'utf8');

test("the command's notices name every package that has code in its bundle", () => {
  // It is not minified, so a comment names the source of each piece.
  const code = globSync('dist/cli/*.mjs').map((file) => readFileSync(file, 'utf8'));
  const bundled = new Set(
    code.join('\n').match(/(?<=^\/\/ .*node_modules\/)(@[^/]+\/)?[^/]+(?!.*node_modules)(?=\/.*\n\S)/gm),
  );
  expect(bundled).toContain('commander');
  expect([...bundled].filter((name) => !noticesOf('cli').includes(`\n${name} `))).toEqual([]);
});

test("a function's notices hold the licences of its own libraries, and no others", () => {
  expect(noticesOf('lambdas/manifest')).toContain(readFileSync('node_modules/zod/LICENSE', 'utf8').trim());
  expect(noticesOf('lambdas/helpers')).toContain('\n@aws-sdk/client-ec2 ');
  expect(noticesOf('lambdas/manifest')).not.toContain('@aws-sdk/client-ec2');
});

test("the layer's notices list the modules that Helm links", () => {
  expect(noticesOf('layers')).toMatch(/^k8s\.io\/client-go v\d/m);
});
