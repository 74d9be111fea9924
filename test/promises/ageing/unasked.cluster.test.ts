// An Update changes only what was asked: no newer chart, and no new random value.
import { expect, test } from '@jest/globals';
import { startHelmHarness, VALUES_MAP } from '../../lambdas/resources/helm-release/support.ts';
import { succeeds, unique } from '../../support/index.ts';

const h = await startHelmHarness();

async function versioned() {
  const name = unique('chart');
  const publish = (version) => h.repository.publish({ 'templates/values.yaml': VALUES_MAP }, { name, version });
  const release = await h.release();
  const properties = (more?) => ({ ...release.place, Chart: name, RepoUrl: h.repository.url, ...more });
  const versionAfter = async (answering) => (await succeeds(answering)).Data.ChartVersion;
  return { ...release, publish, properties, versionAfter };
}

test.concurrent('with no Version a release keeps its own, until one is given or the chart is another', async () => {
  const { resource, publish, properties, versionAfter, plan } = await versioned();
  const update = (more) => versionAfter(resource.update(properties(more)));
  publish('1.0.0');
  expect(await versionAfter(resource.create(properties()))).toBe('1.0.0');
  publish('2.0.0');
  expect((await plan('diff', properties({ Values: { a: 1 } }))).attributes.ChartVersion).toBe('1.0.0');
  expect(await update({ Values: { a: 1 } })).toBe('1.0.0');
  expect(await update({ Version: '*' })).toBe('2.0.0');
  publish('3.0.0');
  expect(await update({})).toBe('2.0.0');
  expect(await update({ RepoUrl: `${h.repository.url}/` })).toBe('3.0.0');
});

test.concurrent.each([
  ['the same chart', true, '1.14.0'],
  ['another chart', false, '2.0.0'],
])('a release that is adopted from %s', async (_, isSame, expected) => {
  const { resource, publish, properties, versionAfter, helm } = await versioned();
  const own = publish('1.14.0');
  await helm('install', 'app', isSame ? own : h.chart([], {}, { version: '1.14.0' }));
  publish('2.0.0');
  expect(await versionAfter(resource.create(properties({ Adopt: true })))).toBe(expected);
});

const DRAWING = `
{{- $password := randAlphaNum 20 }}
{{- $ca := genCA "ca" 1 }}
apiVersion: v1
kind: Secret
metadata: {name: drawn}
stringData: {password: {{ $password }}, user: {{ .Values.user }}, key: {{ $ca.Key | quote }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {checksum: {{ sha256sum $password | quote }}}}
    spec:
      containers:
        - name: web
          image: web:1
          args: [--verbose, "--id={{ uuidv4 }}"]
          env: [{name: PEER, value: {{ dig "data" "peer" "none" (lookup "v1" "ConfigMap" .Release.Namespace "outside") }}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: run-{{ randAlpha 8 | lower }}, labels: {run: "yes"}}`;

async function drawing(more = {}) {
  const release = await h.release();
  const { resource, place, at, namespace } = release;
  const Chart = h.chart([DRAWING]);
  const properties = (changed?) => ({ ...place, Chart, Values: { user: 'first' }, ...more, ...changed });
  await succeeds(resource.create(properties()));
  const look = async () => {
    const { metadata, spec } = (await h.get(at('deployments', 'web', '/apis/apps/v1'))).spec.template;
    const runs = await h.get(`/api/v1/namespaces/${namespace}/configmaps?labelSelector=run`);
    const [{ args, env }] = spec.containers;
    const { password, key } = (await h.get(at('secrets', 'drawn'))).data;
    const names = runs.items.map((run) => run.metadata.name);
    return { drawn: { password, key, checksum: metadata.annotations.checksum, args, names }, peer: env[0].value };
  };
  return { ...release, properties, look, first: await look() };
}

const PATCHES = [{ Target: 'Deployment/web', Patch: { spec: { minReadySeconds: 0 } } }];

test.concurrent.each([{}, { Patches: PATCHES }, { ServerSideApply: false }])(
  'the same inputs give the same objects, and drift is put right, under %j',
  async (more) => {
    const { resource, properties, look, first, plan, at } = await drawing(more);
    expect((await plan('diff', properties({ TimeoutMinutes: 9 }))).changes).toEqual([]);
    await h.kube.call('PATCH', at('secrets', 'drawn'), { stringData: { password: 'edited' } });
    await succeeds(resource.update(properties({ TimeoutMinutes: 9 })));
    expect(await look()).toEqual(first);

    await h.kube.call('POST', at('configmaps', ''), { metadata: { name: 'outside' }, data: { peer: 'db' } });
    await h.kube.call('DELETE', at('secrets', 'drawn'));
    await succeeds(resource.update(properties({ Triggers: 1 })));
    expect(await look()).toEqual({ ...first, peer: 'db' });
  },
);

test.concurrent('other values draw anew, and a diff does not pretend to know what', async () => {
  const { resource, properties, look, first, plan } = await drawing();
  const next = properties({ Values: { user: 'second' } });
  const { changes } = await plan('diff', next);
  const web = changes.find(({ object }) => object.startsWith('Deployment/'));
  expect(web.fields.map(({ after }) => after)).toEqual(['(not known yet)', '(not known yet)']);
  expect(changes.find(({ action }) => action === 'create').note).toMatch(/drawn at random/);
  await succeeds(resource.update(next));
  const { drawn } = await look();
  for (const [name, value] of Object.entries(first.drawn)) expect(drawn[name]).not.toEqual(value);
});

test.concurrent('a chart that is edited under the same version draws anew', async () => {
  const { resource, place, at } = await h.release();
  const name = unique('chart');
  const deploy = async (send, length) => {
    const template = `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: x{{ randAlpha ${length} }} }}`;
    await succeeds(send({ ...place, Chart: h.chart([template], {}, { name }), Triggers: length }));
    return atob((await h.get(at('secrets', 's'))).data.p).length - 1;
  };
  expect(await deploy((properties) => resource.create(properties), 8)).toBe(8);
  expect(await deploy((properties) => resource.update(properties), 30)).toBe(30);
});

test.concurrent('a release that is adopted with the values that it has keeps what was drawn for it', async () => {
  const { resource, place, at, helm } = await h.release();
  const Chart = h.chart([DRAWING]);
  await helm('install', 'app', Chart, '--set', 'user=first');
  const { data } = await h.get(at('secrets', 'drawn'));
  await succeeds(resource.create({ ...place, Chart, Values: { user: 'first' }, Adopt: true }));
  expect((await h.get(at('secrets', 'drawn'))).data).toEqual(data);
});
