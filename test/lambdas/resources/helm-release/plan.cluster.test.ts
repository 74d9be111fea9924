import { randomUUID } from 'node:crypto';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { UNKNOWN_VALUE } from '../../../../lambdas/contract/plan.ts';
import { stringified, succeeds, unique } from '../../../support/index.ts';
import { claim, crd, deployment, hook, SERVICE, startHelmHarness } from './support.ts';

const h = await startHelmHarness();
const RANDOM =
  'apiVersion: v1\nkind: Secret\nmetadata: {name: random}\nstringData: {key: {{ randAlphaNum 20 | quote }} }';

/** A release behind a proxy, and a `plan` that fails the test if it writes. */
async function planned() {
  const release = await h.release();
  const api = await h.proxyApi();
  const { resource } = release;
  const place = { ...release.place, ...api.access };
  const plan = async (RequestType, properties = resource.properties, Plan = 'diff') => {
    const Request = {
      ...resource.identity,
      RequestType,
      RequestId: randomUUID(),
      PhysicalResourceId: resource.physicalId,
      ResourceProperties: stringified(properties),
      OldResourceProperties: RequestType === 'Update' ? resource.properties : undefined,
    };
    api.requests.length = 0;
    const result = JSON.parse((await h.lambda.invoke('gateway', { Plan, Request })).payload);
    expect(api.requests.filter(({ isWrite }) => isWrite)).toEqual([]);
    return result;
  };
  return { ...release, place, plan };
}

const actions = (result) => {
  expect(result.reason).toBeUndefined();
  return result.changes.map(({ action, object }) => `${action} ${object.replace(/\/.*\//, '/')}`).sort();
};

test.concurrent('a Create is planned, with the CRDs and a kind that is not served yet', async () => {
  const { place, plan } = await planned();
  const group = `${unique('g')}.example.com`;
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' } };
  const result = await plan('Create', { ...place, Chart: h.chart([SERVICE, widget], { 'crds/w.yaml': crd(group) }) });
  expect(actions(result)).toEqual([
    'create ConfigMap/app-values',
    `create CustomResourceDefinition/widgets.${group}`,
    'create Service/app-web',
    'create Widget/w',
  ]);
  expect(result).toMatchObject({ physicalId: 'app', attributes: { Service0: 'app-web', Revision: '1' } });
});

test.concurrent.each([false, true])(
  "a release's own namespace goes in the plan too; the chart declares it: %s",
  async (declares) => {
    const { resource, place, plan } = await planned();
    const Namespace = unique('own');
    const declared = declares ? [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: Namespace } }] : [];
    await succeeds(resource.create({ ...place, Namespace, Chart: h.chart([hook('post-install'), ...declared]) }));
    expect(actions(await plan('Delete'))).toEqual(['delete ConfigMap/app-values', `delete Namespace/${Namespace}`]);
    await h.kubectl(['create', 'secret', 'generic', 'theirs', '--namespace', Namespace]);
    expect(actions(await plan('Delete'))).toEqual(['delete ConfigMap/app-values', `keep Namespace/${Namespace}`]);
  },
);

test.concurrent('an upgrade, a replacement and a Delete are planned as they then happen', async () => {
  const { resource, place, plan, contents } = await planned();
  await succeeds(resource.create({ ...place, Chart: h.chart([deployment('web:1'), SERVICE, claim()]) }));
  const removals = ['delete ConfigMap/app-values', 'delete Deployment/app-web', 'delete Service/app-web'];
  const kept = 'keep PersistentVolumeClaim/app-data';
  expect(actions(await plan('Delete'))).toEqual([...removals, kept]);
  const replacement = await plan('Update', { ...place, Name: 'next', Chart: h.chart() });
  expect(actions(replacement)).toEqual(['create ConfigMap/next-values', ...removals, kept]);

  const next = { ...place, Chart: h.chart([deployment('web:2')]) };
  const upgrade = await plan('Update', next);
  expect(actions(upgrade)).toEqual(['change Deployment/app-web', 'delete Service/app-web', kept]);
  expect(upgrade.changes[0].fields).toEqual([
    { path: 'spec.template.spec.containers[name=web].image', before: '"web:1"', after: '"web:2"' },
  ]);
  expect((await succeeds(resource.update(next))).Data).toMatchObject(upgrade.attributes);
  expect((await contents()).filter((name) => /^(service|persistent)/.test(name))).toEqual([
    'persistentvolumeclaim/app-data',
  ]);
});

test.concurrent('an unchanged release has neither diff nor drift, until someone edits it', async () => {
  const { resource, place, plan, namespace, helm } = await planned();
  const Chart = h.chart([deployment(), SERVICE, RANDOM]);
  await succeeds(resource.create({ ...place, Chart }));
  const drift = () => plan('Update', undefined, 'drift');
  expect([actions(await plan('Update')), actions(await drift())]).toEqual([[], []]);

  await h.kubectl(['set', 'image', 'deployment/app-web', 'web=web:9', '--namespace', namespace]);
  await h.kubectl(['delete', 'service', 'app-web', '--namespace', namespace]);
  const edited = await drift();
  expect(actions(edited)).toEqual(['change Deployment/app-web', 'delete Service/app-web']);
  expect(edited.changes.at(-1).fields).toMatchObject([{ before: '"web:1"', after: '"web:9"', manager: 'kubectl-set' }]);
  await helm('uninstall', 'app');
  expect(actions(await drift())).toEqual(['delete HelmRelease/app']);
});

test.concurrent('secrets are masked, the one that was rotated away too', async () => {
  const { resource, place, plan } = await planned();
  const [Name, before, after] = [unique('secret'), unique('canary'), unique('canary')];
  const secrets = new SecretsManagerClient({ ...h.aws.clientConfig });
  await secrets.send(new CreateSecretCommand({ Name, SecretString: before }));
  const properties = { ...place, Chart: h.chart([RANDOM]), Values: { word: `{{resolve:secretsmanager:${Name}}}` } };
  await succeeds(resource.create(properties));
  await secrets.send(new PutSecretValueCommand({ SecretId: Name, SecretString: after }));
  const { changes } = await plan('Update', { ...properties, Nonce: 2 });
  expect(changes.flatMap(({ fields }) => fields)).toEqual([
    { path: 'data.key', before: '(secret)', after: '(secret)' },
    { path: 'data.values', before: '(secret)', after: '(secret)' },
  ]);
});

test.concurrent('what is not known yet says so, and a foreign release is refused', async () => {
  const { resource, place, plan, helm } = await planned();
  const Chart = h.chart();
  await succeeds(resource.create({ ...place, Chart }));
  const { changes } = await plan('Update', { ...place, Chart, Values: { arn: UNKNOWN_VALUE } });
  expect(changes[0].fields).toMatchObject([{ path: 'data.values', after: '(not known yet)' }]);
  for (const unknown of [{ Chart: `s3://${UNKNOWN_VALUE}/a.tgz` }, { Namespace: UNKNOWN_VALUE }]) {
    expect((await plan('Update', { ...place, Chart, ...unknown })).changes[0].note).toMatch(/not known yet/);
  }
  await helm('install', 'theirs', Chart);
  expect((await plan('Update', { ...place, Chart, Name: 'theirs' })).reason).toMatch(/Adopt/);
});
