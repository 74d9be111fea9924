import { fails, succeeds } from '../../../support/index.ts';
import { deployment, hook, startHelmHarness } from './support.ts';

const h = await startHelmHarness();

const testPod = (policy) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'smoke', annotations: { 'helm.sh/hook': 'test', 'helm.sh/hook-delete-policy': policy } },
  spec: { restartPolicy: 'Never', containers: [{ name: 'check', image: '{{ .Values.check }}' }] },
});

test.concurrent('tests run once the release is ready, a failure is named, and the rollback runs none', async () => {
  const stack = h.stack();
  const { resource, place, at, values, contents } = await h.release({ stackId: stack.id });
  const Chart = h.chart([deployment('web:sandbox-slow-2'), testPod('hook-failed')]);
  const checkedBy = (check) => ({ ...place, Chart, Test: true, Wait: false, Values: { check } });
  const pod = () => h.get(at('pods', 'smoke'));
  await succeeds(resource.create(checkedBy('check:1')));
  const web = await h.get(`/apis/apps/v1/namespaces/${place.Namespace}/deployments/app-web`);
  const first = await pod();
  expect([web.status.readyReplicas, first.status.phase]).toEqual([1, 'Succeeded']);
  expect(Date.parse(first.metadata.creationTimestamp) - Date.parse(web.metadata.creationTimestamp)).toBeGreaterThan(
    1000,
  );
  await succeeds(h.send(resource.lastEvent));
  expect((await pod()).metadata.uid).toBe(first.metadata.uid);

  stack.begin();
  await fails(
    resource.update(checkedBy('check:sandbox-fail')),
    /the test hook Pod\/.*\/smoke failed: .*container check exited with code 1; its log ends: \w/,
  );
  const failed = await pod();
  await stack.undo(() => succeeds(resource.rollback()));
  expect([await values(), (await pod()).metadata.uid]).toEqual([{ check: 'check:1' }, failed.metadata.uid]);

  await stack.deploy(() => succeeds(resource.update(checkedBy('check:2'))));
  expect((await pod()).spec.containers[0].image).toBe('check:2');
  stack.set('DELETE_IN_PROGRESS');
  await succeeds(resource.delete());
  expect([await contents(), await pod()]).toEqual([[], undefined]);
});

test.concurrent('a Create whose test Job fails leaves nothing, and without Test none runs', async () => {
  const { resource, place, contents } = await h.release();
  const Chart = h.chart([hook('test', 'job:sandbox-fail')]);
  await fails(
    resource.create({ ...place, Chart, Test: true }),
    /test hook Job\/.*\/app-test failed: .*pod app-test-.*its log ends/,
  );
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
  await succeeds((await h.release()).resource.create({ ...place, Chart }));
  expect(await contents()).not.toContain('job.batch/app-test');
});

test.concurrent("a test does not replace someone else's pod, and diff says so", async () => {
  const { resource, place, plan, statuses } = await h.release();
  const properties = { ...place, Chart: h.chart([testPod('hook-succeeded')]), Values: { check: 'check:1' } };
  await succeeds(resource.create(properties));
  await h.kubectl(['run', 'smoke', '--image=mine', '--namespace', place.Namespace]);
  expect(JSON.stringify(await plan('diff', { ...properties, Test: true }))).toContain('smoke already exists');
  await fails(resource.update({ ...properties, Test: true }), 'smoke already exists');
  expect(await statuses()).toEqual(['deployed']);
});

test.concurrent('SkipDeleteHooks gets past delete hooks that hang, and their failure names it', async () => {
  const { resource, place, contents } = await h.release();
  const Chart = h.chart(['pre-delete', 'post-delete'].map((event) => hook(event, 'job:sandbox-missing')));
  await succeeds(resource.create({ ...place, Chart, SkipDeleteHooks: true }));
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);

  const other = await h.release();
  await succeeds(other.resource.create({ ...other.place, Chart }));
  const ResourceProperties = { ...other.resource.properties, TimeoutMinutes: '0.1' };
  await fails(other.resource.delete({ ResourceProperties }), /pre-delete hook .* did not finish .*SkipDeleteHooks/);
});
