import { expect, test } from '@jest/globals';
import { eventually, reasonOf, startHarness, succeeds, unique } from '../../../support/index.ts';
import { patchTargets, podPatch, webPatch } from './targets.ts';

const harness = await startHarness();
const { kube } = harness;
const targets = await patchTargets(harness);
const newPatch = () => harness.resource('Custom::KubePatch');
const TOLERATIONS = '/spec/template/spec/tolerations';

const PATCHES = [
  ['strategic', { spec: { replicas: 3 } }],
  [
    'strategic',
    webPatch({
      env: [
        { name: 'PORT', value: '8080' },
        { name: 'B', $patch: 'delete' },
      ],
      ports: [{ containerPort: 81 }],
    }),
  ],
  [
    'strategic',
    webPatch({
      env: [
        { name: 'C', value: 'c' },
        { name: 'PORT', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'A', value: 'a' },
      ],
    }),
  ],
  [
    'strategic',
    podPatch({
      containers: [{ name: 'sidecar', image: 'sidecar:1', args: ['x'] }],
      volumes: [{ name: 'tmp', emptyDir: {} }],
    }),
  ],
  [
    'strategic',
    podPatch({
      containers: [{ name: 'sidecar', image: 'sidecar:2' }],
      tolerations: [{ key: 'new', operator: 'Exists' }],
    }),
  ],
  [
    'strategic',
    { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } }, metadata: { labels: { team: 'true' } } },
  ],
  [
    'json',
    [{ op: 'add', path: `${TOLERATIONS}/-`, value: { key: 'new', effect: 'NoExecute', tolerationSeconds: 30 } }],
  ],
  ['json', [{ op: 'remove', path: '/spec/template/spec/containers/0/env/0' }]],
  ['merge', podPatch({ containers: [{ name: 'only', image: 'only:1' }] })],
];

test('through any run of updates the object is the original plus the latest patch, in one write; then the original', async () => {
  const [target, api, patch] = [await targets.deployment(), await harness.proxyApi(), newPatch()];
  const twin = await targets.deployment();
  for (const [at, [PatchType, Patch]] of PATCHES.entries()) {
    const properties = { ...api.access, ...target.properties, PatchType, Patch };
    api.requests.length = 0;
    expect((await succeeds(at === 0 ? patch.create(properties) : patch.update(properties))).PhysicalResourceId).toBe(
      target.path,
    );
    const contentType = `application/${{ strategic: 'strategic-merge', merge: 'merge', json: 'json' }[PatchType]}-patch+json`;
    const expected = await kube.call('PATCH', `${twin.path}?dryRun=All`, Patch, contentType);
    expect(await target.read()).toMatchObject({ labels: expected.metadata.labels });
    expect((await target.read()).spec).toEqual(expected.spec);
    expect(
      api.requests.filter(({ isWrite, path, status }) => isWrite && path.startsWith(target.path) && status === 200),
    ).toHaveLength(1);
  }
  await succeeds(patch.delete());
  expect(await target.read()).toEqual(target.original);
  expect(await targets.records(target)).toEqual([]);
});

test("others' later edits survive the Delete", async () => {
  const [target, patch] = [await targets.deployment(), newPatch()];
  await succeeds(
    patch.create({
      ...target.properties,
      Patch: webPatch({
        image: 'web:2',
        env: [
          { name: 'OURS', value: '1' },
          { name: 'A', value: 'ours' },
        ],
      }),
    }),
  );
  const theirs = webPatch({ image: 'web:3', env: [{ name: 'THEIRS', value: '1' }] });
  await kube.call('PATCH', target.path, theirs, 'application/strategic-merge-patch+json');
  await succeeds(patch.delete());
  const [web] = (await target.read()).spec.template.spec.containers;
  expect(web.image).toBe('web:3');
  expect(web.env.map(({ name, value }) => `${name}=${value}`)).toEqual(['THEIRS=1', 'A=A', 'B=B', 'C=C']);
});

test('text is never retyped, and its null removes a field until the Delete', async () => {
  const [target, patch] = [await targets.configMap(), newPatch()];
  await succeeds(patch.create({ ...target.properties, PatchType: 'merge', Patch: 'data:\n  a: null\n  c: "1"' }));
  expect((await target.read()).data).toEqual({ b: '0', c: '1' });
  await succeeds(patch.delete());
  expect(await target.read()).toEqual(target.original);
});

test('what the server allocated for a patch goes with it', async () => {
  const [target, patch] = [await targets.service(), newPatch()];
  await succeeds(patch.create({ ...target.properties, Patch: { spec: { type: 'NodePort' } } }));
  expect((await target.read()).spec.ports[0].nodePort).toBeGreaterThan(0);
  await succeeds(patch.delete());
  expect(await target.read()).toEqual(target.original);
});

test("a Secret's old value comes back, and is kept in a Secret meanwhile", async () => {
  const [before, after] = [unique('before'), unique('after')];
  const [target, patch] = [await targets.secret({ password: before }), newPatch()];
  await succeeds(patch.create({ ...target.properties, Patch: { stringData: { password: after } } }));
  expect((await target.read()).data).toEqual({ password: btoa(after) });
  const [record] = await targets.records(target);
  expect(atob(record.data.record)).toContain(btoa(before));
  expect(JSON.stringify([record.metadata, atob(record.data.record)])).not.toContain(btoa(after));
  await succeeds(patch.delete());
  expect(await target.read()).toEqual(target.original);
});

test('another Name is a replacement, whose clean-up restores the first object', async () => {
  const [first, second, patch] = [await targets.configMap(), await targets.configMap(), newPatch()];
  const Patch = { data: { a: '1' } };
  await succeeds(patch.create({ ...first.properties, Patch }));
  expect((await succeeds(patch.update({ ...second.properties, Patch }))).PhysicalResourceId).toBe(second.path);
  await succeeds(patch.deleteReplaced(first.path));
  expect([(await first.read()).data.a, (await second.read()).data.a]).toEqual(['0', '1']);
});

test('another way to the same cluster, or another StateNamespace, keeps the id and the original', async () => {
  const [target, patch] = [await targets.configMap(), newPatch()];
  const properties = { ...target.properties, Patch: { data: { a: '1' } } };
  await succeeds(patch.create(properties));
  const moved = { ...properties, ...(await harness.storeKubeconfig()) };
  for (const next of [moved, { ...moved, StateNamespace: await harness.namespace() }]) {
    expect((await succeeds(patch.update(next))).PhysicalResourceId).toBe(target.path);
    expect((await target.read()).data.a).toBe('1');
  }
  await succeeds(patch.delete());
  expect(await target.read()).toEqual(target.original);
  expect(await targets.records(target)).toEqual([]);
});

test('a custom resource is patched with a namespace-scoped role, and its Delete outlives the CRD', async () => {
  const group = `${unique('patch')}.example.com`;
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const schema = {
    openAPIV3Schema: {
      type: 'object',
      properties: { spec: { type: 'object', properties: { size: { type: 'integer' } } } },
    },
  };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  await kube.call('POST', crds, {
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' }, versions },
  });
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', spec: { size: 1 } };
  const target = await eventually(() =>
    targets.make(`/apis/${group}/v1/namespaces/${targets.Namespace}/widgets`, `widgets.${group}`, widget),
  );
  const properties = {
    ...(await harness.scopedAccess(targets.Namespace)),
    ...target.properties,
    Patch: { spec: { size: 2 } },
  };
  expect(await reasonOf(newPatch().create(properties))).toContain('Set PatchType to merge');

  const patch = newPatch();
  await succeeds(patch.create({ ...properties, PatchType: 'merge' }));
  expect((await target.read()).spec).toEqual({ size: 2 });
  await kube.call('DELETE', `${crds}/widgets.${group}`);
  await eventually(async () => !(await harness.get(`${crds}/widgets.${group}`)));
  await succeeds(patch.delete());
  expect(await targets.records(target)).toEqual([]);
});

test.each([
  [{ Patch: { spec: { replica: 2 } } }, /^Deployment\/.{0,120}unknown field "spec.replica"/],
  [{ Patch: { spec: { replicas: -1 } } }, /spec.replicas: Invalid value/],
  [{ Patch: [{ op: 'remove', path: '/spec/absent' }], PatchType: 'json' }, /JSON patch does not apply/],
  [{ Patch: [{ op: 'remove', path: '/spec' }] }, /set PatchType to json/],
  [{ Patch: 'a: [' }, /Patch, document 1, line/],
  [{ Patch: { spec: {} }, Name: 'deploy/absent', TimeoutMinutes: 0.01 }, /absent does not exist/],
])('%j fails with its cause, and changes nothing', async (properties, cause) => {
  const [target, patch] = [await targets.deployment(), newPatch()];
  expect(await reasonOf(patch.create({ ...target.properties, ...properties }))).toMatch(cause);
  await succeeds(patch.delete({ PhysicalResourceId: 'made-up' }));
  expect(await target.read()).toEqual(target.original);
  expect(await targets.records(target)).toEqual([]);
});

test('a plan shows what each request would change, and what drifted, and writes nothing', async () => {
  const [target, api, patch] = [await targets.deployment(), await harness.proxyApi(), newPatch()];
  const properties = { ...api.access, ...target.properties, Patch: webPatch({ image: 'web:2' }) };
  await succeeds(patch.create(properties));
  api.requests.length = 0;
  const fields = async (Plan, RequestType, ResourceProperties = properties) => {
    const Request = { ...patch.lastEvent, RequestType, PhysicalResourceId: patch.physicalId, ResourceProperties };
    const { changes } = JSON.parse((await harness.lambda.invoke('gateway', { Plan, Request })).payload);
    return changes.flatMap((change) => change.fields);
  };
  const image = (before, after) => [
    { path: 'spec.template.spec.containers[name=web].image', before: `"${before}"`, after: `"${after}"` },
  ];
  expect([await fields('diff', 'Update'), await fields('drift', 'Update')]).toEqual([[], []]);
  expect(await fields('diff', 'Update', { ...properties, Patch: webPatch({ image: 'web:3' }) })).toEqual(
    image('web:2', 'web:3'),
  );
  expect(await fields('diff', 'Delete')).toEqual(image('web:2', 'web:1'));
  await kube.call(
    'PATCH',
    `${target.path}?fieldManager=someone`,
    webPatch({ image: 'web:9' }),
    'application/strategic-merge-patch+json',
  );
  expect(await fields('drift', 'Update')).toEqual([{ ...image('web:2', 'web:9')[0], manager: 'someone' }]);
  expect(api.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
});
