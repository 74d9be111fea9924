// The same work in an empty cluster, and then beside many and large Secrets.
import pMap from 'p-map';
import { succeeds } from '../support/answers.ts';
import { unique } from '../support/cloudformation.ts';
import type { Harness } from '../support/harness.ts';
import { serveChart } from '../support/small-chart.ts';
import { diffOf, type Figure, median, milliseconds, peakMemory } from './measure.ts';

const NEIGHBOURS = [
  { count: 20_000, bytes: 20 },
  { count: 250, bytes: 900_000 },
];
const MAX_GROWTH = 1.5;
const OPERATIONS = ['Create', 'diff', 'Update', 'Delete'];

interface Work {
  what: string;
  type: string;
  rounds: number;
  properties(name: string, version: string): Record<string, unknown>;
}

/** The median time of each operation, and the peak memory of them all. */
type Cost = { times: number[]; megabytes: number };

export async function crowded(h: Harness): Promise<Figure[]> {
  const Namespace = await h.namespace('bench');
  const repository = await serveChart(h);
  const others = await pMap(Array(59), () => h.namespace('bench'), { concurrency: 4 });
  const secrets = (what: string, count: number, namespaces = [Namespace]): Work => ({
    what,
    type: 'Custom::KubeManifest',
    rounds: count < 60 ? 15 : 7,
    properties: (name, version) => ({
      Namespace,
      Manifest: Array.from({ length: count }, (_, index) => ({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: `${name}-${index}`, namespace: namespaces[index % namespaces.length] },
        stringData: { version },
      })),
    }),
  });
  const chart: Work = {
    what: 'a small chart',
    type: 'Custom::HelmRelease',
    rounds: 7,
    properties: (Name, greeting) => ({
      Namespace,
      Name,
      Chart: 'small',
      RepoUrl: repository.url,
      Values: { greeting },
      Wait: false,
    }),
  };
  const works = [
    secrets('one Secret', 1),
    secrets('9 Secrets', 9),
    secrets('100 Secrets', 100),
    secrets('a Secret in each of 60 namespaces', 60, [Namespace, ...others]),
    chart,
  ];
  try {
    const empty = await pMap(works, (work) => costOf(h, work), { concurrency: 1 });
    await crowd(h, Namespace);
    const full = await pMap(works, (work) => costOf(h, work), { concurrency: 1 });
    return [...works.flatMap(({ what }, at) => figuresOf(what, empty[at], full[at])), await helmListing(h, Namespace)];
  } finally {
    await repository.close();
  }
}

async function crowd({ kube }: Harness, namespace: string): Promise<void> {
  for (const { count, bytes } of NEIGHBOURS) {
    const data = { value: Buffer.alloc(bytes, 'x').toString('base64') };
    const create = (_: unknown, index: number) =>
      kube.call('POST', `/api/v1/namespaces/${namespace}/secrets`, {
        metadata: { name: `neighbour-${bytes}-${index}` },
        data,
      });
    await pMap(Array(count), create, { concurrency: bytes > 1000 ? 2 : 16 });
  }
}

async function costOf(h: Harness, { type, rounds, properties }: Work): Promise<Cost> {
  const samples: number[][] = [];
  const megabytes = await peakMemory(h, async () => {
    // Round 0 is not counted: it warms the functions.
    for (let round = 0; round <= rounds; round++) {
      const [resource, name] = [h.resource(type), unique('ours')];
      const times = [
        (await succeeds(resource.create(properties(name, 'first')))).ms,
        await diffOf(h, resource, properties(name, 'second')),
        (await succeeds(resource.update(properties(name, 'second')))).ms,
        (await succeeds(resource.delete())).ms,
      ];
      if (round > 0) samples.push(times);
    }
  });
  return { times: OPERATIONS.map((_, at) => median(samples.map((times) => times[at]))), megabytes };
}

function figuresOf(work: string, empty: Cost, full: Cost): Figure[] {
  const total = ({ times }: Cost) => milliseconds(times.reduce((sum, ms) => sum + ms));
  const growths = full.times.map((ms, at) => ms / empty.times[at]);
  const memory = full.megabytes / empty.megabytes;
  const target = `at most ${MAX_GROWTH} times`;
  return [
    {
      what: `Time for ${work}, from empty to crowded`,
      ours: `${total(empty)} to ${total(full)}`,
      ratio: OPERATIONS.map((operation, at) => `${operation} ${growths[at].toFixed(1)}`).join(', '),
      target,
      met: Math.max(...growths) <= MAX_GROWTH,
    },
    {
      what: `Memory for ${work}, from empty to crowded`,
      ours: `${Math.round(empty.megabytes)} MB to ${Math.round(full.megabytes)} MB`,
      ratio: `grows ${memory.toFixed(1)} times`,
      target,
      met: memory <= MAX_GROWTH,
    },
  ];
}

/** Helm finds a release's history by label, several times in each run, unless our proxy answers that. */
async function helmListing({ kube }: Harness, namespace: string): Promise<Figure> {
  const samples = [];
  for (let round = 0; round < 3; round++) {
    const startedAt = performance.now();
    await kube.call('GET', `/api/v1/namespaces/${namespace}/secrets?labelSelector=owner%3Dhelm,name%3Dweb`);
    samples.push(performance.now() - startedAt);
  }
  return {
    what: "One search for a release's history as plain Helm makes it, crowded",
    ours: milliseconds(median(samples)),
  };
}
