import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { fails, newStackId, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath, deployment, job, namespace, volumeClaim, widgets } from './objects.ts';

const h = await startHarness();
const ns = await h.namespace();
const holding = (Manifest, more = {}) => ({ Namespace: ns, Manifest, ...more });
const stored = async (Manifest) => h.get((await succeeds(h.resource().create(holding(Manifest)))).PhysicalResourceId);
const named = (kind, apiVersion, rest) => ({ apiVersion, kind, metadata: { name: unique('x') }, ...rest });

test('a NetworkPolicy keeps `from`, and a LimitRange keeps `default`', async () => {
  const ingress = [
    { from: [{ podSelector: { matchLabels: { app: 'web' } } }], ports: [{ port: 5432, protocol: 'TCP' }] },
  ];
  expect(
    (await stored(named('NetworkPolicy', 'networking.k8s.io/v1', { spec: { podSelector: {}, ingress } }))).spec.ingress,
  ).toEqual(ingress);
  const limits = [{ type: 'Container', default: { cpu: '500m' } }];
  expect((await stored(named('LimitRange', 'v1', { spec: { limits } }))).spec.limits).toMatchObject(limits);
});

test('in map form an annotation stays a string and a port becomes a number', async () => {
  const annotations = { 'service.beta.kubernetes.io/aws-load-balancer-internal': 'true' };
  const service = await stored({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'sql', annotations },
    spec: { ports: [{ port: 1433 }] },
  });
  expect(service.metadata.annotations).toMatchObject(annotations);
  expect(service.spec.ports[0].port).toBe(1433);
});

test('text arrives byte for byte', async () => {
  const Corefile = '.:53 {\n    kubernetes cluster.local {\n      pods insecure\n    }\n}STUBDOMAINS\n';
  const block = Corefile.replace(/^(?=.)/gm, '    ');
  expect(
    (await stored(`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dns}\ndata:\n  Corefile: |\n${block}`)).data,
  ).toEqual({ Corefile });
  const odd = { key: 'del \x7f nel \x85 ls \u2028 bom \ufeff emoji \u{1f600} slash \\/ tab \t' };
  expect((await stored(configMap('odd', odd))).data).toEqual(odd);
});

test('a custom object, its CRD and its Namespace, in that order, go in with one Create', async () => {
  const own = unique('own');
  const { crd, widget } = widgets();
  const created = await stored([widget('w', { namespace: own }, { size: 3, code: '007' }), crd, namespace(own)]);
  expect(created.spec).toEqual({ size: 3, code: '007' });
});

test('Ref and the attributes name the objects', async () => {
  const answer = await succeeds(h.resource().create(holding([configMap('one'), configMap('two')])));
  const { uid, resourceVersion } = (await h.get(corePath(ns, 'configmaps', 'one'))).metadata;
  const selfLink = `/api/v1/namespaces/${ns}/configmaps/one`;
  expect(answer.PhysicalResourceId).toBe(selfLink);
  expect(answer.Data).toEqual({
    name: 'one',
    namespace: ns,
    uid,
    resourceVersion,
    selfLink,
    ConfigMap0: 'one',
    ConfigMap1: 'two',
  });
});

test('generated names are valid for any stack name, and the same on a duplicate event and an update', async () => {
  const resource = h.resource(undefined, { stackId: newStackId(`My-Stack-${'X'.repeat(119)}`) });
  const nameless = (key) =>
    holding([configMap(undefined, { key }), configMap(undefined), configMap(undefined, {}, { generateName: 'own-' })]);
  const { Data } = await succeeds(resource.create(nameless('a')));
  expect(Data.name).toMatch(/^cfn-my-stack-x{30}-[0-9a-f]{8}$/);
  expect(Data.ConfigMap1).not.toBe(Data.name);
  expect(Data.ConfigMap2).toMatch(/^own-[0-9a-f]{8}$/);
  expect((await succeeds(h.send(resource.lastEvent))).Data).toEqual(Data);
  expect((await succeeds(resource.update(nameless('b')))).Data).toMatchObject({ name: Data.name, uid: Data.uid });
});

test('an unchanged object is not written, and an edit by hand is put right', async () => {
  const api = await h.proxyApi();
  const resource = h.resource();
  const properties = holding([configMap('calm'), configMap('edited')], api.access);
  await succeeds(resource.create(properties));
  await h.kubectl(['patch', 'configmap', 'edited', '-n', ns, '-p', '{"data":{"key":"by hand"}}']);
  api.requests.length = 0;
  await succeeds(resource.update({ ...properties, TimeoutMinutes: 5 }));
  const written = api.requests
    .filter(({ isWrite, path }) => isWrite && path.includes(ns))
    .map(({ url }) => url.pathname);
  // The first is its page in the journal.
  expect(written).toEqual([`/api/v1/namespaces/${ns}/secrets`, corePath(ns, 'configmaps', 'edited')]);
  expect((await h.get(written[1])).data.key).toBe('value');
});

test('a misspelt field fails at once, before anything of its stage is written', async () => {
  const resource = h.resource();
  await fails(
    resource.create(holding([configMap('good'), { ...configMap('bad'), dataa: {} }])),
    new RegExp(`^ConfigMap/${ns}/bad.*dataa`),
  );
  expect(await h.get(corePath(ns, 'configmaps', 'good'))).toBeUndefined();
  await succeeds(resource.delete());
});

test('a key removed from stringData leaves the Secret', async () => {
  const secret = (stringData) => holding({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData });
  const resource = h.resource();
  await succeeds(resource.create(secret({ user: 'admin', old: 'gone soon' })));
  await succeeds(resource.update(secret({ user: 'admin' })));
  expect((await h.get(resource.physicalId)).data).toEqual({ user: btoa('admin') });
});

test('repeated env names and ports, which kubectl accepts, are stored as written', async () => {
  const env = (last) => [
    { name: 'PATH', value: '/bin' },
    { name: 'PATH', value: last },
  ];
  const ports = [
    { name: 'a', containerPort: 80, protocol: 'TCP' },
    { name: 'b', containerPort: 80, protocol: 'TCP' },
  ];
  const resource = h.resource();
  const container = async () => (await h.get(resource.physicalId)).spec.template.spec.containers[0];
  await succeeds(resource.create(holding(deployment('twice', { container: { env: env('$(PATH):/opt'), ports } }))));
  expect(await container()).toMatchObject({ env: env('$(PATH):/opt'), ports });
  await succeeds(resource.update(holding(deployment('twice', { container: { env: env('/usr'), ports } }))));
  expect(await container()).toMatchObject({ env: env('/usr'), ports });
  await succeeds(resource.update(holding(deployment('twice'))));
  expect(Object.keys(await container())).not.toEqual(expect.arrayContaining(['env']));
});

test('IgnoreFields leaves replicas alone, whether or not an autoscaler has changed them', async () => {
  const resource = h.resource();
  const web = (image, replicas) =>
    holding(deployment('scaled', { image, replicas }), { IgnoreFields: ['/spec/replicas'] });
  const state = async () => {
    const { spec } = await h.get(resource.physicalId);
    return [spec.template.spec.containers[0].image, spec.replicas];
  };
  await succeeds(resource.create(web('web:1', 2)));
  await succeeds(resource.update(web('web:2', 9)));
  expect(await state()).toEqual(['web:2', 2]);
  await h.kubectl(['scale', 'deployment/scaled', '-n', ns, '--replicas=3']);
  await succeeds(resource.update(web('web:3', 2)));
  expect(await state()).toEqual(['web:3', 3]);
});

const storageClass = (name, type) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  metadata: { name },
  provisioner: 'example.com/disk',
  parameters: { type },
});

test.each([
  ['spec.template', (name, version) => job(name, `task:${version}`)],
  ['parameters', storageClass],
])('a change to the immutable %s fails naming Recreate, and works with it', async (field, make) => {
  const name = unique('fixed');
  const resource = h.resource();
  const { Data } = await succeeds(resource.create(holding(make(name, 'a'))));
  await fails(resource.update(holding(make(name, 'b'))), new RegExp(`${name}: ${field} is immutable.*Recreate`));
  expect((await succeeds(resource.update(holding(make(name, 'a'), { Recreate: true })))).Data.uid).toBe(Data.uid);
  expect((await succeeds(resource.update(holding(make(name, 'b'), { Recreate: true })))).Data.uid).not.toBe(Data.uid);
  await succeeds(resource.delete());
});

test('Recreate deletes neither a volume claim nor an object whose successor is invalid', async () => {
  const resource = h.resource();
  const [data, task] = [volumeClaim('data'), job('task')];
  await succeeds(resource.create(holding([data, task], { Recreate: true })));
  const uids = () => h.kubectl(['get', 'pvc/data', 'job/task', '-n', ns, '-o', 'jsonpath={.items[*].metadata.uid}']);
  const before = await uids();
  const widened = { ...data, spec: { ...data.spec, accessModes: ['ReadWriteMany'] } };
  await fails(
    resource.update(holding([widened, task], { Recreate: true })),
    /Recreate will not delete it because it holds data/,
  );
  await fails(resource.update(holding([data, job('task', '')], { Recreate: true })), /image: Required/);
  expect(await uids()).toBe(before);
});

test('a gzipped Url is applied only when it matches Sha256', async () => {
  const bytes = gzipSync(JSON.stringify(configMap('pinned')));
  const Url = `s3://${unique('manifests')}/app.json.gz`;
  await h.sandbox.putObject(Url, bytes);
  await fails(
    h.resource().create({ Namespace: ns, Url, Sha256: '0'.repeat(64) }),
    new RegExp(`has the SHA-256 ${hash('sha256', bytes)}`),
  );
  expect(
    (await succeeds(h.resource().create({ Namespace: ns, Url, Sha256: hash('sha256', bytes).toUpperCase() }))).Data
      .name,
  ).toBe('pinned');
});

test.each([
  ['a name that climbs', configMap('../secrets/x'), /a name may not/],
  ['a namespace that climbs', configMap('x', {}, { namespace: '..' }), /a name may not/],
  ['an apiVersion that is a path', { ...configMap('x'), apiVersion: 'v1/../../version' }, /apiVersion/],
  [
    'a retired apiVersion',
    { ...deployment('x'), apiVersion: 'extensions/v1beta1' },
    /does not serve Deployment in extensions\/v1beta1/,
  ],
])('%s is refused, and its rollback completes', async (_, Manifest, reason) => {
  const resource = h.resource();
  await fails(resource.create(holding(Manifest)), reason);
  await succeeds(resource.delete());
});

test('a near miss of a property fails, and a stray is logged by name alone', async () => {
  await fails(h.resource().create({ Manifests: configMap('x') }), /Manifests: did you mean Manifest\?/);
  await fails(h.resource().create(holding(configMap('x'), { HttpProxy: 'http://proxy' })), /Custom::KubePatch/);
  await succeeds(h.resource().create(holding(configMap('stray'), { BuildNumber: 'value-of-a-stray' })));
  expect(h.logs()).toContain('BuildNumber');
  expect(h.logs()).not.toContain('value-of-a-stray');
});

test("a Secret's value that is part of a name does not hide that name in a failure", async () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'account' }, stringData: { user: 'admin' } };
  await fails(
    h.resource().create(holding([secret, deployment('admin-ui', { image: '' })])),
    /^Deployment\/.*\/admin-ui: /,
  );
});
