// The built command against namespaces that kubectl and Helm filled. What it writes is then deployed.

import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { afterAll, describe, expect, test } from '@jest/globals';
import { startRunner } from '../../../cli/runner/index.ts';
import { parseTemplate } from '../../../cli/template/read.ts';
import { corpusFile, corpusTest } from '../../support/corpus.ts';
import { eventually, startHarness, succeeds, unique } from '../../support/index.ts';
import { configMap, file, runCli, startCli } from '../command.ts';

const h = await startHarness();
const account = await startRunner(h.aws);
afterAll(() => account.stop());

const FIXTURES = resolve('test/cli/import/fixtures');
const BOUTIQUE = corpusFile('online-boutique.yaml');
const { kubeconfigFile, adminToken } = h.sandbox.description;
const env = { ...h.aws.env, KUBECONFIG: kubeconfigFile };
const imported = (args, more = {}) => runCli(['import', ...args], { ...env, ...more });
const resourcesOf = (template) => parseTemplate(template, 'imported.yaml').body.Resources;
const objectsOf = (template) => Object.values(resourcesOf(template)).flatMap((one) => one.Properties.Manifest ?? []);
const labelsOf = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

/** Gives the URL of a repository that has the chart, which is also that of the archive's folder. */
async function publish(chart) {
  const [folder, url] = [h.sandbox.makeFolder(), `s3://${unique('charts')}`];
  const archive = /\S+\.tgz/
    .exec(await h.helm(['package', chart, '--destination', folder]))[0]
    .split('/')
    .at(-1);
  await h.helm(['repo', 'index', folder]);
  for (const name of [archive, 'index.yaml'])
    await h.sandbox.putObject(`${url}/${name}`, readFileSync(join(folder, name)));
  return { repository: url, archive: `${url}/${archive}` };
}

/** Each object's UID and content, once every workload has its pods. */
async function snapshot(namespace) {
  for (const workload of (await h.kubectl(['get', 'deploy,sts', '-n', namespace, '-o', 'name'])).trim().split('\n')) {
    await h.kubectl(['rollout', 'status', '-n', namespace, workload]);
  }
  const kinds = 'deploy,sts,ds,rs,controllerrevision,job,cronjob,pod,svc,pvc,cm,secret,sa,hpa,netpol';
  const { items } = JSON.parse(await h.kubectl(['get', kinds, '-n', namespace, '-o', 'json']));
  const theirs = items.filter(({ metadata }) => !/^(sh\.helm\.|cfn-kube)/.test(metadata.name));
  return Object.fromEntries(
    theirs.map(({ kind, metadata, spec, data }) => [`${kind}/${metadata.name}`, { uid: metadata.uid, spec, data }]),
  );
}

/** Shows that the diff has no changed field, and that the deployment changes nothing. */
async function expectAdoptedAsItIs(namespace, template, given) {
  const parameters = { ServiceToken: h.lambda.arnOf('gateway'), ClusterName: 'sandbox', ...given };
  const before = await snapshot(namespace);
  const stack = account.stack(unique('imported'));
  const flags = Object.entries(parameters).flatMap(([name, value]) => ['-p', `${name}=${value}`]);
  const diff = (...more) =>
    runCli(['diff', file(`${namespace}.yaml`, template), '--stack', stack.name, ...flags, ...more], env);
  const planned = await diff('--json');
  const { resources, differs } = JSON.parse(planned.stdout);
  expect([planned.code, differs]).toEqual([0, false]);
  const changes = resources.flatMap((resource) => resource.changes);
  expect(changes.filter(({ note, fields }) => note !== 'adopted' || fields.length > 0)).toEqual([]);
  // Each object, and the release.
  expect(changes).toHaveLength(objectsOf(template).length + 1);

  expect(await stack.create(parseTemplate(template, 'imported.yaml'), parameters)).toMatchObject({
    succeeded: true,
    reason: undefined,
  });
  expect(await snapshot(namespace)).toEqual(before);
  expect(await diff()).toMatchObject({ code: 0 });
  return before;
}

describe('a namespace in use', () => {
  let namespace = '';
  let result = { code: 0, stdout: '', stderr: '' };
  const kubectl = (...args) => h.kubectl([...args, '-n', namespace]);

  test('gives what people wrote, and says what it left out', async () => {
    namespace = await h.namespace('shop');
    await eventually(() => h.get(`/api/v1/namespaces/${namespace}/serviceaccounts/default`));
    await kubectl('apply', '-f', join(FIXTURES, 'shop.yaml'));
    await kubectl('rollout', 'restart', 'deploy/web');
    await kubectl('scale', 'deploy/worker', '--replicas=3');
    await kubectl('annotate', 'svc/web', 'mesh.example.com/port=15001', '--field-manager=mesh-injector');
    const values = ['auth.password=canary-in-values', 'seed=canary-rendered', 'size=2'].flatMap((one) => [
      '--set',
      one,
    ]);
    await h.helm(['install', 'cache', join(FIXTURES, 'chart'), '-n', namespace, ...values, '--set-string', 'tag=7']);
    const owned = { Namespace: namespace, Manifest: configMap('owned') };
    await succeeds(h.resource('Custom::KubeManifest', { logicalId: 'Other' }).create(owned));
    await kubectl('wait', '--for=condition=Complete', 'job/migrate');
    await kubectl('wait', '--for=jsonpath={.status.phase}=Bound', 'pvc/uploads');
    await kubectl('rollout', 'status', 'deploy/web');
    await eventually(
      async () => (await kubectl('get', 'pods', '-l', 'app=web', '-o', 'name')).split('\n').length === 2,
    );

    result = await imported(['--namespace', namespace, '--name', 'Shop']);
    expect(result.code).toBe(0);
    expect(labelsOf(objectsOf(result.stdout))).toEqual([
      'ConfigMap/settings',
      'CronJob/report',
      'DaemonSet/agent',
      'Deployment/web',
      'Deployment/worker',
      'HorizontalPodAutoscaler/worker',
      'Job/migrate',
      'NetworkPolicy/db',
      'PersistentVolumeClaim/uploads',
      'Pod/toolbox',
      'Service/db',
      'Service/web',
      'StatefulSet/db',
    ]);
    expect(result.stdout + result.stderr).not.toContain('canary');
    expect(result.stdout).not.toMatch(
      /status:|uid|nodePort|clusterIPs|volumeName|restartedAt|mesh\.example|terminationMessage|protocol|replicas:|kube-api/,
    );
    expect(result.stderr).toMatch(/Secret\/\S+\/keys: a Secret's content.*Secrets Manager/);
    expect(result.stderr).toMatch(/ConfigMap\/\S+\/owned: Other of stack/);
    expect(result.stderr).toMatch(/ConfigMap\/\S+\/snippets: .*--bundle/);
    expect(resourcesOf(result.stdout)).toMatchObject({
      ShopAutoscaled: { Properties: { IgnoreFields: ['/spec/replicas'] } },
      CacheRelease: { Type: 'Custom::HelmRelease', Properties: { Adopt: 'Required', Name: 'cache', Version: '1.2.3' } },
    });
  });

  test('convert cleans the output of kubectl get in the same way', async () => {
    const { child, result: converted } = startCli(['convert', '-', '--name', 'Shop']);
    child.stdin.end(await kubectl('get', 'all,cm,secret,pvc,sa,netpol,ep', '-o', 'yaml', '--show-managed-fields'));
    const sorted = (template) => objectsOf(template).sort((a, b) => (labelsOf([a]) < labelsOf([b]) ? -1 : 1));
    expect(sorted((await converted).stdout)).toEqual(sorted(result.stdout));
  });

  test.each([
    [['-l', 'tier=front'], ['Deployment/web', 'Service/web'], ['App']],
    [['-l', 'tier in (back)'], [], ['CacheRelease']],
    [
      ['db', 'release/cache'],
      ['NetworkPolicy/db', 'Service/db', 'StatefulSet/db'],
      ['App', 'CacheRelease'],
    ],
    [
      ['deploy/worker', 'pvc/data-db-0'],
      ['Deployment/worker', 'PersistentVolumeClaim/data-db-0'],
      ['App', 'AppAutoscaled'],
    ],
  ])('takes %j', async (args, objects, resources) => {
    const { stdout } = await imported(['-n', namespace, '--name', 'App', ...args]);
    expect([labelsOf(objectsOf(stdout)), Object.keys(resourcesOf(stdout))]).toEqual([objects, resources]);
  });

  test.each([
    [['deploy/absent'], 'There is no Deployment named absent'],
    [['deploy/cache'], 'Import that, as release/cache'],
    [['secret/keys'], 'never written out'],
    [['-l', 'a b c'], 'unable to parse requirement'],
    [['--context', 'absent'], 'has no context "absent"'],
    [['-n', 'absent'], 'Nothing is in the namespace absent'],
  ])('refuses %j in one line', async (args, message) => {
    const { code, stdout, stderr } = await imported(['-n', namespace, ...args]);
    expect([code, stdout, stderr.trim().split('\n')]).toEqual([1, '', [expect.stringContaining(message)]]);
  });

  test('is adopted with no change, once the credentials are supplied as it says', async () => {
    const credentials = {
      'web.api-token': 'canary-in-args',
      'web.DB_PASSWORD': 'canary "in" env',
      'web.DATABASE_URL': 'canary-in-url',
      'web.UPSTREAM': 'canary-in-secret',
      'settings.password': 'canary in a file',
      'cache.password': 'canary-in-values',
      'cache.seed': 'canary-rendered',
    };
    const asked = [...result.stderr.matchAll(/Supply it as "(.*)"/g)].map(([, key]) => key);
    expect(asked.sort()).toEqual(Object.keys(credentials).sort());
    const Name = /create-secret --name (\S+)/.exec(result.stderr)[1];
    const SecretString = JSON.stringify(credentials);
    await new SecretsManagerClient(h.aws.clientConfig).send(new CreateSecretCommand({ Name, SecretString }));
    const { repository } = await publish(join(FIXTURES, 'chart'));
    await expectAdoptedAsItIs(namespace, result.stdout, { CacheChartUrl: repository });

    const again = await imported(['-n', namespace]);
    expect([again.code, again.stderr]).toEqual([1, expect.stringMatching(/Nothing is left.*CacheRelease of stack/)]);
  });
});

test('what is not ready now is adopted without a wait, in both outputs', async () => {
  const namespace = await h.namespace();
  const chart = join(FIXTURES, 'chart');
  const values = (tag) => ['--set', `auth.password=,seed=,tag=${tag}`];
  await h.helm(['install', 'broken', chart, '-n', namespace, ...values('sandbox-crash')]);
  await h.kubectl(['create', 'deploy', 'web', '--image=web:sandbox-crash', '-n', namespace]);
  await h.kubectl(['create', 'configmap', 'fine', '-n', namespace]);

  const { stdout, stderr } = await imported(['-n', namespace, '--name', 'App']);
  expect(Object.values(resourcesOf(stdout)).map(({ Properties }) => Properties.Wait)).toEqual([false, false]);
  expect(stderr).toMatch(/Not ready now: Deployment\/\S+\/web, Deployment\/\S+\/broken\. Waiting is turned off/);
  const inCdk = async (...names) =>
    (await imported(['-n', namespace, '--to', 'cdk', ...names])).stdout.match(/wait: false/g);
  expect(await inCdk('deploy/web', 'release/broken')).toHaveLength(2);
  expect(await inCdk('cm/fine')).toBeNull();

  const BrokenChartUrl = (await publish(chart)).repository;
  const parameters = { ServiceToken: h.lambda.arnOf('gateway'), ClusterName: 'sandbox', BrokenChartUrl };
  const created = await account.stack(unique('unready')).create(parseTemplate(stdout, 'imported.yaml'), parameters);
  expect(created).toMatchObject({ succeeded: true, reason: undefined });
});

corpusTest('Online Boutique beside a chart is adopted with no change', async () => {
  const namespace = await h.namespace('boutique');
  await h.kubectl(['apply', '-n', namespace, '-f', BOUTIQUE]);
  await h.helm(['install', 'hello', 'templates/examples/charts/hello', '-n', namespace, '--set', 'replicas=2']);
  const { stdout, stderr } = await imported(['-n', namespace]);
  expect([objectsOf(stdout).length, stderr]).toEqual([35, expect.not.stringContaining('warning')]);
  const { archive } = await publish('templates/examples/charts/hello');
  const objects = await expectAdoptedAsItIs(namespace, stdout, { HelloChartUrl: archive });
  expect(Object.keys(objects).filter((label) => label.startsWith('Pod/'))).toHaveLength(14);
});

test("logs in through an exec plugin, and takes the first of KUBECONFIG's files as kubectl does", async () => {
  const namespace = await h.namespace();
  await h.kubectl(['create', 'configmap', 'only', '-n', namespace]);
  const { server, ca } = h.sandbox.description;
  file('login/ca.pem', ca);
  const plugin = file(
    'login/plugin.cjs',
    'const { apiVersion } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);' +
      'console.log(JSON.stringify({ apiVersion, status: { token: process.env.TOKEN } }));',
  );
  const user = (name, value) => {
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: [plugin] };
    return { name, user: { exec: { ...exec, env: [{ name: 'TOKEN', value }] } } };
  };
  const first = file('login/first', {
    'current-context': 'mine',
    clusters: [{ name: 'shop', cluster: { server, 'certificate-authority': 'ca.pem' } }],
    contexts: ['mine', 'expired'].map((name) => ({ name, context: { cluster: 'shop', user: name, namespace } })),
    users: [user('mine', adminToken)],
  });
  const second = file('second', { 'current-context': 'expired', users: [user('mine', 'old'), user('expired', 'old')] });
  const KUBECONFIG = [first, `${first}.absent`, second].join(':');
  expect(labelsOf(objectsOf((await imported([], { KUBECONFIG })).stdout))).toEqual(['ConfigMap/only']);
  expect((await imported(['--context', 'expired'], { KUBECONFIG })).stderr).toContain('rejects your credentials');
});
