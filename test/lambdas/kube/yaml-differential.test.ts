import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { stringify } from 'yaml';
import { canonicalJson, parseJson } from '../../../lambdas/contract/json.ts';
import { objectsOfText } from '../../../lambdas/kube/parsing/documents.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { kubectlPrints } from './support/local-kubectl.ts';

const seed = Number(process.env.SEED ?? 7);
const numRuns = Number(process.env.RUNS ?? 1500);
const sample = (arbitrary) => fc.sample(arbitrary, { seed, numRuns });
const joined = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength, size: 'max' }).map((parts) => parts.join(''));

const header = (index) => `apiVersion: test.io/v1\nkind: Sample\nmetadata: {name: "${index}"}\n`;
const asSpec = (fragments) => fragments.map((fragment, index) => `${header(index)}spec:${fragment}`);

function oursOf(file) {
  try {
    return objectsOfText(file, 'Sample').map(({ spec }) => canonicalJson(spec));
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // We refuse on purpose what kubectl would drop without a word.
    return error.message.includes('outside the document') ? undefined : [];
  }
}

/** Returns how many of the files kubectl could read. */
async function expectSameAsKubectl(files) {
  const { stdout } = await kubectlPrints(files, 'json');
  const theirs = files.map(() => []);
  for (const json of stdout.split(/(?<=^\}\n)/m).filter(Boolean)) {
    const { metadata, spec } = parseJson(json);
    theirs[metadata.name].push(canonicalJson(spec));
  }
  const differences = files
    .map((file, index) => ({ file: file.replace(header(index), ''), ours: oursOf(file), kubectl: theirs[index] }))
    .filter(({ ours, kubectl }) => ours && ours.join() !== kubectl.join());
  expect(differences.slice(0, 12).map((difference) => JSON.stringify(difference))).toEqual([]);
  return theirs.filter((specs) => specs.length > 0).length;
}

const WORDS = 'y Y n yes No ON off oN true True tRUE FALSE null Null nULL ~ .inf -.INF .nan .Nan << ='.split(' ');
const NUMERALS = [...'0011789._-+eExXobB:f', '0x', '0o', '0b', '9007199254740993', '2020-01-01'];
const scalar = fc.oneof(fc.constantFrom(...WORDS), { arbitrary: joined(NUMERALS, 5), weight: 8 });
const SYNTAX = [
  ...['a', 'b', 'c d', '1', 'é', '😀', ' ', ' ', '\t', '\n', '\n ', '\n  ', '\n  ', '\n    ', '\r\n  '],
  ...['- ', '-', ': ', ': ', ':', 'k: ', '? ', '?', ', ', ',', '[', ']', '{', '}', '[x]', '{p: q}', ' #', '#'],
  ...['"', "'", '"s"', "'t'", '\\', '|\n  ', '>\n  ', '|-', '>+', '|2', '&x ', '*x', '!!str ', '!t ', '<<: ', '%', '@'],
];
const INSIDE_TEXT = [
  'a',
  'b c',
  ' ',
  '  ',
  '\t',
  '\n',
  '\n',
  '\n ',
  '\n  ',
  '\n  ',
  '\n   ',
  '\r\n  ',
  '\r',
  '#',
  ': ',
];
const ODD_CHARACTERS = ['\u0085', '\u2028', '\u00a0', '\ufeff', '\x07', '\x7f', '...', '\n...'];
const ESCAPES = [...'0abtnvfre "/\\N_LPq\'\n'].map((char) => `\\${char}`);

describe('the YAML reader agrees with kubectl', () => {
  test('on what plain scalars mean, as values, as keys and under tags', async () => {
    const tag = fc.constantFrom('', '', '', '', '!!int ', '!!float ', '!!str ', '!!bool ', '!!null ', '! ');
    const fragments = (await sample(fc.tuple(tag, scalar, fc.boolean()))).map(([prefix, text, isKey]) =>
      isKey ? `\n  ${prefix}${text}: v` : ` ${prefix}${text}`,
    );
    expect(await expectSameAsKubectl(asSpec(fragments))).toBeGreaterThan(numRuns / 3);
  });

  test('on folding, chomping and escapes', async () => {
    const body = joined([...INSIDE_TEXT, ...INSIDE_TEXT, ...ODD_CHARACTERS], 9);
    const block = fc.constantFrom('|', '>', '|+', '|-', '>+', '>-', '|1', '>2-', '|+2', '| # note');
    const fragments = fc.oneof(
      fc.tuple(block, body).map(([head, text]) => ` ${head}\n  ${text}`),
      body.map((text) => ` '${text}''s'`),
      body.map((text) => ` a${text}`),
      joined([...INSIDE_TEXT, ...ESCAPES, '\\x41', '\\u00e9', '\\U0001F600', '\\ud800'], 6).map((text) => ` "${text}"`),
    );
    expect(await expectSameAsKubectl(asSpec(await sample(fragments)))).toBeGreaterThan(numRuns / 3);
  });

  test('on which jumbles of syntax are valid, and what they mean', async () => {
    const fragments = (await sample(joined(SYNTAX, 8))).map((text) => `\n  ${text}`);
    expect(await expectSameAsKubectl(asSpec(fragments))).toBeGreaterThan(numRuns / 5);
  });

  test('on nested documents in every style, whole and with a slip of the finger', async () => {
    const style = fc.record({
      collectionStyle: fc.constantFrom('block', 'block', 'flow'),
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'QUOTE_DOUBLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL'),
      defaultKeyType: fc.constant('PLAIN'),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(20, 80),
    });
    const slip = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', '', ...SYNTAX));
    const fragments = (await sample(fc.tuple(fc.jsonValue({ maxDepth: 3 }), style, fc.option(slip, { freq: 3 })))).map(
      ([value, options, edit]) => {
        const text = `\n${stringify({ one: value, two: [value] }, options)}`.replaceAll('\n', '\n  ');
        const at = edit ? 3 + (edit[0] % (text.length - 3)) : 0;
        return edit ? text.slice(0, at) + edit[2] + text.slice(at + edit[1]) : text;
      },
    );
    expect(await expectSameAsKubectl(asSpec(fragments))).toBeGreaterThan(numRuns / 2);
  });

  test('on anchors, merges and repeated keys', async () => {
    const lines = [
      'a: 0',
      'b: 0',
      '<<: *p',
      '<<: *q',
      '<<: [*p, *q]',
      '<<: {a: 5}',
      '"<<": *p',
      '<<: *s',
      'c: *q',
      '*s : 1',
    ];
    const anchors = '\n  p: &p {a: 1, b: [1]}\n  q: &q {<<: *p, b: 2, c: 2}\n  s: &s 010\n  m:';
    const fragments = (
      await sample(
        joined(
          lines.map((line) => `\n    ${line}`),
          4,
        ),
      )
    ).map((text) => anchors + text);
    expect(await expectSameAsKubectl(asSpec(fragments.slice(0, 300)))).toBeGreaterThan(150);
  });

  test('on how a stream divides into documents', async () => {
    const json = (index, end = '}') =>
      `{"apiVersion":"test.io/v1","kind":"Sample","metadata":{"name":"${index}"},"spec":[1e3,"\\/",9007199254740993]${end}`;
    const yaml = (index) => `${header(index)}spec: |+\n  text\n`;
    const streams = [
      ...[
        '---\n',
        '--- # note\n',
        '---\n---\n\n---\n',
        '...\n---\n',
        '---   \r\n',
        '---\n# only a note\n---\n',
        '---\nnull\n---\n',
      ].flatMap((gap) => [
        (i) => yaml(i) + gap + yaml(i),
        (i) => yaml(i) + gap,
        (i) => `${json(i)}\n${gap.replace('...\n', '')}${yaml(i)}`,
      ]),
      (i) => `\uFEFF---\n${yaml(i)}`,
      (i) => `${json(i)}${json(i)}\n ${json(i)}`,
      (i) => json(i, ',}').replace('\\/', ''),
      (i) => `${json(i)} # note\n`,
      (i) => `--- ${json(i)}`,
      (i) => `----\n${yaml(i)}`,
    ];
    expect(await expectSameAsKubectl(streams.map((stream, index) => stream(index)))).toBe(streams.length - 2);
  });
});
