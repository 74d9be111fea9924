// What other people's controllers would delete with an object. None of them runs here, so the tests do their part.
import { expect, test } from '@jest/globals';
import pMap from 'p-map';
import { eventually, first, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath, namespace, volumeClaim } from './objects.ts';

const h = await startHarness();
const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const RETAIN = { annotations: { 'cfn-kube.io/on-delete': 'Retain' } };
const ARGO = 'resources-finalizer.argocd.argoproj.io';
const FLUX = 'finalizers.fluxcd.io';

/** Installs the kind, and gives a maker of its objects. */
async function operator(type, finalizer, openAPIV3Schema = OPEN) {
  const [kind, ...parts] = type.split('.');
  const [group, plural] = [parts.join('.'), `${kind.toLowerCase()}s`];
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  const spec = { group, scope: 'Namespaced', names: { plural, kind }, versions };
  const metadata = { name: `${plural}.${group}` };
  const Manifest = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata, spec };
  await succeeds(h.resource().create({ Manifest: JSON.stringify(Manifest), Adopt: true }));
  return (more = {}, finalizers = [finalizer]) => ({
    apiVersion: `${group}/v1`,
    kind,
    metadata: { name: 'it', finalizers },
    ...more,
  });
}

async function deploy(object, properties = {}) {
  const [ns, resource] = [await h.namespace(), h.resource()];
  await succeeds(resource.create({ Namespace: ns, Manifest: JSON.stringify(object), Wait: false, ...properties }));
  const live = await h.get(resource.physicalId);
  const { apiVersion, kind, metadata } = live;
  return {
    ns,
    resource,
    uid: metadata.uid,
    owned: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] },
    setStatus: (status) => patch(resource.physicalId, { status }),
  };
}

const patch = (path, body) => h.kube.call('PATCH', path, body, 'application/merge-patch+json');
const makeClaim = (ns, metadata) =>
  h.kube.call('POST', corePath(ns, 'persistentvolumeclaims', ''), volumeClaim('data', metadata));

/** Deletes the resource. Gives the reason why its object was kept, on which `diff` must agree, or `deleted`. */
async function outcomeOf({ resource }) {
  const path = resource.physicalId;
  const Request = { ...resource.lastEvent, RequestType: 'Delete', PhysicalResourceId: path };
  const [planned] = JSON.parse((await h.lambda.invoke('gateway', { Plan: 'diff', Request })).payload).changes;
  const deleting = succeeds(resource.delete());
  if (planned.action === 'delete' && (await h.get(path))?.metadata.finalizers) {
    await eventually(async () => (await h.get(path)).metadata.deletionTimestamp);
    await patch(path, { metadata: { finalizers: null } });
  }
  await deleting;
  const live = await h.get(path);
  expect([live !== undefined, live?.metadata.deletionTimestamp]).toEqual([planned.action === 'keep', undefined]);
  return planned.note ?? 'deleted';
}

const [kro, application, kustomization, helmRelease, unknown] = await Promise.all([
  operator(`Database.${unique('g')}.kro.run`, 'kro.run/finalizer'),
  operator('Application.argoproj.io', ARGO),
  operator('Kustomization.kustomize.toolkit.fluxcd.io', FLUX),
  operator('HelmRelease.helm.toolkit.fluxcd.io', FLUX),
  operator(`Bundle.${unique('g')}.example.com`, 'example.com/finalizer'),
]);

test.concurrent.each([
  ['Queue.sqs.services.k8s.aws', 'it stands for a queue outside the cluster'],
  ['HostedZone.route53.services.k8s.aws', 'it stands for a DNS zone outside the cluster'],
  ['KafkaTopic.kafka.strimzi.io', 'it stands for a topic'],
  ['SQLInstance.sql.cnrm.cloud.google.com', 'it stands for a database outside the cluster'],
  ['EC2NodeClass.karpenter.k8s.aws', 'deleted'],
  ['Role.iam.services.k8s.aws', 'deleted'],
  ['ScaledObject.keda.sh', 'deleted'],
])('%s: %s', async (type, outcome) => {
  // In a group of its own, since other tests use the real ones.
  const make = await operator(type.replace(/^(\w+\.\w+)/, `$1.${unique('g')}`), 'example.com/finalizer');
  expect(await outcomeOf(await deploy(make()))).toBe(outcome);
});

test.concurrent('a kind is judged by its schema, also by a role that may not read CRDs', async () => {
  const group = `${unique('g')}.example.com`;
  const spec = { type: 'object', properties: { retentionDays: { type: 'integer' } } };
  const make = await operator(`Journal.${group}`, 'example.com/finalizer', { type: 'object', properties: { spec } });
  const why = 'it stands for stored data (spec.retentionDays)';
  expect(await outcomeOf(await deploy(make()))).toBe(why);

  await eventually(() => h.get(`/openapi/v3/apis/${group}/v1`));
  const [ns, resource] = [await h.namespace(), h.resource()];
  await succeeds(resource.create({ ...(await h.scopedAccess(ns)), Manifest: JSON.stringify(make()), Wait: false }));
  expect(await outcomeOf({ resource })).toBe(why);
});

test.concurrent('a kro instance is judged by what carries its UID, in any namespace', async () => {
  const [withData, without, elsewhere] = [await deploy(kro()), await deploy(kro()), await h.namespace()];
  await makeClaim(elsewhere, { labels: { 'kro.run/instance-id': withData.uid } });
  await makeClaim(without.ns, {});
  expect(await outcomeOf(withData)).toBe(`a volume claim would go with it, PersistentVolumeClaim/${elsewhere}/data`);
  expect(await outcomeOf(without)).toBe('deleted');
});

const REMOTE = { spec: { destination: { server: 'https://other.example.com' } } };
const PRUNES = { spec: { prune: true } };
const annotated = (key, value) => ({ annotations: { [key]: value } });

test.concurrent.each([
  ['an Application', application(), {}, true],
  ['an Application with no finalizer', application({}, []), {}, false],
  [
    'an Application that spares it',
    application(),
    annotated('argocd.argoproj.io/sync-options', 'A=b,Delete=false'),
    false,
  ],
  ['a Kustomization', kustomization(PRUNES), {}, true],
  ['a Kustomization that does not prune', kustomization({ spec: { prune: false } }), {}, false],
  [
    'a Kustomization that deletes anyway',
    kustomization({ spec: { prune: false, deletionPolicy: 'Delete' } }),
    {},
    true,
  ],
  ['a suspended Kustomization', kustomization({ spec: { prune: true, suspend: true } }), {}, false],
  [
    'a Kustomization that spares it',
    kustomization(PRUNES),
    annotated('kustomize.toolkit.fluxcd.io/prune', 'disabled'),
    false,
  ],
  ['a deployer that we do not know', unknown(), {}, true],
])('a volume claim is listed by %s', async (_name, object, metadata, isKept) => {
  const deployed = await deploy(object);
  const { ns } = deployed;
  await makeClaim(ns, metadata);
  const resources = ['data', 'gone', '..'].map((name) => ({
    version: 'v1',
    kind: 'PersistentVolumeClaim',
    namespace: ns,
    name,
  }));
  const inventory = { entries: [{ id: `${ns}_data__PersistentVolumeClaim`, v: 'v1' }] };
  await deployed.setStatus(object.kind === 'Kustomization' ? { inventory } : { resources });
  const why = `a volume claim would go with it, PersistentVolumeClaim/${ns}/data`;
  expect(await outcomeOf(deployed)).toBe(isKept ? why : 'deleted');
});

test.concurrent.each([
  [{}, /a volume claim would go with it/],
  [annotated('helm.sh/resource-policy', 'keep'), /^deleted$/],
])("a Flux HelmRelease's volume claim with %j", async (metadata, outcome) => {
  const deployed = await deploy(helmRelease());
  const labels = { 'helm.toolkit.fluxcd.io/name': 'it', 'helm.toolkit.fluxcd.io/namespace': deployed.ns };
  await makeClaim(await h.namespace(), { ...metadata, labels });
  expect(await outcomeOf(deployed)).toMatch(outcome);
});

test.concurrent('the search goes on through an app of apps, into a Namespace', async () => {
  const [root, inner] = [await deploy(application()), unique('inner')];
  await h.kube.call('POST', '/api/v1/namespaces', namespace(inner));
  await makeClaim(inner, {});
  const status = { resources: [{ version: 'v1', kind: 'Namespace', name: inner }] };
  const child = { ...application({ status }), metadata: { name: 'child', finalizers: [ARGO] } };
  await h.kube.call('POST', `/apis/argoproj.io/v1/namespaces/${root.ns}/applications`, child);
  await root.setStatus({ resources: [{ group: 'argoproj.io', version: 'v1', kind: 'Application', name: 'child' }] });
  expect(await outcomeOf(root)).toContain(`PersistentVolumeClaim/${inner}/data`);
});

test.concurrent.each([
  ['PersistentVolumeClaim', /another cluster, where PersistentVolumeClaim\/far\/x may hold data/],
  ['Service', /^deleted$/],
])('an Application that has a %s in another cluster', async (kind, outcome) => {
  const deployed = await deploy(application(REMOTE));
  await deployed.setStatus({ resources: [{ version: 'v1', kind, namespace: 'far', name: 'x' }] });
  expect(await outcomeOf(deployed)).toMatch(outcome);
});

test.concurrent.each([
  [RETAIN, /an object that is marked Retain would go with it, Secret\/.*\/zz/],
  [{}, /^deleted$/],
])('a ConfigMap owns a Secret with %j, among 260 others', async (mark, outcome) => {
  const deployed = await deploy(configMap('owner'), { OnDelete: 'Delete' });
  const create = (metadata) => h.kube.call('POST', corePath(deployed.ns, 'secrets', ''), { metadata });
  await pMap(Array(260), (_, index) => create({ name: `s${index}` }), { concurrency: 16 });
  await create({ name: 'zz', ...mark, ...deployed.owned });
  expect(await outcomeOf(deployed)).toMatch(outcome);
});

const isListOf =
  (plural) =>
  ({ url }) =>
    url.pathname.endsWith(`/${plural}`) && url.searchParams.get('limit') === '1';

test.concurrent('an owner is kept where there is too much to search', async () => {
  const api = await h.proxyApi();
  const deployed = await deploy(configMap('owner'), api.access);
  const body = { items: [{ metadata: { name: 'a' } }], metadata: { continue: 'more', remainingItemCount: 150_000 } };
  api.hook = (request) => (isListOf('pods')(request) ? { status: 200, body } : undefined);
  expect(await outcomeOf(deployed)).toContain(`the namespace ${deployed.ns} has over 100,000 objects of the kind Pod`);
});

test.concurrent('a list that fails once hides no mark', async () => {
  const api = await h.proxyApi();
  const { ns, resource, owned } = await deploy(configMap('owner'), api.access);
  await h.kube.call('POST', corePath(ns, 'services', ''), {
    metadata: { name: 'marked', ...RETAIN, ...owned },
    spec: { clusterIP: 'None' },
  });
  api.hook = first(1, { status: 503 }, isListOf('services'));
  await succeeds(resource.delete());
  expect(api.requests.filter(({ status }) => status === 503)).toHaveLength(1);
  expect(await h.get(resource.physicalId)).toBeDefined();
});

test.concurrent('a kind that discovery lists with no verbs is ignored', async () => {
  const api = await h.proxyApi();
  const deployed = await deploy(configMap('owner'), api.access);
  const resources = [{ name: 'guestfs', kind: 'Guest', namespaced: true, verbs: null, shortNames: null }];
  api.hook = ({ path }) => (path === '/apis/argoproj.io/v1' ? { status: 200, body: { resources } } : undefined);
  expect(await outcomeOf(deployed)).toBe('deleted');
  expect(api.requests.some(({ path }) => path === '/apis/argoproj.io/v1')).toBe(true);
});
