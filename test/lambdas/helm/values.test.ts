import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { readArchive } from '../../../lambdas/helm/chart/archive.ts';
import { composeValues, readValues } from '../../../lambdas/helm/values/compose.ts';
import { integerFlags } from '../../../lambdas/helm/values/integers.ts';
import { withoutValues } from '../../../lambdas/helm/values/masking.ts';
import { formatPath, parsePath } from '../../../lambdas/helm/values/path.ts';
import { valuesText } from '../../../lambdas/helm/values/serialize.ts';
import { typedValue } from '../../../lambdas/helm/values/types.ts';
import { WorkFolder } from '../../../lambdas/helm/work-folder.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { Redactor } from '../../../lambdas/runtime/redactor.ts';
import { toolchainBin } from '../../../scripts/toolchain.mjs';
import { packChart, scopeFor, serveRepository } from './support/charts.ts';

const chartOf = (files, metadata) => readArchive(packChart(files, metadata), 'the chart').chart;
const composed = async (properties, chart) => composeValues(await readValues(scopeFor(), properties), chart);
const compose = async (properties, chart = chartOf()) => (await composed(properties, chart)).values;

function render(template, values, flags = integerFlags(values, [], chartOf(), new Redactor())) {
  const folder = new WorkFolder();
  try {
    const chart = folder.write('chart.tgz', packChart({ 'templates/out.yaml': `out: {{ ${template} | b64enc }}` }));
    const args = ['template', chart, '--values=-', ...flags];
    const env = { HOME: folder.path };
    const { stdout, stderr } = spawnSync(join(toolchainBin('sandbox'), 'helm'), args, {
      input: valuesText(values),
      env,
    });
    expect(String(stderr)).toBe('');
    return Buffer.from(/out: (.*)/.exec(stdout)[1], 'base64').toString();
  } finally {
    folder.remove();
  }
}

describe('value paths', () => {
  test.each([
    ['a.b[0].c', ['a', 'b', 0, 'c']],
    ['a[1][2]', ['a', 1, 2]],
    ['sa.annotations.eks\\.amazonaws\\.com/role-arn', ['sa', 'annotations', 'eks.amazonaws.com/role-arn']],
    ['a,b=c', ['a,b=c']],
    ['a\\[0]', ['a[0]']],
  ])('%s is read as --set reads it', (text, path) => expect(parsePath(text)).toEqual(path));

  test.each(['', 'a.', '.a', 'a..b', '[0]', 'a[', 'a[-1]', 'a[x]', 'a[0]b', 'a\\', 'a[65537]', 'a.'.repeat(300)])(
    '%j is refused, naming the key',
    (text) => expect(() => parsePath(text)).toThrow(/^Values has the key "/),
  );

  test('any text gives a path that survives writing and reading, or a clear failure', async () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab.[]\\01-=, \né😀'), maxLength: 12 });
    await fc.assert(
      fc.property(text, (given) => {
        let path: unknown;
        try {
          path = parsePath(given);
        } catch (error) {
          return error instanceof Failure;
        }
        expect(parsePath(formatPath(path))).toEqual(path);
      }),
      { seed: 4, numRuns: 5000 },
    );
  });

  test('indexes that would fill the memory are refused', async () => {
    const Values = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`a${n}[65000]`, 'x']));
    await expect(compose({ Values })).rejects.toThrow(/indexes in Values add up/);
  });

  test('__proto__ is a key like any other', async () => {
    const values = await compose({ Values: { '__proto__.x': '1', 'constructor.prototype.y': '2' } });
    expect(JSON.stringify(values)).toBe('{"__proto__":{"x":1},"constructor":{"prototype":{"y":2}}}');
    expect({}.x).toBeUndefined();
  });
});

describe('value types', () => {
  const chart = chartOf(
    {
      'values.yaml': 'tag: v1\nold: 1.9\nratio: 0.5\nlist: []\nports: [{name: "1"}]\nlabels: {enabled: true}\nport: 1',
      'values.schema.json': {
        $defs: { id: { type: 'string' } },
        properties: {
          account: { $ref: '#/$defs/id' },
          port: { type: 'string' },
          weight: { type: 'number' },
          either: { anyOf: [{ type: 'string' }, { type: 'integer' }] },
          mode: { enum: ['true', 'auto'] },
          zones: { type: 'array', items: { type: 'string' } },
          extra: { additionalProperties: { type: 'string' } },
          loop: { $ref: '#/properties/loop' },
        },
      },
      'charts/db-1.0.0.tgz': packChart({ 'values.yaml': 'pin: "0"\nglobal: {zone: a}' }, { name: 'db' }),
    },
    { dependencies: [{ name: 'db', alias: 'store' }] },
  );

  test.each([
    ['x', 'true', true],
    ['x', 'False', false],
    ['x', 'null', null],
    ['x', '-12', -12],
    ['x', '9007199254740993', 9007199254740993n],
    ['x', '99999999999999999999', '99999999999999999999'],
    ['x', '1.10', '1.10'],
    ['x', '1.5', '1.5'],
    ['x', '007', '007'],
    ['x', '', ''],
    ['x', '10.0.0.0/8,10.1.0.0/16', '10.0.0.0/8,10.1.0.0/16'],
    ['x', '{a,1,b\\,c}', ['a', 1, 'b,c']],
    ['x', '{"a":1,"b":2}', '{"a":1,"b":2}'],
    ['x', '{{ .Release.Name }}', '{{ .Release.Name }}'],
    ['tag', '123', '123'],
    ['tag', '{a,b}', '{a,b}'],
    ['old', '1.10', '1.10'],
    ['ratio', '0.25', 0.25],
    ['list', '[]', []],
    ['ports[3].name', '80', '80'],
    ['account', '123456789012', '123456789012'],
    ['port', '80', '80'],
    ['weight', '1.50', 1.5],
    ['either', '80', 80],
    ['either', 'true', 'true'],
    ['mode', 'true', 'true'],
    ['zones', '{1,2}', ['1', '2']],
    ['extra.any', '1', '1'],
    ['loop', '1', 1],
    ['store.pin', '1234', '1234'],
    ['global.zone', '1', '1'],
    ['podAnnotations.scrape', 'true', 'true'],
    ['a.nodeSelector.gpu', '1', '1'],
    ['labels.tier', '{a,b}', '{a,b}'],
    ['labels.enabled', 'false', false],
    ['extraEnv[0].value', '8080', '8080'],
  ])('%s: %j', (path, text, value) => expect(typedValue(chart, parsePath(path), text).value).toEqual(value));

  test('a secret stays text unless the chart declares another type', () => {
    expect(typedValue(chart, ['x'], '12345678', 'secret').value).toBe('12345678');
    expect(typedValue(chart, ['x'], '{a,b}', 'secret').value).toBe('{a,b}');
    expect(typedValue(chart, ['weight'], '5432', 'secret').value).toBe(5432);
  });
});

describe('a pasted values file', () => {
  const grafana =
    'grafana.ini: {server: {port: 1}}\nldap.toml:\nhosts: []\nboth.ways: a\nboth: {ways: a}\nx: {a.b: a, a: {b: a}}';
  const chart = chartOf({
    'values.yaml': `${grafana}\ncm: {timeout.hard: 0s}\ntag: v1`,
    'values.schema.json': {
      properties: { 'only.schema': { type: 'string' }, either: { type: ['string', 'integer'] } },
    },
    'charts/ui-1.0.0.tgz': packChart({ 'values.yaml': grafana }, { name: 'ui' }),
  });

  test.each([
    [{ 'grafana.ini': { server: { port: '80' } } }, { 'grafana.ini': { server: { port: 80 } } }],
    [
      { 'grafana.ini.server.port': '80', 'grafana.ini': { server: { port: '1' } } },
      { 'grafana.ini': { server: { port: 80 } } },
    ],
    [{ 'ui.grafana.ini.a.b': 'c' }, { ui: { 'grafana.ini': { a: { b: 'c' } } } }],
    [
      { 'ldap.toml': 'x', 'only.schema': '1' },
      { 'ldap.toml': 'x', 'only.schema': '1' },
    ],
    [{ 'cm.timeout.hard': '5' }, { cm: { 'timeout.hard': '5' } }],
    [
      { 'both.ways': 'b', 'x.a.b': 'b' },
      { 'both.ways': 'b', x: { a: { b: 'b' } } },
    ],
    [
      { 'other.ini': 'x', 'hosts[0].a.b': 'c' },
      { other: { ini: 'x' }, hosts: [{ a: { b: 'c' } }] },
    ],
    [{ log: { fmt: '{name}', all: ['{a,b}'] } }, { log: { fmt: '{name}', all: ['{a,b}'] } }],
    [
      { 'log.fmt': '{name}', ui: { hosts: '{a,b}' } },
      { log: { fmt: ['name'] }, ui: { hosts: ['a', 'b'] } },
    ],
  ])('%j means %j', async (Values, values) => expect(await compose({ Values }, chart)).toEqual(values));

  test('each value is named whose type neither the chart nor Kubernetes gives', async () => {
    const told = { tag: '12', 'grafana.ini.server.port': '80', 'only.schema': '1', 'labels.on': 'true', hosts: '{a}' };
    const plain = { word: 'web', zip: '007', version: '1.2.3', deep: { fmt: '{name}' } };
    const open = { on: 'true', either: '80', list: '{a}', map: { ratio: '0.5', ids: ['1'], gone: 'null' } };
    const { guesses } = await composed({ Values: { ...told, ...plain, ...open }, ValueYaml: 'exact: 1' }, chart);
    expect(guesses.join(', ')).toBe(
      'on (boolean), either (number), list (list), map.ratio (text), map.ids[0] (number), map.gone (null)',
    );
  });
});

describe('composing values', () => {
  test('Values wins over CustomValueYaml, which wins over ValueYaml', async () => {
    const server = await serveRepository();
    server.files.set('/v.yaml', 'a: {w: url, z: url}\nraw: "{{resolve:ssm-secure:x}}"');
    const values = await compose({
      ValueYaml: 'a: {x: "1", w: text, z: text}\nlist: [{k: 1}, {k: 2}]',
      CustomValueYaml: `${server.url}/v.yaml`,
      Values: { 'list[1].m': '3', a: { z: 'map', 'with.dot': 'true' } },
    }).finally(server.close);
    expect(values).toEqual({
      a: { x: '1', w: 'url', z: 'map', 'with.dot': true },
      list: [{ k: 1 }, { k: 2, m: 3 }],
      raw: '{{resolve:ssm-secure:x}}',
    });
  });

  test('a setting changes one place, though a YAML alias shares it', async () => {
    const values = await compose({ ValueYaml: 'a: &m {k: 1}\nb: *m', Values: { 'b.k': '2' } });
    expect(values).toEqual({ a: { k: 1 }, b: { k: 2 } });
  });

  test('the more specific path wins in any order', async () => {
    expect(await compose({ Values: { 'a[0]': 'one', a: ['x', 'y'] } })).toEqual({ a: ['one', 'y'] });
  });

  test.each([
    ['a: 1\nb: [\n', /^ValueYaml, document 1, line \d/],
    ['- a', /^ValueYaml, line 1: values must be a map/],
  ])('broken ValueYaml %j names the line', (ValueYaml, message) =>
    expect(compose({ ValueYaml })).rejects.toThrow(message),
  );
});

describe('handing values to Helm', () => {
  test('any text arrives as written', async () => {
    const texts = await fc.sample(fc.string({ unit: 'binary' }), { seed: 4, numRuns: 200 });
    const values = { texts: [...texts, '\x7f\x85\u2028\ufeff', 'a\n---\nb', '\t', '~', 'yes'], '<<': { a: 1 } };
    expect(JSON.parse(render('toJson .Values', values))).toEqual(values);
  });

  test('large integers render as digits, and their keys cannot set anything else', () => {
    const values = { id: 123456789012, big: [9007199254740993n], 'a,b=1 --wait.c[0]': 5000000 };
    expect(render('printf "%v" .Values', values)).toBe(
      'map[a,b=1 --wait.c[0]:5000000 big:[9007199254740993] id:123456789012]',
    );
  });

  test('a number that is a secret stays off the command line', () => {
    const redactor = new Redactor();
    redactor.add('87654321');
    const values = { code: 87654321, password: 12345678, tokenTtl: 2592000, small: 3 };
    expect(integerFlags(values, [], chartOf(), redactor)).toEqual(['--set=tokenTtl=2592000']);
    expect(values).toMatchObject({ code: '87654321', password: '12345678', small: 3 });
  });

  test.each(['maxBytesPerKey', 'partitionKey', 'secrets', 'maxTokens'])('%s: 2000000 is a number', (key) => {
    expect(render(`kindOf .Values.${key}`, { [key]: 2000000 })).toBe('int64');
  });

  test('an integer of Values is one for the template, unless the default is a number', async () => {
    const chart = chartOf({ 'values.yaml': 'replicas: 1' });
    const given = await readValues(scopeFor(), { Values: { n: '3', replicas: '2' } });
    const { values } = composeValues(given, chart);
    const flags = integerFlags(values, given.settings, chart, new Redactor());
    expect(render('printf "%d %T" .Values.n .Values.replicas', values, flags)).toBe('3 float64');
  });

  test("Helm's errors keep names, and lose other values", () => {
    const values = { fullnameOverride: 'my-service', motd: 'canary-text', password: 'abcd' };
    expect(withoutValues('"app-frontend"', { part: 'frontend' }, ['Service/app-frontend'])).toBe('"app-frontend"');
    expect(withoutValues('my-service: "canary-text" and abcd', values)).toBe('my-service: "***" and ***');
  });
});
