import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { CONSTRUCTS_PAGE, renderConstructReference } from '../../scripts/construct-reference.ts';

const page = readFileSync(CONSTRUCTS_PAGE, 'utf8');

test('docs/constructs.md is what `npm run generate` writes', () => {
  expect(page).toBe(renderConstructReference());
});

test('every row says what it means', () => {
  expect(page.match(/^.*\| +\|$/gm)).toBeNull();
});

test('it has a section for every export, and a row for every property of one', () => {
  const read = (path) => readFileSync(new URL(`../../cdk/${path}`, import.meta.url), 'utf8');
  const exports = [...read('index.ts').matchAll(/\{([^}]*)\} from '(.+)'/g)];
  expect(exports.length).toBeGreaterThan(10);
  for (const [, names, path] of exports) {
    for (const name of names.match(/\b[A-Z]\w+/g)) {
      const section = page.split(`\n## ${name}\n`)[1]?.split('\n## ')[0];
      const source = read(path)
        .split(new RegExp(`export \\w+ ${name}\\b`))[1]
        .split(/^\}|^export/m)[0];
      const missing = [...source.matchAll(/^ {2}readonly (\w+)/gm)].filter(
        ([, prop]) => !section?.includes(`| \`${prop}\` |`),
      );
      expect([name, typeof section, missing]).toEqual([name, 'string', []]);
    }
  }
});
