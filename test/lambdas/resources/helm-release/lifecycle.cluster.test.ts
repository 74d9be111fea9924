import { join } from 'node:path';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';
import { fails, succeeds, unique } from '../../../support/index.ts';
import { serveRepository } from '../../helm/support/charts.ts';
import { crd, deployment, SERVICE, startHelmHarness, VALUES_MAP } from './support.ts';

const h = await startHelmHarness();

test.concurrent('a release is installed, upgraded and uninstalled, and stays an ordinary one', async () => {
  const { resource, namespace, helm, contents } = await h.release();
  const Chart = h.chart([deployment(), SERVICE], {}, { appVersion: '7.1' });
  const Attributes = { Ip: { Object: 'Service/app-web', JsonPath: '{.spec.clusterIP}' } };
  const properties = { Chart, Name: 'app', Namespace: namespace, Attributes };
  const created = await succeeds(resource.create(properties));
  expect(created.PhysicalResourceId).toBe('app');
  expect(created.Data).toEqual({
    Name: 'app',
    Namespace: namespace,
    Revision: '1',
    ChartVersion: '1.0.0',
    AppVersion: '7.1',
    Truncated: 'false',
    ConfigMap0: 'app-values',
    Service0: 'app-web',
    Deployment0: 'app-web',
    Ip: expect.stringMatching(/^\d+\./),
  });
  expect((await succeeds(h.send(resource.lastEvent))).Data).toEqual(created.Data);
  expect((await succeeds(resource.update({ ...properties, Values: { a: 1 } }))).Data.Revision).toBe('2');
  expect(JSON.parse(await helm('get', 'values', 'app', '--output=json'))).toEqual({ a: 1 });
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('with no Name it gets a stable one, and a namespace that it made goes with it', async () => {
  const Namespace = unique('made');
  const resource = h.resource('Custom::Helm', { logicalId: `Release${'X'.repeat(100)}` });
  const { PhysicalResourceId } = await succeeds(resource.create({ Chart: h.chart(), Namespace }));
  expect(PhysicalResourceId).toMatch(/^[a-z][a-z0-9-]{0,51}[a-z0-9]$/);
  expect((await succeeds(resource.update({ Chart: h.chart(), Namespace }))).PhysicalResourceId).toBe(
    PhysicalResourceId,
  );
  await succeeds(resource.delete());
  expect(await h.get(`/api/v1/namespaces/${Namespace}`)).toBeUndefined();
});

test.concurrent('a namespace that it made stays when others have put something there', async () => {
  const Namespace = unique('made');
  const resource = h.resource('Custom::HelmRelease');
  await succeeds(resource.create({ Chart: h.chart(), Namespace }));
  await h.kubectl(['create', 'configmap', 'theirs', '--namespace', Namespace]);
  await succeeds(resource.delete());
  expect((await h.get(`/api/v1/namespaces/${Namespace}`)).status.phase).toBe('Active');
});

test.concurrent('two releases make one namespace at once, and it goes with the last', async () => {
  const Namespace = unique('made');
  const own = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: '{{ .Release.Namespace }}' } };
  const [first, second] = [h.resource('Custom::HelmRelease'), h.resource('Custom::HelmRelease')];
  const creations = [
    first.create({ Chart: h.chart([own]), Namespace }),
    second.create({ Chart: h.chart(), Namespace }),
  ];
  for (const answer of await Promise.all(creations)) await succeeds(answer);
  await succeeds(first.delete());
  expect((await h.get(`/api/v1/namespaces/${Namespace}`)).status.phase).toBe('Active');
  await succeeds(second.delete());
  expect(await h.get(`/api/v1/namespaces/${Namespace}`)).toBeUndefined();
});

test.concurrent('values arrive as written, and the defaults come back when all are removed', async () => {
  const { resource, place, values } = await h.release();
  const Chart = h.chart([], { 'values.yaml': 'tag: v1' });
  const Values = {
    cidrs: '10.0.0.0/8,10.1.0.0/16',
    'serviceAccount.annotations.eks\\.amazonaws\\.com/role-arn': 'arn:aws:iam::123456789012:role/x',
    tag: '1.10',
    '--post-renderer': '--set=x=1',
  };
  await succeeds(resource.create({ ...place, Chart, Values }));
  expect(await values()).toEqual({
    cidrs: '10.0.0.0/8,10.1.0.0/16',
    serviceAccount: { annotations: { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::123456789012:role/x' } },
    tag: '1.10',
    '--post-renderer': '--set=x=1',
  });
  await succeeds(resource.update({ ...place, Chart }));
  expect(await values()).toEqual({ tag: 'v1' });
});

test.concurrent('a secret reaches the cluster, and neither a failure nor a log', async () => {
  const { resource, place, values } = await h.release();
  const [Name, canary] = [unique('secret'), unique('canary')];
  const pem = `-----BEGIN KEY-----\n${canary}: "x"\n-----END KEY-----\n`;
  await new SecretsManagerClient({ ...h.aws.clientConfig }).send(new CreateSecretCommand({ Name, SecretString: pem }));
  const given = { ValueYaml: `pem: {{resolve:secretsmanager:${Name}}}`, Values: { plain: `${canary}-plain` } };
  await succeeds(resource.create({ ...place, ...given, Chart: h.chart() }));
  expect((await values()).pem).toBe(pem);
  const answer = await resource.update({ ...place, ...given, Chart: h.chart(['{{ fail (toJson .Values) }}']) });
  expect((await fails(answer, /execution error/)).raw + h.logs()).not.toContain(canary);
});

test.concurrent.each([
  ['broken ValueYaml', () => ({ Chart: h.chart(), ValueYaml: 'a: 1\nb: c: d' }), /ValueYaml.*line 2/],
  ['a missing chart', () => ({ Chart: `${h.repository.url}/gone.tgz` }), /gone\.tgz.*404/],
  ['a broken template', () => ({ Chart: h.chart(['{{ nonsense }}']) }), /templates\/1\.yaml.*nonsense/],
  ['a misspelt field', () => ({ Chart: h.chart([{ ...SERVICE, specs: {} }]) }), /specs/],
  [
    'a WaitFor that names nothing',
    () => ({ Chart: h.chart(), WaitFor: [{ Object: 'Job/x', For: 'create' }] }),
    /Job\/x/,
  ],
])('%s fails, and the Delete leaves nothing', async (_name, properties, reason) => {
  const { resource, place, contents } = await h.release();
  await fails(resource.create({ ...place, ...properties() }), reason);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});

test.concurrent('a rollback brings the previous revision back, though the chart has moved on or is down', async () => {
  const stack = h.stack();
  const { resource, place, at } = await h.release({ stackId: stack.id });
  const repository = await serveRepository();
  const publish = (version, more) => repository.publish({ 'templates/a.yaml': VALUES_MAP, ...more }, { version });
  const live = async () => (await h.get(at('configmaps', 'app-values'))).data;
  const first = { ...place, Chart: 'alias/app', RepoUrl: repository.url, Version: '*', Values: { a: 1 } };
  publish('1.0.0');
  await succeeds(resource.create(first));
  const original = await live();

  publish('2.0.0');
  stack.begin();
  expect((await succeeds(resource.update({ ...first, Values: { a: 2 } }))).Data.ChartVersion).toBe('2.0.0');
  stack.rollBack();
  expect((await succeeds(resource.rollback())).Data.ChartVersion).toBe('1.0.0');
  expect(await live()).toEqual(original);

  publish('3.0.0', { 'templates/b.yaml': { ...SERVICE, spec: { ports: [{ port: 99999 }] } } });
  stack.begin();
  await fails(resource.update({ ...first, Values: { a: 3 } }), /99999/);
  repository.close();
  stack.rollBack();
  await succeeds(resource.rollback());
  expect(await live()).toEqual(original);
});

test.concurrent('a rollback of an update that changed nothing runs nothing', async () => {
  const { resource, place } = await h.release();
  const Chart = h.chart();
  await succeeds(resource.create({ ...place, Chart }));
  h.repository.files.delete(new URL(Chart).pathname);
  await fails(resource.update({ ...place, Chart, Values: { a: 1 } }), /404/);
  expect((await succeeds(resource.rollback())).Data.Revision).toBe('1');
});

test.concurrent('a Deployment changes from the default strategy to Recreate, and back', async () => {
  const { resource, place, at } = await h.release();
  const strategy = async () => (await h.get(at('deployments', 'app-web', '/apis/apps/v1'))).spec.strategy;
  const recreating = { ...deployment(), spec: { ...deployment().spec, strategy: { type: 'Recreate' } } };
  await succeeds(resource.create({ ...place, Chart: h.chart([deployment()]) }));
  await succeeds(resource.update({ ...place, Chart: h.chart([recreating]) }));
  expect(await strategy()).toEqual({ type: 'Recreate' });
  await succeeds(resource.rollback());
  expect((await strategy()).type).toBe('RollingUpdate');
});

test.concurrent('crds/ follows Crds, and is never deleted', async () => {
  const { resource, place } = await h.release();
  const group = `${unique('g')}.example.com`;
  const fields = async () => {
    const live = await h.get(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`);
    return live && Object.keys(live.spec.versions[0].schema.openAPIV3Schema.properties);
  };
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' }, size: 'L' };
  const second = h.chart([widget], { 'crds/w.yaml': crd(group, ['colour', 'size']) });
  await succeeds(resource.create({ ...place, Chart: h.chart([], { 'crds/w.yaml': crd(group) }), Crds: 'Skip' }));
  expect(await fields()).toBeUndefined();
  await succeeds(resource.update({ ...place, Chart: h.chart([widget], { 'crds/w.yaml': crd(group) }) }));
  await succeeds(resource.update({ ...place, Chart: second }));
  expect(await fields()).toEqual(['size']);
  await succeeds(resource.update({ ...place, Chart: second, Crds: 'Upgrade', OnDelete: 'Delete' }));
  await succeeds(resource.delete());
  expect(await fields()).toEqual(['colour', 'size']);
});

test.concurrent('a release of 200 objects fits into the response, low indexes first', async () => {
  const { resource, place } = await h.release();
  const many = `{{ range until 200 }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a-rather-long-name-{{ . }} }}\n{{ end }}`;
  const { Data, bytes } = await succeeds(resource.create({ ...place, Chart: h.chart([many, SERVICE]), Wait: false }));
  expect(bytes).toBeLessThanOrEqual(4096);
  expect([Data.Truncated, Data.Service0, Data.ConfigMap1, Data.ConfigMap200]).toEqual([
    'true',
    'app-web',
    'a-rather-long-name-0',
    undefined,
  ]);
});

test('a role for one namespace is enough', async () => {
  const { resource, namespace, contents } = await h.release();
  const access = await h.scopedAccess(namespace);
  expect((await succeeds(resource.create({ ...access, Chart: h.chart([SERVICE]) }))).Data.Namespace).toBe(namespace);
  await succeeds(resource.delete());
  expect((await contents()).filter((name) => !name.includes('inventory'))).toEqual([]);
});

test('it works with Helm 3 as the binary, and says so when there is none', async () => {
  const old = await startHelmHarness();
  old.redefine('helm', { env: { HELM_BIN: join(toolchainBin('checks'), 'helm') } });
  const { resource, place, values, contents } = await old.release();
  await succeeds(resource.create({ ...place, Chart: old.chart(), Values: { a: 1 } }));
  await succeeds(resource.update({ ...place, Chart: old.chart(), Values: { a: 2 } }));
  await succeeds(resource.rollback());
  expect(await values()).toEqual({ a: 1 });
  old.redefine('helm', { env: { HELM_BIN: join(old.sandbox.makeFolder(), 'helm') } });
  await fails(resource.update({ ...place, Chart: old.chart() }), /Cannot start Helm at .*HELM_BIN/);
  await succeeds(resource.delete());
  expect(await contents()).toEqual([]);
});
