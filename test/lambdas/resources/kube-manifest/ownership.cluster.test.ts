import { expect, test } from '@jest/globals';
import { fails, newStackId, startHarness, succeeds, unique } from '../../../support/index.ts';
import { configMap, corePath, deployment, namespace } from './objects.ts';

const h = await startHarness();
const ns = await h.namespace();
const read = (name) => h.get(corePath(ns, 'configmaps', name));
const holding = (...Manifest) => ({ Namespace: ns, Manifest });
const byHand = (object) => h.kubectl(['apply', '-n', ns, '-f', '-'], JSON.stringify(object));

test.each(['old', 'new'])('a renamed logical id keeps the object when the %s resource is deleted', async (leaver) => {
  const x = unique('x');
  const stack = h.stack();
  const [old, renamed] = [stack.resource(), stack.resource()];
  const { Data } = await succeeds(old.create(holding(configMap(x, { from: 'old', only: 'old' }))));
  await succeeds(renamed.create(holding(configMap(x, { from: 'new' }))));
  await (leaver === 'old' ? stack.commit() : stack.rollBack());
  await succeeds((leaver === 'old' ? old : renamed).delete());

  const left = await read(x);
  expect(left.metadata.uid).toBe(Data.uid);
  expect(left.data).toEqual(leaver === 'old' ? { from: 'new' } : { from: 'old', only: 'old' });
  stack.set('DELETE_IN_PROGRESS');
  await succeeds((leaver === 'old' ? renamed : old).delete());
  expect(await read(x)).toBeUndefined();
  expect((await h.get(`/api/v1/namespaces/${ns}/secrets`)).items).toEqual([]);
});

test('an object that moves between two resources updated together keeps its UID', async () => {
  const [x, a, b] = ['x', 'a', 'b'].map((name) => configMap(unique(name)));
  const stack = h.stack();
  const [giver, taker] = [stack.resource(), stack.resource()];
  const { Data } = await succeeds(giver.create(holding(x, a)));
  await succeeds(taker.create(holding(b)));
  await Promise.all([succeeds(giver.update(holding(a))), succeeds(taker.update(holding(b, x)))]);
  stack.rollBack();
  await Promise.all([succeeds(taker.rollback()), succeeds(giver.rollback())]);
  expect((await read(x.metadata.name)).metadata.uid).toBe(Data.uid);
});

test('two stacks ensure one Namespace at the same moment, each with its own label', async () => {
  const name = unique('shared');
  const [a, b] = [h.resource(), h.resource(undefined, { stackId: newStackId() })];
  const ensure = (resource, label) =>
    succeeds(resource.create({ Manifest: namespace(name, { labels: { [label]: 'yes' } }) }));
  await Promise.all([ensure(a, 'a'), ensure(b, 'b')]);
  const labels = async () => (await h.get(`/api/v1/namespaces/${name}`)).metadata.labels;
  expect(await labels()).toMatchObject({ a: 'yes', b: 'yes' });
  await succeeds(a.delete());
  expect(await labels()).toEqual({
    b: 'yes',
    'kubernetes.io/metadata.name': name,
    'cfn-kube.io/stack-name': expect.any(String),
  });
});

test('an object made by hand fails the Create, and the rollback leaves it untouched', async () => {
  const [x, y] = [unique('x'), unique('y')];
  await byHand(configMap(x));
  const before = await read(x);
  const resource = h.resource();
  await fails(
    resource.create(holding(configMap(y), configMap(x, { key: 'ours' }))),
    new RegExp(`^ConfigMap/${ns}/${x} already exists.*Adopt`),
  );
  await succeeds(resource.delete());
  expect(await read(x)).toEqual(before);
  expect(await read(y)).toBeUndefined();
});

test("another stack's object is refused by its owner's name, and moves over with Adopt", async () => {
  const x = unique('x');
  const giver = h.resource(undefined, { logicalId: 'Giver', stackId: newStackId('first') });
  const { Data } = await succeeds(giver.create(holding(configMap(x))));
  await fails(h.resource().create(holding(configMap(x))), /belongs to Giver of stack first.*Adopt/);

  const taker = h.resource();
  await succeeds(taker.create({ ...holding(configMap(x)), Adopt: true }));
  await succeeds(giver.delete());
  expect((await read(x)).metadata.uid).toBe(Data.uid);
  await succeeds(taker.delete());
  expect(await read(x)).toBeUndefined();
});

test('adopting what kubectl applied removes the fields that the template lacks; Delete only releases it', async () => {
  const name = unique('web');
  const path = `/apis/apps/v1/namespaces/${ns}/deployments/${name}`;
  await byHand(deployment(name, { container: { env: [{ name: 'OLD', value: '1' }] } }));
  const resource = h.resource();
  await succeeds(resource.create({ ...holding(deployment(name)), Adopt: true }));
  expect((await h.get(path)).spec.template.spec.containers[0].env).toBeUndefined();
  await succeeds(resource.delete());
  expect(
    Object.keys((await h.get(path)).metadata.annotations ?? {}).filter((key) => key.startsWith('cfn-kube')),
  ).toEqual([]);
});

test('OnDelete: Delete deletes an adopted object, but not in the rollback of the Create that adopted it', async () => {
  const x = unique('x');
  await byHand(configMap(x));
  const properties = { ...holding(configMap(x)), Adopt: true, OnDelete: 'Delete' };
  const failing = h.resource();
  await fails(failing.create({ ...properties, WaitFor: [{ For: 'condition=Never' }], TimeoutMinutes: 0.05 }), /Never/);
  await succeeds(failing.delete());
  expect(await read(x)).toBeDefined();

  const resource = h.resource();
  await succeeds(resource.create(properties));
  await succeeds(resource.delete());
  expect(await read(x)).toBeUndefined();
});

test('an object that someone made again under our name is not deleted; ours with its mark wiped is', async () => {
  const [remade, wiped] = [unique('remade'), unique('wiped')];
  const resource = h.resource();
  await succeeds(resource.create(holding(configMap(remade), configMap(wiped))));
  await h.kube.call('DELETE', corePath(ns, 'configmaps', remade));
  await byHand(configMap(remade));
  await h.kube.call('PUT', corePath(ns, 'configmaps', wiped), configMap(wiped));
  await succeeds(resource.delete());
  expect(await read(remade)).toBeDefined();
  expect(await read(wiped)).toBeUndefined();
});

test('a new set is a replacement, and the old set goes in the clean-up', async () => {
  const [x, y] = [unique('x'), unique('y')];
  const resource = h.resource();
  const first = await succeeds(resource.create(holding(configMap(x))));
  const second = await succeeds(resource.update(holding(configMap(y))));
  expect([first, second].map((answer) => answer.PhysicalResourceId)).toEqual(
    [x, y].map((name) => corePath(ns, 'configmaps', name)),
  );
  expect(await read(x)).toBeDefined();
  await succeeds(resource.deleteReplaced(first.PhysicalResourceId));
  expect([await read(x), (await read(y)).data]).toEqual([undefined, { key: 'value' }]);
});

test('a new kubeconfig path or StateNamespace keeps the physical id', async () => {
  const x = unique('x');
  const resource = h.resource();
  const { PhysicalResourceId } = await succeeds(
    resource.create({ ...holding(configMap(x)), ...(await h.storeKubeconfig()) }),
  );
  const StateNamespace = await h.namespace();
  const moved = await succeeds(
    resource.update({ ...holding(configMap(x)), ...(await h.storeKubeconfig()), StateNamespace }),
  );
  expect(moved.PhysicalResourceId).toBe(PhysicalResourceId);
  await succeeds(resource.delete());
  expect(await read(x)).toBeUndefined();
  const inventories = await h.get('/api/v1/configmaps?labelSelector=cfn-kube.io/stack');
  expect(JSON.stringify(inventories)).not.toContain(x);
});

test('a Delete with a made-up id removes what the cancelled Create made', async () => {
  const x = unique('x');
  const resource = h.resource();
  await succeeds(resource.create(holding(configMap(x))));
  await succeeds(resource.delete({ PhysicalResourceId: 'stack-Resource-1A2B3C4D5E6F' }));
  expect(await read(x)).toBeUndefined();
});

test('a Create that its Delete overtook leaves nothing, and the next real Create works', async () => {
  const x = unique('x');
  const resource = h.resource();
  const ResourceProperties = { ClusterName: 'sandbox', ...holding(configMap(x)) };
  await succeeds(
    h.send({
      ...resource.identity,
      RequestType: 'Delete',
      PhysicalResourceId: 'stack-Resource-1A2B3C',
      ResourceProperties,
    }),
  );
  const requestedAt = new Date(Date.now() - 60_000);
  await fails(
    h.send({ ...resource.identity, RequestType: 'Create', ResourceProperties }, { requestedAt }),
    /newer request/,
  );
  expect(await read(x)).toBeUndefined();
  await succeeds(resource.create(ResourceProperties));
  expect(await read(x)).toBeDefined();
});

test('the rollback of a failed Create spares what an earlier life of the logical id retained', async () => {
  const x = unique('x');
  const resource = h.resource();
  await succeeds(resource.create(holding(configMap(x))));
  await fails(
    resource.create({ ...holding(configMap(x)), WaitFor: [{ For: 'condition=Never' }], TimeoutMinutes: 0.05 }),
    /Never/,
  );
  await succeeds(resource.delete());
  expect(await read(x)).toBeDefined();
});
