// What goes with an object, in a cluster that other people use.
import { expect, test } from '@jest/globals';
import { eventually, fails, newStackId, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath, deployment, job, namespace, volumeClaim, widgets } from './objects.ts';

const h = await startHarness();
const RETAIN = { annotations: { 'cfn-kube.io/on-delete': 'Retain' } };
const isAlive = async (path) => {
  const object = await h.get(path);
  return object !== undefined && !object.metadata.deletionTimestamp;
};
const claimAt = (ns, name) => corePath(ns, 'persistentvolumeclaims', name);
const byHand = (ns, object) => h.kubectl(['apply', '-n', ns, '-f', '-'], JSON.stringify(object));
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});
const whyKept = async (ns, name) =>
  (await h.get(`${corePath(ns, 'events', '')}?fieldSelector=reason=Kept,involvedObject.name=${name}`)).items[0]
    ?.message;
const planOfDelete = async (resource) => {
  const Request = { ...resource.lastEvent, RequestType: 'Delete', PhysicalResourceId: resource.physicalId };
  return JSON.parse((await h.lambda.invoke('gateway', { Plan: 'diff', Request })).payload).changes;
};
const statefulSet = (more = {}) => {
  const set = deployment('db');
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: volumeClaim('').spec }];
  return { ...set, kind: 'StatefulSet', spec: { ...set.spec, volumeClaimTemplates, ...more } };
};
const DELETES_CLAIMS = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
const { crd, widget, widgetPath } = widgets();
await succeeds(h.resource().create({ Manifest: crd }));

test.concurrent("a Namespace that holds someone else's objects is kept, in the plan and in a prune", async () => {
  const [ns, home, resource] = [unique('team'), await h.namespace(), h.resource()];
  await succeeds(resource.create({ Namespace: home, Manifest: [configMap('x'), namespace(ns)] }));
  await byHand(ns, deployment('theirs'));
  const note = `it holds someone else's object, Deployment/${ns}/theirs`;
  expect(await planOfDelete(resource)).toContainEqual({ object: `Namespace/${ns}`, action: 'keep', note, fields: [] });
  await succeeds(resource.update({ Namespace: home, Manifest: [configMap('x')] }));
  expect(await isAlive(`/api/v1/namespaces/${ns}`)).toBe(true);
  expect(await whyKept('default', ns)).toContain(note);
});

test.concurrent('a Namespace goes with our objects and what Kubernetes made, and the plan lists those', async () => {
  const [ns, resource] = [unique('team'), h.resource()];
  await succeeds(resource.create({ Namespace: ns, Manifest: [namespace(ns), deployment('web')], Wait: true }));
  await byHand(ns, { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'leader' } });
  expect((await planOfDelete(resource)).map(({ action, dependents }) => [action, dependents])).toEqual([
    ['delete', [expect.stringMatching(/^ReplicaSet\/.*\/web-/), expect.stringMatching(/^Pod\/.*\/web-/)]],
    ['delete', [`Lease/${ns}/leader`]],
  ]);
  await succeeds(resource.delete());
  expect(await h.get(`/api/v1/namespaces/${ns}`)).toBeUndefined();
});

test.concurrent("a failed Create's rollback keeps a Namespace and a CRD that others have begun to use", async () => {
  const [ns, resource, own] = [unique('team'), h.resource(), widgets()];
  const Manifest = [namespace(ns), own.crd, job('j', 'task:sandbox-fail')];
  await fails(resource.create({ Namespace: ns, Manifest }), /Job/);
  await byHand(ns, volumeClaim('theirs'));
  await h.kube.call('POST', own.widgetPath(ns, ''), own.widget('w'));
  await succeeds(resource.delete());
  expect(await Promise.all([claimAt(ns, 'theirs'), own.widgetPath(ns, 'w')].map(isAlive))).toEqual([true, true]);
});

test.concurrent.each([
  ['Delete', (resource) => resource.delete(), true],
  [
    'Recreate',
    (resource, { Manifest, ...rest }) =>
      resource.update({ ...rest, Recreate: true, Manifest: statefulSet({ ...DELETES_CLAIMS, serviceName: 'new' }) }),
    true,
  ],
  [
    'OnDelete: Delete',
    (resource) => resource.delete({ ResourceProperties: { ...resource.properties, OnDelete: 'Delete' } }),
    false,
  ],
])('%s of a StatefulSet that deletes its claims', async (_name, act, survives) => {
  const [ns, resource] = [await h.namespace(), h.resource()];
  const properties = { Namespace: ns, Manifest: statefulSet(DELETES_CLAIMS), Wait: true };
  const { Data } = await succeeds(resource.create(properties));
  const claim = await eventually(async () => {
    const found = await h.get(claimAt(ns, 'data-db-0'));
    return found?.metadata.ownerReferences && found;
  });
  await succeeds(act(resource, properties));
  expect((await h.get(resource.physicalId))?.metadata.uid).not.toBe(Data.uid);
  const after = (await h.get(claimAt(ns, 'data-db-0')))?.metadata;
  expect([after?.uid, after?.deletionTimestamp]).toEqual([survives ? claim.metadata.uid : undefined, undefined]);
  expect((after?.ownerReferences ?? []).map(({ uid }) => uid)).not.toContain(Data.uid);
  if (_name === 'Delete') expect(await whyKept(ns, 'data-db-0')).toContain("StatefulSet's data");
});

test.concurrent.each([
  ['a custom object', widget('owner'), {}, {}],
  ['a ConfigMap', configMap('owner'), {}, {}],
  ['a custom object under OnDelete: Delete', widget('owner'), { OnDelete: 'Delete' }, RETAIN],
])('%s that owns a volume claim through another object is kept', async (_name, Manifest, more, metadata) => {
  const [ns, resource] = [await h.namespace(), h.resource()];
  await succeeds(resource.create({ Namespace: ns, Manifest, ...more }));
  const between = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'between', ...ownedBy(await h.get(resource.physicalId)) },
  };
  const secret = await h.kube.call('POST', corePath(ns, 'secrets', ''), between);
  await byHand(ns, volumeClaim('data', { ...metadata, ...ownedBy(secret) }));
  await succeeds(resource.delete());
  expect(await isAlive(resource.physicalId)).toBe(true);
  expect(await whyKept(ns, 'owner')).toContain(`PersistentVolumeClaim/${ns}/data`);
});

test.concurrent('an owner goes if its dependents hold nothing, or have another owner that stays', async () => {
  const [ns, resource] = [await h.namespace(), h.resource()];
  await succeeds(resource.create({ Namespace: ns, Manifest: widget('owner') }));
  const other = await h.kube.call('POST', corePath(ns, 'configmaps', ''), configMap('other'));
  const ours = ownedBy(await h.get(widgetPath(ns, 'owner')));
  await byHand(ns, configMap('child', {}, ours));
  await byHand(
    ns,
    volumeClaim('data', { ownerReferences: [...ours.ownerReferences, ...ownedBy(other).ownerReferences] }),
  );
  expect((await planOfDelete(resource))[0].dependents).toEqual([`ConfigMap/${ns}/child`]);
  await succeeds(resource.delete());
  expect([await isAlive(widgetPath(ns, 'owner')), await isAlive(claimAt(ns, 'data'))]).toEqual([false, true]);
});

test.concurrent('a claim survives when both of its owners leave at once', async () => {
  const [ns, resource] = [await h.namespace(), h.resource()];
  await succeeds(resource.create({ Namespace: ns, Manifest: [configMap('a'), configMap('b')] }));
  const owners = await Promise.all(['a', 'b'].map((name) => h.get(corePath(ns, 'configmaps', name))));
  await byHand(ns, volumeClaim('data', { ownerReferences: owners.flatMap((one) => ownedBy(one).ownerReferences) }));
  expect((await planOfDelete(resource)).map(({ action }) => action)).toEqual(['keep', 'keep']);
  await succeeds(resource.delete());
  expect(await Promise.all(['a', 'b'].map((name) => isAlive(corePath(ns, 'configmaps', name))))).toEqual([true, true]);
});

test.concurrent('both owners of a claim are kept, also when one is judged after the other has been', async () => {
  const [ns, resource] = [await h.namespace(), h.resource()];
  await succeeds(resource.create({ Namespace: ns, Manifest: [configMap('a'), widget('b')] }));
  const paths = [corePath(ns, 'configmaps', 'a'), widgetPath(ns, 'b')];
  const owners = await Promise.all(paths.map(h.get));
  await byHand(ns, volumeClaim('data', { ownerReferences: owners.flatMap((one) => ownedBy(one).ownerReferences) }));
  await succeeds(resource.delete());
  expect(await Promise.all(paths.map(isAlive))).toEqual([true, true]);
});

test.concurrent('an owner is kept for the data of a Crossplane claim that it owns', async () => {
  const [ns, resource, other] = [await h.namespace(), h.resource(), widgets()];
  const open = { resourceRef: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const claims = widgets(open);
  const composites = { ...other.crd, spec: { ...other.crd.spec, scope: 'Cluster' } };
  await succeeds(h.resource().create({ Manifest: [claims.crd, composites] }));
  await succeeds(resource.create({ Namespace: ns, Manifest: configMap('owner') }));
  const { apiVersion, kind } = other.widget('');
  const composite = await h.kube.call('POST', `/apis/${apiVersion}/widgets`, other.widget('composite'));
  await byHand(ns, volumeClaim('data', ownedBy(composite)));
  const metadata = {
    ...ownedBy(await h.get(resource.physicalId)),
    finalizers: ['finalizer.apiextensions.crossplane.io'],
  };
  const resourceRef = { apiVersion, kind, name: 'composite' };
  await h.kube.call('POST', claims.widgetPath(ns, ''), claims.widget('claim', metadata, { resourceRef }));
  await succeeds(resource.delete());
  expect(await whyKept(ns, 'owner')).toContain(`PersistentVolumeClaim/${ns}/data`);
});

test.concurrent.each([
  ['Delete', true],
  ['Retain', false],
])("a failed Create's claim on an existing volume whose reclaim policy is %s is kept: %s", async (policy, isKept) => {
  const [ns, stack, volumeName] = [await h.namespace(), h.stack(), unique('disk')];
  const resource = stack.resource();
  const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
  const volume = { metadata: { name: volumeName }, spec: { ...spec, persistentVolumeReclaimPolicy: policy } };
  await h.kube.call('POST', '/api/v1/persistentvolumes', volume);
  const claim = volumeClaim('data');
  const Manifest = [
    { ...claim, spec: { ...claim.spec, storageClassName: '', volumeName } },
    job('j', 'task:sandbox-fail'),
  ];
  await fails(resource.create({ Namespace: ns, Manifest }), /Job/);
  stack.set('ROLLBACK_IN_PROGRESS');
  await succeeds(resource.delete());
  expect(await isAlive(claimAt(ns, 'data'))).toBe(isKept);
});

test.concurrent('the plan for a Namespace and a CRD says which objects of other resources hold them', async () => {
  const [ns, base, own] = [unique('team'), h.resource(), widgets()];
  await succeeds(base.create({ Manifest: [namespace(ns), own.crd] }));
  await succeeds(h.resource().create({ Namespace: ns, StateNamespace: ns, Manifest: own.widget('w') }));
  const holders = async () => (await planOfDelete(base)).map(({ heldBy }) => heldBy);
  expect(await holders()).toEqual([[`Widget/${ns}/w`], [`Widget/${ns}/w`]]);
  await h.kube.call('POST', own.widgetPath(ns, ''), own.widget('theirs'));
  expect(await holders()).toEqual([undefined, undefined]);
});

test.concurrent('an object that stands for a bucket is kept, unless it tells its controller to leave the bucket', async () => {
  const [ns, resource, group] = [await h.namespace(), h.resource(), `s3.${unique('g')}.services.k8s.aws`];
  const names = { plural: 'buckets', kind: 'Bucket' };
  await succeeds(
    h
      .resource()
      .create({ Manifest: { ...crd, metadata: { name: `buckets.${group}` }, spec: { ...crd.spec, group, names } } }),
  );
  const bucket = (name, annotations) => ({
    apiVersion: `${group}/v1`,
    kind: 'Bucket',
    metadata: { name, annotations },
  });
  const Manifest = [
    bucket('data'),
    bucket('retained', { 'services.k8s.aws/deletion-policy': 'retain' }),
    bucket('scratch', { 'cfn-kube.io/on-delete': 'Delete' }),
  ];
  await succeeds(resource.create({ Namespace: ns, Manifest }));
  await succeeds(resource.delete());
  const { items } = await h.get(`/apis/${group}/v1/namespaces/${ns}/buckets`);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['data']);
  expect(await whyKept(ns, 'data')).toContain('stands for a bucket outside the cluster');
});

const nameless = (...sizes) =>
  sizes.map((storage) => ({
    ...volumeClaim(undefined),
    spec: { ...volumeClaim('').spec, resources: { requests: { storage } } },
  }));

test.concurrent.each([
  [['1Gi', '5Gi'], ['5Gi'], false],
  [['1Gi', '1Gi'], ['1Gi'], false],
  [['5Gi'], ['1Gi', '5Gi'], false],
  [['1Gi', '5Gi'], ['5Gi', '1Gi'], false],
  [['1Gi', '5Gi'], ['1Gi'], true],
  [['1Gi'], ['1Gi', '1Gi'], true],
])('nameless claims %j become %j', async (before, after, isAllowed) => {
  const [Namespace, resource] = [await h.namespace(), h.resource()];
  const { Data } = await succeeds(resource.create({ Namespace, Manifest: nameless(...before) }));
  const updating = resource.update({ Namespace, Manifest: nameless(...after) });
  await (isAllowed ? succeeds(updating) : fails(updating, new RegExp(`metadata.name.*named ${Data.name}`)));
  await succeeds(resource.rollback());
});

test.concurrent.each([
  ['has a name', volumeClaim('data')],
  ['has none', volumeClaim(undefined)],
])('a nested stack that is made again, twice, takes back a kept claim that %s', async (_name, Manifest) => {
  const [Namespace, root] = [await h.namespace(), unique('root')];
  const uids = [];
  for (const suffix of ['1A2B3C4D5E6F', 'ZYXWVUTSRQPON', 'K9L8M7N6O5P4']) {
    const resource = h.resource(undefined, { logicalId: 'Data', stackId: newStackId(`${root}-Child-${suffix}`) });
    await succeeds(resource.create({ Namespace, Manifest }));
    uids.push((await succeeds(resource.update({ Namespace, Manifest, TimeoutMinutes: 5 }))).Data.uid);
    await succeeds(resource.delete());
  }
  expect(new Set(uids).size).toBe(1);
});

test.concurrent('Adopt: Required fails before any write when something is not there', async () => {
  const [ns, resource] = [await h.namespace(), h.resource()];
  await byHand(ns, configMap('there'));
  const before = await h.get(corePath(ns, 'configmaps', 'there'));
  const properties = { Namespace: ns, StateNamespace: ns, Adopt: 'Required' };
  await fails(
    resource.create({ ...properties, Manifest: [configMap('there', { a: '1' }), volumeClaim('dtaa')] }),
    new RegExp(`^PersistentVolumeClaim/${ns}/dtaa does not exist, and Adopt is Required`),
  );
  expect(await h.kubectl(['get', 'configmaps,pvc', '-n', ns, '-o', 'name'])).not.toMatch(/dtaa|cfn-kube/);
  expect(await h.get(corePath(ns, 'configmaps', 'there'))).toEqual(before);
  const { Data } = await succeeds(h.resource().create({ ...properties, Manifest: configMap('there') }));
  expect(Data.uid).toBe(before.metadata.uid);
});

test.concurrent('Recreate does not delete what it is only now adopting, unless OnDelete is Delete', async () => {
  const ns = await h.namespace();
  await byHand(ns, job('task'));
  const properties = { Namespace: ns, Manifest: job('task', 'task:2'), Adopt: true, Recreate: true };
  await fails(h.resource().create(properties), /a rollback could not give it back.*OnDelete: Delete/);
  await succeeds(h.resource().create({ ...properties, OnDelete: 'Delete' }));
});
