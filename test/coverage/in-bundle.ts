// The sandbox freezes a function when it returns, and ends it with SIGKILL, so saving at exit is not enough.
import { saveCounts } from './counts.ts';

process.on('exit', saveCounts);
setInterval(saveCounts, 1000).unref();

export function savingCounts(handler: (...args: unknown[]) => Promise<unknown>): typeof handler {
  return (...args) => handler(...args).finally(saveCounts);
}
