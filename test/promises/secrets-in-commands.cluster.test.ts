// What the built command prints about a stack that holds credentials in every way, in each of its output forms.
import { readFileSync } from 'node:fs';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import { startRunner } from '../../cli/runner/index.ts';
import { parseTemplate, readTemplate } from '../../cli/template/read.ts';
import { configMap, file, runCli } from '../cli/command.ts';
import { eventually, reasonOf, succeeds, unique } from '../support/index.ts';
import { serveChart } from '../support/small-chart.ts';
import { startCanaryWatch } from './canary.ts';

const CHART = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {target: {{ .Values.sentry.dsn | quote }}}
`;

const { harness, common, canary, secretReference, leaks } = await startCanaryWatch();
const [account, charts] = [await startRunner(harness.aws), await serveChart(harness, CHART)];
afterAll(() => Promise.all([account.stop(), charts.close()]));

let printed = {};
afterEach(async () => {
  expect(await leaks(printed)).toEqual([]);
  printed = {};
});

const ServiceToken = harness.lambda.arnOf('gateway');
const env = { ...harness.aws.env, KUBECONFIG: harness.sandbox.description.kubeconfigFile };

/** Runs the command once for each form, and gives what each printed. */
function inForms(forms, ...args) {
  return Promise.all(
    forms.map(async (form) => {
      const { stdout, stderr } = await runCli([...args, ...form.split(' ').filter(Boolean)], env);
      printed[`${args[0]} ${form} ${Object.keys(printed).length}`] = [stdout, stderr];
      return stdout + stderr;
    }),
  );
}

async function newStack() {
  const [Namespace, stack] = [await harness.namespace('shop'), account.stack(unique('app'))];
  const place = { ...common, ServiceToken, ClusterName: 'sandbox', Namespace };
  return {
    Namespace,
    stack,
    resource: (type, properties) => ({ Type: `Custom::${type}`, Properties: { ...place, ...properties } }),
    template: (Resources) =>
      file(`${unique('template')}.json`, { Parameters: { Hidden: { Type: 'String', NoEcho: true } }, Resources }),
    kubectl: (...args) => harness.kubectl([...args, '-n', Namespace]),
  };
}

const secret = (name, stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
const fromSecret = (name, key) => ({ name, valueFrom: { secretKeyRef: { name: 'keys', key } } });
const deployment = (container) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: {
    replicas: 0,
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: [{ name: 'web', image: 'web:1', ...container }] },
    },
  },
});
/** The sandbox leaves it alone, so that a test can say how it ended. */
const pod = (container) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'app', annotations: { 'sandbox.cfn-kube.io/simulate': 'pending' } },
  spec: { containers: [{ name: 'app', image: 'app', ...container }], terminationGracePeriodSeconds: 0 },
});

function crash(namespace, message) {
  const container = {
    name: 'app',
    image: 'app',
    imageID: '',
    ready: false,
    restartCount: 0,
    state: { terminated: { exitCode: 1, reason: 'Error', message } },
  };
  const patch = JSON.stringify({ status: { phase: 'Failed', containerStatuses: [container] } });
  return eventually(() =>
    harness
      .kubectl(['patch', 'pod/app', '-n', namespace, '--subresource=status', '--type=merge', '-p', patch])
      .catch(() => undefined),
  );
}

test('diff and drift show which credentials change, and none of their values', async () => {
  const { stack, resource, template, kubectl } = await newStack();
  const settings = (level) =>
    configMap('settings', {
      'redis.conf': `loglevel ${level}\nmasterauth ${canary()}\n`,
      'init.sql': `CREATE ROLE a PASSWORD '${canary()}';`,
    });
  const plain = [
    { name: 'DB_PASSWORD', value: canary() },
    { name: 'API_TOKEN', value: canary() },
    { name: 'UPSTREAM', value: canary() },
    { name: 'DATABASE', value: `postgres://app:${canary()}@db/shop` },
    { name: 'SIGNER', value: await secretReference(canary()) },
  ];
  const resources = (Manifest) => ({
    App: resource('KubeManifest', { Manifest }),
    Sentry: resource('HelmRelease', {
      Name: 'sentry',
      Chart: 'small',
      RepoUrl: charts.url,
      Values: { 'sentry.dsn': { Ref: 'Hidden' } },
    }),
  });
  const first = template(resources([deployment({ env: plain, args: ['--token', canary()] }), settings('notice')]));
  // They read like any word, so only the command, which knows what is NoEcho, can mask them.
  const [Hidden, edited, newer] = ['quokkasgosouth', 'quokkasgonorth', 'quokkasgowest'];
  expect(await stack.create(await readTemplate(first), { Hidden })).toMatchObject({ succeeded: true });

  await kubectl(
    'set',
    'env',
    'deploy/web',
    `API_TOKEN=${canary()}`,
    `SIGNER=${canary()}`,
    `DATABASE=postgres://app:${canary()}@replica/shop`,
  );
  await kubectl('patch', 'cm/settings', '-p', JSON.stringify({ data: settings('debug').data }));
  await kubectl('patch', 'cm/sentry', '-p', JSON.stringify({ data: { target: edited } }));
  const moved = [
    { name: 'API_TOKEN', value: canary() },
    { name: 'DATABASE', value: `postgres://app:${canary()}@db/shop` },
    fromSecret('DB_PASSWORD', 'a'),
    fromSecret('UPSTREAM', 'b'),
  ];
  const next = template(
    resources([
      deployment({ env: moved, image: 'web:2' }),
      settings('warning'),
      secret('keys', { a: canary(), b: canary() }),
    ]),
  );

  const forms = ['', '--full', '--json', '--markdown'];
  const diffs = await inForms([...forms, '--summary'], 'diff', next, '--stack', stack.name, '-p', `Hidden=${newer}`);
  const drifts = await inForms([...forms, '-p Hidden=outdated'], 'drift', '--stack', stack.name);
  expect([...diffs, ...drifts].join()).not.toContain('quokkas');
  for (const output of [...diffs.slice(0, 4), ...drifts]) {
    for (const part of [
      'env[name=API_TOKEN].value',
      'postgres://app:(',
      'loglevel debug',
      'masterauth (secret)',
      'data.target',
    ])
      expect(output).toContain(part);
  }
  expect(diffs[3]).toContain('env[name=DB_PASSWORD].value: (secret)');
  expect(diffs[3]).toContain('env[name=UPSTREAM].value: (secret)');
  expect(diffs[3]).toContain('image: "web:2"');
  expect(drifts[0]).toContain('masterauth (another secret)');
});

test("a pod's last words lose what its Secrets hold, in the Reason, the log and status", async () => {
  const { Namespace, stack, resource, template, kubectl } = await newStack();
  const [password, mounted, Hidden] = [canary(), canary(), canary()];
  await kubectl(
    'create',
    'secret',
    'generic',
    'keys',
    `--from-literal=url=postgres://app:${password}@db`,
    '--from-literal=ssl=true',
  );
  await kubectl('create', 'secret', 'generic', 'more', `--from-literal=seed=${mounted}`);
  const given = (value) =>
    pod({
      env: [fromSecret('DATABASE', 'url'), { name: 'LICENCE_HOLDER', value }],
      envFrom: [{ secretRef: { name: 'more' } }],
    });
  const words = `cannot reach postgres://app:${password}@db with ${password.toUpperCase()}, ${mounted.slice(0, 14)}... or ${Hidden}; tried amqp://guest:${canary()}@queue`;
  const masked = 'cannot reach *** with ***, ***... or ***; tried amqp://guest:***@queue';

  const app = harness.resource();
  const [reason] = await Promise.all([
    reasonOf(app.create({ ...common, Namespace, Manifest: given(Hidden), Wait: true })),
    crash(Namespace, words),
  ]);
  expect(reason).toContain(masked);
  await succeeds(app.delete());

  const path = template({ App: resource('KubeManifest', { Manifest: given({ Ref: 'Hidden' }) }) });
  expect(await stack.create(await readTemplate(path), { Hidden })).toMatchObject({ succeeded: true });
  await crash(Namespace, words);
  for (const output of await inForms(['', '--json'], 'status', '--stack', stack.name)) expect(output).toContain(masked);
});

test('import writes out no credential, and the stack adopts the objects as they are', async () => {
  const { Namespace, kubectl } = await newStack();
  const [inPhp, inSql, community] = [canary(), canary(), canary()];
  const files = {
    'wp-config.php': `<?php\ndefine('DB_PASSWORD', '${inPhp}');\n`,
    'init.sql': `CREATE TABLE a ();\nCREATE ROLE app PASSWORD '${inSql}';\n`,
    'nginx.conf': 'proxy_set_header Authorization $http_authorization;\n',
  };
  await kubectl('apply', '-f', file('files.json', configMap('files', files)));
  await kubectl('apply', '-f', file('other.json', configMap('other', { 'init.sql': 'SELECT 1' })));
  const values = { sentry: { dsn: 'none' }, snmp: { community }, chat: `https://chat.example.com/hooks/${canary()}` };
  await harness.helm([
    'install',
    'probe',
    `${charts.url}/small-1.0.0.tgz`,
    '-n',
    Namespace,
    '-f',
    file('values.json', values),
  ]);
  const [name, bundle] = [`Shop${Date.now()}`, file('bundle.yaml', '')];
  const importing = ['import', '-n', Namespace, '--name', name];

  for (const output of await inForms(['', '--to cdk', '--text', `--bundle ${bundle}`], ...importing)) {
    expect(output).toMatch(
      /Left out all of data.init.sql in ConfigMap\S+: line 2 .* stays as it is .* --take files.init.sql/,
    );
    expect(output).toContain('$http_authorization');
  }
  printed.bundle = [readFileSync(bundle, 'utf8')];
  await inForms([''], 'convert', file('exported.yaml', await kubectl('get', 'cm/files', '-o', 'yaml')));
  expect((await runCli([...importing, '--take', 'files.init.sql'], env)).stdout).toContain(inSql);
  expect(await runCli([...importing, '--take', 'files.typo'], env)).toMatchObject({ code: 1, stdout: '' });

  const leaving = (await runCli(importing, env)).stdout;
  await inForms(['--store-credentials'], ...importing);
  const stored = await new SecretsManagerClient(harness.aws.clientConfig).send(
    new GetSecretValueCommand({ SecretId: `cfn-kube/${name}` }),
  );
  expect(JSON.parse(stored.SecretString)).toEqual({
    'files.DB_PASSWORD': inPhp,
    'files.init.sql': files['init.sql'],
    'probe.community': community,
    'probe.chat': values.chat.split('/').at(-1),
  });
  await kubectl(
    'patch',
    'cm/files',
    '-p',
    JSON.stringify({ data: { 'wp-config.php': `define('DB_PASSWORD', '${canary()}');` } }),
  );
  expect((await inForms(['--store-credentials'], ...importing))[0]).toMatch(
    /^[^\n]*has other values for files.DB_PASSWORD[^\n]*\n$/,
  );
  await kubectl('patch', 'cm/files', '-p', JSON.stringify({ data: files }));

  // This template has no init.sql in `files`, and kubectl's own record says that it was applied.
  const parameters = { ServiceToken, ClusterName: 'sandbox', ProbeChartUrl: charts.url };
  const created = await account.stack(unique('imported')).create(parseTemplate(leaving, 'imported.yaml'), parameters);
  expect(created).toMatchObject({ succeeded: true, reason: undefined });
  expect((await harness.get(`/api/v1/namespaces/${Namespace}/configmaps/files`)).data).toEqual(files);
});
