import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from '@jest/globals';
import { transformSync } from 'esbuild';
import * as fc from 'fast-check';
import { convertManifests } from '../../../cli/convert/manifests.ts';
import { writeWorkload } from '../../../cli/convert/write-workload.ts';
import { canonicalJson } from '../../../lambdas/contract/json.ts';
import { objectsOfText } from '../../../lambdas/kube/parsing/documents.ts';
import { cfnLintCommand } from '../../../scripts/toolchain.mjs';
import { corpusFile, corpusTest } from '../../support/corpus.ts';
import { convert, fixture, propertiesIn } from './run-convert.ts';

const root = mkdtempSync(join(tmpdir(), 'cfn-kube-convert-'));
afterAll(() => rmSync(root, { recursive: true }));

function folderWith(files) {
  const folder = mkdtempSync(join(root, 'k8s-'));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const AWKWARD = readFileSync(fixture('awkward.yaml'), 'utf8');
const REAL = ['ingress-nginx-aws.yaml', 'online-boutique.yaml', 'kube-prometheus.yaml.gz'].map(corpusFile);

const configMap = (name, data = '{}') => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: ${data}\n`;
const widget = (spec) => `apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: ${spec}\n`;
const converted = (text, options) =>
  convertManifests([{ name: 'in.yaml', text }], { to: 'template', name: 'App', ...options });
const objectsIn = (manifest) => (typeof manifest === 'string' ? objectsOfText(manifest, 'Manifest') : manifest);

function expectSameObjects(manifest, text) {
  expect(canonicalJson(objectsIn(manifest))).toBe(canonicalJson(objectsOfText(text, 'in.yaml')));
}

/** Runs the construct against stand-ins for its two imports, and gives what it passes to KubeManifest. */
function propsPassedBy(source) {
  const module = { exports: {} };
  const require = () => ({
    Construct: class {},
    KubeManifest: class {
      constructor(_scope, _id, props) {
        this.props = props;
      }
    },
  });
  runInNewContext(transformSync(source, { loader: 'ts', format: 'cjs' }).code, { module, require });
  return new module.exports.App({}, 'App', {}).manifest.props;
}

/** What `import` writes for a release and an autoscaled workload. */
async function adoption(to) {
  const [object] = objectsOfText(configMap('a'), 'in.yaml');
  const release = {
    id: 'Db',
    name: 'db',
    namespace: 'shop',
    chart: 'db',
    version: '1.0.0',
    values: { home: '${HOME}' },
  };
  const content = { objects: [{ object }, { object, isAutoscaled: true }], releases: [release], adopt: 'Required' };
  return (await writeWorkload(content, { to, name: 'Shop' })).output;
}

describe('converting manifests', () => {
  test('keeps a Corefile, variables, octal modes and numeric strings, in map form', () => {
    const { stdout, stderr, status } = convert([fixture('awkward.yaml')]);
    const { Manifest } = propertiesIn(stdout);
    expect([status, stderr]).toEqual([0, '']);
    expect(Manifest[0].data.Corefile).toMatch(/^\.:53 \{\n {4}errors\n.*\n\}STUBDOMAINS\n$/s);
    expect(Manifest[1].spec.volumes[0].configMap.defaultMode).toBe(420);
    expectSameObjects(Manifest, AWKWARD);
  });

  test('quotes the values that a strict YAML 1.1 reader refuses when they are plain', async () => {
    const { output } = await converted(configMap('a', '{match: "=", merge: "<<", row: "a\\tb"}'));
    expect(output).toMatch(/match: "="\n +merge: "<<"\n +row: "a\\tb"\n/);
  });

  test.each([
    ['a null', configMap('a', 'null')],
    ['the key Ref', configMap('a', '{Ref: x}')],
    ['the key Fn::Sub', configMap('a', '{"Fn::Sub": x}')],
    ['a number that CloudFormation could round', widget('{id: 9007199254740993}')],
    ['no built-in schema', widget('{version: "10"}')],
    ['YAML readers disagree', configMap('a', '{text: "one\\L  two"}')],
  ])('picks the text form and says why: %s', async (reason, text) => {
    const { output, notes } = await converted(`# kept\n${text}`);
    expect(notes).toEqual([expect.stringContaining(reason)]);
    expect(propertiesIn(output).Manifest).toBe(`# kept\n${text}`);
  });

  test('loses no text in any form', async () => {
    const piece = fc.constantFrom(
      ...' \t\n\r\'"\\`#:-{}$é😀\u0085\u2028\ufeff\0',
      '${a}',
      '---',
      'no',
      '0o7',
      '1_0',
      '~',
      '<<',
    );
    const text = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(''));
    const survives = async (key, value) => {
      const input = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', data: { [key]: value } }, null, 1);
      for (const options of [{}, { text: true }]) {
        expectSameObjects(propertiesIn((await converted(input, options)).output).Manifest, input);
      }
      expectSameObjects(propsPassedBy((await converted(input, { to: 'cdk' })).output).manifest, input);
    };
    await fc.assert(fc.asyncProperty(text, text, survives), { seed: 5, numRuns: Number(process.env.RUNS ?? 300) });
  });

  test('reads folders in order, with JSON, UTF-16 and gzip, and standard input', () => {
    const folder = folderWith({
      'b/deep.yml': Buffer.from(`\uFEFF${configMap('b')}`, 'utf16le'),
      'a.json': '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}',
      'c.yaml.gz': gzipSync(configMap('c').trimEnd()),
      'README.md': 'not a manifest',
      '.hidden/ci.yaml': 'on: push',
    });
    for (const flags of [[], ['--text']]) {
      const { Manifest, Namespace } = propertiesIn(
        convert([folder, '-', '-n', 'shop', ...flags], configMap('d')).stdout,
      );
      expect([Namespace, ...objectsIn(Manifest).map(({ metadata }) => metadata.name)]).toEqual(['shop', ...'abcd']);
    }
  });

  test('warns about a plain Secret without quoting it', () => {
    const { stderr, status } = convert(
      ['-'],
      'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {a: hunter2}',
    );
    expect([status, stderr]).toEqual([
      0,
      expect.stringMatching(/^warning: Secret\/db: plain Secret data(?!.*hunter2)/),
    ]);
  });

  test('warns about the inline limit, and turns to Url where an Update would not fit an event', async () => {
    const sized = (bytes) => converted(configMap('big', `{text: ${'x'.repeat(bytes)}}`));
    expect((await sized(60_000)).warnings).toEqual([expect.stringContaining('51,200')]);
    const { output, warnings } = await sized(600_000);
    expect(warnings).toEqual([expect.stringContaining('with Url. Upload in.yaml')]);
    expect(propertiesIn(output).Url).toEqual({ Ref: 'ManifestUrl' });
  });

  test('an export that is too large needs --bundle, and its credentials stay in the template', async () => {
    const exported = (name, data) => configMap(`${name}, uid: u-${name}`, data);
    const text = [exported('big', `{text: ${'x'.repeat(600_000)}}`), exported('db', '{password: hunter2}')].join(
      '---\n',
    );
    expect((await converted(text)).warnings).toContainEqual(expect.stringContaining('again with --bundle FILE'));
    const bundle = join(root, 'export.yaml');
    const { output } = await converted(text, { bundle });
    expect(objectsOfText(readFileSync(bundle, 'utf8'), bundle).map(({ metadata }) => metadata)).toEqual([
      { name: 'big' },
    ]);
    expect(output).toMatch(/Url:.*AppWithCredentials:.*password: "\{\{cfn-kube:secretsmanager:/s);
  });

  test('--bundle writes one file for S3, and pins it', () => {
    const file = join(root, 'bundle.yaml');
    const { stdout } = convert([fixture('awkward.yaml'), '--bundle', file, '--url', 's3://bucket/app.yaml']);
    expectSameObjects(readFileSync(file, 'utf8'), AWKWARD);
    expect(propertiesIn(stdout).Sha256).toBe(createHash('sha256').update(readFileSync(file)).digest('hex'));
    expect(stdout).toContain('Default: s3://bucket/app.yaml');
  });

  test.each([
    ['a missing file', () => ['absent.yaml'], 'Cannot read absent.yaml: no such file'],
    ['a broken file', () => [folderWith({ 'a.yaml': `${configMap('a')}---\nb: "` })], 'a.yaml, document 2, line 6'],
    ['empty input', () => ['-'], 'No Kubernetes object is in standard input'],
    ['a chart', () => [folderWith({ 'Chart.yaml': '' })], 'helm template'],
    ['a template among manifests', () => [fixture('awkward.yaml'), fixture('awsqs.yaml')], 'on its own'],
  ])('gives one line and no output for %s', (_name, args, problem) => {
    const { stdout, stderr, status } = convert(args(), '');
    expect([status, stdout, stderr.trimEnd().split('\n')]).toEqual([1, '', [expect.stringContaining(problem)]]);
  });

  function passCfnLint(samples, written = []) {
    const templates = [...samples.map((file) => convert([file]).stdout), ...written].map((text, index) => [
      `${index}.yaml`,
      text,
    ]);
    const cwd = folderWith(Object.fromEntries(templates));
    const args = ['--ignore-checks', 'W3005', '--', ...templates.map(([name]) => name)];
    const [program, ...launcher] = cfnLintCommand();
    const { stdout, stderr, status } = spawnSync(program, [...launcher, ...args], {
      cwd,
      encoding: 'utf8',
    });
    expect([(stdout + stderr).trim(), status]).toEqual(['', 0]);
  }

  function compileAsConstructs(samples, written = []) {
    const sources = [...samples.map((file) => convert([file, '--to', 'cdk']).stdout), ...written].map((text, index) => [
      `${index}.ts`,
      text,
    ]);
    expect(sources.every(([, source]) => source.includes('new KubeManifest'))).toBe(true);
    const config = {
      extends: resolve('tsconfig.json'),
      compilerOptions: { paths: { 'cfn-kube': [resolve('cdk/index.ts')] } },
      include: ['*.ts'],
    };
    const cwd = folderWith({
      ...Object.fromEntries(sources),
      'tsconfig.json': JSON.stringify(config),
      'package.json': '{"type":"module"}',
    });
    symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
    const { stdout, status } = spawnSync(resolve('node_modules/.bin/tsc'), { cwd, encoding: 'utf8' });
    expect([stdout, status]).toEqual(['', 0]);
  }

  test('writes templates that pass cfn-lint', async () =>
    passCfnLint(
      ['awkward.yaml', 'awsqs.yaml', 'old-lambdas.yaml'].map((name) => fixture(name)),
      [await adoption('template')],
    ));
  test('writes constructs that compile against the library', async () =>
    compileAsConstructs([fixture('awkward.yaml')], [await adoption('cdk')]));
  corpusTest('does both for real manifests', () => {
    passCfnLint(REAL);
    compileAsConstructs(REAL);
  });
});
