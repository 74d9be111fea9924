import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, fails, holdOnce, nextSecond, succeeds, unique } from '../../../support/index.ts';
import { claim, deployment, hook, SERVICE, startHelmHarness } from './support.ts';

const h = await startHelmHarness();
const BATCH = '/apis/batch/v1';

/** Kills the worker and its Helm at the first write to `path`. */
async function killerOn(own, path) {
  const api = await own.proxyApi();
  const killer = { access: api.access, kills: 0 };
  killer.arm = () => {
    api.hook = (request) => {
      if (!request.isWrite || !request.path.includes(path)) return undefined;
      api.hook = undefined;
      return { loseReply: () => (killer.kills += own.lambda.kill('helm')) };
    };
  };
  return killer;
}

test.concurrent.each([
  ['its objects', '/services'],
  ['a hook', '/jobs'],
])('killed while it writes %s, an install, an upgrade and a rollback each repair themselves', async (_name, path) => {
  const own = await startHelmHarness();
  const { resource, place, values, statuses, contents } = await own.release();
  const killer = await killerOn(own, path);
  const Chart = own.chart([SERVICE, hook('pre-install,pre-upgrade,pre-rollback')]);
  const properties = { ...killer.access, ...place, Chart };
  for (const [send, a] of [
    [() => resource.create({ ...properties, Values: { a: 1 } }), 1],
    [() => resource.update({ ...properties, Values: { a: 2 } }), 2],
    [() => resource.rollback(), 1],
  ]) {
    killer.arm();
    await succeeds(send());
    expect(await values()).toEqual({ a });
  }
  expect([killer.kills, (await statuses()).filter((status) => status.startsWith('pending'))]).toEqual([3, []]);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('killed during an uninstall, it does not run the pre-delete hook again', async () => {
  const own = await startHelmHarness();
  const { resource, place, contents } = await own.release();
  const killer = await killerOn(own, '/services');
  await succeeds(resource.create({ ...killer.access, ...place, Chart: own.chart([SERVICE, hook('pre-delete')]) }));
  killer.arm();
  await succeeds(resource.delete());
  const { items } = await h.get(`/api/v1/namespaces/${place.Namespace}/events?fieldSelector=reason%3DSuccessfulCreate`);
  expect([killer.kills, items.length, await contents()]).toEqual([1, 1, []]);
});

test.concurrent('when Helm alone is killed again and again, the Update fails and its rollback succeeds', async () => {
  const own = await startHelmHarness();
  const { resource, place, values } = await own.release();
  const api = await own.proxyApi();
  const folder = own.sandbox.makeFolder();
  const [HELM_BIN, pidFile] = [join(folder, 'helm'), join(folder, 'pid')];
  const script = `#!/bin/sh\necho $$ > '${pidFile}'\nexec '${own.sandbox.description.bin}/helm' "$@"`;
  writeFileSync(HELM_BIN, script, { mode: 0o755 });
  own.redefine('helm', { env: { HELM_BIN } });
  const Chart = own.chart([hook('pre-upgrade')]);
  await succeeds(resource.create({ ...api.access, ...place, Chart, Values: { a: 1 } }));
  const killHelm = () => {
    process.kill(Number(readFileSync(pidFile, 'utf8')), 'SIGKILL');
  };
  api.hook = ({ method, path }) => (method === 'PATCH' && path.includes('/jobs') ? { loseReply: killHelm } : undefined);
  await fails(resource.update({ ...api.access, ...place, Chart, Values: { a: 2 } }), /killed again and again.*SIGKILL/);
  await succeeds(resource.rollback());
  expect(await values()).toEqual({ a: 1 });
});

test.concurrent("someone else's Helm run is waited for, and never unlocked", async () => {
  const { resource, place, helm, statuses, values } = await h.release();
  const Chart = h.chart();
  await succeeds(resource.create({ ...place, Chart }));
  const theirs = helm('upgrade', 'app', h.chart([hook('pre-upgrade', 'job:sandbox-slow-15')]));
  await eventually(async () => (await statuses()).includes('pending-upgrade'));
  const impatient = await resource.update({ ...place, Chart, Values: { a: 1 }, TimeoutMinutes: 0.03 });
  await fails(impatient, /revision 2 is pending-upgrade/);
  await succeeds(resource.update({ ...place, Chart, Values: { a: 2 } }));
  await theirs;
  expect([await statuses(), await values()]).toEqual([['superseded', 'superseded', 'deployed'], { a: 2 }]);
});

test.concurrent('a post-install hook starts only once the workloads are ready', async () => {
  const { resource, place, at } = await h.release();
  const Chart = h.chart([deployment('web:sandbox-slow-3'), hook('post-install')]);
  await succeeds(resource.create({ ...place, Chart }));
  const { conditions } = (await h.get(at('deployments', 'app-web', '/apis/apps/v1'))).status;
  const available = Date.parse(conditions.find(({ type }) => type === 'Available').lastTransitionTime);
  const job = await h.get(at('jobs', 'app-post-install', BATCH));
  expect(Date.parse(job.metadata.creationTimestamp)).toBeGreaterThanOrEqual(available);
});

test.concurrent.each([
  ['stays', {}, /pre-install hook Job\/.*\/app-pre-install failed.*exited with code 1/],
  [
    'is deleted',
    { 'helm.sh/hook-delete-policy': 'hook-failed' },
    /hook Job\/.*\/app-pre-install failed.*(Backoff|code 1)/,
  ],
])('a failed hook that %s is reported with its Job and cause', async (_name, annotations, reason) => {
  const { resource, place, contents } = await h.release();
  const Chart = h.chart([hook('pre-install', 'job:sandbox-fail', annotations)]);
  await fails(resource.create({ ...place, Chart }), reason);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent.each([
  ['no hook', []],
  ['a post-install hook', [hook('post-install')]],
])('with %s, a bad image is the diagnosis at the timeout', async (_name, hooks) => {
  const { resource, place } = await h.release();
  const Chart = h.chart([deployment('web:sandbox-missing'), ...hooks]);
  await fails(resource.create({ ...place, Chart, TimeoutMinutes: 0.4 }), /Deployment\/.*app-web.*ImagePullBackOff/);
});

test.concurrent('a volume claim that only the post-install hook will use does not hold it up', async () => {
  const { resource, place, at } = await h.release();
  const name = unique('lazy');
  const storageClass = {
    metadata: { name },
    provisioner: 'example.com/disk',
    volumeBindingMode: 'WaitForFirstConsumer',
  };
  await h.kube.call('POST', '/apis/storage.k8s.io/v1/storageclasses', storageClass);
  const lazy = { ...claim(), spec: { ...claim().spec, storageClassName: name } };
  await succeeds(resource.create({ ...place, Chart: h.chart([lazy, hook('post-install')]), TimeoutMinutes: 1 }));
  expect((await h.get(at('jobs', 'app-post-install', BATCH))).status.succeeded).toBe(1);
});

test.concurrent('a failed pre-delete hook fails the Delete, names the way out, and leaves the release whole', async () => {
  const { resource, place, statuses, at } = await h.release();
  await succeeds(resource.create({ ...place, Chart: h.chart([SERVICE, hook('pre-delete', 'job:sandbox-fail')]) }));
  await fails(resource.delete(), /pre-delete hook Job\/.*exited with code 1.*--no-hooks/s);
  expect([await statuses(), (await h.get(at('services', 'app-web'))).kind]).toEqual([['deployed'], 'Service']);
});

test.concurrent('a Delete that overtakes its Create stops Helm, and leaves nothing', async () => {
  const { resource, place, statuses, contents } = await h.release();
  const creating = resource.create({
    ...place,
    Chart: h.chart([SERVICE, hook('post-install', 'job:sandbox-slow-600')]),
  });
  await eventually(async () => (await statuses()).includes('pending-install'));
  await succeeds(resource.delete({ PhysicalResourceId: 'stack-Release-1A2B3C4D5E6F' }));
  await fails(creating, /newer request/);
  expect(await contents()).toEqual([]);
});

describe('with invocations of 20 s', () => {
  const TOKEN_LIFE_MS = 22_000;
  const signedAt = ({ authorization }) => {
    const url = Buffer.from(authorization.split('k8s-aws-v1.')[1], 'base64url').toString();
    return Date.parse(/X-Amz-Date=(\w+)/.exec(url)[1].replace(/(....)(..)(..T..)(..)(..)/, '$1-$2-$3:$4:$5'));
  };

  test.concurrent.each([
    ['no hook', []],
    ['a post-install hook', [hook('post-install')]],
  ])('a slow chart with %s succeeds, though its first token expires', async (_name, hooks) => {
    const own = await startHelmHarness({ timeoutSeconds: 20 });
    const { resource, place, statuses, at } = await own.release();
    const api = await own.proxyApi(({ headers }) =>
      Date.now() - signedAt(headers) > TOKEN_LIFE_MS ? { status: 401 } : undefined,
    );
    const Chart = own.chart([deployment('web:sandbox-slow-24'), ...hooks]);
    await succeeds(resource.create({ ...api.access, ...place, Chart }));
    expect((await statuses()).at(-1)).toBe('deployed');
    expect((await own.get(at('jobs', 'app-post-install', BATCH)))?.status.succeeded).toBe(hooks.length || undefined);
  });

  test.concurrent('a hook that outlasts one fails, saying so, and leaves no lock', async () => {
    const own = await startHelmHarness({ timeoutSeconds: 20 });
    const { resource, place, statuses } = await own.release();
    const Chart = own.chart([hook('pre-install', 'job:sandbox-slow-600')]);
    await fails(resource.create({ ...place, Chart }), /hook Job\/.*app-pre-install .*one invocation/);
    expect(await statuses()).toEqual(['failed']);
  });
});

test.concurrent('a rollback undoes a cancelled Update that ran after the rollback had looked', async () => {
  const { resource, place, values } = await h.release();
  const api = await h.proxyApi();
  const before = { ...api.access, ...place, Chart: h.chart(), Values: { v: 'old' } };
  await succeeds(resource.create(before));
  const requestedAt = new Date();
  const cancelled = {
    ...resource.lastEvent,
    RequestType: 'Update',
    RequestId: 'cancelled',
    PhysicalResourceId: resource.physicalId,
    OldResourceProperties: resource.properties,
    ResourceProperties: { ...resource.properties, Values: { v: 'new' } },
  };
  await nextSecond();
  const held = holdOnce(
    api,
    ({ isWrite }) => isWrite,
    () => h.send(cancelled, { requestedAt }),
  );
  await succeeds(resource.update(before, { OldResourceProperties: cancelled.ResourceProperties }));
  await succeeds(held);
  expect(await values()).toEqual({ v: 'old' });
});
