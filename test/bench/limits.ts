// The heaviest manifests that the limits allow, through a Create, a diff, an Update and a Delete.
import { randomBytes } from 'node:crypto';
import { listen, respondWith } from '../../cli/sandbox/http.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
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

export async function limits(h: Harness): Promise<Figure[]> {
  h.redefine('manifest', { memoryMb: MAX_MEMORY_MB });
  let served = '';
  const server = await listen(respondWith(() => ({ status: 200, body: served })));
  const figures = [];
  try {
    for (const { what, count, limitMb = MAX_MEMORY_MB, object } of HEAVY) {
      const [resource, Namespace] = [h.resource(), await h.namespace('bench')];
      const serve = (version: string) => {
        const named = (_: unknown, index: number) => ({
          apiVersion: 'v1',
          metadata: { name: `o${index}` },
          ...object(version),
        });
        served = Array.from({ length: count }, (_, index) => JSON.stringify(named(_, index))).join('\n');
        return { Namespace, Url: `${server.url}/${version}.json` };
      };
      const peaks = [];
      for (const work of [
        () => succeeds(resource.create(serve('a'))),
        () => diffOf(h, resource, serve('b')),
        () => succeeds(resource.update(serve('b'))),
        () => succeeds(resource.delete()),
      ])
        peaks.push(await peakMemory(h, work));
      figures.push(memoryFigure(what, Math.max(...peaks), limitMb));
    }
  } finally {
    await server.close();
  }
  return figures;
}
