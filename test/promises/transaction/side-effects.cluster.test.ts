// What the API server does beside a write: it copies a field to a second name, and it takes back what it had assigned.
import { describe, expect, test } from '@jest/globals';
import { succeeds } from '../../support/index.ts';
import { BALANCER, deployment, login, settings } from './objects.ts';
import { OWNERS, startStage } from './scene.ts';

const h = await startStage();
const WAYS = [
  ['manifest', {}],
  ['release', {}],
  ['release', { ServerSideApply: false }],
];

function runningAs(account) {
  const web = deployment('web');
  Object.assign(web.spec.template.spec, account);
  return web;
}

async function accountOf({ live }) {
  const { serviceAccountName, serviceAccount } = (await live(runningAs({}))).spec.template.spec;
  expect(serviceAccount).toBe(serviceAccountName);
  return serviceAccountName;
}

async function plannedPaths(app, objects) {
  const { changes } = await app.diffTo(objects);
  return changes.flatMap(({ fields }) => fields.map(({ path }) => path));
}

describe.each(WAYS)('a %s with %j', (type, more) => {
  const always = { Wait: false, ...more };

  test.concurrent.each([
    [{}, { serviceAccountName: 'admin' }, undefined, 'admin'],
    [{ serviceAccountName: 'admin' }, {}, 'admin', undefined],
    [{ serviceAccountName: 'admin' }, { serviceAccountName: '' }, 'admin', undefined],
    [{ serviceAccount: 'reader' }, { serviceAccount: 'admin' }, 'reader', 'admin'],
    [{ serviceAccount: 'admin' }, {}, 'admin', undefined],
    [{ serviceAccount: 'admin' }, { serviceAccountName: 'reader' }, 'admin', 'reader'],
  ])('takes its pods from %j to %j, as its diff says, and back', async (from, to, first, second) => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [runningAs(from)], always);
    expect(await plannedPaths(app, [runningAs(to)])).toContain('spec.template.spec.serviceAccountName');
    await scene.rolledBack(
      app,
      () => app.updateTo([runningAs(to)]),
      async () => expect(await accountOf(scene)).toBe(second),
    );
    expect(await accountOf(scene)).toBe(first);
  });

  test.concurrent('leaves a service account that someone else has set', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [runningAs({}), settings('one')], always);
    await scene.edit(runningAs({}), { spec: { template: { spec: { serviceAccountName: 'theirs' } } } });
    await scene.stack.deploy(() => succeeds(app.updateTo([runningAs({}), settings('two')])));
    expect(await accountOf(scene)).toBe('theirs');
  });

  test.concurrent('shows in its diff a key that leaves stringData', async () => {
    const app = await (await h.scene()).deployed(
      type,
      [{ ...login(), stringData: { password: 'a', old: 'b' } }],
      always,
    );
    expect(await plannedPaths(app, [login('a')])).toEqual(['data.old']);
  });
});

test.concurrent('a patch takes back the service account that it set', async () => {
  const scene = await h.scene();
  await scene.make(runningAs({}));
  const patch = scene.resourceOf('patch');
  const { kind, metadata } = runningAs({});
  await succeeds(patch.createWith([{ kind, metadata, spec: { template: { spec: { serviceAccountName: 'admin' } } } }]));
  expect(await accountOf(scene)).toBe('admin');
  await scene.deleted(patch);
  expect(await accountOf(scene)).toBeUndefined();
});

describe.each(OWNERS)('the rollback of a %s', (type) => {
  const ofType = (kind) => ({ ...BALANCER, spec: { ...BALANCER.spec, type: kind } });

  test.concurrent.each([
    ['LoadBalancer', 'NodePort', true],
    ['NodePort', 'ClusterIP', true],
    ['ClusterIP', 'LoadBalancer', false],
  ])('reports whether a %s that became a %s has lost what was assigned to it', async (from, to, hasLost) => {
    const { stack, deployed, rolledBack, live, labelOf } = await h.scene();
    const app = await deployed(type, [ofType(from)]);
    await rolledBack(app, () => app.updateTo([ofType(to)]));
    expect((await live(BALANCER)).spec.type).toBe(from);
    expect(stack.notUndone()).toEqual(hasLost ? [labelOf(BALANCER)] : []);
  });

  test.concurrent('reports an object that it makes again', async () => {
    const { stack, deployed, rolledBack, live, labelOf } = await h.scene();
    const frozen = (value) => ({ ...settings(value), immutable: true });
    const app = await deployed(type, [frozen('one')], { Recreate: true });
    await rolledBack(app, () => app.updateTo([frozen('two')]));
    expect((await live(frozen())).data.value).toBe('one');
    expect(stack.notUndone()).toEqual([labelOf(frozen())]);
  });
});
