// What the API server does beside a write: it copies a field to a second name, takes back what it had assigned, refuses
// some removals, and is slow to notice a new schema.
import { describe, expect, test } from '@jest/globals';
import { first, succeeds } from '../../support/index.ts';
import { BALANCER, deployment, login, settings, volumeClaim, widgets } from './objects.ts';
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
  ])('takes its pods from %j to %j, as its diff says, and back', async (from, to, earlier, later) => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [runningAs(from)], always);
    expect(await plannedPaths(app, [runningAs(to)])).toContain('spec.template.spec.serviceAccountName');
    await scene.rolledBack(
      app,
      () => app.updateTo([runningAs(to)]),
      async () => expect(await accountOf(scene)).toBe(later),
    );
    expect(await accountOf(scene)).toBe(earlier);
  });

  test.concurrent('leaves a service account that someone else has set', async () => {
    const scene = await h.scene();
    const app = await scene.deployed(type, [runningAs({}), settings('one')], always);
    await scene.edit(runningAs({}), { spec: { template: { spec: { serviceAccountName: 'theirs' } } } });
    await scene.stack.deploy(() => succeeds(app.updateTo([runningAs({}), settings('two')])));
    expect(await accountOf(scene)).toBe('theirs');
  });

  test.concurrent('keeps what others have put into the objects that a rolled-back Update dropped', async () => {
    const { deployed, rolledBack, live, edit } = await h.scene();
    const dropped = [{ ...login(), stringData: undefined }, volumeClaim('data'), BALANCER];
    const app = await deployed(type, [settings('one'), ...dropped], { ...always, Wait: true });
    await edit(login(), login('generated'));
    const contents = async () => (await Promise.all(dropped.map(live))).map(({ data, spec }) => data ?? spec);
    const before = await contents();
    await rolledBack(app, () => app.updateTo([settings('two')]));
    expect(await contents()).toEqual(before);
  });

  test.concurrent('gets back a probe of another kind', async () => {
    const { stack, deployed, rolledBack, live } = await h.scene();
    const probed = (livenessProbe) => runningAs({ containers: [{ name: 'web', image: 'web:1', livenessProbe }] });
    const app = await deployed(type, [probed({ tcpSocket: { port: 80 } })], always);
    const { spec } = await live(probed());
    await rolledBack(app, () => app.updateTo([probed({ exec: { command: ['true'] } })]));
    expect([(await live(probed())).spec, stack.notUndone()]).toEqual([spec, []]);
  });

  test.concurrent('leaves and reports a field that cannot be removed, and undoes the rest', async () => {
    const { stack, deployed, rolledBack, live, labelOf } = await h.scene();
    const app = await deployed(type, [settings('same'), login('one')], always);
    await rolledBack(app, () => app.updateTo([{ ...settings('same'), immutable: true }, login('two')]));
    expect([(await live(login())).data.password, stack.notUndone()]).toEqual([btoa('one'), [labelOf(settings())]]);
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
    ['NodePort', 'LoadBalancer', false],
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

test.concurrent('a custom object is not refused by the schema that its CRD has just lost', async () => {
  const [{ stack, deployed, live }, api] = [await h.scene(), await h.proxyApi()];
  const { crd, widget } = widgets({ old: { type: 'string' } });
  const later = structuredClone(crd);
  later.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties = { renamed: { type: 'string' } };
  const app = await deployed('manifest', [crd, widget('one', {}, { old: 'a' })], api.access);
  const lagBehind = (field) => {
    const body = { kind: 'Status', message: `.spec.${field}: field not declared in schema` };
    api.hook = first(2, { status: 500, body }, ({ isWrite, path }) => isWrite && path.endsWith('/widgets/one'));
  };

  stack.begin();
  lagBehind('renamed');
  await succeeds(app.updateTo([later, widget('one', {}, { renamed: 'b' })]));
  lagBehind('old');
  await stack.undo(() => succeeds(app.rollback()));
  expect([(await live(widget('one'))).spec, stack.notUndone()]).toEqual([{ old: 'a' }, []]);
});
