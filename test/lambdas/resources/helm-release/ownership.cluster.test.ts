import { join } from 'node:path';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';
import { fails, newStackId, succeeds, unique } from '../../../support/index.ts';
import { claim, crd, hook, SERVICE, startHelmHarness } from './support.ts';

const h = await startHelmHarness();
const another = (ids) => h.resource('Custom::HelmRelease', ids);

test.concurrent.each([
  ['commits', 'renamed'],
  ['rolls back', 'original'],
])('a renamed logical id keeps its release when the update %s', async (_name, survivor) => {
  const stack = h.stack();
  const { resource: original, place, at, values, contents } = await h.release({ stackId: stack.id });
  const resources = { original, renamed: another({ stackId: stack.id }) };
  const Chart = h.chart([SERVICE]);
  await succeeds(original.create({ ...place, Chart, Values: { by: 'original' } }));
  const { uid } = (await h.get(at('services', 'app-web'))).metadata;
  await succeeds(resources.renamed.create({ ...place, Chart, Values: { by: 'renamed' } }));
  await (survivor === 'original' ? stack.rollBack() : stack.commit());
  await succeeds(resources[survivor === 'original' ? 'renamed' : 'original'].delete());
  stack.set('DELETE_IN_PROGRESS');
  expect([(await h.get(at('services', 'app-web'))).metadata.uid, await values()]).toEqual([uid, { by: survivor }]);
  await succeeds(resources[survivor].delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('a new Name replaces the release', async () => {
  const { resource, place, contents } = await h.release();
  const Chart = h.chart();
  await succeeds(resource.create({ ...place, Chart }));
  expect((await succeeds(resource.update({ ...place, Chart, Name: 'next' }))).PhysicalResourceId).toBe('next');
  await succeeds(resource.deleteReplaced('app'));
  expect((await contents()).filter((name) => !name.includes('next'))).toEqual([]);
});

test.concurrent.each(['commits', 'is reversed', 'is only deleted'])(
  'a new Namespace leaves exactly one release when the update %s',
  async (ending) => {
    const stack = h.stack();
    const [from, to] = [await h.release({ stackId: stack.id }), await h.release()];
    const { resource } = from;
    const Chart = h.chart();
    await succeeds(resource.create({ ...from.place, Chart }));
    const moved = (await succeeds(resource.update({ ...to.place, Chart }))).PhysicalResourceId;
    expect(moved).toMatch(/^app.+/);
    await (ending === 'commits' ? stack.commit() : stack.rollBack());
    if (ending === 'commits') await succeeds(resource.deleteReplaced('app'));
    else if (ending === 'is only deleted') await succeeds(resource.delete());
    else {
      expect((await succeeds(resource.rollback())).PhysicalResourceId).toBe('app');
      await succeeds(resource.deleteReplaced(moved));
    }
    const [kept, gone] = ending === 'commits' ? [to, from] : [from, to];
    expect([await kept.statuses(), await gone.contents()]).toEqual([['deployed'], []]);
  },
);

test.concurrent('a new StateNamespace takes the inventory along', async () => {
  const [{ resource, place, contents }, from, to] = [await h.release(), await h.release(), await h.release()];
  const Chart = h.chart();
  await succeeds(resource.create({ ...place, Chart, StateNamespace: from.namespace }));
  expect((await succeeds(resource.update({ ...place, Chart, StateNamespace: to.namespace }))).PhysicalResourceId).toBe(
    'app',
  );
  await succeeds(resource.delete());
  expect([await contents(), await from.contents(), await to.contents()]).toEqual([[], [], []]);
});

test.concurrent('a move that a ClusterRole would block fails before any change', async () => {
  const { resource, place, statuses } = await h.release();
  const name = unique('role');
  const Chart = h.chart([{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name } }]);
  const Namespace = unique('never');
  await succeeds(resource.create({ ...place, Chart }));
  const reason = new RegExp(`ClusterRole/${name} .*release ${place.Namespace}/app`);
  expect((await fails(resource.update({ ...place, Chart, Namespace }), reason)).PhysicalResourceId).toBe('app');
  await succeeds(resource.rollback());
  expect([await statuses(), await h.get(`/api/v1/namespaces/${Namespace}`)]).toEqual([['deployed'], undefined]);
  await succeeds(resource.delete());
});

test.concurrent('a release installed by hand is refused, and the rollback leaves it', async () => {
  const { resource, place, helm, contents } = await h.release();
  const Chart = h.chart();
  await helm('install', 'app', Chart);
  const before = await contents();
  await fails(resource.create({ ...place, Chart }), /app.*Adopt/);
  await succeeds(resource.delete());
  await succeeds(resource.delete({ PhysicalResourceId: 'app' }));
  expect(await contents()).toEqual(before);
});

test.concurrent('a release that was installed anew by hand is no longer ours', async () => {
  const { resource, place, helm, statuses } = await h.release();
  const Chart = h.chart();
  await succeeds(resource.create({ ...place, Chart }));
  await helm('uninstall', 'app');
  await helm('install', 'app', Chart);
  await fails(resource.update({ ...place, Chart, Values: { a: 1 } }), /Adopt/);
  await succeeds(resource.delete());
  expect(await statuses()).toEqual(['deployed']);
});

test.concurrent("another stack's release is refused by name, and moves with Adopt", async () => {
  const { resource, place, statuses, contents } = await h.release({ stackId: newStackId('first'), logicalId: 'App' });
  const [Chart, second] = [h.chart(), another({ stackId: newStackId() })];
  await succeeds(resource.create({ ...place, Chart }));
  await fails(second.create({ ...place, Chart }), /first.*Adopt/);
  await succeeds(second.delete());
  await succeeds(second.create({ ...place, Chart, Adopt: true }));
  await succeeds(resource.delete());
  expect(await statuses()).toEqual(['superseded', 'deployed']);
  await succeeds(second.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent.each([
  ['Protect', ['superseded', 'deployed']],
  ['Delete', []],
])('a release made by Helm 3 is adopted and upgraded; OnDelete %s leaves %j', async (OnDelete, left) => {
  const { resource, place, namespace, values, statuses } = await h.release();
  const Chart = h.chart([SERVICE]);
  await h.run(join(toolchainBin('checks'), 'helm'), ['install', 'app', Chart, '--set=old=1', '--namespace', namespace]);
  expect(
    (await succeeds(resource.create({ ...place, Chart, Values: { a: 1 }, Adopt: true, OnDelete }))).Data.Revision,
  ).toBe('2');
  expect(await values()).toEqual({ a: 1 });
  await succeeds(resource.delete());
  expect(await statuses()).toEqual(left);
});

test.concurrent('an adoption that fails gives the release back as it was', async () => {
  const { resource, place, helm, values, statuses } = await h.release();
  await helm('install', 'app', h.chart(), '--set=by=hand');
  const Chart = h.chart([{ ...SERVICE, spec: { ports: [{ port: 99999 }] } }]);
  await fails(resource.create({ ...place, Chart, Adopt: true, OnDelete: 'Delete' }), /99999/);
  await succeeds(resource.delete());
  expect([await values(), (await statuses()).at(-1)]).toEqual([{ by: 'hand' }, 'deployed']);
});

test.concurrent('an object that was made by hand needs Adopt, and outlives the release', async () => {
  const { resource, place, namespace, contents } = await h.release();
  await h.kubectl(['create', 'configmap', 'app-values', '--from-literal=chart=none', '--namespace', namespace]);
  await fails(resource.create({ ...place, Chart: h.chart() }), /ConfigMap\/.*\/app-values.*Adopt/);
  await succeeds(resource.delete());
  await succeeds(resource.create({ ...place, Chart: h.chart([SERVICE]), Adopt: true }));
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['configmap/app-values']);
});

test.concurrent('Retain leaves the release, and the same stack name and logical id take it back', async () => {
  const name = unique('stack');
  const { resource, place, statuses, contents } = await h.release({ stackId: newStackId(name), logicalId: 'App' });
  await succeeds(resource.create({ ...place, Chart: h.chart(), OnDelete: 'Retain' }));
  await succeeds(resource.delete());
  expect(await statuses()).toEqual(['deployed']);
  const again = another({ stackId: newStackId(name), logicalId: 'App' });
  await succeeds(again.create({ ...place, Chart: h.chart() }));
  await succeeds(again.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent.each([
  ['no hooks', []],
  ['delete hooks', [hook('pre-delete,post-delete')]],
])('with %s, a volume claim outlives the release, and a new install takes it back', async (_name, hooks) => {
  const { resource, place, at, contents } = await h.release();
  const Chart = h.chart([claim(), ...hooks]);
  await succeeds(resource.create({ ...place, Chart }));
  const { uid } = (await h.get(at('persistentvolumeclaims', 'app-data'))).metadata;
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['persistentvolumeclaim/app-data']);
  const { items } = await h.get(at('events', `?fieldSelector=involvedObject.uid%3D${uid}`));
  expect(items.map(({ reason }) => reason)).toContain('Kept');
  await succeeds(resource.create({ ...place, Chart, OnDelete: 'Delete' }));
  expect((await h.get(at('persistentvolumeclaims', 'app-data'))).metadata.uid).toBe(uid);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('an upgrade that drops a volume claim and CRDs keeps only what is in use', async () => {
  const { resource, place, namespace, at } = await h.release();
  const [used, unused] = [`${unique('g')}.example.com`, `${unique('g')}.example.com`];
  const exists = async (group) =>
    !!(await h.get(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`));
  await succeeds(resource.create({ ...place, Chart: h.chart([claim(), crd(used), crd(unused), SERVICE]) }));
  const widget = { apiVersion: `${used}/v1`, kind: 'Widget', metadata: { name: 'theirs' } };
  await h.kube.call('POST', `/apis/${used}/v1/namespaces/${namespace}/widgets`, widget);
  await succeeds(resource.update({ ...place, Chart: h.chart() }));
  expect([await exists(used), await exists(unused), await h.get(at('services', 'app-web'))]).toEqual([
    true,
    false,
    undefined,
  ]);
  await succeeds(resource.delete());
  expect((await h.get(at('persistentvolumeclaims', 'app-data'))).metadata.deletionTimestamp).toBeUndefined();
});

test.concurrent('annotations decide for single objects, and what another release took over is left', async () => {
  const { resource, place, at, contents } = await h.release();
  const map = (name, annotations) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, annotations } });
  const templates = [
    claim({ 'cfn-kube.io/on-delete': 'Delete' }),
    map('kept', { 'helm.sh/resource-policy': 'keep' }),
    map('retained', { 'cfn-kube.io/on-delete': 'Retain' }),
    map('taken'),
    hook('pre-delete'),
  ];
  await succeeds(resource.create({ ...place, Chart: h.chart(templates) }));
  await h.kube.call('PATCH', at('configmaps', 'taken'), {
    metadata: { annotations: { 'meta.helm.sh/release-name': 'x' } },
  });
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['configmap/kept', 'configmap/retained', 'configmap/taken']);
});

test.concurrent.each([
  ['failed', [{ ...SERVICE, spec: { ports: [{ port: 99999 }] } }]],
  ['succeeded', []],
])('the rollback of an Update that %s spares what it only adopted or took back', async (_name, more) => {
  const { resource, place, namespace, contents } = await h.release();
  const theirs = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'theirs' } };
  await h.kubectl(['create', 'configmap', 'theirs', '--namespace', namespace]);
  await succeeds(resource.create({ ...place, Chart: h.chart([claim()]) }));
  await succeeds(resource.update({ ...place, Chart: h.chart() }));
  await succeeds(resource.update({ ...place, Chart: h.chart(), OnDelete: 'Delete' }));
  const greedy = { ...place, Chart: h.chart([claim(), theirs, ...more]), OnDelete: 'Delete', Adopt: true };
  expect((await resource.update(greedy)).Status).toBe(more.length > 0 ? 'FAILED' : 'SUCCESS');
  await succeeds(resource.rollback());
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['configmap/theirs', 'persistentvolumeclaim/app-data']);
});

test.concurrent('an Update after a Create that wrote nothing gets a real id', async () => {
  const { resource, place, contents } = await h.release();
  await fails(resource.create({ ...place, Chart: `${h.repository.url}/gone.tgz` }), /404/);
  expect((await succeeds(resource.update({ ...place, Chart: h.chart() }))).PhysicalResourceId).toBe('app');
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('what a failed Create made is removed whole', async () => {
  const { resource, place, contents } = await h.release();
  const Chart = h.chart([claim(), { ...SERVICE, spec: { ports: [{ port: 99999 }] } }]);
  await fails(resource.create({ ...place, Chart }), /99999/);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('a Delete names a finalizer that holds it up, and can be tried again', async () => {
  const { resource, place, at, contents } = await h.release();
  await succeeds(resource.create({ ...place, Chart: h.chart() }));
  const setFinalizers = (finalizers) =>
    h.kube.call('PATCH', at('configmaps', 'app-values'), { metadata: { finalizers } });
  await setFinalizers(['example.com/hold']);
  const ResourceProperties = { ...resource.properties, TimeoutMinutes: '0.05' };
  await fails(resource.delete({ ResourceProperties }), /app-values.*example\.com\/hold/);
  await setFinalizers([]);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('a Delete with a made-up id removes the release, and a late Create does not bring it back', async () => {
  const { resource, place, contents } = await h.release();
  await succeeds(resource.create({ ...place, Chart: h.chart() }));
  const create = resource.lastEvent;
  const requestedAt = new Date(Date.now() - 5000);
  await succeeds(resource.delete({ PhysicalResourceId: 'stack-Release-1A2B3C4D5E6F' }));
  await h.send(create, { requestedAt });
  expect(await contents()).toEqual([]);
});
