// A rollback gives back what was there, and finishes.
import { expect, test } from '@jest/globals';
import { eventually, fails, holdOnce, newStackId, succeeds, unique } from '../../support/index.ts';
import { SERVICE, startHelmHarness } from './helm-release/support.ts';
import { configMap, deployment, job, namespace, volumeClaim } from './kube-manifest/objects.ts';

const h = await startHelmHarness();
const HELM = 'Custom::HelmRelease';
const BROKEN = { ...SERVICE, spec: { ports: [{ port: 99999 }] } };
const asked = [];
h.aws.observe(({ operation, body }) => operation === 'DescribeStacks' && asked.push(decodeURIComponent(body)));

/** A nested stack in a namespace of its own. Its own status never says that it is rolling back. */
async function newStack() {
  const [rootId, stackId] = [newStackId(), newStackId()];
  h.aws.stacks.set(stackId, { status: 'DELETE_IN_PROGRESS', rootId, parentId: rootId });
  h.aws.stacks.set(rootId, { status: 'UPDATE_IN_PROGRESS' });
  const release = await h.release({ stackId });
  const { namespace: Namespace, at } = release;
  return {
    ...release,
    Namespace,
    stackId,
    add: (type) => h.resource(type, { stackId }),
    rollBack: () => h.aws.stacks.set(rootId, { status: 'UPDATE_ROLLBACK_IN_PROGRESS' }),
    goOn: () => h.aws.stacks.set(rootId, { status: 'UPDATE_IN_PROGRESS' }),
    byHand: (object) => h.kubectl(['apply', '-n', Namespace, '-f', '-'], JSON.stringify(object)),
    container: async () => (await h.get(at('deployments', 'web', '/apis/apps/v1'))).spec.template.spec.containers[0],
    /** All that its owner would notice. */
    async read(name) {
      const { metadata: { uid, labels, annotations, managedFields } = {}, data } =
        (await h.get(at('configmaps', name))) ?? {};
      return { uid, labels, annotations, data, managers: managedFields?.map(({ manager }) => manager) };
    },
    async remake(object) {
      await h.kube.call('DELETE', at('configmaps', object.metadata.name));
      await this.byHand(object);
    },
  };
}

const THEIRS = configMap('x', { by: 'hand', only: 'theirs' }, { labels: { team: 'a' } });
const OURS = configMap('x', { by: 'stack' });
const withEnv = deployment('web', { container: { env: [{ name: 'OLD', value: '1' }] } });
const TYPES = {
  manifest: {
    type: undefined,
    holding: ({ Namespace }, objects) => ({ Namespace, Manifest: [configMap('base'), ...objects] }),
  },
  release: { type: HELM, holding: ({ place }, objects) => ({ ...place, Chart: h.chart(objects) }) },
};
const EACH_TYPE = Object.entries(TYPES);

test.concurrent.each(EACH_TYPE)(
  'a %s gives back what its Create adopted, when a sibling fails',
  async (_name, { type, holding }) => {
    const stack = await newStack();
    await stack.byHand(THEIRS);
    const [before, resource] = [await stack.read('x'), stack.add(type)];
    await succeeds(resource.create({ ...holding(stack, [OURS]), Adopt: true, OnDelete: 'Delete' }));
    expect((await stack.read('x')).data.by).toBe('stack');
    stack.rollBack();
    await succeeds(resource.delete());
    expect(await stack.read('x')).toEqual(before);
    expect(await stack.contents()).toEqual(['configmap/x']);
  },
);

test.concurrent.each(EACH_TYPE)('a %s gives back what its Update adopted', async (_name, { type, holding }) => {
  const [stack, Adopt] = [await newStack(), true];
  const resource = stack.add(type);
  await succeeds(resource.create({ ...holding(stack, [configMap('y')]), Adopt }));
  await stack.byHand(THEIRS);
  await stack.remake(configMap('y', { by: 'hand' }));
  const before = [await stack.read('x'), await stack.read('y')];
  await succeeds(resource.update({ ...holding(stack, [OURS, configMap('y', { by: 'stack' })]), Adopt }));
  stack.rollBack();
  await succeeds(resource.rollback());
  expect([await stack.read('x'), await stack.read('y')]).toEqual(before);
  await succeeds(resource.delete());
  expect(await stack.contents()).toEqual(['configmap/x', 'configmap/y']);
});

test.concurrent('a late copy of a rollback does not adopt again what the rollback gave back', async () => {
  const stack = await newStack();
  const resource = stack.add();
  const holding = (v) => ({ Namespace: stack.Namespace, Manifest: configMap('x', { v }), Adopt: true });
  await succeeds(resource.create(holding('1')));
  await stack.remake(THEIRS);
  await succeeds(resource.update(holding('2')));
  stack.rollBack();
  await succeeds(resource.rollback());
  stack.goOn();
  await succeeds(h.send(resource.lastEvent));
  expect((await stack.read('x')).data).toEqual(THEIRS.data);
});

test.concurrent.each(EACH_TYPE)(
  'a %s that is reverted by hand only lets go of that',
  async (_name, { type, holding }) => {
    const stack = await newStack();
    const resource = stack.add(type);
    await succeeds(resource.create(holding(stack, [])));
    await stack.byHand(THEIRS);
    await succeeds(resource.update({ ...holding(stack, [OURS]), Adopt: true }));
    await succeeds(resource.rollback());
    expect((await stack.read('x')).data.by).toBe('stack');
  },
);

test.concurrent.each(EACH_TYPE)(
  'a %s refuses an object that someone made again, and neither its rollback nor its Delete touches that',
  async (_name, { type, holding }) => {
    const stack = await newStack();
    const resource = stack.add(type);
    await succeeds(resource.create(holding(stack, [OURS])));
    await stack.remake(THEIRS);
    const before = await h.get(stack.at('configmaps', 'x'));
    await fails(resource.update(holding(stack, [OURS, configMap('new')])), /ConfigMap\/.*\/x already exists.*Adopt/);
    stack.rollBack();
    await succeeds(resource.rollback());
    stack.goOn();
    await succeeds(resource.delete());
    expect(await h.get(stack.at('configmaps', 'x'))).toEqual(before);
  },
);

test.concurrent.each(EACH_TYPE)(
  'the rollback of a %s leaves an object that was made again during the deployment',
  async (_name, { type, holding }) => {
    const stack = await newStack();
    const resource = stack.add(type);
    await succeeds(resource.create(holding(stack, [OURS, configMap('y', { v: '1' })])));
    await succeeds(resource.update(holding(stack, [OURS, configMap('y', { v: '2' })])));
    await stack.remake(THEIRS);
    const before = await h.get(stack.at('configmaps', 'x'));
    stack.rollBack();
    await succeeds(resource.rollback());
    expect([await h.get(stack.at('configmaps', 'x')), (await stack.read('y')).data]).toEqual([before, { v: '1' }]);
  },
);

test.concurrent.each([
  ['forward', []],
  ['unknown', ['configmap/x']],
])('OwnAdopted, when the direction is %s, leaves %j', async (direction, left) => {
  const stack = await newStack();
  await stack.byHand(THEIRS);
  const resource = stack.add();
  await succeeds(resource.create({ Namespace: stack.Namespace, Manifest: OURS, Adopt: true, OwnAdopted: true }));
  if (direction === 'unknown') h.aws.stacks.delete(stack.stackId);
  await succeeds(resource.delete());
  expect(await stack.contents()).toEqual(left);
});

test.concurrent.each(EACH_TYPE)(
  'CloudFormation is asked once about each Update and Delete of a %s, and not about its Create',
  async (_name, { type, holding }) => {
    const stack = await newStack();
    const resource = stack.add(type);
    const questions = () => asked.filter((body) => body.includes(stack.stackId)).length;
    await succeeds(resource.create(holding(stack, [OURS])));
    expect(questions()).toBe(0);
    await succeeds(resource.update(holding(stack, [OURS, configMap('y')])));
    await succeeds(resource.delete());
    expect(questions()).toBe(2);
  },
);

test.concurrent.each([
  ['may', { by: 'hand' }],
  ['may not', { by: 'stack' }],
])('a release that was adopted, in a rollback about which the role %s ask', async (may, expected) => {
  const stack = await newStack();
  const Chart = h.chart();
  await stack.helm('install', 'app', Chart, '--set=by=hand');
  await succeeds(stack.resource.create({ ...stack.place, Chart, Values: { by: 'stack' }, Adopt: 'Required' }));
  stack.rollBack();
  const denial = { status: 403, body: '<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>' };
  const isOurs = ({ body }) => decodeURIComponent(body).includes(stack.stackId);
  if (may === 'may not') h.aws.serve('cloudformation', (call) => (isOurs(call) ? denial : undefined));
  await succeeds(stack.resource.delete());
  expect(await stack.values()).toEqual(expected);
});

test.concurrent.each([false, true])(
  'a release that was installed anew by hand survives an Update with Adopt: %s, and its rollback',
  async (Adopt) => {
    const { resource, place, helm, values, rollBack } = await newStack();
    const Chart = h.chart();
    await succeeds(resource.create({ ...place, Chart, Adopt }));
    await helm('uninstall', 'app');
    await helm('install', 'app', Chart, '--set=by=hand');
    expect((await resource.update({ ...place, Chart, Adopt, Values: { a: 1 } })).Status).toBe(
      Adopt ? 'SUCCESS' : 'FAILED',
    );
    rollBack();
    await succeeds(resource.rollback());
    expect(await values()).toEqual({ by: 'hand' });
  },
);

test.concurrent.each(['fails', 'is rolled back', 'commits'])(
  "a release takes over a manifest's Deployment, and %s",
  async (ending) => {
    const stack = await newStack();
    const manifest = stack.add();
    const { Data } = await succeeds(manifest.create({ Namespace: stack.Namespace, Manifest: withEnv }));
    const before = await stack.container();
    const Chart = h.chart([deployment('web', { image: 'web:2' }), ...(ending === 'fails' ? [BROKEN] : [])]);
    expect((await stack.resource.create({ ...stack.place, Chart })).Status).toBe(
      ending === 'fails' ? 'FAILED' : 'SUCCESS',
    );
    const [first, last] = ending === 'commits' ? [manifest, stack.resource] : [stack.resource, manifest];
    if (ending !== 'commits') stack.rollBack();
    await succeeds(first.delete());
    stack.goOn();
    expect(await stack.container()).toEqual(
      ending === 'commits' ? { ...before, image: 'web:2', env: undefined } : before,
    );
    expect((await h.get(manifest.physicalId)).metadata.uid).toBe(Data.uid);
    await succeeds(last.delete());
    expect(await stack.contents()).toEqual([]);
  },
);

test.concurrent.each(['fails', 'commits'])("a manifest takes over a release's Deployment, and %s", async (ending) => {
  const stack = await newStack();
  const manifest = stack.add();
  await succeeds(stack.resource.create({ ...stack.place, Chart: h.chart([withEnv]) }));
  const before = await stack.container();
  const Manifest = [
    deployment('web', { image: 'web:2' }),
    ...(ending === 'fails' ? [job('j', 'task:sandbox-fail')] : []),
  ];
  const { Status } = await manifest.create({ Namespace: stack.Namespace, Manifest, Adopt: true });
  expect(Status).toBe(ending === 'fails' ? 'FAILED' : 'SUCCESS');
  const [first, last] = ending === 'commits' ? [stack.resource, manifest] : [manifest, stack.resource];
  if (ending !== 'commits') stack.rollBack();
  await succeeds(first.delete());
  stack.goOn();
  expect(await stack.container()).toEqual(
    ending === 'commits' ? { ...before, image: 'web:2', env: undefined } : before,
  );
  await succeeds(last.delete());
  expect(await stack.contents()).toEqual([]);
});

test.concurrent("a manifest that replaces a release drops the chart's labels and annotations", async () => {
  const stack = await newStack();
  const charted = configMap('x', { by: 'chart' }, { labels: { chart: 'app-1' }, annotations: { checksum: 'abc' } });
  await succeeds(stack.resource.create({ ...stack.place, Chart: h.chart([charted]) }));
  await h.kubectl(['label', '-n', stack.Namespace, 'configmap', 'x', 'team=a']);
  await succeeds(stack.add().create({ Namespace: stack.Namespace, Manifest: [OURS], Adopt: true }));
  await succeeds(stack.resource.delete());
  const { labels, annotations } = await stack.read('x');
  expect(labels).toMatchObject({ team: 'a' });
  expect(labels).not.toHaveProperty('chart');
  expect(annotations).not.toHaveProperty('checksum');
});

test.concurrent.each(EACH_TYPE)(
  'the rollback of a %s leaves a volume that has grown',
  async (_name, { type, holding }) => {
    const [stack, storageClassName] = [await newStack(), unique('growing')];
    const growing = {
      metadata: { name: storageClassName },
      provisioner: 'example.com/disk',
      allowVolumeExpansion: true,
    };
    await h.kube.call('POST', '/apis/storage.k8s.io/v1/storageclasses', growing);
    const sized = (storage, v) => {
      const claim = volumeClaim('data');
      const spec = { ...claim.spec, storageClassName, resources: { requests: { storage } } };
      return { ...holding(stack, [{ ...claim, spec }, configMap('x', { v })]), Wait: true };
    };
    const resource = stack.add(type);
    await succeeds(resource.create(sized('1Gi', 'old')));
    await succeeds(resource.update(sized('2Gi', 'new')));
    stack.rollBack();
    await succeeds(resource.rollback());
    expect((await h.get(stack.at('persistentvolumeclaims', 'data'))).spec.resources.requests.storage).toBe('2Gi');
    expect((await stack.read('x')).data).toEqual({ v: 'old' });
  },
);

test.concurrent.each(EACH_TYPE)(
  'a %s that is reverted by hand and refused still rolls back',
  async (_name, { type, holding }) => {
    const stack = await newStack();
    const resource = stack.add(type);
    await succeeds(resource.create(holding(stack, [OURS])));
    await succeeds(resource.update(holding(stack, [OURS, configMap('y')])));
    await stack.remake(THEIRS);
    await fails(resource.rollback(), /x already exists.*Adopt/);
    stack.rollBack();
    await succeeds(resource.rollback());
    expect([(await stack.read('x')).data, (await stack.read('y')).data]).toEqual([THEIRS.data, { key: 'value' }]);
  },
);

test.concurrent.each(EACH_TYPE)(
  'a StatefulSet that the Create of a %s adopted and broke gets a working pod back',
  async (name, { type, holding }) => {
    const stack = await newStack();
    const set = (image) => ({ ...deployment('db', { image }), kind: 'StatefulSet' });
    if (name === 'release') await stack.helm('install', 'app', h.chart([set('db:1')]));
    else await stack.byHand(set('db:1'));
    const runs = async (image) => (await h.get(stack.at('pods', 'db-0')))?.spec.containers[0].image === image;
    const isReady = async () =>
      (await h.get(stack.at('statefulsets', 'db', '/apis/apps/v1'))).status.readyReplicas === 1;
    await eventually(isReady);
    const resource = stack.add(type);
    await succeeds(resource.create({ ...holding(stack, [set('db:sandbox-missing')]), Adopt: true, Wait: false }));
    await eventually(() => runs('db:sandbox-missing'));
    stack.rollBack();
    await succeeds(resource.delete());
    expect(await eventually(async () => (await runs('db:1')) && isReady(), 20_000)).toBe(true);
  },
);

test.concurrent('a manifest replaces the content of a release that had adopted the object', async () => {
  const stack = await newStack();
  await stack.byHand(THEIRS);
  await succeeds(
    stack.resource.create({ ...stack.place, Chart: h.chart([configMap('x', { chart: 'yes' })]), Adopt: true }),
  );
  await succeeds(stack.add().create({ Namespace: stack.Namespace, Manifest: OURS, Adopt: true }));
  await succeeds(stack.resource.delete());
  expect((await stack.read('x')).data).not.toHaveProperty('chart');
});

test.concurrent('what others set on an adopted object meanwhile survives the rollback', async () => {
  const stack = await newStack();
  await stack.byHand(THEIRS);
  const resource = stack.add();
  await succeeds(resource.create({ Namespace: stack.Namespace, Manifest: OURS, Adopt: true }));
  await h.kubectl(['patch', 'configmap/x', '-n', stack.Namespace, '-p', '{"data":{"later":"1"}}']);
  stack.rollBack();
  await succeeds(resource.delete());
  expect((await stack.read('x')).data).toEqual({ ...THEIRS.data, later: '1' });
});

test.concurrent.each([
  ['manifest', 'release'],
  ['release', 'manifest'],
])('a Namespace that passes from a %s to a %s keeps the labels that both declare', async (from, to) => {
  const [stack, name] = [await newStack(), unique('shared')];
  const resources = [];
  for (const kind of [from, to]) {
    const { type, holding } = TYPES[kind];
    const labelled = namespace(name, { labels: { both: 'yes', [kind]: 'yes' } });
    resources.push(stack.add(type));
    await succeeds(resources.at(-1).create({ ...holding(stack, [labelled]), Adopt: true }));
  }
  await succeeds(resources[0].delete());
  const { labels } = (await h.get(`/api/v1/namespaces/${name}`)).metadata;
  expect([labels.both, labels[from], labels[to]]).toEqual(['yes', undefined, 'yes']);
});

test.concurrent.each([false, true])(
  'with Adopt: %s, a rollback leaves an object that is made again under its hands',
  async (Adopt) => {
    const [stack, api] = [await newStack(), await h.proxyApi()];
    const resource = stack.add();
    const holding = (v) => ({ ...api.access, Namespace: stack.Namespace, Manifest: configMap('x', { v }), Adopt });
    await succeeds(resource.create(holding('1')));
    await succeeds(resource.update(holding('2')));
    stack.rollBack();
    holdOnce(
      api,
      ({ isWrite, path }) => isWrite && path.includes('/configmaps/x'),
      () => stack.remake(THEIRS),
    );
    await succeeds(resource.rollback());
    expect((await stack.read('x')).data).toEqual(THEIRS.data);
  },
);
