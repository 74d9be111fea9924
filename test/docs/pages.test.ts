import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { COMMANDS_PAGE, renderCommandReference } from '../../scripts/command-reference.ts';

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^ *```.*?^ *```/gms, '');
const linksOf = (page) => [...proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => link);
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(globSync(['*.md', 'docs/*.md']))('every link of %s leads somewhere', (page) => {
  const broken = linksOf(page).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test('the index names every page', () => {
  const listed = ['README.md', ...linksOf('docs/README.md').map((link) => link.split('#')[0])];
  expect(globSync('*.md', { cwd: 'docs' }).filter((page) => !listed.includes(page))).toEqual([]);
});

test('docs/commands.md is what `npm run generate` writes', async () => {
  expect(readFileSync(COMMANDS_PAGE, 'utf8')).toBe(await renderCommandReference());
});
