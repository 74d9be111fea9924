// These faults would reach other tests, so they get a second cluster.
import { afterAll, expect, test } from '@jest/globals';
import { startSandbox } from '../../cli/sandbox/index.ts';
import { afterWrite, createHarness, eventually, succeeds, unique } from '../support/index.ts';
import { configMap, scenario } from './scenario.ts';

const sandbox = await startSandbox();
const own = await createHarness(sandbox);
afterAll(() => own.stop().then(sandbox.stop));

test.each([
  ['has an object of the same name', false],
  ['was restored from a backup of the old one', true],
])('Delete touches nothing in a new cluster that has the old name and %s', async (_name, isRestored) => {
  const { h, resource, declaring, Namespace } = await scenario();
  const properties = { ClusterName: unique('reborn'), StateNamespace: Namespace, ...declaring('a') };
  await succeeds(resource.create(properties));

  const path = `/api/v1/namespaces/${Namespace}/configmaps`;
  const backup = (await h.get(`${path}?fieldSelector=metadata.name!=kube-root-ca.crt`)).items;
  await own.kube.call('POST', '/api/v1/namespaces', { metadata: { name: Namespace } });
  for (const object of isRestored ? backup : [configMap('a')]) {
    await own.kube.call('POST', path, { ...object, metadata: { ...object.metadata, resourceVersion: undefined } });
  }
  const api = await own.proxyApi();
  sandbox.addClusterName(properties.ClusterName);
  h.aws.clusterOverrides.set(properties.ClusterName, { endpoint: api.url, ca: sandbox.description.ca });

  await succeeds(resource.delete());
  expect(await own.get(`${path}/a`)).toBeDefined();
  expect(api.requests.length).toBeGreaterThan(0);
  // An Event that records the Delete changes nothing, and expires.
  expect(
    api.requests.filter((call) => call.isWrite && !call.path.includes('/events')).map((call) => call.path),
  ).toEqual([]);
});

test('a request outlasts a restart of the API server', async () => {
  const Namespace = await own.namespace();
  let restart: Promise<void> | undefined;
  const api = await own.proxyApi(
    afterWrite(2, () => {
      restart = sandbox.restartApiServer(1000);
    }),
  );
  const Manifest = Array.from({ length: 40 }, (_, index) => configMap(`map-${index}`));
  await succeeds(own.resource().create({ ...api.access, Namespace, Manifest }));
  expect(restart).toBeDefined();
  await restart;
  expect((await own.get(`/api/v1/namespaces/${Namespace}/configmaps?labelSelector=test`)).items).toHaveLength(40);
});

test("a Namespace goes with the stack's own API, though that never answered", async () => {
  const [name, group, resource] = ['own-api', 'own.example.com', own.resource()];
  const spec = { group, version: 'v1', groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true };
  const Manifest = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    {
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: `v1.${group}` },
      spec: { ...spec, service: { namespace: name, name: 'absent' } },
    },
  ];
  await succeeds(resource.create({ Manifest }));
  await eventually(async () => (await own.kube.request('GET', `/apis/${group}/v1`)).status === 503);
  await succeeds(resource.delete());
  expect(await own.get(`/api/v1/namespaces/${name}`)).toBeUndefined();
});

test('a broken aggregated API fails only what needs it', async () => {
  const Namespace = await own.namespace();
  const services = '/apis/apiregistration.k8s.io/v1/apiservices';
  const [group, version] = ['broken.example.com', 'v1'];
  const backend = { service: { namespace: Namespace, name: 'absent' }, insecureSkipTLSVerify: true };
  const spec = { group, version, groupPriorityMinimum: 100, versionPriority: 100, ...backend };
  await own.kube.call('POST', services, { metadata: { name: `${version}.${group}` }, spec });
  await eventually(async () => (await own.kube.request('GET', `/apis/${group}/${version}`)).status === 503);

  const resource = own.resource();
  await succeeds(resource.create({ Namespace, Manifest: configMap('a') }));
  const read = await own.resource('Custom::KubeGet').create({ Namespace, Name: 'cm/a', JsonPath: '{.data.name}' });
  expect(read).toMatchObject({ Status: 'SUCCESS', PhysicalResourceId: 'a' });
  await succeeds(resource.delete());
  expect(await own.get(`/api/v1/namespaces/${Namespace}/configmaps/a`)).toBeUndefined();

  // What that API has in a namespace cannot be known, and Kubernetes would never finish deleting it.
  const space = own.resource();
  await succeeds(space.create({ Manifest: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'unknowable' } } }));
  await succeeds(space.delete());
  const { items } = await own.get('/api/v1/namespaces/default/events?fieldSelector=involvedObject.name=unknowable');
  expect(items[0].message).toContain(`the API ${group}/${version} does not answer`);

  const Manifest = { apiVersion: `${group}/${version}`, kind: 'Widget', metadata: { name: 'w' } };
  const needy = await own.resource().create({ Namespace, Manifest, TimeoutMinutes: 0.03 });
  expect(needy).toMatchObject({ Status: 'FAILED', Reason: expect.stringContaining(group) });
});
