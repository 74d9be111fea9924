import { eventually, fails, newStackId, succeeds, unique } from '../../../support/index.ts';
import { claim, deployment, hook, SERVICE, startHelmHarness } from './support.ts';

const h = await startHelmHarness();
const BROKEN = { ...SERVICE, spec: { ports: [{ port: 99999 }] } };
const stranger = () => h.resource('Custom::HelmRelease', { stackId: newStackId() });

test.concurrent('another stack needs Adopt for a volume claim that was kept', async () => {
  const { resource, place, contents } = await h.release();
  const [Chart, other] = [h.chart([claim()]), stranger()];
  await succeeds(resource.create({ ...place, Chart }));
  await succeeds(resource.delete());
  await fails(other.create({ ...place, Chart, OnDelete: 'Delete' }), /app-data .*kept by.*Adopt/);
  await succeeds(other.delete());
  expect(await contents()).toEqual(['persistentvolumeclaim/app-data']);
});

test.concurrent('a failed Create that inherits a release does not remove its data', async () => {
  const { resource, place, contents } = await h.release();
  const other = stranger();
  await succeeds(resource.create({ ...place, Chart: h.chart([claim()]) }));
  await fails(other.create({ ...place, Chart: h.chart([claim(), BROKEN]), Adopt: true }), /99999/);
  await succeeds(resource.delete());
  await succeeds(other.delete());
  expect(await contents()).toEqual(['persistentvolumeclaim/app-data']);
});

test.concurrent('a hook may not delete a volume claim to make it again', async () => {
  const { resource, place, contents } = await h.release();
  const Chart = h.chart([claim({ 'helm.sh/hook': 'pre-install' })]);
  await succeeds(resource.create({ ...place, Chart }));
  await succeeds(resource.delete());
  await fails(resource.create({ ...place, Chart }), /app-data holds data, and a hook/);
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['persistentvolumeclaim/app-data']);
});

test.concurrent('a hook may not replace an object that was made by hand', async () => {
  const { resource, place, namespace, contents } = await h.release();
  await h.kubectl(['create', 'secret', 'generic', 'db', '--namespace', namespace]);
  const metadata = { name: 'db', annotations: { 'helm.sh/hook': 'pre-install' } };
  await fails(
    resource.create({ ...place, Chart: h.chart([{ apiVersion: 'v1', kind: 'Secret', metadata }]) }),
    /db already exists.*Adopt/,
  );
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['secret/db']);
});

test.concurrent.each([
  ['failed', [hook('post-install', 'job:sandbox-fail')], []],
  ['succeeded', [], ['persistentvolumeclaim/d-app-web-0']],
])("a StatefulSet's volume claims after a Create that %s", async (_name, more, left) => {
  const stack = h.stack();
  const { resource, place, contents, at } = await h.release({ stackId: stack.id });
  const volumeClaimTemplates = [{ metadata: { name: 'd' }, spec: claim().spec }];
  const set = { ...deployment(), kind: 'StatefulSet', spec: { ...deployment().spec, volumeClaimTemplates } };
  await resource.create({ ...place, Chart: h.chart([set, ...more]) });
  await eventually(() => h.get(at('persistentvolumeclaims', 'd-app-web-0')));
  stack.set('ROLLBACK_IN_PROGRESS');
  await succeeds(resource.delete());
  expect(await contents()).toEqual(left);
});

test.concurrent('a namespace stays for an object whose owner is outside it', async () => {
  const [Namespace, resource] = [unique('made'), h.resource('Custom::HelmRelease')];
  await succeeds(resource.create({ Chart: h.chart(), Namespace }));
  const { name, uid } = (await h.get('/api/v1/namespaces/default')).metadata;
  const metadata = { name: 'theirs', ownerReferences: [{ apiVersion: 'v1', kind: 'Namespace', name, uid }] };
  await h.kube.call('POST', `/api/v1/namespaces/${Namespace}/secrets`, { metadata });
  await succeeds(resource.delete());
  expect((await h.get(`/api/v1/namespaces/${Namespace}`)).status.phase).toBe('Active');
});

test.concurrent('a key that leaves stringData leaves the Secret', async () => {
  const { resource, place, at } = await h.release();
  const secret = (stringData) => h.chart([{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData }]);
  await succeeds(resource.create({ ...place, Chart: secret({ a: '1', b: '2' }) }));
  await succeeds(resource.update({ ...place, Chart: secret({ a: '1' }) }));
  expect(Object.keys((await h.get(at('secrets', 's'))).data)).toEqual(['a']);
});

test.concurrent('a chart that repeats an env name installs and upgrades', async () => {
  const { resource, place, at } = await h.release();
  const repeating = deployment();
  repeating.spec.template.spec.containers[0].env = ['1', '2'].map((value) => ({ name: 'A', value }));
  await succeeds(resource.create({ ...place, Chart: h.chart([repeating]) }));
  await succeeds(resource.update({ ...place, Chart: h.chart([repeating, SERVICE]) }));
  expect(
    (await h.get(at('deployments', 'app-web', '/apis/apps/v1'))).spec.template.spec.containers[0].env,
  ).toHaveLength(2);
});

test.concurrent('the rollback of an Update that changed nothing does not wait for what was missing before', async () => {
  const { resource, place, at } = await h.release();
  const properties = { ...place, Chart: h.chart([SERVICE]), TimeoutMinutes: 0.5 };
  await succeeds(resource.create(properties));
  await h.kube.call('DELETE', at('services', 'app-web'));
  await fails(resource.update({ ...properties, ValueYaml: '[' }), /ValueYaml/);
  await succeeds(resource.rollback());
});
