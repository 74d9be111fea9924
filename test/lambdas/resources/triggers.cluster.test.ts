import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { succeeds, unique } from '../../support/index.ts';
import { deployment, startHelmHarness } from './helm-release/support.ts';

const h = await startHelmHarness();
const secrets = new SecretsManagerClient(h.aws.clientConfig);
const settings = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' }, data });

test.concurrent.each([
  ['KubeManifest', (value) => ({ Manifest: settings({ value }) })],
  ['HelmRelease', (value) => ({ Chart: h.chart([settings({ value: '{{ .Values.value }}' })]), Values: { value } })],
  ['KubePatch', (value) => ({ Name: 'configmap/settings', Patch: { data: { value } } })],
])('new Triggers on a %s put drift right, and roll out a rotated secret', async (type, propertiesWith) => {
  const [Namespace, secret, resource] = [await h.namespace(), unique('secret'), h.resource(`Custom::${type}`)];
  const path = `/api/v1/namespaces/${Namespace}/configmaps`;
  const value = async () => (await h.get(`${path}/settings`)).data.value;
  if (type === 'KubePatch') await h.kube.call('POST', path, settings({}));
  await secrets.send(new CreateSecretCommand({ Name: secret, SecretString: 'first-word' }));
  const properties = { Namespace, ...propertiesWith(`{{cfn-kube:secretsmanager:${secret}}}`) };
  await succeeds(resource.create({ ...properties, Triggers: 1 }));

  await h.kube.call('PATCH', `${path}/settings`, { data: { value: 'by hand' } });
  const repaired = { ...properties, Triggers: [2, '{{cfn-kube:secretsmanager:never-read}}'] };
  const { changes } = JSON.parse((await h.lambda.invoke('gateway', resource.planCall('diff', repaired))).payload);
  expect(changes).toMatchObject([{ object: `ConfigMap/${Namespace}/settings`, action: 'change' }]);
  await succeeds(resource.update(repaired));
  expect(await value()).toBe('first-word');

  await secrets.send(new PutSecretValueCommand({ SecretId: secret, SecretString: 'second-word' }));
  await succeeds(resource.update({ ...properties, Triggers: { rotated: 'today' } }));
  expect(await value()).toBe('second-word');
  expect(h.logs()).not.toContain('Triggers');
});

test.concurrent('new Triggers make a KubeGet read again', async () => {
  const [Namespace, resource] = [await h.namespace(), h.resource('Custom::KubeGet')];
  const path = `/api/v1/namespaces/${Namespace}/configmaps`;
  const properties = { Namespace, Name: 'configmap/settings', JsonPath: '{.data.value}' };
  await h.kube.call('POST', path, settings({ value: 'one' }));
  await succeeds(resource.create({ ...properties, Triggers: 1 }));
  await h.kube.call('PATCH', `${path}/settings`, { data: { value: 'two' } });
  expect((await succeeds(resource.update({ ...properties, Triggers: 2 }))).Data.Value).toBe('two');
});

test.concurrent("the manual's recipe restarts a chart's pods", async () => {
  const { resource, place, at } = await h.release();
  const Chart = h.chart([deployment()]);
  const rotation = (value) => {
    const Patch = { spec: { template: { metadata: { annotations: { rotation: value } } } } };
    return { ...place, Chart, Triggers: value, Patches: [{ Target: { Kind: 'Deployment' }, Patch }] };
  };
  await succeeds(resource.create(rotation(1)));
  await succeeds(resource.update(rotation(2)));
  const running = (await h.get(at('pods', ''))).items.filter(({ metadata }) => !metadata.deletionTimestamp);
  expect(running.map(({ metadata }) => metadata.annotations.rotation)).toEqual(['2']);
});
