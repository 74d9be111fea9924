import { expect, test } from '@jest/globals';
import { stackNameLabel } from '../../../lambdas/state/names.ts';
import { defineWidgets } from '../../lambdas/kube/support/crds.ts';
import { eventually, unique } from '../../support/index.ts';
import { serveChart } from '../../support/small-chart.ts';
import { configMap, file, volumeClaim } from '../command.ts';
import { Chart, harness, newStack } from './support.ts';

const template = (image) => ({ metadata: { labels: { app: 'api' } }, spec: { containers: [{ name: 'api', image }] } });
const deployment = (image) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'api' },
  spec: { selector: { matchLabels: { app: 'api' } }, template: template(image) },
});

test.concurrent('it shows objects, diagnoses, what was kept and the logs, in nested stacks too', async () => {
  const { Namespace, api, stack, cli, resource, manifest, kubectl, deploy, status } = await newStack();
  const child = file(`${unique('child')}.json`, { Resources: { Api: manifest(deployment('api'), { Wait: true }) } });
  const resources = (...more) => ({
    Settings: manifest([configMap('settings'), ...more]),
    Web: resource('HelmRelease', { Name: 'web', Chart }),
    Nested: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: child } },
  });
  await deploy(resources(volumeClaim('data')));
  await deploy(resources());
  api.requests.length = 0;
  const healthy = await status();
  expect(api.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  expect(healthy).toMatchObject({
    code: 0,
    healthy: true,
    unwell: [],
    resources: [
      { resource: 'Nested/Api', objects: [{ object: `Deployment/${Namespace}/api` }] },
      { resource: 'Settings', objects: [{ object: `ConfigMap/${Namespace}/settings` }] },
      { resource: 'Web', objects: { 0: { object: `HelmRelease/${Namespace}/web` }, length: 4 } },
    ],
    kept: [{ object: `PersistentVolumeClaim/${Namespace}/data`, resource: 'Settings', why: 'it holds data' }],
    logGroups: ['/aws/lambda/gateway', '/aws/lambda/helm', '/aws/lambda/manifest'],
    selectors: expect.arrayContaining([`cfn-kube.io/stack-name=${stack.name}`]),
  });

  await kubectl('delete', 'events', '--all');
  await kubectl('delete', 'cm/settings');
  await kubectl('set', 'image', 'deploy/api', 'api=api:sandbox-missing');
  const { code, stdout } = await eventually(async () => {
    const result = await cli('status');
    return /ImagePull/.test(result.stdout) && result;
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/unready +Deployment\/.*\/api \(.*\): pod api-\S+ (ErrImagePull|ImagePullBackOff)/);
  expect(stdout).toMatch(/missing +ConfigMap\/.*\/settings/);
  expect(stdout).toMatch(/Kept\n +PersistentVolumeClaim\/.*\/data, by Settings/);
  expect(stdout).toMatch(/Not healthy: 2 of 6 objects.\n$/);
});

test.concurrent('it says what a running Create waits for, and what a resource that an update adds does', async () => {
  const { Namespace, manifest, kubectl, deploy, status } = await newStack();
  const First = manifest(configMap('first'), { WaitFor: [{ For: 'jsonpath={.data.go}=yes' }] });
  const waits = () =>
    eventually(async () => {
      const found = (await status()).resources.flatMap(({ waitingFor = [] }) => waitingFor);
      return found.length > 0 && found;
    });
  const creating = deploy({ First });
  expect(await waits()).toEqual([`ConfigMap/${Namespace}/first does not meet jsonpath={.data.go}=yes`]);
  await kubectl('patch', 'cm/first', '-p', '{"data": {"go": "yes"}}');
  await creating;

  const updating = deploy({ First, Second: manifest(deployment('api:sandbox-missing'), { Wait: true }) });
  expect(await waits()).toEqual([`Deployment/${Namespace}/api is not ready`]);
  await kubectl('set', 'image', 'deploy/api', 'api=api');
  await updating;
});

test.concurrent("the label finds a stack's objects, reaches no pod, and leaves with the claim", async () => {
  const { Namespace, stack, manifest, kubectl, deploy } = await newStack(`${unique('Long')}-${'x'.repeat(100)}-`);
  await harness.kubectl(['apply', '-n', Namespace, '-f', '-'], JSON.stringify(deployment('api')));
  const read = async (name) => JSON.parse(await kubectl('get', name, '-o', 'json'));
  const before = await read('deploy/api');
  const pod = template('job');
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'once' },
    spec: { template: { ...pod, spec: { ...pod.spec, restartPolicy: 'Never' } } },
  };
  await deploy({ App: manifest([deployment('api'), job], { Adopt: true }) });

  const selector = `cfn-kube.io/stack-name=${stackNameLabel(stack.id)}`;
  expect(await kubectl('get', 'deploy,rs,job,pod', '-l', selector, '-o', 'name')).toBe(
    'deployment.apps/api\njob.batch/once\n',
  );
  expect((await read('deploy/api')).spec).toEqual(before.spec);
  expect((await read('job/once')).metadata.labels).toMatchObject({ app: 'api', 'job-name': 'once' });
  await stack.delete();
  expect((await read('deploy/api')).metadata.labels).toBeUndefined();
});

test.concurrent('a custom object has the label only if the stack created it', async () => {
  const { Namespace, stack, manifest, deploy } = await newStack();
  const widgets = await defineWidgets(harness);
  await harness.kube.call('POST', widgets.path(Namespace, ''), widgets.object('adopted'));
  const labels = async (name) => (await harness.get(widgets.path(Namespace, name))).metadata.labels;
  for (const size of [1, 2]) {
    const objects = ['adopted', 'created'].map((name) => widgets.object(name, { size }));
    await deploy({ App: manifest(objects, { Adopt: true }) });
    expect(await labels('adopted')).toBeUndefined();
    expect(await labels('created')).toEqual({ 'cfn-kube.io/stack-name': stack.name });
  }
});

test.concurrent("a chart's object that is not waited for shows its health, and does not count", async () => {
  const { Namespace, resource, deploy, status } = await newStack();
  const metadata = { name: 'api', annotations: { 'cfn-kube.io/wait': 'false' } };
  const charts = await serveChart(harness, JSON.stringify({ ...deployment('api:sandbox-missing'), metadata }));
  try {
    await deploy({ Web: resource('HelmRelease', { Name: 'web', Chart: 'small', RepoUrl: charts.url }) });
    expect(await status()).toMatchObject({
      code: 0,
      unwell: [{ object: `Deployment/${Namespace}/api`, exempt: true }],
    });
  } finally {
    await charts.close();
  }
});
