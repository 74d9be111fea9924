// Where server-side apply alone would refuse, or store something other than `kubectl apply` does.
import { expect, test } from '@jest/globals';
import { DEFAULT_CLUSTER_NAME } from '../../../../cli/sandbox/index.ts';
import { eventually, fails, startHarness, stringified, succeeds, unique } from '../../../support/index.ts';
import { CRDS, defineWidgets, widgetCrd } from '../../kube/support/crds.ts';
import { WIDGET_SPEC } from '../../kube/support/edits.ts';
import { configMap, deployment } from './objects.ts';

const h = await startHarness();
const ns = await h.namespace();
const widgets = await defineWidgets(h, { spec: WIDGET_SPEC });
const holding = (Manifest, more = {}) => ({ Namespace: ns, Manifest, ...more });
const kubectl = (args, object) => h.kubectl([...args, '-n', ns, '-f', '-'], JSON.stringify(object));
const service = (name, ports, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, ...metadata },
  spec: { ports },
});
const stored = async (answer) => h.get((await succeeds(answer)).PhysicalResourceId);

test.concurrent.each([
  ['kubectl', ['apply']],
  ['Helm', ['apply', '--server-side', '--field-manager=helm']],
])("adopting %s's Service with another port leaves one port", async (_maker, make) => {
  const name = unique('web');
  await kubectl(make, service(name, [{ name: 'http', port: 80 }]));
  const { spec } = await stored(
    h.resource().create(holding(service(name, [{ name: 'http', port: 8080 }]), { Adopt: true })),
  );
  expect(spec.ports).toEqual([{ name: 'http', port: 8080, protocol: 'TCP', targetPort: 8080 }]);
});

test.concurrent('a null drops its key', async () => {
  const web = deployment('nulls', { container: { resources: { limits: { cpu: null, memory: '1Gi' } } } });
  Object.assign(web.spec.template.spec, { nodeSelector: { pool: null } });
  const { spec } = (await stored(h.resource().create(holding(JSON.stringify(web))))).spec.template;
  expect([spec.nodeSelector, spec.containers[0].resources]).toEqual([undefined, { limits: { memory: '1Gi' } }]);
});

test.concurrent('a key with no value is dropped where the CRD says array', async () => {
  const text = `apiVersion: ${widgets.object().apiVersion}\nkind: Widget\nmetadata: {name: bare}\nspec:\n  extras:\n`;
  expect((await stored(h.resource().create(holding(text)))).spec).toEqual({});
});

test.concurrent('an emptied map is stored empty, and the next update is one server-side apply again', async () => {
  const [api, resource] = [await h.proxyApi(), h.resource()];
  const withBudget = (budget) => holding(widgets.object('emptied', { budget }), api.access);
  await succeeds(resource.create(withBudget({ min: 1 })));
  expect((await stored(resource.update(withBudget({})))).spec).toEqual({ budget: {} });
  api.requests.length = 0;
  expect((await stored(resource.update(withBudget({ max: 2 })))).spec).toEqual({ budget: { max: 2 } });
  const writes = api.requests.filter(({ isWrite, path }) => isWrite && path.includes('/widgets/'));
  expect(writes.map(({ url }) => url.searchParams.get('force'))).toEqual(['true']);
});

test.concurrent('a CRD drops its conversion webhook after another manager injected caBundle', async () => {
  const [crd, resource] = [widgetCrd(), h.resource()];
  const clientConfig = { service: { namespace: ns, name: 'converter' } };
  const conversion = { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
  await succeeds(resource.create({ Manifest: { ...crd, spec: { ...crd.spec, conversion } } }));
  const injected = {
    spec: { conversion: { webhook: { clientConfig: { caBundle: btoa(h.sandbox.description.ca) } } } },
  };
  await h.kube.call('PATCH', `${CRDS}/${crd.metadata.name}?fieldManager=injector`, injected);
  expect((await stored(resource.update({ Manifest: crd }))).spec.conversion).toEqual({ strategy: 'None' });
});

test.concurrent("others' labels and data stay when ours go", async () => {
  const [name, resource] = [unique('shared'), h.resource()];
  await kubectl(
    ['create', '--save-config'],
    configMap(name, { ours: 'x' }, { labels: { 'aws.cdk.eks/prune-c8': '' } }),
  );
  const theirs = { metadata: { labels: { team: 'blue' } }, data: { theirs: 'y' } };
  await h.kube.call('PATCH', `/api/v1/namespaces/${ns}/configmaps/${name}?fieldManager=other`, theirs);
  const bare = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } };
  const { metadata, data } = await stored(resource.create(holding(bare, { Adopt: true })));
  const { 'cfn-kube.io/stack-name': _ours, ...labels } = metadata.labels;
  expect({ metadata: { labels }, data }).toEqual(theirs);
});

test.concurrent.each([
  ['kubectl apply', ['apply']],
  ['kubectl create', ['create']],
  ["the CDK's handler", ['create', '--save-config']],
  ['Helm 3', ['create', '--field-manager=helm']],
  ['Helm 4', ['apply', '--server-side', '--field-manager=helm']],
])('adopting what %s made, with its defaults and an ignored field left out, changes nothing', async (_maker, make) => {
  const name = unique('web');
  const path = `/apis/apps/v1/namespaces/${ns}/deployments/${name}`;
  const web = (replicas) => deployment(name, { replicas, container: { ports: [{ containerPort: 80 }] } });
  await kubectl(make, web(2));
  const before = await h.get(path);
  await succeeds(h.resource().create(holding(web(1), { Adopt: true, IgnoreFields: ['/spec/replicas'] })));
  expect((await h.get(path)).spec).toEqual(before.spec);
});

async function planOfCreate(properties) {
  const identity = { StackId: h.stackId, LogicalResourceId: 'Planned', RequestId: unique('request') };
  const ResourceProperties = stringified({ ClusterName: DEFAULT_CLUSTER_NAME, ...properties });
  const Request = { ...identity, RequestType: 'Create', ResourceType: 'Custom::KubeManifest', ResourceProperties };
  return JSON.parse((await h.lambda.invoke('gateway', { Plan: 'diff', Request })).payload);
}

test.concurrent('the plan of an adoption shows what will go, and no default', async () => {
  const name = unique('web');
  await kubectl(['apply'], deployment(name, { container: { args: ['-v'], ports: [{ containerPort: 80 }] } }));
  const wanted = deployment(name, { container: { ports: [{ containerPort: 80 }] } });
  const { changes } = await planOfCreate(holding(wanted, { Adopt: true }));
  expect(changes[0].fields).toEqual([
    { path: expect.stringMatching(/containers\S+\.args/), before: expect.stringContaining('-v') },
  ]);
});

test.concurrent('a type that no schema gives is named in the plan and the log, without its value', async () => {
  const properties = holding(
    widgets.object('guessed', { budget: { min: 1 }, values: { pin: 4711, ratio: 1.5, name: 'x' } }),
  );
  const named = 'no schema gives the type of spec.values.pin (number), spec.values.ratio (string), so';
  expect((await planOfCreate(properties)).warnings).toEqual([expect.stringContaining(named)]);
  const { spec } = await stored(h.resource().create(properties));
  expect(spec).toEqual({ budget: { min: 1 }, values: { pin: 4711, ratio: '1.5', name: 'x' } });
  expect(h.logs('manifest')).toContain(named);
});

test.concurrent('a removed API names the version that is served', async () => {
  const old = (apiVersion, kind) => h.resource().create(holding({ apiVersion, kind, metadata: { name: 'x' } }));
  await fails(old('extensions/v1beta1', 'Ingress'), 'but in networking.k8s.io/v1. Use that apiVersion');
  await fails(old('batch/v1beta1', 'CronJob'), 'but in batch/v1.');
  await fails(old('policy/v1beta1', 'PodSecurityPolicy'), 'nor in any other version');
});

test.concurrent('the rollback of a StatefulSet replaces the pod of the failed revision, and no other', async () => {
  const resource = h.resource();
  const db = (image, TimeoutMinutes = 1) =>
    holding({ ...deployment('db', { image, replicas: 2 }), kind: 'StatefulSet' }, { Wait: true, TimeoutMinutes });
  const pod = (ordinal) => h.get(`/api/v1/namespaces/${ns}/pods/db-${ordinal}`);
  await succeeds(resource.create(db('db:1')));
  const { uid } = (await pod(0)).metadata;
  await fails(resource.update(db('db:sandbox-missing', 0.1)), /StatefulSet\/\S+ is not ready/);
  await eventually(async () => (await pod(1)).spec.containers[0].image === 'db:sandbox-missing');
  await succeeds(resource.rollback());
  expect([(await pod(0)).metadata.uid, (await pod(1)).spec.containers[0].image]).toEqual([uid, 'db:1']);
});
