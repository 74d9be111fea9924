import { expect, test } from '@jest/globals';
import { keepingEdits } from '../../../../lambdas/resources/kube-manifest/from-kubectl.ts';

const web = (image, more = {}) => ({ name: 'web', image, ...more });

test.each([
  ['an edit stays', { replicas: 1 }, { replicas: 1 }, { replicas: 9 }, { replicas: 9 }],
  ['a removal stays', { a: 1, b: 1 }, { a: 1, b: 1 }, { a: 1 }, { a: 1 }],
  ['a new value wins over an edit', { replicas: 2 }, { replicas: 1 }, { replicas: 9 }, { replicas: 2 }],
  ['a new field is set, and a default is not taken up', { a: 1, b: 1 }, { a: 1 }, { a: 1, c: 1 }, { a: 1, b: 1 }],
  ['with no record, the manifest wins', { a: 1 }, undefined, { a: 2 }, { a: 1 }],
  ['a plain list is one value', { args: ['a'] }, { args: ['a'] }, { args: ['a', 'b'] }, { args: ['a', 'b'] }],
  ['named items are matched', [web('1')], [web('1')], [{ name: 'proxy' }, web('2', { tty: true })], [web('2')]],
])('%s', (_, wanted, applied, live, result) => {
  expect(keepingEdits(wanted, applied, live)).toEqual(result);
});
