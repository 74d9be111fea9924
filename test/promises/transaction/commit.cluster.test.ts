// What an Update drops goes when the root stack commits, and not before.
import { describe, expect, test } from '@jest/globals';
import { eventually, fails, first, succeeds } from '../../support/index.ts';
import { BALANCER, FAILING_JOB, login, passwordIn, settings } from './objects.ts';
import { OWNERS, startStage, WRITERS } from './scene.ts';

const h = await startStage();
const [KEPT, DROPPED] = [settings('kept'), settings('dropped', 'dropped')];

/** A stack in the middle of an update, whose resource has dropped an object. */
async function dropping(stage, type, stackOptions?) {
  const scene = await stage.scene(stackOptions);
  const app = await scene.deployed(type, [KEPT, DROPPED]);
  const sibling = await scene.deployed('manifest', [settings('other', 'other')]);
  const uid = await scene.uidOf(DROPPED);
  scene.stack.begin();
  await succeeds(app.updateTo([KEPT]));
  return { ...scene, app, sibling, uid };
}

describe.each([
  ['manifest', 'manifest'],
  ['manifest', 'release'],
  ['release', 'manifest'],
])('a load balancer that moves from a %s to a %s, which depends on it', (from, to) => {
  test.concurrent.each(['commits', 'rolls back'])('keeps its UID and address when the stack %s', async (ending) => {
    const { stack, deployed, deleted, live } = await h.scene();
    const other = settings('other', 'other');
    const giver = await deployed(from, [KEPT, BALANCER], { Wait: true });
    const taker = await deployed(to, [other], { Adopt: from === 'release' });
    const { metadata, status } = await live(BALANCER);

    stack.begin();
    await succeeds(giver.updateTo([KEPT]));
    await stack.noticed();
    await succeeds(taker.updateTo([other, BALANCER]));
    if (ending === 'commits') await stack.commit();
    else await stack.undo(() => succeeds(taker.rollback()).then(() => succeeds(giver.rollback())));
    expect(await live(BALANCER)).toMatchObject({ metadata: { uid: metadata.uid }, status });

    const [owner, bystander] = ending === 'commits' ? [taker, giver] : [giver, taker];
    await stack.deploy(
      () => {},
      () => succeeds(bystander.delete()),
    );
    expect((await live(BALANCER))?.metadata.uid).toBe(metadata.uid);
    await deleted(owner);
    expect(await live(BALANCER)).toBeUndefined();
  });
});

describe.each(OWNERS)('a %s', (type) => {
  test.concurrent('never deletes a Service and a filled Secret that it drops, if a sibling fails', async () => {
    const { stack, deployed, rolledBack, live, uidOf, edit } = await h.scene();
    const empty = { ...login(), stringData: undefined };
    const app = await deployed(type, [KEPT, BALANCER, empty]);
    await edit(empty, login('generated'));
    const uids = await Promise.all([BALANCER, empty].map(uidOf));

    await rolledBack(app, () => app.updateTo([KEPT]));
    expect(await Promise.all([BALANCER, empty].map(uidOf))).toEqual(uids);
    // The next commit has nothing left over to prune.
    await stack.deploy(() => succeeds(app.updateTo([settings('next'), BALANCER, empty])));
    expect(await Promise.all([BALANCER, empty].map(uidOf))).toEqual(uids);
    expect(passwordIn(await live(empty))).toBe('generated');
  });

  test.concurrent('shows what it dropped as pending, holds it while the stack has failed, and prunes it when a retry commits', async () => {
    const { stack, app, uid, uidOf, labelOf, list, sibling } = await dropping(h, type);
    const queues = async () =>
      (await list('configmaps')).filter(({ metadata }) => metadata.name.startsWith('cfn-kube-commit-'));
    expect((await app.ask('status')).report.pending).toEqual({ objects: [labelOf(DROPPED)] });
    expect(await queues()).toHaveLength(1);

    stack.set('UPDATE_FAILED');
    await stack.noticed();
    expect(await uidOf(DROPPED)).toBe(uid);

    await stack.deploy(() => succeeds(sibling.updateTo([settings('mended', 'other')])));
    expect(await uidOf(DROPPED)).toBeUndefined();
    expect((await app.ask('status')).report.pending).toBeUndefined();
    expect(await queues()).toEqual([]);
  });

  test.concurrent('names what is pending in its drift', async () => {
    const { stack, app, labelOf } = await dropping(h, type);
    expect(JSON.stringify(await app.ask('drift'))).toContain(labelOf(DROPPED));
    await stack.commit();
  });

  test.concurrent('prunes nothing if the stack is rolled back long after it failed', async () => {
    const { stack, app, uid, uidOf } = await dropping(h, type);
    stack.set('UPDATE_FAILED');
    await stack.noticed();
    await stack.undo(() => succeeds(app.rollback()));
    expect(await uidOf(DROPPED)).toBe(uid);
  });

  test.concurrent('prunes nothing if its rollback is skipped, whatever commits later', async () => {
    const { stack, app, sibling, uid, uidOf } = await dropping(h, type);
    for (const status of ['UPDATE_ROLLBACK_IN_PROGRESS', 'UPDATE_ROLLBACK_FAILED']) {
      stack.set(status);
      await stack.noticed();
    }
    await stack.undo();
    await stack.deploy(() => succeeds(sibling.updateTo([settings('next', 'other')])));
    expect(await uidOf(DROPPED)).toBe(uid);

    app.properties = app.previous;
    await stack.deploy(() => succeeds(app.updateTo([settings('next'), DROPPED])));
    expect(await uidOf(DROPPED)).toBe(uid);
  });

  test.concurrent('in a nested stack that is complete waits for the root', async () => {
    const { stack, uid, uidOf } = await dropping(h, type, { nested: true });
    h.aws.stacks.get(stack.id).status = 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS';
    await stack.noticed();
    expect(await uidOf(DROPPED)).toBe(uid);
    await stack.commit();
    expect(await uidOf(DROPPED)).toBeUndefined();
  });

  test.concurrent('prunes at once where the status is unknown, and its failure is still undone', async () => {
    const { stack, deployed, live } = await h.scene();
    const app = await deployed(type, [KEPT, DROPPED]);
    h.aws.stacks.delete(stack.id);
    await succeeds(app.updateTo([KEPT]));
    expect(await live(DROPPED)).toBeUndefined();

    await fails(app.updateTo([settings('next'), FAILING_JOB]), 'broken');
    await succeeds(app.rollback());
    expect((await live(KEPT)).data).toEqual(KEPT.data);
  });

  test.concurrent('deletes what ten failed updates dropped, once the eleventh has succeeded', async () => {
    const { stack, deployed, deleted, live } = await h.scene();
    const app = await deployed(type, [KEPT, DROPPED]);
    const [lastSuccess, passing] = [app.properties, settings('only in the first', 'passing')];
    for (let attempt = 1; attempt <= 10; attempt++) {
      stack.begin();
      await fails(app.updateTo([settings(`v${attempt}`), FAILING_JOB, ...(attempt === 1 ? [passing] : [])]), 'broken');
      stack.set('UPDATE_FAILED');
      app.properties = lastSuccess;
    }
    expect(await live(DROPPED)).toBeDefined();
    await stack.deploy(() => succeeds(app.updateTo([settings('v11')])));
    for (const object of [DROPPED, passing, FAILING_JOB]) expect(await live(object)).toBeUndefined();
    await deleted(app);
    expect(await live(KEPT)).toBeUndefined();
  });

  test.concurrent('takes no retry for a commit when rollback is off, though its follower has died', async () => {
    const { stack, deployed, uidOf } = await (await startStage()).scene();
    const app = await deployed(type, [KEPT, DROPPED]);
    const uid = await uidOf(DROPPED);
    stack.begin({ isRollbackOff: true });
    await succeeds(app.updateTo([KEPT]));
    await stack.killFollower();
    stack.set('UPDATE_FAILED');
    stack.begin({ isRollbackOff: true });
    await succeeds(app.updateTo([settings('next')]));
    expect(await uidOf(DROPPED)).toBe(uid);
    await stack.commit();
    expect(await uidOf(DROPPED)).toBeUndefined();
  });

  test.concurrent.each(['its next Update', "a sibling's Delete"])(
    'leaves the prune to %s if its follower dies',
    async (later) => {
      const { stack, app, uid, uidOf, sibling } = await dropping(await startStage(), type);
      expect(await stack.killFollower()).toBeGreaterThan(0);
      await stack.commit();
      expect(await uidOf(DROPPED)).toBe(uid);

      if (later === 'its next Update') await stack.deploy(() => succeeds(app.updateTo([settings('next')])));
      else
        await stack.deploy(
          () => {},
          () => succeeds(sibling.delete()),
        );
      expect(await uidOf(DROPPED)).toBeUndefined();
    },
  );
});

test.concurrent('a throttled DescribeStacks is not taken for an unknown status', async () => {
  const stage = await startStage();
  const body = '<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>';
  stage.aws.serve('cloudformation', first(3, { status: 400, body }));
  const { stack, uid, uidOf } = await dropping(stage, 'manifest');
  expect(await uidOf(DROPPED)).toBe(uid);
  await stack.commit();
  expect(await uidOf(DROPPED)).toBeUndefined();
});

test.concurrent('one follower serves all the resources of a deployment', async () => {
  const stage = await startStage();
  const { stack, deployed, list } = await stage.scene();
  const pairs = [1, 2, 3, 4].map((n) => [settings('kept', `kept-${n}`), settings('dropped', `dropped-${n}`)]);
  const apps = await Promise.all(pairs.map((pair) => deployed('manifest', pair)));
  const dropped = async () => (await list('configmaps')).filter(({ data }) => data?.value === 'dropped');
  const running = () =>
    stage.lambda.invocations.filter(({ functionName, endedAt }) => functionName === 'gateway' && !endedAt);

  stack.begin();
  await Promise.all(apps.map((app, index) => succeeds(app.updateTo(pairs[index].slice(0, 1)))));
  await eventually(() => running().length === 1);
  expect(await dropped()).toHaveLength(4);
  await stack.commit();
  expect(await dropped()).toEqual([]);
});

test.concurrent.each(WRITERS)(
  'a late copy of the request of a %s gets its answer again, and writes nothing',
  async (type) => {
    const { stack, deployed, edit, live } = await h.scene();
    const app = await deployed(type, [settings('one')]);
    stack.begin();
    const { PhysicalResourceId, Data } = await succeeds(app.updateTo([settings('two')]));
    expect(await succeeds(h.send(app.lastEvent))).toMatchObject({ PhysicalResourceId, ...(Data && { Data }) });
    await stack.commit();
    await edit(KEPT, { data: { value: 'since' } });
    await succeeds(h.send(app.lastEvent));
    expect((await live(KEPT)).data.value).toBe('since');
  },
);

test.concurrent.each(OWNERS)('so does one of a %s that has failed', async (type) => {
  const { stack, deployed, edit, live } = await h.scene();
  const app = await deployed(type, [settings('one')]);
  stack.begin();
  await fails(app.updateTo([settings('two'), FAILING_JOB]), 'broken');
  await edit(KEPT, { data: { value: 'since' } });
  await fails(h.send(app.lastEvent), /Job\S+broken/);
  expect((await live(KEPT)).data.value).toBe('since');
});
