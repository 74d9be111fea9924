import { expect, test } from '@jest/globals';
import { fails, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath, deployment, job, namespace } from './objects.ts';

const h = await startHarness();
const ns = await h.namespace();
const holding = (Manifest, more = {}) => ({ Namespace: ns, Manifest, ...more });

test.concurrent('the rollback of an Update leaves what that Update adopted, even under OnDelete: Delete', async () => {
  await h.kube.call('POST', `/api/v1/namespaces/${ns}/configmaps`, configMap('theirs'));
  const resource = h.resource();
  await succeeds(resource.create(holding(configMap('ours'), { OnDelete: 'Delete' })));
  const more = [configMap('ours'), configMap('theirs'), job('fails', 'task:sandbox-fail')];
  await fails(resource.update(holding(more, { OnDelete: 'Delete', Adopt: true })), /fails failed/);
  await succeeds(resource.rollback());
  expect(await h.get(corePath(ns, 'configmaps', 'theirs'))).toBeDefined();
  expect(await h.get(`/apis/batch/v1/namespaces/${ns}/jobs/fails`)).toBeUndefined();
});

test.concurrent('the rollback of the Update that set Recreate may recreate; a later Update without it may not', async () => {
  const resource = h.resource();
  await succeeds(resource.create(holding(job('task', 'task:1'))));
  await fails(resource.update(holding(job('task', 'task:sandbox-fail'), { Recreate: true })), /task failed/);
  await succeeds(resource.rollback());
  await succeeds(resource.update(holding(job('task', 'task:2'), { Recreate: true })));
  await fails(resource.update(holding(job('task', 'task:3'))), /is immutable/);
});

test.concurrent('a Deployment changes to the Recreate strategy and back', async () => {
  const web = deployment('web');
  const resource = h.resource();
  const strategy = async () => (await h.get(resource.physicalId)).spec.strategy;
  await succeeds(resource.create(holding(web)));
  await succeeds(resource.update(holding({ ...web, spec: { ...web.spec, strategy: { type: 'Recreate' } } })));
  expect(await strategy()).toEqual({ type: 'Recreate' });
  await succeeds(resource.rollback());
  expect((await strategy()).type).toBe('RollingUpdate');
});

test.concurrent("the rollback of an Update that wrote nothing does not read the old Url's file again", async () => {
  const Url = `s3://${unique('manifests')}/app.json`;
  await h.sandbox.putObject(Url, JSON.stringify(configMap('first')));
  const resource = h.resource();
  const created = await succeeds(
    resource.create({ Namespace: ns, Url, Attributes: { Key: { JsonPath: '{.data.key}' } } }),
  );
  await h.sandbox.putObject(Url, 'kind: [broken');
  await fails(resource.update({ Namespace: ns, Url: `${Url}.absent` }), /absent/);
  expect((await succeeds(resource.rollback())).Data).toEqual(created.Data);
  await fails(resource.update({ ...resource.properties, TimeoutMinutes: 5 }), /line 1/);
});

test.concurrent('an object marked Retain is not deleted along with its Namespace, even under OnDelete: Delete', async () => {
  const own = unique('own');
  const notes = configMap('notes', {}, { annotations: { 'cfn-kube.io/on-delete': 'Retain' } });
  const resource = h.resource();
  await succeeds(resource.create({ Namespace: own, Manifest: [namespace(own), notes], OnDelete: 'Delete' }));
  await succeeds(resource.delete());
  expect((await h.get(`/api/v1/namespaces/${own}`)).status.phase).toBe('Active');
});

test.concurrent('a token Secret is written only after its ServiceAccount', async () => {
  const api = await h.proxyApi(({ isWrite, path }) =>
    isWrite && path.includes('/serviceaccounts/') ? { delayMs: 300 } : undefined,
  );
  const metadata = { name: 'robot', annotations: { 'kubernetes.io/service-account.name': 'robot' } };
  const objects = [{ kind: 'ServiceAccount' }, { kind: 'Secret', type: 'kubernetes.io/service-account-token' }];
  const Attributes = { Namespace: { Object: 'Secret/robot', JsonPath: '{.data.namespace}' } };
  const properties = holding(
    objects.map((object) => ({ apiVersion: 'v1', metadata, ...object })),
    { ...api.access, Attributes, TimeoutMinutes: 0.5 },
  );
  expect((await succeeds(h.resource().create(properties))).Data.Namespace).toBe(btoa(ns));
});

test.concurrent("a number in a Secret's data is refused without being shown", async () => {
  const { Reason } = await fails(
    h.resource().create(holding('{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {pin: 83749201}}')),
    /data.pin must be text/,
  );
  expect(Reason).not.toContain('83749201');
});

test.concurrent('a cluster that refuses the Delete is not taken for gone, though EKS does not know its name', async () => {
  const clusterName = unique('other-account');
  const api = await h.proxyApi();
  const access = await h.storeKubeconfig(h.sandbox.kubeconfig({ server: api.url, clusterName }));
  const resource = h.resource();
  await succeeds(resource.create(holding(configMap('guarded'), access)));
  h.aws.goneClusters.add(clusterName);
  api.hook = ({ method }) =>
    method === 'DELETE' ? { status: 403, body: { kind: 'Status', message: 'User "x" cannot delete' } } : undefined;
  await fails(resource.delete(), /Nothing proves that the cluster is gone/);
});

test.concurrent('Recreate spares an object that was marked Retain by hand', async () => {
  const resource = h.resource();
  await succeeds(resource.create(holding(job('marked'), { Recreate: true })));
  await h.kubectl(['annotate', 'job/marked', '-n', ns, 'cfn-kube.io/on-delete=Retain']);
  await fails(
    resource.update(holding(job('marked', 'task:2'), { Recreate: true })),
    /will not delete it because OnDelete is Retain/,
  );
});

test.concurrent('an Update after a Create that wrote nothing gets a real id, so that its Delete deletes', async () => {
  const resource = h.resource();
  await fails(resource.create(holding('kind: [broken')), /line 1/);
  expect((await succeeds(resource.update(holding(configMap('mended'))))).PhysicalResourceId).toBe(
    corePath(ns, 'configmaps', 'mended'),
  );
});
