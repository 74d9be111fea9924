// The built command against stacks that the runner deployed, through the sandbox's CloudFormation and Lambda APIs.
import { dirname } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { startRunner } from '../../../cli/runner/index.ts';
import { readTemplate } from '../../../cli/template/read.ts';
import { Storage } from '../../../cli/try/storage.ts';
import { startHarness, unique } from '../../support/index.ts';
import { configMap, file, runCli, volumeClaim } from '../command.ts';

const harness = await startHarness();
const api = await harness.proxyApi();
const account = await startRunner(harness.aws);
afterAll(() => account.stop());
const charts = { path: 'templates/examples/charts', destination: `s3://${unique('charts')}` };
const [Chart] = await new Storage(harness.sandbox, []).add(charts);

const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, stringData });
const getAtt = (name) => ({ 'Fn::GetAtt': name });
const cli = (args, env) => runCli(args, { ...harness.aws.env, ...env });

async function setUp() {
  const Namespace = await harness.namespace('diff');
  const stack = account.stack(unique('app'));
  const resource = (Type) => (properties) => ({
    Type,
    Properties: { ServiceToken: harness.lambda.arnOf('gateway'), ...api.access, Namespace, ...properties },
  });
  const manifest = (Manifest, rest) => resource('Custom::KubeManifest')({ Manifest, ...rest });
  const compare = async (...args) => {
    api.requests.length = 0;
    const { code, stdout, stderr } = await cli([...args, '--stack', stack.name, '--json']);
    expect(api.requests.filter(({ isWrite }) => isWrite).map(({ path }) => path)).toEqual([]);
    expect(stderr).toBe('');
    const { resources } = JSON.parse(stdout);
    return { code, stdout, resources, changes: resources.flatMap(({ changes }) => changes) };
  };
  const deploy = async (verb, path, parameters) => {
    expect(await stack[verb](await readTemplate(path), parameters)).toMatchObject({
      succeeded: true,
      reason: undefined,
    });
  };
  return { Namespace, stack, manifest, release: resource('Custom::HelmRelease'), compare, deploy };
}

/** Each object's uid, and the leaves of its content by the paths that a diff prints. */
async function snapshot(namespace) {
  const { items } = JSON.parse(
    await harness.kubectl(['get', 'cm,secret,pvc,deploy,svc', '-n', namespace, '-o', 'json']),
  );
  const leaves = (value, path) =>
    value?.constructor?.name === 'Object'
      ? Object.entries(value).flatMap(([key, item]) =>
          leaves(item, /^\w+$/.test(key) ? `${path}.${key}` : `${path}[${JSON.stringify(key)}]`),
        )
      : [[path.slice(1), JSON.stringify(value)]];
  const ours = items.filter(
    ({ metadata }) => !/^(sh\.helm\.|cfn-kube\.release\.|cfn-kube-undo-|kube-root-ca)/.test(metadata.name),
  );
  return new Map(
    ours.map(({ kind, metadata, data = {}, spec = {} }) => [
      `${kind}/${namespace}/${metadata.name}`,
      { uid: metadata.uid, fields: new Map(leaves({ data, spec }, '')) },
    ]),
  );
}

function changesBetween(from, to) {
  return [...new Set([...from.keys(), ...to.keys()])].flatMap((object) => {
    const [old, next] = [from.get(object), to.get(object)];
    if (!old || !next) return [{ object, action: old ? 'delete' : 'create' }];
    if (old.uid !== next.uid) return [{ object, action: 'recreate' }];
    const shown = (value) => value && (object.startsWith('Secret/') ? '(secret)' : value);
    const fields = [...new Set([...old.fields.keys(), ...next.fields.keys()])]
      .filter((path) => old.fields.get(path) !== next.fields.get(path))
      .map((path) => ({ path, before: shown(old.fields.get(path)), after: shown(next.fields.get(path)) }));
    return fields.length > 0 ? [{ object, action: 'change', fields: sortedBy('path', fields) }] : [];
  });
}

const sortedBy = (key, items) => items.toSorted((a, b) => a[key].localeCompare(b[key]));

test('an unchanged stack has neither diff nor drift, and the diff predicts exactly what the update does', async () => {
  const { Namespace, stack, manifest, release, compare, deploy } = await setUp();
  const version = (n) => {
    file(`v${n}/child.json`, { Resources: { Inner: manifest(configMap('inner', { n })) } });
    return file(`v${n}/app.json`, {
      Parameters: { Colour: { Type: 'String', Default: 'red' } },
      Resources: {
        Release: release({ Name: 'web', Chart, Values: { replicas: n } }),
        Settings: manifest([
          configMap('settings', { colour: { Ref: 'Colour' }, service: getAtt('Release.Service0'), [`only${n}`]: 'x' }),
          configMap(`only-${n}`),
          secret({ same: 'steady-secret', password: `secret-number-${n}` }),
          ...(n === 1 ? [volumeClaim('data')] : []),
        ]),
        Frozen: manifest({ ...configMap('frozen', { n }), immutable: true }, { Recreate: true }),
        Replaced: manifest(configMap(`replaced-${n}`)),
        Follower: manifest(configMap('follower', { of: getAtt('Replaced.name') })),
        Steady: manifest(configMap('steady', { of: getAtt('Settings.name') })),
        [`Renamed${n}`]: manifest(configMap('renamed')),
        Nested: {
          Type: 'AWS::CloudFormation::Stack',
          Properties: { TemplateURL: 'https://bucket.example/child.json' },
        },
        ...(n === 1 && { SharerA: manifest(configMap('shared')), SharerB: manifest(configMap('shared')) }),
      },
    });
  };
  await deploy('create', version(1), { Colour: 'blue' });
  expect(await compare('diff', version(1))).toMatchObject({ code: 0, resources: [] });
  expect(await compare('drift')).toMatchObject({ code: 0, resources: [] });

  const before = await snapshot(Namespace);
  const { code, stdout, changes, resources } = await compare('diff', version(2));
  expect(api.requests.length).toBeGreaterThan(0);
  await deploy('update', version(2), { Colour: 'blue' });
  const predicted = changes
    .filter(({ action }) => action !== 'keep')
    .map(({ object, action, fields }) => ({
      object,
      action,
      ...(action === 'change' && { fields: sortedBy('path', fields) }),
    }));
  expect(sortedBy('object', predicted)).toEqual(sortedBy('object', changesBetween(before, await snapshot(Namespace))));
  expect(new Set(predicted.map(({ action }) => action))).toEqual(new Set(['create', 'change', 'recreate', 'delete']));
  expect(changes.filter(({ action }) => action === 'keep')).toMatchObject([
    { object: `PersistentVolumeClaim/${Namespace}/data` },
  ]);
  expect(resources.map(({ resource }) => resource)).not.toContain('Steady');
  for (const value of ['secret-number', btoa('secret-number-1'), btoa('secret-number-2')])
    expect(stdout).not.toContain(value);
  expect(code).toBe(1);
  expect((await stack.delete()).succeeded).toBe(true);
});

test('drift names what was edited or deleted and by whom, but not ignored fields or hidden parameters', async () => {
  const { Namespace, stack, manifest, compare, deploy } = await setUp();
  const data = { mode: 'a', scale: '1', password: { Ref: 'Password' } };
  const template = (extra) =>
    file(`${unique('drift')}.json`, {
      Parameters: { Password: { Type: 'String', NoEcho: true } },
      Resources: {
        App: manifest([configMap('edited', { ...data, ...extra?.data }), configMap('gone')], {
          IgnoreFields: ['/data/scale'],
          ...extra?.properties,
        }),
        ...extra?.resources,
      },
    });
  await deploy('create', template(), { Password: 'old-password' });
  await harness.kubectl(['patch', 'cm/edited', '-n', Namespace, '-p', '{"data": {"mode": "b", "scale": "9"}}']);
  await harness.kubectl(['delete', 'cm/gone', '-n', Namespace]);
  const drift = await compare('drift');
  expect(drift.code).toBe(1);
  expect(sortedBy('object', drift.changes)).toMatchObject([
    {
      object: `ConfigMap/${Namespace}/edited`,
      fields: [{ path: 'data.mode', before: '"a"', after: '"b"', manager: 'kubectl-patch' }],
    },
    { object: `ConfigMap/${Namespace}/gone`, action: 'delete' },
  ]);
  // CloudFormation sends no event for unchanged properties, so deploying again would not mend the drift.
  expect(await compare('diff', template())).toMatchObject({ code: 0 });

  const next = template({ data: { queue: getAtt('Queue.Arn') }, resources: { Queue: { Type: 'AWS::SQS::Queue' } } });
  const [rotated, markdown] = await Promise.all([
    cli(['diff', next, '--stack', stack.name, '-p', 'Password=new-password'], { FORCE_COLOR: '1' }),
    cli(['diff', next, '--stack', stack.name, '--markdown']),
  ]);
  expect(rotated.stdout).toContain('\u001b[32m+     data.password: (secret)');
  expect(markdown.stdout).toMatch(/```diff\n[^`]*\+ +data.queue: \(not known yet\)/);
  expect(rotated.stdout + markdown.stdout).not.toMatch(/(old|new)-password/);

  await deploy('update', template({ properties: { TimeoutMinutes: 10 } }), { Password: 'old-password' });
  expect(await compare('drift')).toMatchObject({ code: 0 });
  await stack.delete();
});

test('any update of a release puts its drift right', async () => {
  const { Namespace, stack, release, compare, deploy } = await setUp();
  const template = (TimeoutMinutes) =>
    file(`${unique('release')}.json`, { Resources: { Web: release({ Name: 'web', Chart, TimeoutMinutes }) } });
  await deploy('create', template(10));
  await harness.kubectl(['set', 'image', 'deploy/web', 'web=hotfix', '-n', Namespace]);
  expect((await compare('drift')).changes).toMatchObject([{ fields: [{ after: '"hotfix"', manager: 'kubectl-set' }] }]);
  await deploy('update', template(11));
  expect(await compare('drift')).toMatchObject({ code: 0 });
  await stack.delete();
});

test('an update that is sure to fail says so last, and one that only could not be planned does not', async () => {
  const { stack, manifest, deploy } = await setUp();
  const template = (n, rest) =>
    file(`${unique('frozen')}.json`, {
      Resources: { Frozen: manifest({ ...configMap('frozen', { n }), immutable: true }, rest) },
    });
  await deploy('create', template(1));
  const [refused, unread] = await Promise.all([
    cli(['diff', template(2), '--stack', stack.name]),
    cli(['diff', template(2, { Manifest: undefined, Url: 's3://not-published/yet.yaml' }), '--stack', stack.name]),
  ]);
  expect([refused.code, unread.code]).toEqual([2, 2]);
  expect(refused.stdout).toMatch(/\nThis deployment will fail at Frozen: .* is immutable.*\n$/);
  expect(unread.stdout).toMatch(/1 resource could not be compared.\n$/);
});

test("an app's stacks get each other's outputs, as they are and as they will be, also before they exist", async () => {
  const { Namespace, manifest } = await setUp();
  const [Base, Web] = [unique('Base'), unique('Web')];
  const output = (OutputName) => ({ 'Fn::GetStackOutput': { StackName: Base, OutputName, Region: 'us-east-1' } });
  const app = (n) => {
    const Outputs = {
      Token: { Value: harness.lambda.arnOf('gateway') },
      Name: { Value: getAtt('Settings.name') },
      Uid: { Value: getAtt('Steady.uid'), Export: { Name: `${Base}-uid` } },
    };
    const Resources = { Settings: manifest(configMap(`settings-${n}`)), Steady: manifest(configMap('steady')) };
    file(`app${n}/base.json`, { Resources, Outputs });
    const data = { name: output('Name'), uid: { 'Fn::ImportValue': `${Base}-uid` } };
    file(`app${n}/web.json`, {
      Resources: { Page: manifest(configMap('page', data), { ServiceToken: output('Token') }) },
    });
    const artifact = (templateFile, dependencies) => ({
      type: 'aws:cloudformation:stack',
      properties: { templateFile },
      dependencies,
    });
    const artifacts = { [Web]: artifact('web.json', [Base]), [Base]: artifact('base.json') };
    return dirname(file(`app${n}/manifest.json`, { version: '48.0.0', artifacts }));
  };
  const json = async (...args) => JSON.parse((await cli([...args, '--json'])).stdout);
  const pageOf = ({ resources }) => resources.find(({ resource }) => resource === 'Page');

  const fresh = await json('diff', app(1));
  expect(fresh.newStacks).toEqual([Base, Web]);
  expect(pageOf(fresh)).toMatchObject({
    stack: Web,
    action: 'create',
    changes: [{ object: `ConfigMap/${Namespace}/page` }],
  });
  expect(pageOf(fresh).changes[0].fields).toEqual([
    { path: 'data.name', after: '"settings-1"' },
    { path: 'data.uid', after: '(not known yet)' },
  ]);

  for (const [name, path] of [
    [Base, 'base'],
    [Web, 'web'],
  ])
    expect((await account.stack(name).create(await readTemplate(`${app(1)}/${path}.json`))).succeeded).toBe(true);
  const [same, next, alone] = await Promise.all([
    json('diff', app(1)),
    json('diff', app(2)),
    json('diff', app(2), '--stack', Web),
  ]);
  expect([same.resources, alone.resources]).toEqual([[], []]);
  expect(pageOf(next).changes[0].fields).toEqual([
    { path: 'data.name', before: '"settings-1"', after: '"settings-2"' },
  ]);

  await harness.kubectl(['patch', 'cm/page', '-n', Namespace, '-p', '{"data": {"name": "edited"}}']);
  for (const drift of await Promise.all([json('drift', '--stack', Web), json('drift', app(1))]))
    expect(pageOf(drift).changes[0].fields).toMatchObject([{ before: '"settings-1"', after: '"edited"' }]);
});

test('an error is one line and exit code 2', async () => {
  expect(await cli(['drift', '--stack', 'absent'])).toEqual({
    code: 2,
    stdout: '',
    stderr: 'error: Cannot read the stack absent: Stack with id absent does not exist\n',
  });
  expect(await cli(['diff', 'app.yaml'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^error: .*--stack.*\n$/),
  });
});
