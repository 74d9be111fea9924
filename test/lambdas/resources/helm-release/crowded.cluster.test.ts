// A release among many Secrets, where we read Helm's records by name.
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import pMap from 'p-map';
import { toolchainBin } from '../../../../scripts/toolchain.mjs';
import { fails, first, succeeds } from '../../../support/index.ts';
import { deployment, hook, SERVICE, startHelmHarness } from './support.ts';

const LOOKUP = `
apiVersion: v1
kind: ConfigMap
metadata: {name: looked-up}
data: {key: {{ (lookup "v1" "Secret" .Release.Namespace "neighbour-7").data.key | b64dec }} }`;

async function crowdedRelease(version) {
  const h = await startHelmHarness();
  if (version === '3') h.redefine('helm', { env: { HELM_BIN: join(toolchainBin('checks'), 'helm') } });
  const [release, api] = [await h.release(), await h.proxyApi()];
  const neighbour = (_, index) => ({ metadata: { name: `neighbour-${index}` }, stringData: { key: 'theirs' } });
  await pMap(Array.from({ length: 210 }, neighbour), (one) => h.kube.call('POST', release.at('secrets', ''), one), {
    concurrency: 16,
  });
  return { ...release, h, api, place: { ...release.place, ...api.access } };
}

test.concurrent.each(['4', '3'])('with Helm %s, no search of ours among the Secrets reaches etcd', async (version) => {
  const { h, api, resource, place, at, values, statuses } = await crowdedRelease(version);
  const templates = [LOOKUP, deployment(), hook('post-install,pre-upgrade'), hook('pre-delete')];
  const Chart = h.chart(templates);
  await succeeds(resource.create({ ...place, Chart, Values: { v: 'a' } }));
  expect((await h.get(at('configmaps', 'looked-up'))).data).toEqual({ key: 'theirs' });
  await succeeds(resource.update({ ...place, Chart, Values: { v: 'b' } }));
  const broken = h.chart([...templates, { ...SERVICE, spec: { ports: [{ port: 99999 }] } }]);
  await fails(resource.update({ ...place, Chart: broken }), /99999/);
  await succeeds(resource.rollback());
  expect([await values(), await statuses()]).toEqual([{ v: 'b' }, ['superseded', 'deployed']]);
  await succeeds(resource.delete());
  expect(await statuses()).toEqual([]);

  const ours = api.requests.filter(({ headers }) => headers['user-agent'] === 'cfn-kube');
  const searches = ours.filter(({ url }) => url.searchParams.get('labelSelector')?.includes('owner=helm'));
  const uncached = searches.filter(({ url }) => url.searchParams.get('resourceVersion') !== '0');
  expect([searches.length > 0, uncached.map(({ path }) => path)]).toEqual([true, []]);
});

test.concurrent('in a first install Helm searches the Secrets once, as it does by hand', async () => {
  const { h, api, resource, place } = await crowdedRelease('4');
  await succeeds(resource.create({ ...place, Chart: h.chart([SERVICE]) }));
  const helms = api.requests.filter(({ headers }) => headers['user-agent'].startsWith('Helm'));
  expect(helms.filter(({ url }) => url.searchParams.get('labelSelector')?.includes('owner=helm'))).toHaveLength(1);
});

test.concurrent("a connection of Helm's that breaks is tried again", async () => {
  const { h, api, resource, place, at } = await crowdedRelease('4');
  api.hook = first(1, 'reset', ({ isWrite, path }) => isWrite && path.includes('/services'));
  await succeeds(resource.create({ ...place, Chart: h.chart([SERVICE]) }));
  expect(api.requests.filter(({ isWrite, path }) => isWrite && path.includes('/services')).length).toBeGreaterThan(1);
  expect(await h.get(at('services', 'app-web'))).toBeDefined();
});
