import { succeeds } from '../support/answers.ts';
import type { Harness } from '../support/harness.ts';
import { checked, configMaps, type Figure, median, milliseconds } from './measure.ts';

const ROUNDS = 5;
const MAX_GROWTH = 12;

export async function scale(h: Harness): Promise<Figure[]> {
  const create = async (count: number, access = {}) =>
    await succeeds(
      checked(h, count, (namespace) => h.resource().create({ ...access, Manifest: configMaps(count, namespace) })),
    );
  // Calls are counted in runs of their own, since the proxy that counts them takes time.
  const countCalls = async (count: number) => {
    const api = await h.proxyApi();
    await create(count, api.access);
    return api.requests.length;
  };
  const calls = [await countCalls(100), await countCalls(1000)];
  const [small, large]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    small.push((await create(100)).ms);
    large.push((await create(1000)).ms);
  }
  return [
    growth('Time, from 100 to 1,000 objects', [median(small), median(large)], milliseconds),
    growth('API calls, from 100 to 1,000 objects', calls, (count) => count.toLocaleString('en-US')),
  ];
}

export function growth(what: string, [from, to]: number[], format: (value: number) => string): Figure {
  return {
    what,
    ours: `${format(from)} to ${format(to)}`,
    ratio: `grows ${(to / from).toFixed(1)} times`,
    target: `at most ${MAX_GROWTH} times`,
    met: to / from <= MAX_GROWTH,
  };
}
