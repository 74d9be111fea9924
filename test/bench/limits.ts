// The heaviest manifests and values that the limits allow, through a Create, a diff, an Update and a Delete.
import { randomBytes } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { succeeds } from '../support/answers.ts';
import type { Properties, Resource } from '../support/cloudformation.ts';
import type { Harness } from '../support/harness.ts';
import { serveChart } from '../support/small-chart.ts';
import { diffOf, type Figure, memoryFigure, peakMemory } from './measure.ts';

const MAX_MEMORY_MB = 768;
/** Room for the rest of each object. */
const SHARE = 0.97;

interface Heavy {
  what: string;
  count: number;
  limitMb?: number;
  object(version: string): object;
}

/** In each ConfigMap. The API server takes seconds over one with many more. */
const KEYS = 1000;
const keyed = (count: number, value: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [index.toString(36), value]));

const HEAVY: Heavy[] = [
  {
    what: '33 Secrets of 1 MB',
    count: 33,
    limitMb: 512,
    object: () => ({ kind: 'Secret', data: { value: randomBytes(750_000).toString('base64') } }),
  },
  {
    what: `${LIMITS.objects.toLocaleString('en-US')} objects that fill the size limit`,
    count: LIMITS.objects,
    object: (version) => ({
      kind: 'ConfigMap',
      data: { value: version.repeat((LIMITS.manifestBytes * SHARE) / LIMITS.objects) },
    }),
  },
  {
    what: 'ConfigMaps that fill the limit on values',
    count: Math.floor((LIMITS.values * SHARE) / KEYS),
    object: (version) => ({ kind: 'ConfigMap', data: { ...keyed(KEYS, ''), version } }),
  },
];

/** Made to compress, since Helm keeps them in a Secret. */
const HEAVY_VALUES: Record<string, (version: string) => string> = {
  'fill the limit on values': (version) =>
    `v: ${version}\nitems:\n${'- a: 1\n'.repeat((LIMITS.helmValues * SHARE) / 2)}`,
  'fill the size limit': (version) =>
    Array.from({ length: 31 }, (_, index) => `k${index}: ${version.repeat((LIMITS.manifestBytes * SHARE) / 31)}`).join(
      '\n',
    ),
};

type Serve = (name: string, text: string) => string;

export async function limits(h: Harness): Promise<Figure[]> {
  for (const worker of ['manifest', 'helm']) h.redefine(worker, { memoryMb: MAX_MEMORY_MB });
  let served = '';
  const server = await listen(respondWith(() => ({ status: 200, body: served })));
  const serve: Serve = (name, text) => {
    served = text;
    return `${server.url}/${name}`;
  };
  try {
    return [...(await manifests(h, serve)), ...(await releases(h, serve))];
  } finally {
    await server.close();
  }
}

async function manifests(h: Harness, serve: Serve): Promise<Figure[]> {
  const figures = [];
  for (const { what, count, limitMb = MAX_MEMORY_MB, object } of HEAVY) {
    const Namespace = await h.namespace('bench');
    const properties = (version: string) => {
      const named = (_: unknown, index: number) =>
        JSON.stringify({ apiVersion: 'v1', metadata: { name: `o${index}` }, ...object(version) });
      return { Namespace, Url: serve(`${version}.json`, Array.from({ length: count }, named).join('\n')) };
    };
    figures.push(memoryFigure(what, await peakOfLife(h, h.resource(), properties), limitMb));
  }
  return figures;
}

async function releases(h: Harness, serve: Serve): Promise<Figure[]> {
  const repository = await serveChart(h);
  const figures = [];
  try {
    for (const [what, text] of Object.entries(HEAVY_VALUES)) {
      const place = { Namespace: await h.namespace('bench'), Chart: 'small', RepoUrl: repository.url, Wait: false };
      const properties = (version: string) => ({
        ...place,
        Values: { greeting: version },
        CustomValueYaml: serve(`${version}.yaml`, text(version)),
      });
      const peak = await peakOfLife(h, h.resource('Custom::HelmRelease'), properties);
      figures.push(memoryFigure(`a release whose values ${what}, with Helm`, peak, MAX_MEMORY_MB));
    }
  } finally {
    await repository.close();
  }
  return figures;
}

async function peakOfLife(
  h: Harness,
  resource: Resource,
  properties: (version: string) => Properties,
): Promise<number> {
  const peaks = [];
  for (const work of [
    () => succeeds(resource.create(properties('a'))),
    () => diffOf(h, resource, properties('b')),
    () => succeeds(resource.update(properties('b'))),
    () => succeeds(resource.delete()),
  ]) {
    let helm = 0;
    const watching = setInterval(() => {
      helm = Math.max(helm, helmMegabytes());
    }, 100);
    const worker = await peakMemory(h, work).finally(() => clearInterval(watching));
    peaks.push(worker + helm);
  }
  return Math.max(...peaks);
}

/** The peak so far of any Helm that is running. */
function helmMegabytes(): number {
  const peakOf = (file: string) => {
    try {
      return Number(/^Name:\s+helm\n.*VmHWM:\s*(\d+)/s.exec(readFileSync(file, 'utf8'))?.[1] ?? 0) / 1024;
    } catch {
      return 0; // it has just ended
    }
  };
  return Math.max(...globSync('/proc/[0-9]*/status').map(peakOf));
}
