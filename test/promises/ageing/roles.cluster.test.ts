// What a chart still ships is not pruned, whichever role it has there.
import { expect, test } from '@jest/globals';
import { fails, succeeds } from '../../support/index.ts';
import { settings } from '../transaction/objects.ts';
import { startStage } from '../transaction/scene.ts';
import { install, widgetKind } from './widgets.ts';

const h = await startStage();
const OTHER = settings('same', 'other');

const asHook = (object, events) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { 'helm.sh/hook': events } },
});

test.concurrent.each(['Create', 'Upgrade'])('a CRD moves to crds/ and back, under Crds: %s', async (Crds) => {
  const scene = await h.scene();
  const crd = widgetKind().crd('v1');
  const inFolder = { Chart: h.publish({ 'crds/all.yaml': crd }) };
  const app = await scene.deployed('release', [OTHER, crd], { Crds });
  const uid = await scene.uidOf(crd);
  await scene.rolledBack(app, () => app.updateTo([OTHER], inFolder));
  await scene.stack.deploy(() => succeeds(app.updateTo([OTHER], inFolder)));
  expect(await scene.uidOf(crd)).toBe(uid);
  await scene.stack.deploy(() => succeeds(app.updateTo([OTHER, crd])));
  expect(await scene.uidOf(crd)).toBe(uid);
  await scene.stack.deploy(() => succeeds(app.updateTo([OTHER], inFolder)));
  await scene.deleted(app);
  expect(await scene.uidOf(crd)).toBe(uid);
});

test.concurrent('a CRD that came from crds/ becomes a template with no Adopt, and outlasts the rollback', async () => {
  const scene = await h.scene();
  const [crd, foreign] = [widgetKind().crd('v1'), widgetKind().crd('v1')];
  await install(h, foreign);
  const Chart = h.publish({ 'crds/own.yaml': crd, 'crds/foreign.yaml': foreign });
  const app = await scene.deployed('release', [OTHER], {}, { Chart });
  const uid = await scene.uidOf(crd);
  scene.stack.begin();
  await fails(app.updateTo([OTHER, crd, foreign]), `${foreign.metadata.name} already exists`);
  await scene.stack.undo(() => succeeds(app.rollback()));
  await scene.rolledBack(app, () => app.updateTo([OTHER, crd]));
  expect(await scene.uidOf(crd)).toBe(uid);
  await scene.stack.deploy(() => succeeds(app.updateTo([OTHER, crd])));
  expect(await scene.uidOf(crd)).toBe(uid);
});

test.concurrent.each([
  ['pre-install', 'template'],
  ['pre-install,pre-upgrade', 'hook'],
  ['post-upgrade', 'hook'],
])('a ConfigMap becomes a %s hook, and a template again', async (events, expected) => {
  const scene = await h.scene();
  const value = async () => (await scene.live(settings()))?.data.value;
  const hooked = [OTHER, asHook(settings('hook'), events)];
  const app = await scene.deployed('release', [OTHER, settings('template')]);
  const ValueYaml = JSON.stringify({ objects: hooked });
  const plan = await h.lambda.invoke('gateway', app.planCall('diff', { ...app.properties, ValueYaml }));
  expect(JSON.parse(plan.payload).changes).toEqual([]);

  await scene.rolledBack(app, () => app.updateTo(hooked));
  expect(await value()).toBe('template');
  await scene.stack.deploy(() => succeeds(app.updateTo(hooked)));
  expect(await value()).toBe(expected);
  await scene.stack.deploy(() => succeeds(app.updateTo([OTHER, settings('again')])));
  expect(await value()).toBe('again');
  await scene.deleted(app);
  expect(await value()).toBeUndefined();
});
