import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { CfnCondition, CfnParameter, Duration, Fn, Lazy, SecretValue, Stage } from 'aws-cdk-lib';
import { ApiObject, Chart, Testing } from 'cdk8s';
import * as fc from 'fast-check';
import { HelmRelease, KubeGet, KubeManifest, KubePatch } from '../../cdk/index.ts';
import { toolchainBin } from '../../scripts/toolchain.mjs';
import { inspect, newFolder, synthesize, withImportedProvider } from './support.ts';

const configMap = (data = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', data });
const LARGE = 'x'.repeat(100_000);

/** The properties that the worker gets from one construct. */
function sent(Construct, props, values = {}) {
  const { stack, provider } = withImportedProvider();
  new Construct(stack, 'It', { provider, ...(typeof props === 'function' ? props(stack, provider) : props) });
  const template = synthesize(stack, values);
  const properties = template.propertiesOf([...template.graph.keys()].find((id) => id.startsWith('It')));
  const assetPath = (url) => join(Stage.of(stack).outdir, `asset.${url.split('/').at(-1)}`);
  return { ...properties, template, assetPath };
}

test.each([
  [HelmRelease, { chart: 's3://charts/app.tgz' }],
  [KubeManifest, { manifest: configMap() }],
  [KubePatch, { name: 'cm/a', patch: {} }],
  [KubeGet, { name: 'cm/a', jsonPath: '{.data.a}' }],
])('triggers travel as text, with their tokens (%#)', (Construct, props) => {
  const withTriggers = (stack) => {
    const at = new CfnParameter(stack, 'At', { default: 'noon' }).valueAsString;
    return { ...props, triggers: { at, round: 2, none: null } };
  };
  expect(JSON.parse(sent(Construct, withTriggers).Triggers)).toEqual({ at: 'noon', round: 2, none: null });
});

test('a release takes a keyring, but not for a chart that is packed anew', () => {
  const props = { keyring: SecretValue.ssmSecure('/keys'), test: true, skipDeleteHooks: true };
  const { Keyring, Test, SkipDeleteHooks } = sent(HelmRelease, { ...props, chart: 's3://charts/app.tgz' });
  expect([Keyring, `${Test} ${SkipDeleteHooks}`]).toEqual(['{{cfn-kube:ssm-secure:/keys}}', 'true true']);
  expect(() => sent(HelmRelease, { ...props, chart: 'templates/examples/charts/hello' })).toThrow(
    'voids its signature',
  );
});

test("a release's patches travel as text, beside its other settings", () => {
  const props = {
    chart: 's3://charts/app.tgz',
    patches: [
      { target: { kind: 'Deployment', name: 'web' }, patch: { spec: { replicas: 2, paused: null } } },
      { target: 'Service/web', patchType: 'json', patch: [{ op: 'remove', path: '/spec/type' }] },
    ],
    ignoreFields: ['/spec/replicas'],
  };
  const flags = { recreate: true, serverSideApply: false, skipSchemaValidation: true };
  const properties = sent(HelmRelease, { ...props, ...flags });
  expect(properties.Patches).toEqual([
    { Target: { Kind: 'Deployment', Name: 'web' }, Patch: '{"spec":{"replicas":2,"paused":null}}' },
    { Target: 'Service/web', PatchType: 'json', Patch: '[{"op":"remove","path":"/spec/type"}]' },
  ]);
  const { IgnoreFields, Recreate, ServerSideApply, SkipSchemaValidation } = properties;
  expect(String([IgnoreFields, Recreate, ServerSideApply, SkipSchemaValidation])).toBe(
    '/spec/replicas,true,false,true',
  );
  expect(() => sent(HelmRelease, { ...props, patches: [{ target: 'Service/web', patch: [] }] })).toThrow(
    'patches[0].patch must be a list of operations with patchType "json"',
  );
});

describe('JSON text', () => {
  test('numbers, booleans, nulls, empty collections and large integers keep their types', () => {
    const values = {
      port: 80,
      tag: '1.10',
      on: true,
      off: null,
      none: {},
      list: [],
      'a.b': 'x,y',
      big: 9007199254740993n,
    };
    expect(sent(HelmRelease, { chart: 'oci://host/app', values }).ValueYaml).toBe(
      '{"port":80,"tag":"1.10","on":true,"off":null,"none":{},"list":[],"a.b":"x,y","big":9007199254740993}',
    );
  });

  test('tokens of every kind arrive, as values and as keys', () => {
    const { ValueYaml } = sent(
      HelmRelease,
      (stack) => {
        const name = new CfnParameter(stack, 'Name').valueAsString;
        const replicas = new CfnParameter(stack, 'Replicas', { type: 'Number' }).valueAsNumber;
        const late = Lazy.any({ produce: () => ({ quote: '"', nothing: null }) });
        return {
          chart: 'oci://host/app',
          values: { url: `"https://${name}/"`, replicas, [name]: 1, late, looksLikeOne: { Ref: 'x' } },
        };
      },
      { Name: 'web', Replicas: '3' },
    );
    expect(JSON.parse(ValueYaml)).toEqual({
      url: '"https://web/"',
      replicas: 3,
      web: 1,
      late: { quote: '"', nothing: null },
      looksLikeOne: { Ref: 'x' },
    });
  });

  test('quotes, backslashes and line breaks in a deploy-time value stay text', () => {
    const { template } = sent(KubeManifest, (stack, provider) => {
      const text = new CfnParameter(stack, 'Text').valueAsString;
      const { value } = new KubeGet(stack, 'Get', { provider, name: 'cm/a', jsonPath: '{.data}' });
      const always = new CfnCondition(stack, 'Always', {
        expression: Fn.conditionNot(Fn.conditionEquals(stack.region, '')),
      });
      const chosen = Fn.conditionIf(always.logicalId, `"${text}`, '').toString();
      return { manifest: configMap({ text: `\\"${text}"`, value, chosen, imported: Fn.importValue('Export') }) };
    });
    const get = template.only('Custom::KubeGet');
    const awkward = fc.string({ unit: fc.constantFrom('"', '\\', '\n', '\r', '\t', 'n', ',', ':', '}', 'é') });
    fc.assert(
      fc.property(awkward, (text) => {
        const deployed = inspect(JSON.stringify(template.body), { Text: text, [`${get}.Value`]: text, Export: text });
        const [{ data }] = JSON.parse(deployed.sole('Custom::KubeManifest').Manifest);
        expect(data).toEqual({ text: `\\"${text}"`, value: text, chosen: `"${text}`, imported: text });
      }),
      { seed: 5, numRuns: 40 },
    );
  });

  test('dates and large integers are the same beside a token as without one', () => {
    const values = { at: new Date(0), big: [-9007199254740993n] };
    for (const late of [(stack) => stack.region, () => Lazy.string({ produce: () => 'us-east-1' })]) {
      const { ValueYaml } = sent(HelmRelease, (stack) => ({
        chart: 'oci://host/app',
        values: { ...values, region: late(stack) },
      }));
      expect(ValueYaml).toBe('{"at":"1970-01-01T00:00:00.000Z","big":[-9007199254740993],"region":"us-east-1"}');
    }
  });

  test('functions work on the text as it was written, not on its JSON escapes', () => {
    const Text = 'one "1"\ntwo \\2';
    const { Manifest } = sent(
      KubeManifest,
      (stack) => {
        const text = new CfnParameter(stack, 'Text').valueAsString;
        const data = {
          encoded: Fn.base64(`key = "${text}"\n`),
          line: Fn.select(1, Fn.split('\n', text)),
          filled: Fn.sub('"${Text}"'),
          plain: Fn.sub('${Text}'),
        };
        return { manifest: configMap(data) };
      },
      { Text },
    );
    expect(JSON.parse(Manifest)[0].data).toEqual({
      encoded: btoa(`key = "${Text}"\n`),
      line: 'two \\2',
      filled: `"${Text}"`,
      plain: Text,
    });
  });

  test('what would not arrive as it was meant fails the synth', () => {
    const looped = configMap();
    looped.data.self = looped;
    const synth = (props) => () => sent(KubeManifest, props);
    expect(synth({ manifest: looped })).toThrow('manifest.0.data.self contains itself');
    expect(synth({ manifest: configMap({ ttl: Duration.minutes(1) }) })).toThrow('data.ttl cannot be written as JSON');
    expect(synth({ manifest: 'k8s/app.yaml' })).toThrow("Give a file's content");
    expect(synth({ manifest: configMap(), timeout: 5 })).toThrow('timeout must be a Duration');
  });

  test("a release's name and objects are referred to plainly", () => {
    const { template } = sent(KubeManifest, (stack, provider) => {
      const app = new HelmRelease(stack, 'App', { provider, chart: 'app', repoUrl: 'https://charts.test' });
      return { manifest: [configMap({ release: app.releaseName, service: app.attribute('Service0') })] };
    });
    const app = template.only('Custom::HelmRelease');
    expect(JSON.parse(template.sole('Custom::KubeManifest').Manifest)[0].data).toEqual({
      release: `<${app}>`,
      service: `<${app}.Service0>`,
    });
    expect(JSON.stringify(template.body)).not.toContain('Fn::Split');
  });

  test('secret references reach the worker unresolved', () => {
    const secret = SecretValue.secretsManager('db', { jsonField: 'password' });
    const reference = '{{resolve:secretsmanager:db:SecretString:password::}}';
    const { ValueYaml, RepoCredentials } = sent(HelmRelease, {
      chart: 'oci://host/app',
      values: { password: secret.unsafeUnwrap() },
      repoCredentials: { username: 'me', password: secret },
    });
    expect(JSON.parse(ValueYaml)).toEqual({ password: reference });
    expect(RepoCredentials).toEqual({ Username: 'me', Password: reference });
  });
});

describe('assets', () => {
  test('a large manifest becomes an asset that the workers may read', () => {
    const manifest = [configMap({ LARGE })];
    const { Url, Manifest, template, assetPath } = sent(KubeManifest, { manifest });
    expect(Manifest).toBeUndefined();
    expect(JSON.parse(gunzipSync(readFileSync(assetPath(Url))).toString())).toEqual(manifest);
    expect(template.allowing('s3:GetObject')).toMatchObject([{ Resource: [`arn:aws:s3:::${Url.split('/')[2]}/*.gz`] }]);
    expect(readdirSync(dirname(assetPath(Url))).filter((name) => name.startsWith('cfn-kube-'))).toEqual([]);
  });

  test.each([
    ['a token', (stack) => stack.region, 'us-east-1'],
    ['a secret reference', () => '{{resolve:secretsmanager:db}}', '{{resolve:secretsmanager:db}}'],
  ])('a large manifest with %s stays in the template, where that is resolved', (_, late, expected) => {
    const { Manifest } = sent(KubeManifest, (stack) => ({ manifest: configMap({ LARGE, late: late(stack) }) }));
    expect(JSON.parse(Manifest)[0].data.late).toBe(expected);
  });

  test('a chart folder becomes an archive that Helm reads, with a hash that ignores times and modes', () => {
    const folder = newFolder();
    const longName = `templates/${'deep/'.repeat(25)}é.yaml`;
    const files = {
      'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
      '.helmignore': '# drafts\n*.draft\nold/\n',
      'templates/a.draft': '{{ broken',
      'templates/old/b.yaml': '{{ broken',
      [longName]: 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Files.Get "linked.txt" }}}\n',
      'real.txt': 'from-a-link',
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    symlinkSync('real.txt', join(folder, 'linked.txt'));
    const { Chart: url, assetPath } = sent(HelmRelease, { chart: folder });
    const rendered = execFileSync(join(toolchainBin('build'), 'helm'), ['template', assetPath(url)], {
      encoding: 'utf8',
      env: { HOME: folder },
    });
    expect(rendered).toContain(longName);
    expect(rendered).toContain('name: from-a-link');

    utimesSync(join(folder, 'Chart.yaml'), 1, 1);
    chmodSync(join(folder, 'Chart.yaml'), 0o600);
    expect(sent(HelmRelease, { chart: folder }).Chart).toBe(url);
    expect(sent(HelmRelease, { chart: assetPath(url) }).Chart).toBe(url);
    writeFileSync(join(folder, 'real.txt'), 'changed');
    expect(sent(HelmRelease, { chart: folder }).Chart).not.toBe(url);
  });
});

describe('cdk8s', () => {
  test('a chart is accepted by its shape', () => {
    const chart = new Chart(Testing.app(), 'web', { namespace: 'shop' });
    new ApiObject(chart, 'config', configMap({ a: 'b' }));
    expect(JSON.parse(sent(KubeManifest, { manifest: chart }).Manifest)).toEqual(chart.toJson());
  });

  test('an object that is added to the chart too late fails the synth', () => {
    const chart = new Chart(Testing.app(), 'web');
    new ApiObject(chart, 'first', configMap());
    const { stack, provider } = withImportedProvider();
    new KubeManifest(stack, 'It', { provider, manifest: chart });
    new ApiObject(chart, 'late', configMap());
    expect(() => synthesize(stack)).toThrow('Finish the chart first');
  });
});

describe('props', () => {
  test('wait is on by default, and CloudFormation waits a little longer than we do', () => {
    expect(sent(KubeManifest, { manifest: '{apiVersion: v1, kind: A}' })).toMatchObject({
      Manifest: '{apiVersion: v1, kind: A}',
      Wait: true,
      ServiceTimeout: '1200',
    });
    const timeout = Duration.seconds(90);
    expect(sent(HelmRelease, { chart: 's3://b/k', wait: false, timeout })).toMatchObject({
      Wait: false,
      TimeoutMinutes: 1.5,
      ServiceTimeout: '420',
    });
  });

  test('a chart is named as the resource names it', () => {
    expect(sent(HelmRelease, { chart: 'stable/grafana' }).Chart).toBe('stable/grafana');
    expect(sent(HelmRelease, { chart: `${Fn.importValue('a')}/web.tgz` }).Chart).toBe('<a>/web.tgz');
    expect(sent(HelmRelease, { chart: 'web', repoUrl: Fn.importValue('a') }).Chart).toBe('web');
    expect(() => sent(HelmRelease, { chart: './web', repoUrl: 'https://a' })).toThrow('Chart must be');
  });

  test.each([
    [KubeManifest, { manifest: configMap() }],
    [HelmRelease, { chart: 's3://b/k', releaseName: 'web' }],
  ])("adopt: 'Required' and ownAdopted are sent, and ownAdopted only when given (%#)", (type, props) => {
    const adopting = { ...props, adopt: 'Required', ownAdopted: true };
    expect(sent(type, adopting)).toMatchObject({ Adopt: 'Required', OwnAdopted: true });
    expect(sent(type, props)).not.toHaveProperty('OwnAdopted');
  });

  test('each prop becomes its property', () => {
    const owner = {
      namespace: 'shop',
      adopt: true,
      onDelete: 'Retain',
      stateNamespace: 'state',
      waitFor: [{ object: 'Job/a', for: 'condition=Complete' }],
      attributes: { ip: { jsonPath: '{.spec.clusterIP}' } },
    };
    const Owner = {
      Namespace: 'shop',
      Adopt: true,
      OnDelete: 'Retain',
      StateNamespace: 'state',
      WaitFor: [{ Object: 'Job/a', For: 'condition=Complete' }],
      Attributes: { ip: { JsonPath: '{.spec.clusterIP}' } },
    };
    const [sha256, arns] = ['a'.repeat(64), ['arn:aws:iam::123456789012:role/a']];
    expect(
      sent(KubeManifest, {
        ...owner,
        url: 's3://b/k',
        sha256,
        ignoreFields: ['/a'],
        recreate: true,
        users: [{ arns, groups: ['g'] }],
      }),
    ).toMatchObject({
      ...Owner,
      Url: 's3://b/k',
      Sha256: sha256,
      IgnoreFields: ['/a'],
      Recreate: true,
      Users: [{ Arns: arns, Groups: ['g'] }],
    });
    expect(
      sent(HelmRelease, {
        ...owner,
        chart: 'a',
        repoUrl: 's3://r',
        version: '1.x',
        releaseName: 'n',
        valuesUrl: 's3://b/v',
        crds: 'Skip',
      }),
    ).toMatchObject({
      ...Owner,
      Chart: 'a',
      RepoUrl: 's3://r',
      Version: '1.x',
      Name: 'n',
      CustomValueYaml: 's3://b/v',
      Crds: 'Skip',
    });
    expect(sent(KubePatch, { name: 'ds/a', patch: { spec: null }, patchType: 'merge' })).toMatchObject({
      Name: 'ds/a',
      Patch: '{"spec":null}',
      PatchType: 'merge',
    });
  });

  test.each([
    ['no source', KubeManifest, {}, 'Shop/It: Set Manifest, Url or Users'],
    ['two sources', KubeManifest, { manifest: configMap(), url: 's3://b/k' }, 'not both'],
    ['no objects', KubeManifest, { manifest: [] }, 'manifest has no objects'],
    [
      'an object with no kind',
      KubeManifest,
      { manifest: [configMap(), { apiVersion: 'v1' }] },
      'manifest[1] has no kind',
    ],
    [
      'a value that JSON would lose',
      KubeManifest,
      { manifest: configMap({ a: Number.NaN }) },
      'manifest.0.data.a cannot be written as JSON',
    ],
    [
      'too much text to send',
      KubeManifest,
      { manifest: configMap({ a: `${LARGE.repeat(5)}{{resolve:ssm-secure:a}}` }) },
      'too large',
    ],
    [
      'a bad namespace',
      KubeManifest,
      { manifest: configMap(), namespace: 'My_Shop' },
      'Namespace must be a namespace name',
    ],
    [
      'a timeout over an hour',
      KubeManifest,
      { manifest: configMap(), timeout: Duration.minutes(61) },
      'at most an hour',
    ],
    ['no provider', HelmRelease, { provider: undefined, chart: 'oci://public.ecr.aws/a/b' }, 'Set provider'],
    ['a chart name with no repository', HelmRelease, { chart: 'redis' }, "A chart's name needs repoUrl"],
    ['a folder that is no chart', HelmRelease, { chart: import.meta.dirname }, 'has no Chart.yaml'],
    [
      'a file that is no archive',
      HelmRelease,
      { chart: import.meta.filename },
      'not a chart folder or a chart archive',
    ],
    ['a bad release name', HelmRelease, { chart: 's3://b/k', releaseName: 'App' }, 'Name must be a release name'],
    ['values as text', HelmRelease, { chart: 's3://b/k', values: 'a: b' }, 'values must be an object'],
    ['a name with no kind', KubePatch, { name: 'web', patch: {} }, 'Name must be kind/name'],
    ['a name with too many parts', KubeGet, { name: 'a/b/c', jsonPath: '{.a}' }, 'Name must be kind/name'],
    [
      'operations with no patchType',
      KubePatch,
      { name: 'ds/a', patch: [{ op: 'remove', path: '/a' }] },
      'patchType "json"',
    ],
  ])('%s fails at synth time', (_, Construct, props, message) => {
    const { stack, provider } = withImportedProvider();
    expect(() => new Construct(stack, 'It', { provider, ...props })).toThrow(message);
  });

  test('an attribute that will not be returned fails at synth time', () => {
    const { stack, provider } = withImportedProvider();
    const attributes = { ip: { jsonPath: '{.spec.clusterIP}' } };
    const manifest = new KubeManifest(stack, 'It', { provider, manifest: configMap(), attributes });
    expect(stack.resolve(manifest.attribute('ip'))['Fn::GetAtt'][1]).toBe('ip');
    expect(() => manifest.attribute('host')).toThrow('There is no attribute "host"');
  });
});
