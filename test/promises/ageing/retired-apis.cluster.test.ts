// An API's retirement never strands a resource.
import { describe, expect, test } from '@jest/globals';
import { fails, succeeds } from '../../support/index.ts';
import { FAILING_JOB, settings } from '../transaction/objects.ts';
import { OWNERS, startStage } from '../transaction/scene.ts';
import { install, uninstall, widgetKind } from './widgets.ts';

const h = await startStage();
const SOON = { TimeoutMinutes: 1 };
const TIER = { v1: { tier: { type: 'string', default: 'basic' } } };

const byOperator = ({ pathOf }, widget) =>
  h.kube.call('PATCH', `${pathOf(widget)}?fieldManager=operator`, { metadata: { labels: { seen: 'yes' } } });
const fieldsInDiff = async (resource, properties) => {
  const call = resource.planCall('diff', { ...resource.properties, ...properties });
  const plan = JSON.parse((await h.lambda.invoke('gateway', call)).payload);
  return plan.reason ?? plan.changes.flatMap(({ fields }) => fields.map(({ path }) => path)).sort();
};
const contentOf = {
  manifest: (object) => ({ Manifest: JSON.stringify(object) }),
  release: (object) => ({ ValueYaml: JSON.stringify({ objects: [object] }) }),
};

describe.each(OWNERS)('a %s', (type) => {
  test.concurrent.each([
    ['has dropped the version that it was written in', {}, ['v1'], {}],
    ['has a new version with a defaulted field', TIER, ['v1', 'v1beta1'], { tier: 'basic' }],
  ])('updates and rolls back an object whose CRD %s', async (_, fields, versions, defaults) => {
    const scene = await h.scene();
    const { crd, widget } = widgetKind(fields);
    await install(h, crd('v1', 'v1beta1'));
    const app = await scene.deployed(type, [widget('v1beta1', { size: 'S', colour: 'red' })], SOON);
    await byOperator(scene, widget('v1beta1'));
    await install(h, crd(...versions));
    const next = widget('v1', { size: 'M' });
    const uid = await scene.uidOf(next);

    expect(await fieldsInDiff(app, contentOf[type](next))).toEqual(['spec.colour', 'spec.size']);
    await scene.rolledBack(app, () => app.updateTo([next]));
    expect((await scene.live(next)).spec).toEqual({ size: 'S', colour: 'red', ...defaults });

    await scene.stack.deploy(() => succeeds(app.updateTo([next])));
    const { spec, metadata } = await scene.live(next);
    expect(spec).toEqual({ size: 'M', ...defaults });
    expect(metadata).toMatchObject({ uid, labels: { seen: 'yes' } });
    expect(metadata.managedFields.map(({ manager }) => manager)).toContain('operator');
    await scene.deleted(app);
    expect(await scene.live(next)).toBeUndefined();
  });

  test.concurrent('drops a version from its own CRD, in which the operator has written', async () => {
    const scene = await h.scene();
    const { crd, widget } = widgetKind();
    const app = await scene.deployed(type, [crd('v1', 'v1beta1')], SOON);
    await scene.stack.deploy(() => succeeds(app.updateTo([crd('v1', 'v1beta1'), widget('v1', { size: 'S' })])));
    await byOperator(scene, widget('v1beta1'));
    await scene.stack.deploy(() => succeeds(app.updateTo([crd('v1'), widget('v1', { size: 'M' })])));
    expect((await scene.live(widget('v1'))).spec).toEqual({ size: 'M' });
  });

  test.concurrent('is updated, rolled back and deleted after a kind has gone', async () => {
    const scene = await h.scene();
    const { crd, widget } = widgetKind();
    await install(h, crd('v1'));
    const app = await scene.deployed(type, [settings('one'), widget('v1', {})], SOON);
    await uninstall(h, crd('v1'));
    scene.stack.begin();
    await fails(app.updateTo([settings('two'), FAILING_JOB]), 'broken');
    await scene.stack.undo(() => succeeds(app.rollback()));
    expect((await scene.live(settings())).data.value).toBe('one');
    await scene.stack.deploy(() => succeeds(app.updateTo([settings('two')])));
    expect((await scene.live(settings())).data.value).toBe('two');
    await scene.deleted(app);
    expect(await scene.live(settings())).toBeUndefined();
  });

  test.concurrent('rolls back after the version that it had moved to has been taken away again', async () => {
    const scene = await h.scene();
    const { crd, widget } = widgetKind();
    await install(h, crd('v1beta1'));
    const app = await scene.deployed(type, [widget('v1beta1', { size: 'S' })], SOON);
    await install(h, crd('v1beta1', 'v1'));
    const update = () => app.updateTo([widget('v1', { size: 'M' })]);
    await scene.rolledBack(app, update, () => install(h, crd('v1beta1')));
    expect((await scene.live(widget('v1beta1'))).spec).toEqual({ size: 'S' });
  });
});

test.concurrent('a patch leaves an object its field managers, though their version is gone', async () => {
  const scene = await h.scene();
  const { crd, widget, group } = widgetKind();
  await install(h, crd('v1', 'v1beta1'));
  const owner = await scene.deployed('manifest', [widget('v1beta1', { size: 'S', colour: 'red' })]);
  await install(h, crd('v1'));
  const patch = scene.resourceOf('patch', { Name: `widgets.${group}/x`, PatchType: 'merge' });
  await succeeds(patch.createWith([{ ...widget('v1'), spec: { size: 'L' } }]));
  expect((await scene.live(widget('v1'))).spec).toEqual({ size: 'L', colour: 'red' });
  await succeeds(patch.delete());
  await scene.stack.deploy(() => succeeds(owner.updateTo([widget('v1', { size: 'S' })])));
  expect((await scene.live(widget('v1'))).spec).toEqual({ size: 'S' });
});

test.concurrent("a chart's crds/ drop a version, and a rollback leaves what the new one cannot hold", async () => {
  const scene = await h.scene();
  const { crd, widget } = widgetKind({ v1beta1: { legacy: { type: 'string' } } });
  const chartWith = (...versions) => ({ Chart: h.publish({ 'crds/all.yaml': crd(...versions) }), Crds: 'Upgrade' });
  const both = (version, spec, more) => [widget(version, spec), widget(version, { ...spec, ...more }, 'y')];
  const old = both('v1beta1', { size: 'S' }, { legacy: 'yes' });
  const app = await scene.deployed('release', old, SOON, chartWith('v1', 'v1beta1'));
  const next = both('v1', { size: 'M' });
  await scene.rolledBack(app, () => app.updateTo(next, chartWith('v1')));
  expect((await Promise.all(next.map(scene.live))).map(({ spec }) => spec.size)).toEqual(['S', 'M']);
  expect(scene.stack.notUndone()).toEqual([scene.labelOf(crd('v1')), scene.labelOf(next[1])]);
});

test.concurrent('a Delete runs the hooks that still can be run', async () => {
  const scene = await h.scene();
  const [aged, gone] = [widgetKind(), widgetKind()];
  const asHook = (object) => ({ ...object, metadata: { name: 'x', annotations: { 'helm.sh/hook': 'pre-delete' } } });
  await Promise.all([install(h, aged.crd('v1', 'v1beta1')), install(h, gone.crd('v1'))]);
  const hooks = [aged.widget('v1beta1', { size: 'S' }), gone.widget('v1', {})].map(asHook);
  const app = await scene.deployed('release', [settings('one'), ...hooks], SOON);
  await Promise.all([install(h, aged.crd('v1')), uninstall(h, gone.crd('v1'))]);
  await scene.deleted(app);
  expect(await scene.live(settings())).toBeUndefined();
  expect((await scene.live(aged.widget('v1'))).spec).toEqual({ size: 'S' });
});
