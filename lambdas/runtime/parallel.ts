import pMap from 'p-map';
import { StepPaused } from './errors.ts';

/**
 * Bounded parallel work. After an error nothing new starts, and what has started ends before the error is thrown: a
 * write left in flight would land after the answer, or thaw in a later invocation.
 */
export async function forEach<T>(items: T[], concurrency: number, work: (item: T) => Promise<void>): Promise<void> {
  const errors: [index: number, error: unknown][] = [];
  await pMap(
    items,
    async (item, index) => {
      if (errors.length === 0) await work(item).catch((error) => errors.push([index, error]));
    },
    { concurrency },
  );
  const [first] = errors.sort(
    ([a, x], [b, y]) => Number(x instanceof StepPaused) - Number(y instanceof StepPaused) || a - b,
  );
  if (first) throw first[1];
}
