// A release beside other people's objects: hooks, pruning, and what Helm would do unasked.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';
import { fails, newStackId, nextSecond, succeeds, unique } from '../../../support/index.ts';
import { claim, deployment, hook, SERVICE, startHelmHarness } from './support.ts';

const h = await startHelmHarness();
const secret = (name, annotations = {}) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name, annotations } });
const hookSecret = (events) => secret('db', { 'helm.sh/hook': events });
const versionOf = async (path) => {
  const { uid, resourceVersion } = (await h.get(path)).metadata;
  return { uid, resourceVersion };
};

test.concurrent('a volume claim that the values turn into a hook is refused before Helm runs', async () => {
  const { resource, place, at, statuses } = await h.release();
  const template = JSON.stringify(claim('ANNOTATIONS')).replace('"ANNOTATIONS"', '{{ toJson .Values.annotations }}');
  const Chart = h.chart([template], { 'values.yaml': { annotations: {} } });
  await succeeds(resource.create({ ...place, Chart }));
  const { uid } = await versionOf(at('persistentvolumeclaims', 'app-data'));
  const ValueYaml = 'annotations: {helm.sh/hook: "pre-install,pre-upgrade"}';
  await fails(resource.update({ ...place, Chart, ValueYaml }), /app-data holds data, and a hook/);
  expect([await statuses(), (await versionOf(at('persistentvolumeclaims', 'app-data'))).uid]).toEqual([
    ['deployed'],
    uid,
  ]);
});

test.concurrent('a hook whose annotation is put together in the template is judged too', async () => {
  const { resource, place, namespace, at } = await h.release();
  await h.kubectl(['create', 'secret', 'generic', 'db', '--namespace', namespace]);
  const before = await versionOf(at('secrets', 'db'));
  const hidden = secret('db', { '{{ print `helm.sh/` `hook` }}': '{{ print `pre-` `install` }}' });
  await fails(resource.create({ ...place, Chart: h.chart([hidden]), Adopt: true }), /db already exists, and a hook/);
  await succeeds(resource.delete());
  expect(await versionOf(at('secrets', 'db'))).toEqual(before);
});

test.concurrent('delete and rollback hooks leave a hand-made Secret alone, and the other hooks still run', async () => {
  const { resource, place, namespace, at, contents } = await h.release();
  const Chart = h.chart([hookSecret('pre-delete,post-delete,pre-rollback'), hook('post-delete')]);
  await succeeds(resource.create({ ...place, Chart }));
  await h.kubectl(['create', 'secret', 'generic', 'db', '--namespace', namespace]);
  const before = await versionOf(at('secrets', 'db'));
  await fails(resource.update({ ...place, Chart: h.chart([{ ...SERVICE, spec: { ports: [{ port: 0 }] } }]) }), /port/);
  await succeeds(resource.rollback());
  await succeeds(resource.delete());
  expect([await versionOf(at('secrets', 'db')), await contents()]).toEqual([before, ['secret/db']]);
  expect((await h.get(at('events', '?fieldSelector=reason%3DSuccessfulCreate'))).items).toHaveLength(1);
});

test.concurrent("a hook never replaces the object of another release's hook", async () => {
  const { resource, place, helm } = await h.release();
  const Chart = h.chart([hookSecret('pre-install')]);
  await helm('install', 'theirs', Chart);
  await fails(
    resource.create({ ...place, Chart, Adopt: true, OnDelete: 'Delete' }),
    /Secret\/.*\/db belongs to the Helm release .*\/theirs/,
  );
});

test.concurrent('nor one that a release in another namespace made, or has made again', async () => {
  const [{ resource, place, namespace }, other] = [await h.release(), await h.release()];
  const shared = hookSecret('pre-install,pre-upgrade');
  const Chart = h.chart([{ ...shared, metadata: { ...shared.metadata, namespace } }]);
  await succeeds(resource.create({ ...place, Chart }));
  await nextSecond();
  await other.helm('install', 'theirs', Chart);
  await nextSecond();
  await other.helm('upgrade', 'theirs', Chart);
  const refusal = new RegExp(`db belongs to the Helm release ${other.namespace}/theirs`);
  await fails(resource.update({ ...place, Chart, Values: { a: 1 } }), refusal);
});

test.concurrent('Recreate deletes nothing of a release that it is only now adopting', async () => {
  const { resource, place, helm, at } = await h.release();
  const frozen = (value) => ({ ...secret('frozen'), immutable: true, stringData: { value } });
  await helm('install', 'app', h.chart([frozen('a')]));
  const { uid } = await versionOf(at('secrets', 'frozen'));
  const properties = { ...place, Chart: h.chart([frozen('b')]), Adopt: true, Recreate: true };
  await fails(resource.create(properties), /a rollback could not give it back/);
  expect((await versionOf(at('secrets', 'frozen'))).uid).toBe(uid);
});

test.concurrent.each(['4', '3'])(
  'with Helm %s, what an upgrade drops stays until the rest is ready',
  async (version) => {
    const own = await startHelmHarness();
    if (version === '3') own.redefine('helm', { env: { HELM_BIN: join(toolchainBin('checks'), 'helm') } });
    const { resource, place, at, contents } = await own.release();
    await succeeds(resource.create({ ...place, Chart: own.chart([secret('filled'), hook('pre-delete')]) }));
    await h.kube.call('PATCH', at('secrets', 'filled'), { stringData: { token: 'from a controller' } });
    const before = await h.get(at('secrets', 'filled'));
    const unready = {
      ...place,
      Chart: own.chart([SERVICE]),
      WaitFor: [{ For: 'condition=Never' }],
      TimeoutMinutes: 0.2,
    };
    await fails(resource.update(unready), /Never/);
    await succeeds(resource.rollback());
    const after = await h.get(at('secrets', 'filled'));
    expect([after.metadata.uid, after.data, after.metadata.annotations]).toEqual([
      before.metadata.uid,
      before.data,
      before.metadata.annotations,
    ]);
    expect(await h.get(at('services', 'app-web'))).toBeUndefined();
    await succeeds(resource.delete());
    expect(await contents()).toEqual([]);
  },
);

test.concurrent('an object that someone made again is not touched by the upgrade that drops it', async () => {
  const { resource, place, namespace, at } = await h.release();
  await succeeds(resource.create({ ...place, Chart: h.chart([secret('db')]) }));
  await h.kube.call('DELETE', at('secrets', 'db'));
  await h.kubectl(['create', 'secret', 'generic', 'db', '--namespace', namespace]);
  const before = await versionOf(at('secrets', 'db'));
  await succeeds(resource.update({ ...place, Chart: h.chart() }));
  expect(await versionOf(at('secrets', 'db'))).toEqual(before);
});

test.concurrent('workloads that are slower than one invocation see one random password', async () => {
  const own = await startHelmHarness({ timeoutSeconds: 20 });
  const { resource, place, at, statuses, helm } = await own.release();
  const random = { ...secret('password'), stringData: { password: '{{ randAlphaNum 16 }}' } };
  const api = await own.proxyApi();
  const Chart = own.chart([random, deployment('web:sandbox-slow-24'), hook('post-install')]);
  await succeeds(resource.create({ ...api.access, ...place, Chart }));
  const writes = api.requests.filter(({ isWrite, path }) => isWrite && path.includes('/secrets/password'));
  expect([writes.length, await statuses()]).toEqual([1, ['deployed']]);
  expect((await h.get(at('jobs', 'app-post-install', '/apis/batch/v1'))).status.succeeded).toBe(1);
  expect(JSON.parse(await helm('list', '--output=json'))).toMatchObject([{ name: 'app', status: 'deployed' }]);
});

test.concurrent('a release whose record nearly fills its Secret is deleted, with its hook and without its claim', async () => {
  const { resource, place, at, contents } = await h.release();
  const Chart = h.chart([claim(), hook('pre-delete')], { 'ballast.bin': randomBytes(777_000) });
  await succeeds(resource.create({ ...place, Chart }));
  const size = atob((await h.get(at('secrets', 'sh.helm.release.v1.app.v1'))).data.release).length;
  expect(2 ** 20 - size).toBeLessThan(10_000);
  await succeeds(resource.delete());
  expect(await contents()).toEqual(['persistentvolumeclaim/app-data']);
});

test.concurrent('Adopt: Required installs no second copy, and no empty volume', async () => {
  const { resource, place, helm, contents } = await h.release();
  await helm('install', 'app', h.chart());
  const [before, Adopt] = [await contents(), 'Required'];
  await fails(
    resource.create({ ...place, Name: 'ap', Chart: h.chart(), Adopt }),
    /\/ap does not exist, and Adopt is Required/,
  );
  await fails(resource.create({ ...place, Chart: h.chart([claim()]), Adopt }), /app-data does not exist/);
  expect(await contents()).toEqual(before);
});

test.concurrent('a nested stack that is made again finds the claim of a release with a generated name', async () => {
  const [Namespace, root, Chart] = [await h.namespace(), unique('root'), h.chart([claim()])];
  for (const suffix of ['1A2B3C4D5E6F', 'ZYXWVUTSRQPON']) {
    const stackId = newStackId(`${root}-Child-${suffix}`);
    const resource = h.resource('Custom::HelmRelease', { logicalId: 'Db', stackId });
    await succeeds(resource.create({ Namespace, Chart }));
    await succeeds(resource.delete());
  }
  expect((await h.get(`/api/v1/namespaces/${Namespace}/persistentvolumeclaims`)).items).toHaveLength(1);
});
