// Runs the page's examples in one namespace, with no more than the rights that it lists.
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { deployment } from '../lambdas/resources/kube-manifest/objects.ts';
import { startHarness, succeeds } from '../support/index.ts';
import { blocksOf } from './pages.ts';

const blocks = blocksOf('patch-and-get.md', 'yaml');
const { rules, ...examples } = parse(
  blocks.map((text) => text.replace(/^ *(ServiceToken|ClusterName):.*\n/gm, '')).join(''),
);

const h = await startHarness();
const Namespace = await h.namespace();
const access = { ...(await h.scopedAccess(Namespace, rules)), Namespace };
const apps = `/apis/apps/v1/namespaces/${Namespace}`;

async function create(logicalId) {
  const { Type, Properties } = examples[logicalId];
  const resource = h.resource(Type, { logicalId });
  await succeeds(resource.create({ ...Properties, ...access }));
  return resource;
}

test('every example is run here', () => {
  expect(Object.keys(examples)).toEqual(['MoreDns', 'PrefixDelegation', 'DnsArguments', 'WebHost', 'WebServices']);
});

test('the patches apply, and are taken back', async () => {
  const env = [{ name: 'WARM_ENI_TARGET', value: '1' }];
  const { metadata, spec } = deployment('aws-node', { container: { name: 'aws-node', env } });
  await h.kube.call('POST', `${apps}/daemonsets`, { metadata, spec });
  await h.kube.call('POST', `${apps}/deployments`, deployment('coredns', { container: { args: ['-conf'] } }));
  const read = async () => {
    const [dns, node] = await Promise.all(
      ['deployments/coredns', 'daemonsets/aws-node'].map((path) => h.get(`${apps}/${path}`)),
    );
    return [dns.spec.replicas, dns.spec.template.spec.containers[0].args, node.spec.template.spec.containers[0].env];
  };

  const patches = await Promise.all(['MoreDns', 'PrefixDelegation', 'DnsArguments'].map(create));
  expect(await read()).toEqual([3, ['-conf', '-quiet'], [{ name: 'ENABLE_PREFIX_DELEGATION', value: 'true' }, ...env]]);
  for (const patch of patches) await succeeds(patch.delete());
  expect(await read()).toEqual([1, ['-conf'], env]);
});

test('the values are read', async () => {
  const services = `/api/v1/namespaces/${Namespace}/services`;
  const metadata = { name: 'web', labels: { app: 'web' } };
  await h.kube.call('POST', services, { metadata, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } });
  const [host, names] = await Promise.all(['WebHost', 'WebServices'].map(create));
  expect(host.physicalId).toBe((await h.get(`${services}/web`)).status.loadBalancer.ingress[0].hostname);
  expect(names.physicalId).toBe('web');
});
