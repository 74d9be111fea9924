import { afterAll, expect, test } from '@jest/globals';
import { first, startFaultProxy, startHarness, succeeds } from '../support/index.ts';
import { serveChart } from '../support/small-chart.ts';
import { expectTimelyFailure, FORBIDDEN, HURRIED, kubeError, scenario } from './scenario.ts';

const TEMPLATE = `{{- range until (int (.Values.count | default 1)) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a-rather-long-name-{{ . }}, labels: {test: fault}}
{{- end }}
`;
const repository = await serveChart(await startHarness(), TEMPLATE);
afterAll(repository.close);

async function release() {
  const { h, Namespace, ...rest } = await scenario({}, 'Custom::HelmRelease');
  const chart = { Namespace, Name: 'web', Chart: 'small', RepoUrl: repository.url };
  const statuses = async () =>
    JSON.parse(await h.helm(['list', '-n', Namespace, '-o', 'json'])).map(({ status }) => status);
  return { h, chart, statuses, ...rest };
}

const isFromHelm = ({ headers }) => /helm/i.test(headers['user-agent'] ?? '');

test.concurrent('the attributes of a release of 200 objects fit into the response, low indexes first', async () => {
  const { resource, chart, stored } = await release();
  const answer = await resource.create({ ...chart, Values: { count: 200 } });
  await succeeds(answer);
  expect(answer.bytes).toBeLessThanOrEqual(4096);
  expect(answer.Data).toMatchObject({ Name: 'web', Truncated: 'true', ConfigMap0: 'a-rather-long-name-0' });
  expect(await stored()).toHaveLength(200);
});

test.concurrent.each([
  ['a reset', 'reset'],
  ['a lost reply', { loseReply: () => {} }],
  ['429', kubeError(429, 'TooManyRequests', 'Too many requests', { 'retry-after': '1' })],
  ['500', kubeError(500, 'InternalError', 'etcdserver: leader changed')],
])("install, upgrade and uninstall succeed when Helm's own write meets %s", async (_name, fault) => {
  const { h, resource, chart, stored, statuses } = await release();
  const api = await h.proxyApi();
  const faultOnce = () => {
    api.hook = first(1, fault, (call) => isFromHelm(call) && call.isWrite && call.path.includes('/configmaps'));
  };
  faultOnce();
  await succeeds(resource.create({ ...chart, ...api.access }));
  expect(api.requests.some(isFromHelm)).toBe(true);
  faultOnce();
  await succeeds(resource.update({ ...chart, ...api.access, Values: { count: 2 } }));
  expect(await stored()).toHaveLength(2);
  expect(await statuses()).toEqual(['deployed']);
  faultOnce();
  await succeeds(resource.delete());
  expect([await stored(), await statuses()]).toEqual([[], []]);
});

test.concurrent('a Helm that hangs on the API is stopped in time, and the rollback leaves nothing', async () => {
  const { h, resource, chart, stored, statuses } = await release();
  const api = await h.proxyApi((call) => (call.isWrite && call.path.includes('/a-rather') ? 'blackhole' : undefined));
  expectTimelyFailure(await resource.create({ ...chart, ...api.access, ...HURRIED }), /web/);
  api.hook = undefined;
  await succeeds(resource.delete({ ResourceProperties: { ...resource.properties, TimeoutMinutes: '1' } }));
  expect([await stored(), await statuses()]).toEqual([[], []]);
});

test.concurrent('uninstall needs proof: not a timeout or a 403, but EKS saying that the cluster is gone', async () => {
  const { h, resource, chart, statuses } = await release();
  const api = await h.proxyApi();
  await succeeds(resource.create({ ...chart, ...api.access }));
  const hurried = { ResourceProperties: { ...resource.properties, ...HURRIED, TimeoutMinutes: '0.05' } };
  for (const fault of ['blackhole', FORBIDDEN]) {
    api.hook = () => fault;
    expectTimelyFailure(await resource.delete(hurried), /retain/i);
  }
  h.aws.goneClusters.add(api.access.ClusterName);
  await succeeds(resource.delete());
  expect(await statuses()).toEqual(['deployed']);
});

test.concurrent('a flaky repository is tried again, and a silent one is named', async () => {
  const { h, resource, chart } = await release();
  const faults = ['reset', { status: 503 }, undefined, { status: 429 }];
  const site = await startFaultProxy(repository.url, () => faults.shift());
  try {
    await succeeds(resource.create({ ...chart, RepoUrl: site.url }));
    site.hook = () => 'blackhole';
    const other = h.resource('Custom::HelmRelease');
    const answer = await other.create({ ...chart, Name: 'other', RepoUrl: site.url, ...HURRIED });
    expectTimelyFailure(answer, new URL(site.url).host, /timed out/);
    await succeeds(other.delete());
  } finally {
    await site.close();
  }
});
