// The design in the import graph: no cycles, types included, and imports that run downwards.
import { globSync, readFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { expect, test } from '@jest/globals';

/** From the bottom up. Folders of one layer do not import each other. */
const LAYERS = [['contract'], ['runtime'], ['kube', 'aws'], ['helm'], ['state'], ['resources'], ['handlers']];

const imports = globSync('{lambdas,cdk,cli,layers,scripts,toolchain}/**/*.{ts,mjs}').flatMap((file) =>
  [...readFileSync(file, 'utf8').matchAll(/(?:from |import ?\(?)'(\.[^']+)'/g)].map(([, path]) => [
    file,
    join(dirname(file), path),
  ]),
);

/** One cycle through each node that closes one. */
function cyclesIn(edges) {
  const targets = Map.groupBy(edges, ([from]) => from);
  const [visited, cycles] = [new Set(), new Set()];
  const visit = (node, trail) => {
    if (trail.includes(node)) cycles.add([...trail.slice(trail.indexOf(node)), node].join(' > '));
    if (visited.has(node)) return;
    visited.add(node);
    for (const [, to] of targets.get(node) ?? []) visit(to, [...trail, node]);
  };
  for (const node of targets.keys()) visit(node, []);
  return [...cycles];
}

/** An import as it looks from the nearest folder that holds both ends: `a/b/x.ts > a/c/y.ts` is `a/b > a/c`. */
function betweenSiblings(ends) {
  const [from, to] = ends.map((path) => path.split('/'));
  const depth = from.findIndex((part, index) => part !== to[index]) + 1;
  return [from, to].map((parts) => parts.slice(0, depth).join('/'));
}

test('the check finds a cycle', () => {
  const edges = ['a/x.ts b/y.ts', 'b/z.ts a/x.ts'].map((edge) => edge.split(' '));
  expect([cyclesIn(edges), cyclesIn(edges.map(betweenSiblings))]).toEqual([[], ['a > b > a']]);
  expect(imports).toContainEqual(['scripts/build.ts', 'scripts/bundles.ts']);
});

test('no files import each other, however indirectly', () => {
  expect(cyclesIn(imports)).toEqual([]);
});

test('no folders do', () => {
  expect(cyclesIn(imports.map(betweenSiblings).filter((ends) => !ends.some(extname)))).toEqual([]);
});

test('the command imports no build script', () => {
  expect(imports.filter(([from, to]) => /^(cli|toolchain)\//.test(from) && to.startsWith('scripts/'))).toEqual([]);
});

test('what reads a deployed stack knows nothing of the sandbox', () => {
  const isReader = (path) => /^cli\/(stack|diff|status|template|lint)\//.test(path);
  expect(imports.filter(([from, to]) => isReader(from) && /^cli\/(sandbox|runner|try)\//.test(to))).toEqual([]);
  expect(imports.filter(([from, to]) => from.startsWith('cli/status/') && to.startsWith('cli/diff/'))).toEqual([]);
});

test('imports run downwards in lambdas/, and never leave it', () => {
  const layerOf = (path) =>
    LAYERS.findIndex((names) => names.some((name) => `${path}/`.startsWith(`lambdas/${name}/`)));
  const upwards = imports.filter((ends) => {
    const [from, to] = betweenSiblings(ends);
    const isInsideOneFolder = from.split('/').length > 2;
    return ends[0].startsWith('lambdas/') && !isInsideOneFolder && !(layerOf(from) > layerOf(to) && layerOf(to) >= 0);
  });
  expect(upwards).toEqual([]);
});
