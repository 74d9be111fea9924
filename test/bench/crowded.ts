// The same work in an empty cluster, and in one with many and large Secrets.
import pMap from 'p-map';
import { startSandbox } from '../../cli/sandbox/index.ts';
import { succeeds } from '../support/answers.ts';
import { unique } from '../support/cloudformation.ts';
import { createHarness, type Harness } from '../support/harness.ts';
import { serveChart } from '../support/small-chart.ts';
import { diffOf, type Figure, median, milliseconds, peakMemory } from './measure.ts';

const NEIGHBOURS = [
  { count: 20_000, bytes: 20 },
  { count: 250, bytes: 900_000 },
];
const HOME = 'bench-0';
const NAMESPACES = Array.from({ length: 60 }, (_, index) => `bench-${index}`);
const ROUNDS = 15;
const MAX_GROWTH = 1.5;
const OPERATIONS = ['Create', 'diff', 'Update', 'Delete'];
const DELETE = OPERATIONS.indexOf('Delete');

interface Work {
  what: string;
  type: string;
  properties(name: string, version: string): Record<string, unknown>;
  /** The times of the Create, the diff and the Update that are Helm's, and not ours to shorten. */
  helmAlone?(h: Harness): Promise<number[]>;
}

/** The median time of each operation, ours and plain Helm's, and the peak memory of them all. */
type Cost = { times: number[]; helmTimes: number[]; megabytes: number };

/** The two clusters take turns, since a machine's speed drifts over the minutes that this takes. */
export async function crowded(empty: Harness): Promise<Figure[]> {
  const sandbox = await startSandbox();
  const [full, repository] = [await createHarness(sandbox), await serveChart(empty)];
  try {
    for (const { kube } of [empty, full])
      for (const name of NAMESPACES) await kube.call('POST', '/api/v1/namespaces', { metadata: { name } });
    await crowd(full, HOME);
    const figures = [];
    for (const work of worksWith(repository.url)) {
      const costs = await costsOf([empty, full], work);
      figures.push(
        timeFigure(work.what, costs),
        memoryFigure(work.what, costs),
        deleteFigure(work.what, costs, await kubectlListing(full, HOME)),
      );
    }
    return figures;
  } finally {
    await repository.close();
    await full.stop();
    await sandbox.stop();
  }
}

function worksWith(RepoUrl: string): Work[] {
  const secrets = (what: string, count: number, namespaces = [HOME]): Work => ({
    what,
    type: 'Custom::KubeManifest',
    properties: (name, version) => ({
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
    properties: (Name, greeting) => ({
      Namespace: HOME,
      Name,
      Chart: 'small',
      RepoUrl,
      Values: { greeting },
      Wait: false,
    }),
    helmAlone: (h) => timeHelm(h, RepoUrl),
  };
  return [
    secrets('one Secret', 1),
    secrets('9 Secrets', 9),
    secrets('100 Secrets', 100),
    secrets('a Secret in each of 60 namespaces', 60, NAMESPACES),
    chart,
  ];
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

async function costsOf(sides: Harness[], work: Work): Promise<Cost[]> {
  const samples: number[][][] = sides.map(() => []);
  const takeTurns = async () => {
    // Round 0 is not counted: it warms the functions.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [side, h] of sides.entries()) {
        const times = [...(await timeLife(h, work)), ...((await work.helmAlone?.(h)) ?? [])];
        if (round > 0) samples[side].push(times);
      }
    }
  };
  const megabytes: number[] = [];
  megabytes[0] = await peakMemory(sides[0], async () => {
    megabytes[1] = await peakMemory(sides[1], takeTurns);
  });
  return samples.map((rounds, side) => {
    const medians = rounds[0].map((_, at) => median(rounds.map((times) => times[at])));
    const [times, helmTimes] = [medians.slice(0, OPERATIONS.length), medians.slice(OPERATIONS.length)];
    return { times, helmTimes, megabytes: megabytes[side] };
  });
}

async function timeLife(h: Harness, { type, properties }: Work): Promise<number[]> {
  const [resource, name] = [h.resource(type), unique('ours')];
  return [
    (await succeeds(resource.create(properties(name, 'first')))).ms,
    await diffOf(h, resource, properties(name, 'second')),
    (await succeeds(resource.update(properties(name, 'second')))).ms,
    (await succeeds(resource.delete())).ms,
  ];
}

/** Helm finds a release's history by label, several times in each run, and each such search reads every Secret. */
function timeFigure(work: string, [empty, full]: Cost[]): Figure {
  const runsHelm = full.helmTimes.length > 0;
  const [from, to] = [empty, full].map(({ times }) => times.slice(0, DELETE));
  const total = (times: number[]) => milliseconds(times.reduce((sum, ms) => sum + ms));
  const lostByHelm = from.map((_, at) => (runsHelm ? full.helmTimes[at] - empty.helmTimes[at] : 0));
  const growths = to.map((ms, at) => ms / (from[at] + lostByHelm[at]));
  const each = growths.map((growth, at) => `${OPERATIONS[at]} ${growth.toFixed(1)}`).join(', ');
  return {
    what: `Time for ${work}, from empty to crowded`,
    ours: `${total(from)} to ${total(to)}`,
    ratio: runsHelm ? `${each}, beyond the ${total(lostByHelm)} that plain Helm loses` : each,
    target: `at most ${MAX_GROWTH} times`,
    met: Math.max(...growths) <= MAX_GROWTH,
  };
}

function memoryFigure(work: string, [empty, full]: Cost[]): Figure {
  const growth = full.megabytes / empty.megabytes;
  return {
    what: `Memory for ${work}, from empty to crowded`,
    ours: `${Math.round(empty.megabytes)} MB to ${Math.round(full.megabytes)} MB`,
    ratio: `grows ${growth.toFixed(1)} times`,
    target: `at most ${MAX_GROWTH} times`,
    met: growth <= MAX_GROWTH,
  };
}

/** Any neighbour could hang on what goes, and be marked Retain, so a Delete must list them all once. */
function deleteFigure(work: string, [empty, full]: Cost[], listingMs: number): Figure {
  const [from, to] = [empty.times[DELETE], full.times[DELETE]];
  const ratio = to / (from + listingMs);
  return {
    what: `Delete of ${work}, from empty to crowded`,
    ours: `${milliseconds(from)} to ${milliseconds(to)}`,
    ratio: `${ratio.toFixed(1)} times the first plus one kubectl get secrets, of ${milliseconds(listingMs)}`,
    target: `at most ${MAX_GROWTH} times`,
    met: ratio <= MAX_GROWTH,
  };
}

function kubectlListing({ kubectl }: Harness, namespace: string): Promise<number> {
  return timeOf(() => kubectl(['get', 'secrets', '--namespace', namespace]));
}

async function timeHelm({ helm }: Harness, repository: string): Promise<number[]> {
  const release = [unique('plain'), `${repository}/small-1.0.0.tgz`, '--namespace', HOME];
  const install = await timeOf(() => helm(['install', ...release]), 1);
  return [install, 0, await timeOf(() => helm(['upgrade', ...release, '--set', 'greeting=second']), 1)];
}

async function timeOf(work: () => Promise<unknown>, rounds = 3): Promise<number> {
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const startedAt = performance.now();
    await work();
    samples.push(performance.now() - startedAt);
  }
  return median(samples);
}
