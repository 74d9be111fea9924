import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { stringifyJson } from '../../../lambdas/contract/json.ts';
import { compileJsonPath } from '../../../lambdas/kube/parsing/jsonpath/compile.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { kubectlPrints } from './support/local-kubectl.ts';

const item = (n) => ({
  name: `item-${n}`,
  size: n * 10,
  ratio: [0.5, 1234567.25, 0.00001234, 1.5e300][n],
  on: n % 2 === 0,
  tags: [`a${n}`, '<b> & é', ''],
  inner: { only: { name: `deep-${n}` } },
  ...(n > 1 && { extra: n, nothing: null }),
});
const OBJECT = {
  apiVersion: 'test.io/v1',
  kind: 'Sample',
  metadata: { name: 'x', annotations: { 'example.com/key': 'dotted' } },
  spec: { items: [0, 1, 2, 3].map(item), big: 9007199254740993n, none: [], blank: '' },
};
const printed = (template) => compileJsonPath(template).print(OBJECT);
const kubectl = (template) => kubectlPrints([stringifyJson(OBJECT)], `jsonpath=${template}`);

const concat = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const one = fc.constantFrom;
const operator = one('==', '!=', '<', '<=', '>', '>=', ' == ');
const filter = fc.oneof(
  concat(one('@.size', '@.extra', '.size'), operator, one('10', '2', '-1', '@.size')),
  concat(one('@.name', '@.tags[0]', '@.inner.only.name'), operator, one('"item-1"', "'a2'", '"x)y"', '"deep-3"')),
  concat(one('@.ratio'), operator, one('0.5', '2.0')),
  one('@.on==true', '@.on!=false', '@.extra', '@.missing'),
);
const selection = fc.oneof(
  one('[*]', '[0]', '[-1]', '[3]', '[]', '[0,2]', '[3, 0:2]', '.*', '[:]', '[::2]', '[1::3]'),
  concat(one('['), one('', '0', '1', '-3'), one(':'), one('', '2', '4', '-1'), one(']', ':2]')),
  concat(one('[?('), filter, one(')]')),
);
const tail = one(
  ...['', '.name', '.size', '.ratio', '.on', '.extra', '.nothing', '.missing.deeper', '.tags', '.tags[*]', '.tags[-2]'],
  ...["['name']", "['name','size']", "['inner.only']", '.inner.*', '.inner..name', '.inner..', '.name.x', ' .name'],
);
const items = concat(one('.spec.items', '$.spec.items', "@['spec']['items']", '.spec..items'), selection);
const template = fc.oneof(
  concat(one('{', 'text {'), items, tail, one('}', '}{"\\t"}', '} {.kind}')),
  concat(
    one('{range '),
    items,
    one('}{@'),
    tail,
    one('}{"\\n"}{end}', '},{end}!', '}{range .tags[*]}[{@}]{end};{end}'),
  ),
  one('{.metadata.annotations.example\\.com/key}', "{.metadata.annotations['example\\.com/key']}", '{.spec.big}'),
  one('{.spec.none}', '{.spec.none[*]}', "{'\\u00e9\\x41}'}", '{1}{true}{2.50}'),
);

describe('JSONPath', () => {
  test('prints what kubectl prints', async () => {
    const templates = [...new Set(await fc.sample(template, { seed: 11, numRuns: 1200 }))];
    for (let start = 0; start < templates.length; start += 200) {
      const batch = templates.slice(start, start + 200);
      const { stdout, stderr } = await kubectl(batch.join('§'));
      expect(stderr.slice(0, 300)).toBe('');
      const theirs = stdout.split('§');
      expect(batch.map((text) => [text, printed(text)])).toEqual(batch.map((text, at) => [text, theirs[at]]));
    }
  });

  test.each([
    '{.a',
    '{.a[0}',
    '{.a[x]}',
    '{.a["b"]}',
    '{.a....b}',
    '{"open}',
    '{"\\q"}',
    '{end}',
    '{.spec.items[::0]}',
    '{.spec.items[?(@.size=10)]}',
    '{.spec.items[?(@.size==10]}',
    '{.spec[0]}',
  ])('refuses %s, as kubectl does', async (text) => {
    expect((await kubectl(text)).ok).toBe(false);
    expect(() => printed(text)).toThrow(Failure);
  });

  test.each(['.metadata.name', 'metadata.name', '{metadata.name}', '$.metadata.name', "'{.metadata.name}'"])(
    'accepts the relaxed form %s',
    (text) => expect(printed(text)).toBe('x'),
  );

  test('finds a dotted key in brackets', () => {
    expect(printed("{.metadata.annotations['example.com/key']}")).toBe('dotted');
  });

  test('finds nothing past the end of a list, which may yet grow', () => {
    expect(compileJsonPath('{.spec.none[0].ip}').find(OBJECT)).toEqual([]);
  });

  test('finds no inherited property', () => {
    expect(printed('{.spec.constructor}{.spec.items.length}')).toBe('');
  });

  test.each([
    ['https://{.metadata.name}/', true],
    ['{.spec.items[0].size}{.spec.items[1].on}', true],
    ['{range .spec.items[*]}{.name},{end}', true],
    ['https://{.status.host}/', false],
    ['{.metadata.name}:{.status.port}', false],
    ['{.spec.blank}', false],
    ['{.spec.none}', false],
    ['{.spec.items[2].nothing}', false],
  ])('knows whether %s has a value yet', (text, expected) => {
    expect(compileJsonPath(text).hasValue(OBJECT)).toBe(expected);
  });

  test.each([`{.spec${"['','']".repeat(40)}}`, `${"{range ['','']}".repeat(40)}`])(
    'stops a path whose results multiply',
    (text) => expect(() => printed(text)).toThrow('Narrow it'),
  );

  test('answers any template with a result or a Failure', async () => {
    const piece = one(...'{{}}..[]()?@$*,:\'"\\=<! -1a', 'spec', 'items', 'range ', 'end', '[?(', ')]');
    const survives = (pieces) => {
      try {
        printed(pieces.join(''));
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
      }
    };
    await fc.assert(fc.property(fc.array(piece, { maxLength: 14 }), survives), { seed: 1, numRuns: 5000 });
  });
});
