// Diff and drift of single objects, which must be the same for a manifest and for a release.
import { describe, expect, test } from '@jest/globals';
import { UNKNOWN_VALUE } from '../../../lambdas/contract/plan.ts';
import { eventually, fails, succeeds, unique } from '../../support/index.ts';
import { crd, startHelmHarness } from './helm-release/support.ts';

const h = await startHelmHarness();
const DENIED = { status: 400, body: { kind: 'Status', message: 'admission webhook "policy" denied the request' } };

const ask = async (call) => JSON.parse((await h.lambda.invoke('gateway', call)).payload);
const withoutNamespace = (object) => object.replace(/\/.*\//, '/');

/** A line for each field, or for an object that has none. */
function linesOf({ reason, changes }) {
  expect(reason).toBeUndefined();
  const line = ({ path, before = '-', after = '-', manager, addedByHand }) =>
    [`${path}: ${before} > ${after}`, addedByHand && 'added', manager].filter(Boolean).join(' ');
  return changes.flatMap(({ action, object, fields }) =>
    action === 'change' && fields.length > 0 ? fields.map(line) : `${action} ${withoutNamespace(object)}`,
  );
}

const workload = (name, container = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'main', image: 'app:1', ...container }] },
    },
  },
});
const service = (...ports) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports } });
const CONTAINER = 'spec.template.spec.containers[name=main]';

describe.each(['KubeManifest', 'HelmRelease'])('%s', (type) => {
  async function deployed(objects, more = {}) {
    const [Namespace, api, resource] = [await h.namespace(), await h.proxyApi(), h.resource(`Custom::${type}`)];
    const holding = (all) => ({
      ...(type === 'HelmRelease'
        ? { Name: 'app', Chart: h.chart(all) }
        : { Manifest: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: all }) }),
      ...api.access,
      Namespace,
      Wait: false,
      ...more,
    });
    await succeeds(resource.create(holding(objects)));
    return {
      api,
      kubectl: (...args) => h.kubectl([...args, '--namespace', Namespace]),
      diff: (next) => ask(resource.planCall('diff', holding(next))),
      drift: () => ask(resource.planCall('drift')),
      update: (next) => resource.update({ ...holding(next), TimeoutMinutes: 9 }),
    };
  }

  test.concurrent('what a person adds is drift, and outlasts an update; what a controller adds is none', async () => {
    const objects = ['web', 'database', 'autoscaled'].map((name) => workload(name));
    const { kubectl, drift, update } = await deployed(objects, { IgnoreFields: ['/metadata/labels/ignored'] });
    await kubectl('rollout', 'restart', 'deploy/web');
    await kubectl('label', 'deploy/web', 'ignored=yes');
    await kubectl('annotate', 'deploy/web', 'injected=yes', '--field-manager=some-operator');
    await kubectl('autoscale', 'deploy/autoscaled', '--max=5');
    await kubectl('scale', 'deploy/autoscaled', '--replicas=2');
    expect(linesOf(await drift())).toEqual([]);

    await kubectl('set', 'env', 'deploy/web', 'DEBUG=1');
    await kubectl('scale', 'deploy/database', '--replicas=0');
    const added = [
      `${CONTAINER}.env[name=DEBUG].name: - > "DEBUG" added kubectl-set`,
      `${CONTAINER}.env[name=DEBUG].value: - > "1" added kubectl-set`,
      'spec.replicas: - > 0 added',
    ];
    expect(linesOf(await drift()).sort()).toEqual(added.sort());
    await succeeds(update(objects));
    expect(linesOf(await drift()).sort()).toEqual(added.sort());
  });

  test.concurrent('under a policy that refuses the content, drift has the edited fields and no others', async () => {
    const container = {
      resources: { limits: { cpu: 0.5, memory: '1024Mi' } },
      env: [
        { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'EMPTY', value: '' },
      ],
      ports: [{ containerPort: 80 }],
      stdin: false,
      args: [],
    };
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'keys' }, stringData: { key: 'a-long-text' } };
    const { api, kubectl, drift } = await deployed([workload('web', container), service({ port: 80 }), secret]);
    api.hook = ({ method }) => (method === 'PATCH' ? DENIED : undefined);
    expect(linesOf(await drift())).toEqual([]);
    await kubectl('set', 'image', 'deploy/web', 'main=app:hotfix');
    const found = await drift();
    expect(linesOf(found)).toEqual([`${CONTAINER}.image: "app:1" > "app:hotfix" kubectl-set`]);
    expect(found.changes[0].note).toMatch(/would be refused: .*"policy" denied/);
  });

  test.concurrent('the rules that Kubernetes aggregates into a ClusterRole are no difference', async () => {
    const name = unique('role');
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name }, rules: [] };
    const objects = [{ ...role, aggregationRule: { clusterRoleSelectors: [{ matchLabels: { part: name } }] } }];
    const { kubectl, diff, drift } = await deployed(objects);
    await kubectl('create', 'clusterrole', `${name}-part`, '--verb=get', '--resource=pods');
    await kubectl('label', 'clusterrole', `${name}-part`, `part=${name}`);
    await eventually(async () => (await kubectl('get', 'clusterrole', name, '-o', 'yaml')).includes('pods'));
    expect(linesOf(await drift())).toEqual([]);
    expect(linesOf(await diff([...objects, service({ port: 80 })]))).toEqual(['create Service/web']);
  });

  test.concurrent('a new object that the cluster refuses is a sure failure', async () => {
    const { diff, update } = await deployed([workload('web')]);
    const retired = { apiVersion: 'policy/v1beta1', kind: 'PodDisruptionBudget', metadata: { name: 'web' } };
    for (const [object, reason] of [
      [service({ port: 80 }, { port: 443 }), /ports\[0\].name: Required/],
      [retired, /policy\/v1beta1/],
    ]) {
      const next = [workload('web'), object];
      expect(await diff(next)).toMatchObject({ isRefusal: true, reason: expect.stringMatching(reason) });
      await fails(update(next), reason);
    }
  });
});

const widget = (group, fields) => ({ apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' }, ...fields });

test.concurrent.each(['KubeManifest', 'HelmRelease'])('%s: a field may come with its CRD', async (type) => {
  const [Namespace, resource, group] = [
    await h.namespace(),
    h.resource(`Custom::${type}`),
    `${unique('g')}.example.com`,
  ];
  const holding = (fields) => {
    const [definition, object] = [crd(group, Object.keys(fields)), widget(group, fields)];
    if (type === 'KubeManifest') return { Namespace, Manifest: [definition, object] };
    return {
      Namespace,
      Name: 'app',
      Crds: 'Upgrade',
      Wait: false,
      Chart: h.chart([object], { 'crds/w.yaml': definition }),
    };
  };
  await succeeds(resource.create(holding({ size: 's' })));
  const next = holding({ size: 's', colour: 'red' });
  expect(linesOf(await ask(resource.planCall('diff', next)))).toEqual([
    expect.stringMatching(/properties.colour.type: - > "string"$/),
    'colour: - > "red"',
  ]);
  await succeeds(resource.update(next));
});

test.concurrent('a chart can look things up in an upgrade that brings a CRD and an object of it', async () => {
  const { resource, place, plan, at } = await h.release();
  const group = `${unique('g')}.example.com`;
  const password = `
{{- $old := lookup "v1" "Secret" .Release.Namespace "password" }}
{{- if and .Release.IsUpgrade (not $old) }}{{ fail "give the current password" }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: password}
data: {key: {{ if $old }}{{ $old.data.key }}{{ else }}{{ randAlphaNum 20 | b64enc }}{{ end }} }`;
  const page = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: page}\ndata:\n  text: |\n    line\n';
  await succeeds(resource.create({ ...place, Chart: h.chart([password, page]) }));
  const { data } = await h.get(at('secrets', 'password'));
  const Chart = h.chart([password, page, widget(group, { size: 's' })], { 'crds/w.yaml': crd(group) });
  const next = { ...place, Wait: false, Chart };
  const planned = await plan('diff', next);
  expect(linesOf(planned)).toEqual([`create CustomResourceDefinition/widgets.${group}`, 'create Widget/w']);
  expect(JSON.stringify(planned)).not.toContain('postrender');
  await succeeds(resource.update(next));
  expect((await h.get(at('secrets', 'password'))).data).toEqual(data);
});

test.concurrent('whom Users lets in, and as what, is in the plan', async () => {
  const [kept, added] = ['kept', 'added'].map((name) => `arn:aws:iam::123456789012:role/${unique(name)}`);
  const resource = h.resource();
  const users = (Arns, ...Groups) => ({ Users: { Arns, Groups, Username: 'someone' } });
  const diff = (properties) => ask(resource.planCall('diff', properties));
  const actions = ({ changes }) => changes.map(({ action, object }) => `${action} ${object}`);
  await succeeds(resource.create(users([kept], 'dev')));
  expect(linesOf(await diff(users([kept], 'system:masters')))).toEqual(['groups: ["dev"] > ["system:masters"]']);
  expect(actions(await diff(users([added], 'dev')))).toEqual([
    `delete IAMIdentityMapping/${kept}`,
    `create IAMIdentityMapping/${added}`,
  ]);
  // The role may be made by the same deployment.
  expect(
    (await diff({ Users: [users([kept], 'dev').Users, users([UNKNOWN_VALUE], 'system:masters').Users] })).changes,
  ).toMatchObject([
    { action: 'create', fields: [{ path: 'username' }, { path: 'groups', after: '["system:masters"]' }] },
  ]);
  for (const arn of [kept, UNKNOWN_VALUE]) {
    const call = resource.planCall('drift', users([arn], 'dev'));
    call.Request.OldResourceProperties = call.Request.ResourceProperties;
    expect(linesOf(await ask(call))).toEqual([]);
  }
  const { Request } = resource.planCall('diff');
  const removal = await ask({ Plan: 'diff', Request: { ...Request, RequestType: 'Delete' } });
  expect(actions(removal)).toEqual([`delete IAMIdentityMapping/${kept}`]);
  await succeeds(resource.delete());
});

test.concurrent.each(['KubeManifest', 'HelmRelease'])(
  '%s: the retry of an adoption still requires it',
  async (type) => {
    const resource = h.resource(`Custom::${type}`);
    const content = type === 'HelmRelease' ? { Name: 'app', Chart: h.chart() } : { Manifest: service({ port: 80 }) };
    const properties = { ...content, Namespace: await h.namespace(), Adopt: 'Required' };
    await fails(resource.create(properties), /Adopt is Required/);
    await fails(resource.update({ ...properties, TimeoutMinutes: 9 }), /Adopt is Required/);
  },
);
