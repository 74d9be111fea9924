import { afterAll, describe, expect, test } from '@jest/globals';
import { awaitObjects, compileWaits } from '../../../lambdas/kube/wait/await-objects.ts';
import { Clock } from '../../../lambdas/runtime/clock.ts';
import { Redactor } from '../../../lambdas/runtime/redactor.ts';
import { eventually, startHarness, unique } from '../../support/index.ts';

const h = await startHarness();
const SHORT = 0.25;

async function inOwnNamespace(rules?) {
  const Namespace = await h.namespace();
  return { Namespace, ...(await h.scopedAccess(Namespace, rules)) };
}
const scoped = await inOwnNamespace();
const blind = await inOwnNamespace([
  { apiGroups: ['', 'apps'], resources: ['deployments', 'configmaps', 'secrets'], verbs: ['*'] },
]);

const named = (apiVersion, kind, name, rest) => ({ apiVersion, kind, metadata: { name }, ...rest });
const template = (name, image, spec) => ({
  metadata: { labels: { app: name } },
  spec: { containers: [{ name: 'main', image }], ...spec },
});
const deployment = (name, image, podSpec) =>
  named('apps/v1', 'Deployment', name, {
    spec: { replicas: 2, selector: { matchLabels: { app: name } }, template: template(name, image, podSpec) },
  });
const job = (image, spec) =>
  named('batch/v1', 'Job', 'task', {
    spec: { backoffLimit: 0, template: template('task', image, { restartPolicy: 'Never' }), ...spec },
  });
const claim = (storageClassName) =>
  named('v1', 'PersistentVolumeClaim', 'data', {
    spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });

async function create(objects, properties) {
  const Namespace = properties?.Namespace ?? (await h.namespace());
  return h.resource().create({ Namespace, Manifest: objects, Wait: true, TimeoutMinutes: 1, ...properties });
}

const group = `${unique('wait')}.services.k8s.aws`;
const crdPath = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const open = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
await h.kube.call('POST', crdPath, {
  metadata: { name: `buckets.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Bucket', plural: 'buckets' },
    versions: [{ name: 'v1', served: true, storage: true, schema: open, subresources: { status: {} } }],
  },
});
await eventually(() => h.get(`/apis/${group}/v1`));
afterAll(() => h.kube.call('DELETE', `${crdPath}/buckets.${group}`));
const bucket = (name) => named(`${group}/v1`, 'Bucket', 'logs', { spec: { name } });

/** Plays the controller, once the bucket has this name. */
async function reconcile(namespace, name, status) {
  const path = `/apis/${group}/v1/namespaces/${namespace}/buckets/logs`;
  await eventually(async () => {
    const live = await h.get(path);
    return live.spec.name === name && h.kube.call('PUT', `${path}/status`, { ...live, status });
  });
}

describe('a timeout', () => {
  test.concurrent('names each object and its cause', async () => {
    const mounts = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
    const Namespace = await h.namespace();
    await h.kube.call('POST', `/api/v1/namespaces/${Namespace}/persistentvolumeclaims`, {
      ...claim('absent'),
      metadata: { name: 'data', annotations: { 'sandbox.cfn-kube.io/simulate': 'pending' } },
    });
    const objects = [
      deployment('image', 'web:sandbox-missing'),
      deployment('crash', 'web:sandbox-crash'),
      deployment('account', 'web', { serviceAccountName: 'absent' }),
      deployment('volume', 'web:sandbox-unschedulable', mounts),
    ];
    const { Reason } = await create(objects, { Namespace, TimeoutMinutes: SHORT });
    expect(Reason).toMatch(
      /^Deployment\/\S+\/image is not ready after \S+ \(0\/2 available\): pod image-\S+ ImagePullBackOff/,
    );
    expect(Reason).toMatch(
      /\/crash is not ready \(0\/2 available\): pod crash-\S+ CrashLoopBackOff: .*exited with code/,
    );
    expect(Reason).toMatch(/\/account is not ready .*serviceaccount "absent" not found/);
    expect(Reason).toMatch(/pod volume-\S+ Unschedulable: .*claim data .*"absent" not found/);
  });

  test.concurrent('has less detail when the role may read neither pods nor events', async () => {
    const { Reason } = await create([deployment('web', 'web:sandbox-missing')], { ...blind, TimeoutMinutes: SHORT });
    expect(Reason).toMatch(/Deployment\/\S+\/web is not ready after \S+ \(0\/2 available\)\. /);
  });

  test.concurrent('names an attribute that never got a value', async () => {
    const Attributes = { Url: { JsonPath: 'https://{.data.host}' } };
    const { Reason } = await create([named('v1', 'ConfigMap', 'x')], { Attributes, TimeoutMinutes: SHORT });
    expect(Reason).toMatch(/ConfigMap\/\S+\/x has no value at https:\S+ for attribute Url after/);
  });
});

describe('Jobs and rollouts', () => {
  test.concurrent('an exceeded progress deadline fails the update, and not its rollback', async () => {
    const [Namespace, resource] = [await h.namespace(), h.resource()];
    const properties = (image, progressDeadlineSeconds) => {
      const { spec, ...rest } = deployment('web', image);
      return { Namespace, Wait: true, Manifest: { ...rest, spec: { ...spec, replicas: 1, progressDeadlineSeconds } } };
    };
    expect((await resource.create(properties('web', 600))).Status).toBe('SUCCESS');
    const { Reason } = await resource.update(properties('web:sandbox-missing', 2));
    expect(Reason).toMatch(/web failed \(progress deadline exceeded.*ImagePullBackOff/);
    expect(await resource.rollback()).toMatchObject({ Status: 'SUCCESS' });
  });

  test.concurrent('a Job that failed and vanished before the first look is still a failure', async () => {
    const namespace = await h.namespace();
    const jobs = `/apis/batch/v1/namespaces/${namespace}/jobs`;
    const { metadata } = await h.kube.call('POST', jobs, job('task:sandbox-fail', { ttlSecondsAfterFinished: 0 }));
    await eventually(async () => !(await h.get(`${jobs}/task`)));

    const events = `/api/v1/namespaces/${namespace}/events`;
    const reader = {
      get: ({ name }) => h.get(`${jobs}/${name}`),
      list: async (_type, { fieldSelector }) => (await h.get(`${events}?fieldSelector=${fieldSelector}`)).items,
    };
    const end = Date.now() + 60_000;
    const clock = new Clock({ startedAt: Date.now(), deadline: end, pauseAt: end, cutOffAt: end });
    const ref = { apiVersion: 'batch/v1', kind: 'Job', namespace, name: 'task' };
    const input = { ready: [ref], selfDeleting: [{ ref, uid: metadata.uid }] };
    await expect(awaitObjects({ clock, redactor: new Redactor() }, reader, input)).rejects.toThrow(
      /task failed \(BackoffLimitExceeded.*deleted itself/,
    );
  });

  test.concurrent('a failed Job fails at once, with its pod', async () => {
    const { Reason } = await create([job('task:sandbox-fail')]);
    expect(Reason).toMatch(/Job\/\S+\/task failed \(BackoffLimitExceeded.*\): pod task-\S+ .*exited with code 1/);
  });

  test.concurrent('a Job that deletes itself succeeds or fails by its outcome', async () => {
    const answers = await Promise.all(
      ['task', 'task:sandbox-fail'].map((image) => create([job(image, { ttlSecondsAfterFinished: 0 })])),
    );
    expect(answers).toMatchObject([{ Status: 'SUCCESS' }, { Reason: expect.stringContaining('BackoffLimitExceeded') }]);
  });
});

describe('an object that stands for a cloud resource', () => {
  const Attributes = { Arn: { Object: 'bucket/logs', JsonPath: '.status.ackResourceMetadata.arn' } };
  const synced = {
    ackResourceMetadata: { arn: 'arn:aws:s3:::logs' },
    conditions: [{ type: 'ACK.ResourceSynced', status: 'True' }],
  };
  const terminal = { conditions: [{ type: 'ACK.Terminal', status: 'True', message: 'InvalidBucketName' }] };

  test.concurrent('gives its ARN, fails on a terminal condition, and rolls back past that stale condition', async () => {
    const Namespace = await h.namespace();
    const resource = h.resource();
    const WaitFor = [{ For: 'condition=ack.resourcesynced' }];
    const properties = (name) => ({ Namespace, Manifest: bucket(name), Attributes, WaitFor, TimeoutMinutes: 1 });

    const [created] = await Promise.all([resource.create(properties('good')), reconcile(Namespace, 'good', synced)]);
    expect(created).toMatchObject({ Status: 'SUCCESS', Data: { Arn: 'arn:aws:s3:::logs' } });
    await reconcile(Namespace, 'good', {});
    const [updated] = await Promise.all([resource.update(properties('BAD')), reconcile(Namespace, 'BAD', terminal)]);
    expect(updated.Reason).toMatch(/Bucket\/\S+\/logs failed \(ACK.Terminal=True: InvalidBucketName\)/);
    const [restored] = await Promise.all([resource.rollback(), reconcile(Namespace, 'good', synced)]);
    expect(restored.Status).toBe('SUCCESS');
  });
});

describe('waiting', () => {
  test.concurrent('a claim that waits for its first consumer is ready, also to a role that cannot read its class', async () => {
    const name = unique('late');
    const storageClass = {
      metadata: { name },
      provisioner: 'example.com/disk',
      volumeBindingMode: 'WaitForFirstConsumer',
    };
    await h.kube.call('POST', '/apis/storage.k8s.io/v1/storageclasses', storageClass);
    const answers = await Promise.all([create([claim(name)]), create([claim(name)], scoped)]);
    expect(answers).toMatchObject([{ Status: 'SUCCESS' }, { Status: 'SUCCESS' }]);
    await h.kube.call('DELETE', `/apis/storage.k8s.io/v1/storageclasses/${name}`);
  });

  test.concurrent("a Secret's value is an attribute only with NoEcho", async () => {
    const secret = named('v1', 'Secret', 'x', { stringData: { key: 'value' } });
    const answer = await create([secret], { Attributes: { Key: { JsonPath: '{.data.key}' } } });
    expect(answer).toMatchObject({ NoEcho: true, Data: { Key: 'dmFsdWU=' } });
  });

  test.concurrent('a large set is polled with lists', async () => {
    const api = await h.proxyApi();
    const pods = Array.from({ length: 20 }, (_, n) =>
      named('v1', 'Pod', `p${n}`, { spec: template('p', 'p:sandbox-slow-3').spec }),
    );
    const Namespace = await h.namespace();
    await eventually(() => h.get(`/api/v1/namespaces/${Namespace}/serviceaccounts/default`));
    expect((await create(pods, { ...api.access, Namespace })).Status).toBe('SUCCESS');
    const reads = api.requests.filter(({ method }) => method === 'GET').map(({ path }) => path);
    expect(reads.filter((path) => /\/pods\?/.test(path)).length).toBeGreaterThan(2);
    expect(reads.filter((path) => /\/pods\/p\d/.test(path)).length).toBeLessThan(pods.length * 2);
  });
});

describe('WaitFor', () => {
  const refs = ['a', 'b'].map((namespace) => ({ apiVersion: 'v1', kind: 'Pod', namespace, name: 'web' }));
  const conditions = [
    { type: 'Ready', status: 'False' },
    { type: 'Old', status: 'True', observedGeneration: 1 },
  ];
  const pod = { metadata: { generation: 2 }, status: { phase: 'Running', restarts: 0, conditions } };

  test.each([
    ['condition=Ready', false],
    ['condition=ready=false', true],
    ['condition=Old', false],
    ['jsonpath={.status.phase}=Running', true],
    ["jsonpath='{.status.phase}'=Pending", false],
    ['jsonpath=.status.restarts=0', true],
    ['jsonpath={.status.conditions[?(@.type=="Ready")].status}=False', true],
    ['jsonpath={.status.podIP}', false],
    ['create', true],
    ['delete', false],
  ])('reads %s as kubectl wait does', (For, isMet) => {
    const [expectation] = compileWaits({ WaitFor: [{ For, Object: 'Pod/b/web' }] }, refs);
    expect([expectation.ref, expectation.isMet(pod)]).toEqual([refs[1], isMet]);
  });

  test.each([
    [{ For: 'Ready' }, 'For must be as in kubectl wait'],
    [{ For: 'jsonpath={.a=1' }, 'JsonPath {.a is not valid'],
    [{ For: 'create', Object: 'Pod/other' }, "Pod/other is not among this resource's objects"],
    [{ For: 'create', Object: 'Pod/web' }, 'Pod/web names several objects'],
  ])('refuses %j before anything is written', (entry, problem) => {
    expect(() => compileWaits({ WaitFor: [entry] }, refs)).toThrow(`WaitFor[0]: ${problem}`);
  });
});
