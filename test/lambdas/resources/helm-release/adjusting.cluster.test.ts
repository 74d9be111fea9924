// Patches, IgnoreFields, Recreate, ServerSideApply and SkipSchemaValidation, on both Helms.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';
import { fails, reasonOf, succeeds, unique } from '../../../support/index.ts';
import { claim, crd, deployment, SERVICE, startHelmHarness } from './support.ts';

const [helm4, helm3] = await Promise.all([startHelmHarness(), startHelmHarness()]);
helm3.redefine('helm', { env: { HELM_BIN: join(toolchainBin('checks'), 'helm') } });
const secrets = new SecretsManagerClient(helm4.aws.clientConfig);

const APPS = '/apis/apps/v1';
const BATCH = '/apis/batch/v1';
const TEXTS = `
apiVersion: v1
kind: ConfigMap
metadata: {name: texts}
data:
  file: |
    one
    two
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {user: admin, password: {{ randAlphaNum 20 | quote }} }`;
const STRAY_ROLE = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'Role',
  metadata: { name: 'reader' },
  rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['{{ .Values.verb | default `get` }}'], stray: 1 }],
};
const job = (image, env = []) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image, env }] } } },
});
const scaled = (image) => ({ ...deployment(image), spec: { ...deployment(image).spec, replicas: 1 } });
const changesIn = ({ reason, changes }) =>
  reason ??
  changes.map(({ action, object, fields }) =>
    [action, object.split('/')[0], ...fields.map(({ path }) => path)].join(' '),
  );

describe.each([
  ['Helm 4', helm4],
  ['Helm 3', helm3],
])('%s', (_name, h) => {
  test.concurrent('Patches change the stored release, and show in diff but not in drift', async () => {
    const { resource, place, at, helm, plan } = await h.release();
    const { Name } = await secrets.send(new CreateSecretCommand({ Name: unique('db'), SecretString: 'first-canary' }));
    const env = [
      { name: 'WORD', value: `{{cfn-kube:secretsmanager:${Name}}}` },
      { name: 'PORT', value: 80 },
    ];
    const base = { ...place, Wait: false, Chart: h.chart([deployment(), SERVICE, TEXTS]) };
    const Patches = [
      {
        Target: 'Deployment/app-web',
        Patch: { spec: { replicas: 2, template: { spec: { containers: [{ name: 'web', env }] } } } },
      },
      {
        Target: { Kind: 'Service' },
        PatchType: 'json',
        Patch: [{ op: 'replace', path: '/spec/ports/0/port', value: 81 }],
      },
      { Target: { Kind: 'Secret', Name: 'login' }, PatchType: 'merge', Patch: 'stringData: {user: root}' },
      { Target: 'ConfigMap/app-values', Patch: { $patch: 'delete' } },
    ];
    await succeeds(resource.create({ ...base, Patches }));
    const { spec } = await h.get(at('deployments', 'app-web', APPS));
    expect(spec).toMatchObject({
      replicas: 2,
      template: { spec: { containers: [{ image: 'web:1', env: [{ value: 'first-canary' }, { value: '80' }] }] } },
    });
    expect((await h.get(at('services', 'app-web'))).spec.ports).toMatchObject([{ port: 81 }]);
    expect(atob((await h.get(at('secrets', 'login'))).data.user)).toBe('root');
    expect(await h.get(at('configmaps', 'app-values'))).toBeUndefined();
    expect((await h.get(at('configmaps', 'texts'))).data.file).toBe('one\ntwo\n');
    expect(await helm('get', 'manifest', 'app')).toContain('\n  replicas: 2\n');
    expect(changesIn(await plan('drift'))).toEqual([]);

    await secrets.send(new PutSecretValueCommand({ SecretId: Name, SecretString: 'second-canary' }));
    const diff = await plan('diff', { ...base, Patches: Patches.slice(1) });
    expect(changesIn(diff)).toContainEqual(expect.stringMatching(/^change Deployment .*containers\[name=web\]\.env/));
    expect(JSON.stringify(diff) + h.logs()).not.toContain('canary');

    await succeeds(resource.update(base));
    expect((await h.get(at('services', 'app-web'))).spec.ports).toMatchObject([{ port: 80 }]);
    await succeeds(resource.rollback());
    expect((await h.get(at('services', 'app-web'))).spec.ports).toMatchObject([{ port: 81 }]);
  });

  test.concurrent('a target that matches nothing fails before Helm writes', async () => {
    const { resource, place, statuses } = await h.release();
    const Patches = [{ Target: { Kind: 'Service', Name: 'web' }, Patch: { metadata: { labels: { a: 'b' } } } }];
    const answer = resource.create({ ...place, Chart: h.chart([SERVICE]), Patches });
    await fails(answer, /Patches\[0\]: the target Service\/web matches nothing .*Service\/.*\/app-web/);
    expect(await statuses()).toEqual([]);
  });

  test.concurrent('IgnoreFields leaves a field to others in an upgrade, a rollback, diff and drift', async () => {
    const { resource, place, at, plan } = await h.release();
    const properties = (image) => ({
      ...place,
      Wait: false,
      Chart: h.chart([scaled(image), TEXTS]),
      IgnoreFields: ['/spec/replicas', '/data/password'],
    });
    const path = at('deployments', 'app-web', APPS);
    const scale = (replicas) =>
      h.kubectl(['scale', 'deployment/app-web', `--replicas=${replicas}`, '-n', place.Namespace]);
    const state = async () => {
      const { spec } = await h.get(path);
      return [
        spec.replicas,
        spec.template.spec.containers[0].image,
        (await h.get(at('secrets', 'login'))).data.password,
      ];
    };
    await succeeds(resource.create(properties('web:1')));
    const [created, , password] = await state();
    expect(created).toBe(1);

    await scale(3);
    expect(changesIn(await plan('drift'))).toEqual([]);
    const next = properties('web:2');
    expect(changesIn(await plan('diff', next))).toEqual([
      'change Deployment spec.template.spec.containers[name=web].image',
    ]);
    await succeeds(resource.update(next));
    expect(await state()).toEqual([3, 'web:2', password]);
    await scale(2);
    await succeeds(resource.rollback());
    expect(await state()).toEqual([2, 'web:1', password]);
  });

  test.concurrent('an immutable field names Recreate and no content; with it, the rollback recreates too', async () => {
    const { resource, place, at, plan } = await h.release();
    await h.kubectl([
      'create',
      'secret',
      'generic',
      'theirs',
      '--from-literal=word=looked-up-word',
      '-n',
      place.Namespace,
    ]);
    const value = `{{ (lookup ${'`v1` `Secret`'} .Release.Namespace ${'`theirs`'}).data.word | b64dec }}`;
    const properties = (image) => ({ ...place, Wait: false, Chart: h.chart([job(image, [{ name: 'WORD', value }])]) });
    const image = async () => (await h.get(at('jobs', 'migrate', BATCH))).spec.template.spec.containers[0].image;
    await succeeds(resource.create(properties('job:1')));

    const reason = await reasonOf(resource.update(properties('job:2')));
    expect(reason).toMatch(/migrate.*spec\.template.*immutable.*Set Recreate: true/);
    expect(reason + h.logs()).not.toContain('looked-up-word');
    await succeeds(resource.rollback());

    const next = { ...properties('job:2'), Recreate: true };
    expect(changesIn(await plan('diff', next))).toEqual(['recreate Job spec.template.spec.containers[name=job].image']);
    await succeeds(resource.update(next));
    expect(await image()).toBe('job:2');
    await succeeds(resource.rollback());
    expect(await image()).toBe('job:1');
  });

  test.concurrent('Recreate also serves a field that only goes away', async () => {
    const { resource, place, at } = await h.release();
    const properties = (env) => ({ ...place, Wait: false, Recreate: true, Chart: h.chart([job('job:1', env)]) });
    await succeeds(resource.create(properties([{ name: 'A' }, { name: 'B' }])));
    await succeeds(resource.update(properties([{ name: 'A' }])));
    expect((await h.get(at('jobs', 'migrate', BATCH))).spec.template.spec.containers[0].env).toEqual([{ name: 'A' }]);
  });

  test.concurrent('a schema that cannot be read fails at once, and can be skipped', async () => {
    const { resource, place } = await h.release();
    // Nothing listens on this port of loopback.
    const schema = { properties: { a: { $ref: 'http://127.0.0.1:1/schema.json' } } };
    const properties = { ...place, Chart: h.chart([], { 'values.schema.json': schema }) };
    await fails(resource.create(properties), /cannot be read\. Set SkipSchemaValidation: true/);
    expect(h.logs()).not.toMatch(/Will try again.*schema/);
    await succeeds(resource.delete());
    await succeeds(resource.create({ ...properties, SkipSchemaValidation: true }));
  });

  test.concurrent('with ServerSideApply: false a stray field passes, also in diff and drift', async () => {
    const { resource, place, plan } = await h.release();
    const properties = { ...place, Chart: h.chart([STRAY_ROLE]), ServerSideApply: false };
    await succeeds(resource.create(properties));
    expect(changesIn(await plan('drift'))).toEqual([]);
    expect(changesIn(await plan('diff', { ...properties, Values: { verb: 'list' } }))).toContainEqual(
      expect.stringMatching(/^change Role rules/),
    );
  });

  test.concurrent('a large integer is a float where the chart needs one, and digits where it is printed', async () => {
    const { resource, place, at } = await h.release();
    const template = `
apiVersion: v1
kind: ConfigMap
metadata: {name: sizes}
data:
  formatted: {{ printf "%.0f" .Values.maxBytes | quote }}
  plain: "{{ .Values.maxBytes }}"
  other: {{ printf "%d" .Values.other | quote }}
  compared: "{{ gt .Values.most .Values.least }} {{ .Values.most }}"`;
    const Chart = h.chart([template], { 'values.yaml': 'maxBytes: 1048576\nother: 1\nleast: 1' });
    await succeeds(resource.create({ ...place, Chart, ValueYaml: 'maxBytes: 2097152\nother: 3000000\nmost: 4000000' }));
    const { data } = await h.get(at('configmaps', 'sizes'));
    expect(data).toEqual({ formatted: '2097152', plain: '2097152', other: '3000000', compared: 'true 4000000' });
  });
});

const h = helm4;

test.concurrent('a stray field names ServerSideApply, and a release can change how it is applied', async () => {
  const { resource, place, helm } = await h.release();
  const method = async () => JSON.parse(await helm('get', 'metadata', 'app', '--output=json')).applyMethod;
  await succeeds(resource.create({ ...place, Chart: h.chart() }));
  const Chart = h.chart([STRAY_ROLE]);
  await fails(resource.update({ ...place, Chart }), /stray.*Set ServerSideApply: false/);
  await succeeds(resource.rollback());
  await succeeds(resource.update({ ...place, Chart, ServerSideApply: false }));
  expect(await method()).toBe('csa');
  await succeeds(resource.update({ ...place, Chart: h.chart(), ServerSideApply: true }));
  expect(await method()).toBe('ssa');
});

test.concurrent('a float that is printed without quotes is found too', async () => {
  const { resource, place, at } = await h.release();
  const template = `
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec:
  hard:
    pods: {{ .Values.pods | printf "%.0f" }}
    secrets: {{ printf "%d" .Values.secrets }}`;
  await succeeds(
    resource.create({ ...place, Chart: h.chart([template]), ValueYaml: 'pods: 2097153\nsecrets: 3000001' }),
  );
  expect((await h.get(at('resourcequotas', 'quota'))).spec.hard).toEqual({ pods: '2097153', secrets: '3000001' });
});

test.concurrent('Helm 3 refuses ServerSideApply: true', async () => {
  const { resource, place } = await helm3.release();
  await fails(
    resource.create({ ...place, Chart: helm3.chart(), ServerSideApply: true }),
    'ServerSideApply: true needs Helm 4',
  );
});

test.concurrent('Recreate never deletes what Protect keeps, and then changes nothing', async () => {
  const { resource, place, at, statuses, plan } = await h.release();
  const properties = (storageClassName, image) => ({
    ...place,
    Wait: false,
    Recreate: true,
    Chart: h.chart([job(image), { ...claim(), spec: { ...claim().spec, storageClassName } }]),
  });
  const uids = async () => [
    (await h.get(at('persistentvolumeclaims', 'app-data'))).metadata.uid,
    (await h.get(at('jobs', 'migrate', BATCH))).metadata.uid,
  ];
  await succeeds(resource.create(properties('slow', 'job:1')));
  const before = await uids();
  const refusal = /PersistentVolumeClaim\/.*\/app-data: spec is immutable, and Recreate will not delete it/;
  expect(changesIn(await plan('diff', properties('fast', 'job:2')))).toMatch(refusal);
  await fails(resource.update(properties('fast', 'job:2')), refusal);
  expect([await uids(), await statuses()]).toEqual([before, ['deployed']]);
});

test.concurrent("a patch reaches a hook, and a kind of the chart's own CRD with its types", async () => {
  const { resource, place, at } = await h.release();
  const group = `${unique('g')}.example.com`;
  const definition = crd(group);
  definition.spec.versions[0].schema.openAPIV3Schema.properties.count = { type: 'integer' };
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' } };
  const hook = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'early', annotations: { 'helm.sh/hook': 'pre-install' } },
  };
  const Patches = [
    { Target: `Widget.${group}/w`, Patch: { size: 1, count: 2 } },
    { Target: 'ConfigMap/early', Patch: { data: { a: 'b' } } },
  ];
  await succeeds(resource.create({ ...place, Chart: h.chart([widget, hook], { 'crds/w.yaml': definition }), Patches }));
  expect(await h.get(at('widgets', 'w', `/apis/${group}/v1`))).toMatchObject({ size: '1', count: 2 });
  expect((await h.get(at('configmaps', 'early'))).data).toEqual({ a: 'b' });
});

test.concurrent('a removed API names the version that is served, and a patch can change to it', async () => {
  const { resource, place } = await h.release();
  const budget = {
    apiVersion: 'policy/v1beta1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'old' },
    spec: { minAvailable: 1 },
  };
  const properties = { ...place, Wait: false, Chart: h.chart([budget]) };
  await fails(
    resource.create(properties),
    /does not serve PodDisruptionBudget in policy\/v1beta1.*but in policy\/v1\b.*Patches/,
  );
  await succeeds(resource.delete());
  await succeeds(
    resource.create({
      ...properties,
      Patches: [{ Target: 'PodDisruptionBudget/old', Patch: { apiVersion: 'policy/v1' } }],
    }),
  );
});

test.concurrent.each([
  ['a template', 'data: {pin: {{ .Values.pin | b64enc }} }'],
  ['the server', 'data: {pin: {{ .Values.pin }} }'],
])('a type in Values that %s refuses is named, with ValueYaml', async (_who, data) => {
  const { resource, place } = await h.release();
  const Chart = h.chart([`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: pin}\n${data}`]);
  const reason = await reasonOf(resource.create({ ...place, Chart, Values: { pin: '4711', size: '3', on: 'true' } }));
  expect(reason).toMatch(/we took pin for a number\. .*ValueYaml/);
  expect(reason).not.toContain('4711');
});

test.concurrent("a release that is too large for Helm's record names the limit and the way out", async () => {
  const { resource, place } = await h.release();
  const Chart = h.chart([], { 'files/noise': randomBytes(1_200_000) });
  await fails(resource.create({ ...place, Chart }), /1 MiB once compressed\. Leave files out/);
});
