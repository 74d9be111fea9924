import { describe, expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { objectsOfMaps, objectsOfText } from '../../../lambdas/kube/parsing/documents.ts';
import { decodeText } from '../../../lambdas/kube/parsing/text.ts';
import { readYaml } from '../../../lambdas/kube/parsing/yaml/read.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';

const read = (text) => readYaml(text, 'Manifest').map(({ value }) => value);
const CONFIG = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: é\ndata:\n  file: |\n    one\n    two\n';
const config = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'é' }, data: { file: 'one\ntwo\n' } };

describe('reading YAML', () => {
  test.each([
    ['0644', 420],
    ['0o17', 15],
    ['yes', true],
    ['1e3', 1000],
    ['2020-01-01', '2020-01-01'],
    ['1:30', '1:30'],
    ['9007199254740993', 9007199254740993n],
    ['{on: 1}', { true: 1 }],
    ['[\n"a",\n"b"\n]', ['a', 'b']],
    ['"one\ntwo"', 'one two'],
    ['!!binary aGk=', 'hi'],
  ])('reads %j as kubectl does', (text, value) => {
    expect(read(`a: ${text}`)).toEqual([{ a: value }]);
  });

  test('keeps large integers and surrogate pairs in JSON', () => {
    expect(read('{"a": 9007199254740993, "b": "\\ud83d\\ude00"}')).toEqual([{ a: 9007199254740993n, b: '😀' }]);
  });

  test('numbers the documents that have content, and says where each starts', () => {
    const documents = readYaml('{"a": 1}\n---\n# note\n---\n\n# note\nb: 2\n---\n', 'Manifest');
    expect(documents.map(({ document, line }) => [document, line])).toEqual([
      [1, 1],
      [2, 7],
    ]);
  });

  test('makes each alias a copy', () => {
    const [{ a, b }] = read('a: &x {list: [1]}\nb: *x');
    a.list.push(2);
    expect(b).toEqual({ list: [1] });
  });

  test('treats __proto__ as an ordinary key', () => {
    const [value] = read('a: &x {__proto__: {b: 1}}\n<<: *x');
    expect(JSON.stringify(value)).toBe('{"a":{"__proto__":{"b":1}},"__proto__":{"b":1}}');
  });

  test.each([
    ['a tab', 'a:\n\tb: hunter2', 2, 'tab'],
    ['an open quote', 'a: 1\nb: "hunter2\nc: 3', 2, 'quote'],
    ['an open bracket', 'a: [hunter2,\n  b', 1, 'bracket'],
    ['a missing colon', 'a: 1\nhunter2\nb: 2', 2, 'colon'],
    ['a key indented too far', 'a: hunter2\n  b: 2', 2, 'indentation'],
    ['an unknown alias', 'a: *hunter2', 1, 'alias'],
    ['an alias inside its own anchor', 'a: &x [*x]', 1, 'alias'],
    ['an unrendered template', 'a: {{ hunter2 }}', 1, 'render'],
    ['a bad escape', 'a: "C:\\hunter2"', 1, 'backslash'],
    ['a control character', 'a: 1\nb: hunter2\x1b', 2, 'control'],
    ['a pasted code fence', '```yaml\na: hunter2', 1, 'code fence'],
    ['a no-break space', 'a:\u00a0hunter2\nb: 1', 2, 'no-break space'],
    ['a comment in JSON', '{\n// hunter2\n"a": 1}', 3, '// comment'],
    ['broken JSON', '{"a": "hunter2"\n "b": 2}', 2, 'comma'],
    ['content that kubectl would drop', 'a: 1\n...\nb: hunter2', 3, 'outside the document'],
    ['a first line indented too far', '  a: 1\nb: hunter2', 2, 'outside the document'],
  ])('names document and line for %s, and quotes no value', (_name, text, line, cause) => {
    const attempt = () => read(`first: document\n---\n${text}`);
    expect(attempt).toThrow(new RegExp(`^Manifest, document 2, line ${line + 2}: (?!.*hunter2).*${cause}`));
  });

  test.each([
    ['JSON', (levels) => '['.repeat(levels) + ']'.repeat(levels)],
    ['flow YAML', (levels) => `a: ${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}`],
    ['block YAML', (levels) => `${'- '.repeat(levels)}a`],
    ['aliases', (levels) => `- &a ${'['.repeat(100)}${']'.repeat(100)}\n${'- '.repeat(levels - 100)}*a`],
  ])('allows 200 levels of %s and no more', (_name, nested) => {
    expect(read(nested(200))).toHaveLength(1);
    for (const levels of [201, 100_000]) expect(() => read(nested(levels))).toThrow('limit of 200 levels');
  });

  test('refuses aliases that expand past the size limit', () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
    expect(() => read(['a0: &a0 lol', ...levels].join('\n'))).toThrow('aliases expand past the size limit of 32 MiB');
  });

  test.each([
    ['JSON', (count) => JSON.stringify(Array(count).fill(0))],
    ['a YAML list', (count) => '-\n'.repeat(count)],
  ])('allows 1 million values of %s and no more, across documents', (_name, list) => {
    expect(read(list(1_000_000))[0]).toHaveLength(1_000_000);
    expect(() => read(`${list(999_998)}\n---\na: 1\nb: [1]`)).toThrow('limit of 1 million values');
  });

  test('refuses more than 32 MiB', () => {
    expect(() => read(`a: ${'é'.repeat(2 ** 24)}`)).toThrow('Manifest is larger than the limit of 32 MiB');
  });

  test('answers any input with a value or a Failure', async () => {
    const piece = fc.oneof(
      fc.constantFrom(...'\n\n  \t-:?,[]{}"\'\\|>&*!%#', '---', '...', '<<', ': '),
      fc.string({ unit: 'binary', maxLength: 2 }),
    );
    const survives = (pieces) => {
      try {
        objectsOfText(pieces.join(''), 'Manifest');
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
      }
    };
    await fc.assert(fc.property(fc.array(piece, { maxLength: 30, size: 'max' }), survives), { seed: 1, numRuns: 5000 });
  });
});

describe('a manifest saved another way', () => {
  const utf16 = (text) => Buffer.from(text, 'utf16le');
  test.each([
    ['a byte order mark', Buffer.from(`\uFEFF${CONFIG}`)],
    ['CRLF', Buffer.from(CONFIG.replaceAll('\n', '\r\n'))],
    ['CR', Buffer.from(`---\n${CONFIG}---\n`.replaceAll('\n', '\r'))],
    ['UTF-16LE and CRLF', utf16(`\uFEFF${CONFIG.replaceAll('\n', '\r\n')}`)],
    ['UTF-16BE', utf16(`\uFEFF${CONFIG}`).swap16()],
    ['empty documents and a trailing ---', Buffer.from(`---\n---\n# none\n---\n${CONFIG}---`)],
    ['no final line break', Buffer.from(CONFIG.trimEnd())],
    ['JSON with a byte order mark', Buffer.from(`\uFEFF${JSON.stringify(config, null, '\t')}`)],
  ])('reads the same with %s', (_name, bytes) => {
    expect(objectsOfText(decodeText(bytes, 'Url'), 'Url')).toEqual([config]);
  });

  test.each([
    ['Latin-1', Buffer.from(CONFIG, 'latin1')],
    ['UTF-16 with no mark', utf16(CONFIG)],
    ['ASCII in UTF-16 with no mark', utf16('kind: ConfigMap')],
    ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 97, 0, 0, 0])],
  ])('is refused, with the remedy, in %s', (_name, bytes) => {
    expect(() => objectsOfText(decodeText(bytes, 'Url'), 'Url')).toThrow(/^Url.*UTF-8/);
  });
});

describe('finding the objects', () => {
  test('flattens lists, nested and typed ones too', () => {
    const typed = { apiVersion: 'v1', kind: 'SecretList', items: [{ metadata: { name: 'a' } }] };
    const empty = { apiVersion: 'v1', kind: 'List', items: null };
    expect(objectsOfMaps([{ apiVersion: 'v1', kind: 'List', items: [config, typed, empty] }])).toEqual([
      config,
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } },
    ]);
  });

  test('accepts an object with no metadata, and a kind that merely ends in List', () => {
    const object = { apiVersion: 'a.io/v1', kind: 'AllowList' };
    expect(objectsOfMaps(object)).toEqual([{ ...object, metadata: {} }]);
  });

  test.each([
    ['just text', 'expected a Kubernetes object'],
    ['kind: Pod', 'apiVersion is missing'],
    ['apiVersion: v1', 'kind is missing'],
    ['{apiVersion: ../v1, kind: Pod}', 'apiVersion must be'],
    ['{apiVersion: v1, kind: Pod, metadata: []}', 'metadata must be a map'],
    ['{apiVersion: v1, kind: Pod, metadata: {name: 1}}', 'metadata.name must be text'],
    ['{apiVersion: v1, kind: Pod, metadata: {labels: {tier: yes}}}', 'metadata.labels.tier must be text'],
    ['{apiVersion: v1, kind: List, items: 1}', 'the items of a List must be a list'],
  ])('says what is wrong with %j, and where', (text, problem) => {
    expect(() => objectsOfText(`${CONFIG}---\n${text}`, 'Url')).toThrow(`Url, document 2, line 10: ${problem}`);
  });

  test('allows 5,000 objects and no more', () => {
    expect(objectsOfMaps(Array(5000).fill(config))).toHaveLength(5000);
    expect(() => objectsOfMaps(Array(5001).fill(config))).toThrow('limit of 5000 objects');
    expect(() => objectsOfText(`${CONFIG}---\n`.repeat(5001), 'Url')).toThrow('limit of 5000 objects');
  });
});
