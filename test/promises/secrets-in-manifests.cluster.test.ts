import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, expect, test } from '@jest/globals';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { afterWrite, reasonOf, stringified, succeeds, unique } from '../support/index.ts';
import { startCanaryWatch } from './canary.ts';

const { harness, Namespace, common, canary, secretReference, parameterReference, leaks } = await startCanaryWatch();
const { resource, sandbox } = harness;
const files = new Map();
const server = await listen(
  respondWith(({ url }) => files.get(url.split('?')[0]) ?? { status: 403, body: `${url} is refused` }),
);
afterAll(() => server.close());
afterEach(async () => expect(await leaks()).toEqual([]));

const object = (kind, fields, metadata = {}) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name: unique('thing'), ...metadata },
  ...fields,
});
const stored = async ({ metadata }) =>
  (await harness.get(`/api/v1/namespaces/${Namespace}/secrets/${metadata.name}`)).data;
const plan = async (Plan, Request) => (await harness.lambda.invoke('gateway', { Plan, Request })).payload;
const textSecret = (body) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${unique('thing')}}\n${body}`;

/** A Create that must fail, and its rollback. */
async function failing(properties, type) {
  const doomed = resource(type);
  const reason = await reasonOf(doomed.create({ ...common, ...properties }));
  await doomed.delete();
  return reason;
}

test('the search finds a canary that is planted, plain or inside base64', async () => {
  const planted = canary();
  await succeeds(
    resource().create({
      ...common,
      Manifest: object('ConfigMap', { data: { x: btoa(`a${planted}`) } }, { name: planted }),
    }),
  );
  writeFileSync(join(harness.lambda.invocations.at(-1).tmpFolder, 'planted'), btoa(`ab${planted}`));
  const places = (await leaks()).map((leak) => leak.split(':')[0]);
  expect(places).toEqual(expect.arrayContaining(['responses', 'results', 'stored state', 'temporary files']));
});

test('a PEM goes through a reference right into the cluster, and a forced failure shows it nowhere', async () => {
  const pem = `-----BEGIN PRIVATE KEY-----\n${canary()}+/=\n${canary()}\n-----END PRIVATE KEY-----\n`;
  const [reference, api, manifest] = [await secretReference(pem), await harness.proxyApi(), resource()];
  const secret = object('Secret', { stringData: { 'tls.key': reference } });
  // A worker that dies on the way, so that the step is run again from a checkpoint.
  api.hook = afterWrite(2, () => harness.lambda.kill('manifest'));
  const properties = { ...common, ...api.access, Manifest: JSON.stringify(secret) };
  await succeeds(manifest.create(properties));
  expect(atob((await stored(secret))['tls.key'])).toBe(pem);

  const invalid = object('ConfigMap', {}, { labels: { key: reference } });
  expect(await reasonOf(manifest.update({ ...properties, Manifest: [secret, invalid] }))).toContain('metadata.labels');
  await succeeds(manifest.rollback());
  const readers = [];
  const stop = harness.aws.observe(({ service }) => readers.push(service));
  await succeeds(manifest.delete());
  stop();
  expect(readers).not.toContain('secretsmanager');
});

test.each([
  ['an unknown field', (value) => object('Secret', { stringData: { value }, typo: 'x' })],
  ['data that is not base64', (value) => object('Secret', { data: { value: `${value}!` } })],
  ['an invalid key', (value) => object('Secret', { data: { 'bad key': btoa(value) } })],
  ['a value that is a map', (value) => object('Secret', { stringData: { value: { nested: value } } })],
  ['data that is text', (value) => object('Secret', { data: value })],
  [
    'a broken Docker login',
    (value) => object('Secret', { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': value } }),
  ],
  ['no apiVersion', (value) => ({ kind: 'Secret', stringData: { value } })],
  ['an unclosed quote', (value) => textSecret(`stringData: {value: "${value}}`)],
  ['a value that reads as an alias', (value) => textSecret(`stringData:\n  value: *${value}`)],
  ['a value that reads as a tag', (value) => textSecret(`stringData:\n  value: !!int ${value}`)],
  ['broken JSON', (value) => `{"kind": "Secret", "stringData": {"value": ${value}, }`],
])('a Secret with %s fails without showing its data', async (_name, secretWith) => {
  expect(await failing({ Manifest: secretWith(canary()) })).not.toContain('Unexpected error');
});

test("an immutable Secret's old and new data stay out of its diff, its drift and its failed update", async () => {
  const [secret, manifest] = [object('Secret', { immutable: true, stringData: { value: canary() } }), resource()];
  await succeeds(manifest.create({ ...common, Manifest: secret }));
  expect(
    await reasonOf(manifest.update({ ...common, Manifest: { ...secret, stringData: { value: canary() } } })),
  ).toContain('immutable');
  const ResourceProperties = stringified({ ...manifest.properties, Recreate: true });
  expect(await plan('diff', { ...manifest.lastEvent, ResourceProperties })).toContain('(secret)');
  await plan('drift', manifest.lastEvent);
  await succeeds(manifest.delete());
});

test.each([
  ['a port', (value) => object('Service', { spec: { ports: [{ port: value }] } })],
  ['a name', (value) => object('ConfigMap', {}, { name: value })],
  ['a kind', (value) => object(value, {})],
])('a reference used as %s is not shown', async (_name, objectWith) => {
  await failing({ Manifest: objectWith(await parameterReference(canary())), TimeoutMinutes: 0.02 });
});

test('a reference that keeps a pod from starting stays out of the diagnosis and the diff', async () => {
  const image = `${await secretReference(canary())}:sandbox-missing`;
  const pod = object('Pod', { spec: { containers: [{ name: 'web', image }], terminationGracePeriodSeconds: 0 } });
  const manifest = resource();
  const namespace = await harness.namespace('pods');
  const properties = { ...common, Namespace: namespace, Manifest: pod, Wait: true, TimeoutMinutes: 0.04 };
  expect(await reasonOf(manifest.create(properties))).toContain('is not ready');
  await succeeds(manifest.delete({ ResourceProperties: { ...manifest.properties, TimeoutMinutes: '1' } }));
  expect(await plan('diff', { ...manifest.lastEvent, RequestType: 'Create', PhysicalResourceId: undefined })).toContain(
    '(secret)',
  );
});

test.each(['KubeManifest', 'KubePatch'])(
  'the diff of a %s does not show what an earlier reference gave',
  async (type) => {
    const namespace = await harness.namespace('plain');
    const account = object('ServiceAccount', {});
    if (type === 'KubePatch')
      await harness.kube.call('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, account);
    const declaring = (value) => {
      const metadata = { ...account.metadata, annotations: { value } };
      const own =
        type === 'KubePatch'
          ? { Name: `sa/${metadata.name}`, Patch: { metadata } }
          : { Manifest: { ...account, metadata } };
      return { ...common, ClusterName: 'sandbox', Namespace: namespace, ...own };
    };
    const deployed = resource(`Custom::${type}`);
    await succeeds(deployed.create(declaring(await secretReference(canary()))));
    const request = { ...deployed.lastEvent, PhysicalResourceId: deployed.physicalId };
    const update = { ...request, RequestType: 'Update', OldResourceProperties: deployed.properties };
    for (const value of ['plain', await secretReference(canary())]) {
      expect(await plan('diff', { ...update, ResourceProperties: declaring(value) })).toContain('annotations.value');
    }
    expect(await plan('diff', { ...request, RequestType: 'Delete' })).toContain(account.metadata.name);
  },
);

test('what a Secret holds never masks our own words', async () => {
  const taken = object('ConfigMap', {});
  await harness.kube.call('POST', `/api/v1/namespaces/${Namespace}/configmaps`, taken);
  const reasonBeside = (stringData) => failing({ Manifest: [object('Secret', { stringData }), taken] });
  const withoutLogs = (reason) => reason.replace(/ Logs: .*/, '');
  const plain = withoutLogs(await reasonBeside({}));
  expect(plain).toContain('Set Adopt: true to take it over');
  const stringData = { SSL: 'true', a: 'Adopt', b: 'already exists', c: 'ready', d: 'ConfigMap', e: 'over' };
  expect(withoutLogs(await reasonBeside(stringData))).toBe(plain);
});

test('a reference in a downloaded manifest stays text', async () => {
  const reference = await secretReference(canary());
  const secret = object('Secret', { stringData: { value: reference } });
  files.set('/manifest', { status: 200, body: JSON.stringify(secret) });
  await succeeds(resource().create({ ...common, Url: `${server.url}/manifest?X-Amz-Signature=${canary()}` }));
  expect(atob((await stored(secret)).value)).toBe(reference);
});

test('signed URLs, URL passwords and a URL that is a secret are not shown when the download fails', async () => {
  files.set('/broken', { status: 200, body: 'a: [' });
  const urls = [
    `${server.url}/refused?sig=${canary()}`,
    `${server.url.replace('//', `//me:${canary()}@`)}/broken?anything=${canary()}`,
    await secretReference(`${server.url}/${canary()}/refused`),
  ];
  for (const Url of urls) expect(await failing({ Url })).toMatch(/HTTP 403|line \d/);
});

test('stray and misspelt properties are named, never quoted', async () => {
  const Manifest = object('ConfigMap', {});
  await succeeds(resource().create({ ...common, Manifest, DatabasePassword: canary() }));
  expect(harness.logs()).toContain('DatabasePassword');
  expect(await failing({ Manifests: canary(), OnDelete: canary(), Url: canary() })).toContain('did you mean');
});

test("a kubeconfig's token is not shown when the server repeats it, or when the file is broken", async () => {
  const api = await harness.proxyApi(({ headers }) => ({
    status: 400,
    body: { message: `bad ${headers.authorization}` },
  }));
  const texts = [
    sandbox.kubeconfig({ server: api.url, token: canary() }),
    `clusters: []\nusers:\n- user:\n    token: "${canary()}`,
    `clusters: []\nusers:\n- user:\n    token: *${canary()}`,
  ];
  for (const text of texts)
    await failing({ ...(await harness.storeKubeconfig(text)), Manifest: object('ConfigMap', {}) });
  expect(api.requests).not.toEqual([]);
});

test('a patch shows neither what it writes to a Secret nor what the Secret held', async () => {
  const secret = object('Secret', { stringData: { other: canary() } });
  await harness.kube.call('POST', `/api/v1/namespaces/${Namespace}/secrets`, secret);
  const [Name, patch] = [`secret/${secret.metadata.name}`, resource('Custom::KubePatch')];
  const stringData = { inline: canary(), referenced: await secretReference(canary()) };
  expect(await failing({ Name, Patch: { stringData, typo: 'x' } }, 'Custom::KubePatch')).toContain('typo');
  await succeeds(patch.create({ ...common, Name, Patch: { stringData } }));
  expect(
    await plan('diff', { ...patch.lastEvent, RequestType: 'Delete', PhysicalResourceId: patch.physicalId }),
  ).toContain('(secret)');
});

test("a warm function never uses one request's credentials for another", async () => {
  const api = await harness.proxyApi();
  const tokens = [sandbox.description.adminToken, canary()];
  const KubeConfigPath = `s3://kubeconfigs/${unique('config')}`;
  const statuses = [];
  for (const token of tokens) {
    await sandbox.putKubeconfig(KubeConfigPath, { text: sandbox.kubeconfig({ server: api.url, token }) });
    api.requests.length = 0;
    statuses.push(
      (await resource().create({ ...common, KubeConfigPath, Manifest: object('ConfigMap', {}), TimeoutMinutes: 0.03 }))
        .Status,
    );
    expect(new Set(api.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${token}`]));
  }
  expect(statuses).toEqual(['SUCCESS', 'FAILED']);
  expect(harness.lambda.invocations.findLast(({ functionName }) => functionName === 'manifest').cold).toBe(false);
});
