// Requests that race each other, with the order of their calls forced.
import { expect, test } from '@jest/globals';
import { DEFAULT_CLUSTER_NAME } from '../../../../cli/sandbox/index.ts';
import {
  eventually,
  fails,
  holdOnce,
  nextSecond,
  startHarness,
  stringified,
  succeeds,
  unique,
} from '../../../support/index.ts';
import { configMap, corePath, namespace } from './objects.ts';

const h = await startHarness();
const ns = await h.namespace();
const read = (name) => h.get(corePath(ns, 'configmaps', name));
const holding = (...Manifest) => ({ Namespace: ns, Manifest });

test('a rename that is delivered twice at once can still be rolled back', async () => {
  const x = unique('x');
  const stack = h.stack();
  const [old, renamed] = [stack.resource(), stack.resource()];
  await succeeds(old.create(holding(configMap(x, { from: 'old' }))));
  // Both copies have saved the old content before either one writes.
  const bothArrived = Promise.withResolvers();
  let writers = 0;
  const api = await h.proxyApi(({ isWrite, path }) => {
    if (!isWrite || !path.includes(`/configmaps/${x}`)) return undefined;
    if (++writers === 2) bothArrived.resolve();
    return bothArrived.promise;
  });
  const deliver = () =>
    succeeds(renamed.create({ ...api.access, ...holding(configMap(x, { from: 'new' })) }, { RequestId: x }));
  await Promise.all([deliver(), deliver()]);
  expect(api.requests.filter(({ path, status }) => path.includes(x) && status === 409)).not.toEqual([]);
  stack.rollBack();
  await succeeds(renamed.delete());
  expect((await read(x)).data).toEqual({ from: 'old' });
});

test('a cancelled rename leaves the old content, though its write arrives after its Delete', async () => {
  const x = unique('x');
  const [old, renamed, api] = [h.resource(), h.resource(), await h.proxyApi()];
  await succeeds(old.create(holding(configMap(x, { from: 'old' }))));
  holdOnce(
    api,
    ({ isWrite, path }) => isWrite && path.includes(`/configmaps/${x}`),
    () => renamed.delete({ PhysicalResourceId: 'stack-Renamed-1A2B3C' }),
  );
  await fails(renamed.create({ ...api.access, ...holding(configMap(x, { from: 'new' })) }), /newer request/);
  expect((await read(x)).data).toEqual({ from: 'old' });
  const secrets = await h.get(`/api/v1/namespaces/${ns}/secrets`);
  expect(secrets.items.filter(({ metadata }) => metadata.ownerReferences[0].name === x)).toEqual([]);
  await succeeds(old.delete());
  expect(await read(x)).toBeUndefined();
});

test('and though it saves and writes just after its Delete has looked for a page', async () => {
  const x = unique('x');
  const [old, renamed, creating, deleting] = [h.resource(), h.resource(), await h.proxyApi(), await h.proxyApi()];
  await succeeds(old.create(holding(configMap(x, { from: 'old' }))));
  const content = holding(configMap(x, { from: 'new' }));
  const [hasLooked, isDeleted] = [Promise.withResolvers(), Promise.withResolvers()];
  const savesPage = ({ method, path }) => method === 'POST' && path.includes('/secrets');
  holdOnce(creating, savesPage, () => {
    const ResourceProperties = stringified({ ...deleting.access, ...content });
    isDeleted.resolve(renamed.delete({ PhysicalResourceId: 'stack-Renamed-1A2B3C', ResourceProperties }));
    return hasLooked.promise;
  });
  holdOnce(
    deleting,
    ({ isWrite, path }) => isWrite && path.includes(`/configmaps/${x}`),
    () => {
      hasLooked.resolve();
      return eventually(async () => (await read(x)).data.from === 'new');
    },
  );
  await renamed.create({ ...creating.access, ...content });
  await succeeds(isDeleted.promise);
  expect((await read(x)).data).toEqual({ from: 'old' });
});

test('so does a cancelled adoption', async () => {
  const [x, resource, api] = [unique('x'), h.resource(), await h.proxyApi()];
  await h.kube.call('POST', corePath(ns, 'configmaps', ''), configMap(x, { from: 'hand' }));
  holdOnce(
    api,
    ({ isWrite, path }) => isWrite && path.includes(`/configmaps/${x}`),
    () => resource.delete({ PhysicalResourceId: 'stack-Adopting-1A2B3C' }),
  );
  const adopting = { ...api.access, ...holding(configMap(x, { from: 'stack' })), Adopt: true };
  await fails(resource.create(adopting), /newer request/);
  const { data, metadata } = await read(x);
  expect([data, metadata.annotations]).toEqual([{ from: 'hand' }, undefined]);
});

test('what a cancelled Create writes into its Namespace during the Delete does not keep that Namespace', async () => {
  const [space, resource, api] = [unique('space'), h.resource(), await h.proxyApi()];
  const properties = { ...api.access, ...holding(namespace(space), configMap('late', {}, { namespace: space })) };
  const late = corePath(space, 'configmaps', 'late');
  const lookedInside = Promise.withResolvers();
  let deleting: Promise<unknown> | undefined;
  api.hook = async ({ isWrite, method, url }) => {
    if (isWrite && url.pathname === late && !deleting) {
      deleting = resource.delete({
        PhysicalResourceId: 'stack-Late-1A2B3C',
        ResourceProperties: stringified(properties),
      });
      await lookedInside.promise;
    } else if (deleting && method === 'GET' && url.pathname === `/api/v1/namespaces/${space}`) {
      lookedInside.resolve();
      await eventually(() => h.get(late), 5000).catch(() => undefined);
    }
  };
  await fails(resource.create(properties), /newer request/);
  await succeeds(deleting);
  expect(await h.get(`/api/v1/namespaces/${space}`)).toBeUndefined();
});

test.each(['diff', 'drift'])('what a controller writes just before the dry run is not in the %s', async (mode) => {
  const [x, resource, api] = [unique('x'), h.resource(), await h.proxyApi()];
  await succeeds(resource.create({ ...api.access, ...holding(configMap(x)) }));
  const writing = holdOnce(
    api,
    ({ method }) => method === 'PATCH',
    () => h.kubectl(['annotate', '-n', ns, 'configmap', x, 'seen=yes', '--field-manager=controller']),
  );
  const { payload } = await h.lambda.invoke('gateway', resource.planCall(mode));
  await writing;
  expect(JSON.parse(payload).changes).toEqual([]);
});

test('a Delete succeeds though a second copy of it finishes first', async () => {
  const x = unique('x');
  const [resource, api] = [h.resource(), await h.proxyApi()];
  await succeeds(resource.create({ ...api.access, ...holding(configMap(x, {})) }));
  const second = holdOnce(
    api,
    ({ path }) => path.includes(`/configmaps/${x}`),
    () => resource.delete({ RequestId: x }),
  );
  await succeeds(resource.delete({ RequestId: x }));
  await succeeds(second);
  expect(await read(x)).toBeUndefined();
});

test('a copy of an Update that was held up does not undo the rollback', async () => {
  const x = unique('x');
  const [resource, api] = [h.resource(), await h.proxyApi()];
  await succeeds(resource.create({ ...api.access, ...holding(configMap(x, { v: 'old' })) }));
  // One copy reads the inventory before the other has begun, and the object after the rollback.
  holdOnce(
    api,
    ({ path }) => path.includes(`/configmaps/${x}`),
    () => succeeds(h.send(resource.lastEvent)).then(() => resource.rollback()),
  );
  await fails(resource.update({ ...api.access, ...holding(configMap(x, { v: 'new' })) }), /newer request/);
  expect((await read(x)).data).toEqual({ v: 'old' });
});

test('a rollback undoes a cancelled Update that ended after the rollback had looked', async () => {
  const x = unique('x');
  const [resource, api] = [h.resource(), await h.proxyApi()];
  const [before, after] = ['old', 'new'].map((v) => ({ ...api.access, ...holding(configMap(x, { v })) }));
  await succeeds(resource.create(before));
  const requestedAt = new Date();
  const update = { ...resource.lastEvent, RequestType: 'Update', PhysicalResourceId: resource.physicalId };
  const cancelled = {
    ...update,
    RequestId: 'cancelled',
    OldResourceProperties: update.ResourceProperties,
    ResourceProperties: { ...update.ResourceProperties, ...after },
  };
  await nextSecond();
  const held = holdOnce(
    api,
    ({ isWrite }) => isWrite,
    () => h.send(cancelled, { requestedAt }),
  );
  await succeeds(resource.update(before, { OldResourceProperties: cancelled.ResourceProperties }));
  await succeeds(held);
  expect((await read(x)).data).toEqual({ v: 'old' });
});

test.each(['Create', 'Update'])('an overtaken %s stays so, though its next copy looks newer', async (RequestType) => {
  const x = unique('x');
  const resource = h.resource();
  const [before, after] = ['old', 'new'].map((v) => ({
    ClusterName: DEFAULT_CLUSTER_NAME,
    ...holding(configMap(x, { v })),
  }));
  if (RequestType === 'Update') await succeeds(resource.create(before));
  else await succeeds(resource.delete({ PhysicalResourceId: 'stack-Resource-1A2B3C', ResourceProperties: after }));
  const overtaken = {
    ...resource.identity,
    RequestType,
    RequestId: 'overtaken',
    PhysicalResourceId: resource.physicalId,
    ResourceProperties: after,
    OldResourceProperties: RequestType === 'Update' ? before : undefined,
  };
  await fails(h.send(overtaken, { requestedAt: new Date(Date.now() - 60_000) }), /newer request/);
  // The time in a ResponseURL has no fractions, so within one second it is the arrival that counts.
  await fails(h.send(overtaken), /newer request/);
  expect((await read(x))?.data).toEqual(RequestType === 'Update' ? { v: 'old' } : undefined);
});
