// Helm itself waits before a post hook, by rules that are not ours.
import { expect, test } from '@jest/globals';
import { eventually, fails, succeeds } from '../../../support/index.ts';
import { defineWidgets } from '../../kube/support/crds.ts';
import { deployment, hook, startHelmHarness } from './support.ts';

const h = await startHelmHarness();
const DEADLINE = { TimeoutMinutes: 1.5 };

test.concurrent('a healthy object whose observedGeneration is text does not stall a post-install hook', async () => {
  const status = { observedGeneration: '1', conditions: [{ type: 'Ready', status: 'True' }] };
  const widgets = await defineWidgets(h, {}, { subresources: {} });
  const { resource, place, at } = await h.release();
  const Chart = h.chart([{ ...widgets.object(), status }, hook('pre-install'), hook('post-install')]);
  await succeeds(resource.create({ ...place, ...DEADLINE, Chart }));
  expect((await h.get(at('jobs', 'app-post-install', '/apis/batch/v1'))).status.succeeded).toBe(1);
});

test.concurrent('a slow post hook is left to finish, although all else is ready', async () => {
  const { resource, place, statuses } = await h.release();
  const { metadata, spec } = hook('post-install', 'job:sandbox-slow-9');
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata, spec: spec.template.spec };
  await succeeds(resource.create({ ...place, ...DEADLINE, Chart: h.chart([pod]) }));
  expect(await statuses()).toEqual(['deployed']);
});

test.concurrent.each([
  ['no hook', []],
  ['a post-rollback hook', [hook('post-rollback')]],
])('the rollback of a StatefulSet with %s replaces the broken pod', async (_name, hooks) => {
  const { resource, place, at } = await h.release();
  const Chart = h.chart([{ ...deployment('{{ .Values.image }}'), kind: 'StatefulSet' }, ...hooks]);
  const image = async () => (await h.get(at('pods', 'app-web-0'))).spec.containers[0].image;
  await succeeds(resource.create({ ...place, ...DEADLINE, Chart, Values: { image: 'db:1' } }));
  const broken = { ...place, Chart, Values: { image: 'db:sandbox-missing' }, TimeoutMinutes: 0.3 };
  await fails(resource.update(broken), /StatefulSet\/\S+ is not ready/);
  await eventually(async () => (await image()) === 'db:sandbox-missing');
  await succeeds(resource.rollback());
  expect(await image()).toBe('db:1');
});
