// A Delete of many custom objects, each of which owns others; and of a large release with a long history.
import pMap from 'p-map';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
import { serveChart } from '../support/small-chart.ts';
import { type Figure, memoryFigure, milliseconds, peakMemory } from './measure.ts';
import { growth } from './scale.ts';

const COUNTS = [LIMITS.objects / 10, LIMITS.objects];
const CHILDREN = 3;
const MAX_MEMORY_MB = 768;
const GROUP = 'bench.example.com';
const TYPE = { apiVersion: `${GROUP}/v1`, kind: 'Widget' };
const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `widgets.${GROUP}` },
  spec: {
    group: GROUP,
    scope: 'Namespaced',
    names: { plural: 'widgets', kind: TYPE.kind },
    versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};

const LARGE_CHART = `{{ range until 30 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: large-{{ . }}}
data: {greeting: {{ $.Values.greeting }}, filler: {{ repeat 500000 "x" }}}
{{ end }}`;

export async function deleting(h: Harness): Promise<Figure[]> {
  h.redefine('manifest', { memoryMb: MAX_MEMORY_MB });
  await succeeds(h.resource().create({ Manifest: JSON.stringify(CRD) }));
  const [small, large] = await pMap(COUNTS, (count) => measure(h, count), { concurrency: 1 });
  const [from, to] = COUNTS.map((count) => count.toLocaleString('en-US'));
  const owners = `custom objects that own ${CHILDREN} each`;
  return [
    growth(`Delete, from ${from} to ${to} ${owners}`, [small.ms, large.ms], milliseconds),
    memoryFigure(`Delete of ${to} ${owners}`, large.megabytes, MAX_MEMORY_MB),
    ...(await releaseHistories(h)),
  ];
}

async function releaseHistories(h: Harness): Promise<Figure[]> {
  h.redefine('helm', { memoryMb: MAX_MEMORY_MB });
  const repository = await serveChart(h, LARGE_CHART);
  const figures = [];
  try {
    for (const revisions of [1, 10]) {
      const place = { Namespace: await h.namespace('bench'), Chart: 'small', RepoUrl: repository.url };
      const resource = h.resource('Custom::HelmRelease');
      await succeeds(resource.create({ ...place, Values: { greeting: 'a' } }));
      for (let at = 1; at < revisions; at++)
        await succeeds(resource.update({ ...place, Values: { greeting: `a${at}` } }));
      const megabytes = await peakMemory(h, () => succeeds(resource.delete()));
      const history = revisions === 1 ? 'one revision' : `${revisions} revisions`;
      figures.push(memoryFigure(`Delete of a 15 MB release with ${history}`, megabytes, MAX_MEMORY_MB));
    }
  } finally {
    await repository.close();
  }
  return figures;
}

async function measure(h: Harness, count: number): Promise<{ ms: number; megabytes: number }> {
  const [Namespace, resource] = [await h.namespace('bench'), h.resource()];
  const widgets = `/apis/${TYPE.apiVersion}/namespaces/${Namespace}/widgets`;
  const body = Array.from({ length: count }, (_, at) => JSON.stringify({ ...TYPE, metadata: { name: `w${at}` } }));
  const server = await listen(respondWith(() => ({ status: 200, body: body.join('\n') })));
  await succeeds(resource.create({ Namespace, Url: `${server.url}/widgets.json`, Wait: false })).finally(server.close);

  const addChildren = async ({ metadata: { name, uid } }) => {
    for (let child = 0; child < CHILDREN; child++) {
      const metadata = { name: `${name}-${child}`, ownerReferences: [{ ...TYPE, name, uid }] };
      await h.kube.call('POST', `/api/v1/namespaces/${Namespace}/configmaps`, { metadata });
    }
  };
  await pMap((await h.get(widgets)).items, addChildren, { concurrency: 16 });

  let ms = 0;
  const megabytes = await peakMemory(h, async () => {
    ({ ms } = await succeeds(resource.delete()));
  });
  const { items } = await h.get(widgets);
  if (items.length > 0) throw new Error(`A measured Delete left ${items.length} of ${count} objects`);
  return { ms, megabytes };
}
