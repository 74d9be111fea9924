import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { mergePatch, strategicPatch } from '../../../lambdas/kube/patch/merge.ts';
import { differences } from '../../../lambdas/state/patches/edits.ts';
import { editsBetween, withoutClaim, withoutLayers } from '../../../lambdas/state/patches/layers.ts';

const SEEDED = { seed: 7, numRuns: 500 };
const plain = (value) => JSON.parse(JSON.stringify(value));

function patched(below, claim, patch) {
  const pristine = withoutLayers(below);
  const wanted = below.layers.length > 0 ? differences(pristine, patch(pristine)).paths : [];
  const object = patch(below.object);
  const layer = plain({ ...editsBetween(below.object, object, wanted), patch: claim, claims: { [claim]: 0 } });
  return { object, layers: [...below.layers, layer] };
}

const restored = (original, afterPatch, edited) =>
  withoutClaim({ ...patched({ object: original, layers: [] }, 'a', () => afterPatch), object: edited }, 'a').object;

const name = fc.constantFrom('a', 'b', 'c');
const { map: objects } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(1, 2, 'x', null), tie('map'), tie('list'), tie('namedList')),
  map: fc.dictionary(name, tie('value'), { noNullPrototype: true }),
  list: fc.array(tie('value'), { maxLength: 3 }),
  namedList: fc.uniqueArray(fc.record({ name, value: tie('value') }), { selector: (item) => item.name, maxLength: 3 }),
}));

test('whatever a patch makes of an object, releasing it gives the original', () => {
  fc.assert(
    fc.property(objects, objects, (before, after) => {
      expect(restored(before, after, after)).toEqual(before);
    }),
    SEEDED,
  );
});

const leaf = fc.constantFrom('1', '2');
const labels = fc.dictionary(name, leaf, { minKeys: 1 });
const env = fc.uniqueArray(fc.record({ name, value: leaf }), { selector: (item) => item.name, minLength: 1 });
const container = fc.record({ name, image: leaf, env }, { requiredKeys: ['name', 'image'] });
const containers = fc.uniqueArray(container, { selector: (item) => item.name, minLength: 1 });
const pods = fc.record({ labels, replicas: leaf, spec: fc.record({ containers }) }, { requiredKeys: [] });

test('two patches can be released in either order, and the original comes back', () => {
  fc.assert(
    fc.property(pods, pods, pods, fc.boolean(), (original, first, second, isOldestFirst) => {
      const one = patched({ object: original, layers: [] }, 'a', (object) => strategicPatch(object, first));
      const both = patched(one, 'b', (object) => strategicPatch(object, second));
      const [early, late] = isOldestFirst ? ['a', 'b'] : ['b', 'a'];
      expect(withoutClaim(withoutClaim(both, early), late)).toEqual({ object: original, layers: [] });
    }),
    SEEDED,
  );
});

test('a later patch keeps a value that an earlier one had already set', () => {
  const one = patched({ object: { x: 0, y: 0 }, layers: [] }, 'old', (object) => mergePatch(object, { x: 1, y: 1 }));
  const both = patched(one, 'new', (object) => mergePatch(object, { x: 1, z: 1 }));
  expect(withoutClaim(both, 'old').object).toEqual({ x: 1, y: 0, z: 1 });
  expect(withoutClaim(both, 'new').object).toEqual({ x: 1, y: 1 });
});

test.each([
  ['a value they changed again', { x: 0, y: 0 }, { x: 1, y: 1 }, { x: 2, y: 1 }, { x: 2, y: 0 }],
  ['their key in a map we made', {}, { m: { a: '1' } }, { m: { a: '1', b: '2' } }, { m: { b: '2' } }],
  ['their key in a map we emptied', { m: { a: '1' } }, {}, { m: { b: '2' } }, { m: { a: '1', b: '2' } }],
  [
    'their item before ours',
    { l: [{ name: 'a', v: 0 }] },
    { l: [{ name: 'a', v: 1 }] },
    { l: [{ name: 'b' }, { name: 'a', v: 1 }] },
    { l: [{ name: 'b' }, { name: 'a', v: 0 }] },
  ],
  [
    'their removal of an item we changed',
    { l: [{ name: 'a', v: 0 }] },
    { l: [{ name: 'a' }] },
    { l: [{ name: 'b' }] },
    { l: [{ name: 'b' }] },
  ],
  ['their item in a list without keys', { l: ['a'] }, { l: ['a', 'b'] }, { l: ['c', 'a', 'b'] }, { l: ['c', 'a'] }],
  ['their command in place of ours', { l: ['a', 'b'] }, { l: ['c'] }, { l: ['z'] }, { l: ['z'] }],
])("others' later edits survive: %s", (_name, original, afterPatch, edited, expected) => {
  expect(restored(original, afterPatch, edited)).toEqual(expected);
});

test('a layer holds nothing of what its patch wrote', () => {
  const { layers } = patched({ object: {}, layers: [] }, 'a', () => ({ data: { key: 'hunter2' }, args: ['hunter2'] }));
  expect(JSON.stringify(layers)).not.toContain('hunter2');
});
