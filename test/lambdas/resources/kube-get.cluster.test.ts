import { hash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { eventually, reasonOf, startHarness, succeeds, unique } from '../../support/index.ts';

const harness = await startHarness();
const { kube, resource } = harness;
const Namespace = await harness.namespace();
const core = `/api/v1/namespaces/${Namespace}`;
const read = (properties) => resource('Custom::KubeGet').create({ Namespace, ...properties });

async function make(plural, fields) {
  const name = unique('thing');
  await kube.call('POST', `${core}/${plural}`, { metadata: { name }, ...fields });
  return name;
}

test('returns what kubectl prints, as Ref, Value and ResponseKey, by any name of the kind', async () => {
  const name = await make('services', { spec: { ports: [80, 443].map((port) => ({ name: `p${port}`, port })) } });
  const JsonPath = '{.spec.clusterIP}:{.spec.ports[*].port}';
  const value = await harness.kubectl(['get', `svc/${name}`, '-n', Namespace, '-o', `jsonpath=${JsonPath}`]);
  for (const Name of [`svc/${name}`, `Service/${name}`, `services ${name}`]) {
    const answer = await succeeds(read({ Name, JsonPath, ResponseKey: 'Address' }));
    expect([answer.PhysicalResourceId, answer.Data]).toEqual([value, { Value: value, Address: value }]);
  }
  const role = await succeeds(
    read({ Name: 'clusterroles.rbac.authorization.k8s.io/system:node', JsonPath: '{.kind}' }),
  );
  expect(role.PhysicalResourceId).toBe('ClusterRole');
});

test('waits for the object, and then for its value', async () => {
  const [api, name] = [await harness.proxyApi(), unique('late')];
  const polls = (status) => api.requests.some((request) => request.path.endsWith(name) && request.status === status);
  const reading = read({ ...api.access, Name: `cm/${name}`, JsonPath: 'https://{.data.host}' });
  await eventually(() => polls(404));
  await kube.call('POST', `${core}/configmaps`, { metadata: { name }, data: { host: '' } });
  await eventually(() => polls(200));
  await kube.call('PATCH', `${core}/configmaps/${name}`, { data: { host: 'example.com' } });
  expect((await succeeds(reading)).PhysicalResourceId).toBe('https://example.com');
  expect(api.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
});

test.each([
  [1000, false, true],
  [1002, true, true],
  [6000, true, false],
])('a value of %i bytes has an MD5 Ref: %s, and fits as Value: %s', async (bytes, isHashed, fits) => {
  const value = 'é'.repeat(bytes / 2);
  const answer = await succeeds(
    read({ Name: `cm/${await make('configmaps', { data: { value } })}`, JsonPath: '{.data.value}' }),
  );
  expect(answer.PhysicalResourceId).toBe(isHashed ? `MD5-${hash('md5', value)}` : value);
  expect(answer.Data?.Value).toBe(fits ? value : undefined);
});

test("a Secret's value is only a NoEcho attribute", async () => {
  const password = btoa(unique('password'));
  const name = await make('secrets', { data: { password } });
  const answer = await succeeds(read({ Name: `secret/${name}`, JsonPath: '{.data.password}' }));
  expect(answer).toMatchObject({
    PhysicalResourceId: `${core}/secrets/${name}`,
    NoEcho: true,
    Data: { Value: password },
  });
  expect(harness.logs()).not.toContain(password);
});

test.each([
  [{ Name: 'cm/absent', JsonPath: '{.data.x}' }, /ConfigMap\/.*\/absent does not exist after 1s/],
  [{ Name: 'ns/default', JsonPath: '{.spec.x}' }, /Namespace\/default has no value at \{\.spec\.x\} after 1s/],
  [{ Name: 'gizmo/x', JsonPath: '{.spec}' }, /gizmo\/x: the cluster has no such kind/],
  [{ Name: 'ns/default', JsonPath: '{.spec[}' }, /JsonPath/i],
  [{ Name: 'cm/..', JsonPath: '{.kind}' }, /a name may not be/],
])('%j fails with its cause', async (properties, cause) => {
  expect(await reasonOf(read({ ...properties, Timeout: 0.6 }))).toMatch(cause);
});

test('Delete needs no cluster', async () => {
  const api = await harness.proxyApi();
  const get = resource('Custom::KubeGet');
  await succeeds(get.create({ ...api.access, Name: 'ns/default', JsonPath: '{.kind}' }));
  api.hook = () => 'reset';
  await succeeds(get.delete());
});

test("the Quick Start's forms work: a list by selector, escaped quotes, and a Timeout of 0", async () => {
  await make('configmaps', { metadata: { name: 'listed', labels: { app: 'listed' } }, data: { key: 'value' } });
  const JsonPath = '{.items[?(@.metadata.name==\\"listed\\")].data.key}';
  for (const Name of ['configmaps', 'cm -l app=listed']) {
    expect((await succeeds(read({ Name, JsonPath, Timeout: 0 }))).PhysicalResourceId).toBe('value');
  }
  expect(await reasonOf(read({ Name: 'cm -l app=other', JsonPath, Timeout: 0 }))).toMatch(/has no value at/);
});
