import { expect, test } from '@jest/globals';
import { afterWrite, reasonOf, startHarness, succeeds } from '../../../support/index.ts';
import { patchTargets } from './targets.ts';

const harness = await startHarness();
const targets = await patchTargets(harness);
const newPatch = () => harness.resource('Custom::KubePatch');

// Applied twice, it would show.
const tolerating = (key) => ({
  PatchType: 'json',
  Patch: [{ op: 'add', path: '/spec/template/spec/tolerations/-', value: { key, operator: 'Exists' } }],
});
const tolerated = async (target) => (await target.read()).spec.template.spec.tolerations.map(({ key }) => key);

async function expectRestored(target) {
  expect(await target.read()).toEqual(target.original);
  expect(await targets.records(target)).toEqual([]);
}

test.each([1, 2, 3])('a worker killed after write %i of each request loses nothing', async (write) => {
  const [target, api, patch] = [await targets.deployment(), await harness.proxyApi(), newPatch()];
  let kills = 0;
  const killing = (request) => {
    api.hook = afterWrite(write, () => (kills += harness.lambda.kill('manifest')));
    return succeeds(request());
  };
  await killing(() => patch.create({ ...api.access, ...target.properties, ...tolerating('one') }));
  expect(await tolerated(target)).toEqual(['old', 'one']);
  await killing(() => patch.update({ ...api.access, ...target.properties, ...tolerating('two') }));
  expect(await tolerated(target)).toEqual(['old', 'two']);
  await killing(() => patch.delete());
  await expectRestored(target);
  expect(kills).toBe(3);
});

test.each([1, 2, 3])('a second copy of each request may run whole before write %i of the first', async (write) => {
  const [target, api, patch] = [await targets.deployment(), await harness.proxyApi(), newPatch()];
  const overtaken = async (request) => {
    const answers = [];
    let writes = 0;
    api.hook = async ({ isWrite }) => {
      if (isWrite && ++writes === write) answers.push(await harness.send(patch.lastEvent));
    };
    answers.push(await request());
    expect(answers.map(({ Status, Reason }) => Reason ?? Status)).toEqual(['SUCCESS', 'SUCCESS']);
  };
  await overtaken(() => patch.create({ ...api.access, ...target.properties, ...tolerating('one') }));
  expect(await tolerated(target)).toEqual(['old', 'one']);
  await overtaken(() => patch.update({ ...api.access, ...target.properties, ...tolerating('two') }));
  expect(await tolerated(target)).toEqual(['old', 'two']);
  await overtaken(() => patch.delete());
  await expectRestored(target);
});

test('a Create that patched but could not record it is undone by a Delete with a made-up id', async () => {
  const [target, patch] = [await targets.deployment(), newPatch()];
  const api = await harness.proxyApi(({ method }) => (method === 'PUT' ? { status: 400 } : undefined));
  await patch.create({ ...api.access, ...target.properties, ...tolerating('one'), TimeoutMinutes: 0.02 });
  expect(await tolerated(target)).toEqual(['old', 'one']);
  expect(JSON.parse(atob((await targets.records(target))[0].data.record))).toHaveProperty('pending');
  api.hook = undefined;
  await succeeds(
    patch.delete({
      PhysicalResourceId: 'stack-Patch-1A2B3C',
      ResourceProperties: { ...api.access, ...target.properties },
    }),
  );
  await expectRestored(target);
});

test('a write that is refused after its dry run leaves no record', async () => {
  const target = await targets.configMap();
  const refusal = { status: 400, body: { message: 'denied by policy' } };
  const api = await harness.proxyApi(({ isWrite, method }) => (isWrite && method === 'PATCH' ? refusal : undefined));
  expect(
    await reasonOf(newPatch().create({ ...api.access, ...target.properties, Patch: { data: { a: '1' } } })),
  ).toContain('denied by policy');
  await expectRestored(target);
});

test('duplicate and late events change nothing', async () => {
  const [target, patch] = [await targets.deployment(), newPatch()];
  const creating = patch.create({ ...target.properties, ...tolerating('one') });
  const create = patch.lastEvent;
  await Promise.all([creating, harness.send(create)].map(succeeds));
  await succeeds(harness.send(create));
  expect(await tolerated(target)).toEqual(['old', 'one']);
  await succeeds(patch.update({ ...target.properties, ...tolerating('two') }));
  await succeeds(harness.send(create));
  await succeeds(harness.send({ ...create, RequestId: 'never-seen' }, { requestedAt: new Date(Date.now() - 60_000) }));
  expect(await tolerated(target)).toEqual(['old', 'two']);
  await succeeds(patch.delete());
  await succeeds(harness.send(patch.lastEvent));
  await succeeds(harness.send(create));
  await expectRestored(target);
});

test.each(['Create', 'Update'])('a superseded %s stays so, though its next copy looks newer', async (RequestType) => {
  const [target, patch] = [await targets.deployment(), newPatch()];
  const [before, after] = ['one', 'two'].map((key) => ({
    ClusterName: 'sandbox',
    ...target.properties,
    ...tolerating(key),
  }));
  if (RequestType === 'Update') await succeeds(patch.create(before));
  else await succeeds(patch.delete({ PhysicalResourceId: 'stack-Patch-1A2B3C', ResourceProperties: after }));
  const superseded = {
    ...patch.identity,
    RequestType,
    RequestId: 'superseded',
    PhysicalResourceId: patch.physicalId,
    ResourceProperties: after,
    OldResourceProperties: RequestType === 'Update' ? before : undefined,
  };
  await succeeds(harness.send(superseded, { requestedAt: new Date(Date.now() - 60_000) }));
  await succeeds(harness.send(superseded));
  expect(await tolerated(target)).toEqual(RequestType === 'Update' ? ['old', 'one'] : ['old']);
});

test('the rollback of a cancelled move to another object takes the patch off that object', async () => {
  const [from, to, patch] = [await targets.deployment(), await targets.deployment(), newPatch()];
  const { PhysicalResourceId } = await succeeds(patch.create({ ...from.properties, ...tolerating('one') }));
  await succeeds(patch.update({ ...to.properties, ...tolerating('one') }));
  await succeeds(patch.rollback({ PhysicalResourceId }));
  expect(await tolerated(from)).toEqual(['old', 'one']);
  await expectRestored(to);
});

test('a Delete that overtakes its Create leaves no patch behind', async () => {
  const [target, patch] = [await targets.deployment(), newPatch()];
  let deleting: Promise<unknown> | undefined;
  const api = await harness.proxyApi(async ({ method }) => {
    if (method !== 'POST') return;
    deleting ??= harness.send({ ...create, RequestType: 'Delete', RequestId: 'cancel', PhysicalResourceId: 'made-up' });
    await deleting;
  });
  const create = {
    ...patch.identity,
    RequestType: 'Create',
    ResourceProperties: { ...api.access, ...target.properties, ...tolerating('one') },
  };
  await harness.send(create, { requestedAt: new Date(Date.now() - 60_000) });
  await succeeds(deleting);
  await expectRestored(target);
});

test.each(['commits', 'rolls back'])('the patch stays, once, through a rename that %s', async (outcome) => {
  const [target, both] = [await targets.deployment(), [newPatch(), newPatch()]];
  for (const patch of both) await succeeds(patch.create({ ...target.properties, ...tolerating('one') }));
  const [first, last] = outcome === 'commits' ? both : both.toReversed();
  await succeeds(first.delete());
  expect(await tolerated(target)).toEqual(['old', 'one']);
  await succeeds(last.delete());
  await expectRestored(target);
});

test.each([
  ['commits', { a: '1', b: '0', c: '2' }],
  ['rolls back', { a: '1', b: '1' }],
])('a rename that also changes the patch, and %s, leaves only the surviving patch', async (outcome, data) => {
  const [target, both] = [await targets.configMap(), [newPatch(), newPatch()]];
  await succeeds(both[0].create({ ...target.properties, Patch: { data: { a: '1', b: '1' } } }));
  await succeeds(both[1].create({ ...target.properties, Patch: { data: { a: '1', c: '2' } } }));
  const [first, last] = outcome === 'commits' ? both : both.toReversed();
  await succeeds(first.delete());
  expect((await target.read()).data).toEqual(data);
  await succeeds(last.delete());
  await expectRestored(target);
});

test('several resources patch one object at the same moment, and each takes back only its own', async () => {
  const [target, patches] = [await targets.deployment(), [newPatch(), newPatch(), newPatch()]];
  await Promise.all(
    patches.map((patch, at) => succeeds(patch.create({ ...target.properties, ...tolerating(`t${at}`) }))),
  );
  expect((await tolerated(target)).sort()).toEqual(['old', 't0', 't1', 't2']);
  await Promise.all(patches.slice(0, 2).map((patch) => succeeds(patch.delete())));
  expect(await tolerated(target)).toEqual(['old', 't2']);
  await succeeds(patches[2].delete());
  await expectRestored(target);
});

test.each([
  ['gone', undefined],
  ['made again', { a: '1' }],
])('Delete leaves a target that is %s as it is', async (_state, data) => {
  const [target, patch] = [await targets.configMap(), newPatch()];
  await succeeds(patch.create({ ...target.properties, Patch: { data: { a: '1' } } }));
  await harness.kube.call('DELETE', target.path);
  if (data)
    await harness.kube.call('POST', target.path.replace(/\/[^/]+$/, ''), { metadata: { name: target.name }, data });
  await succeeds(patch.delete());
  expect((await harness.get(target.path))?.data).toEqual(data);
  expect(await targets.records(target)).toEqual([]);
});
