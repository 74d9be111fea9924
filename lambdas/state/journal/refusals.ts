import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../../runtime/clock.ts';
import { Failure, TransientFailure } from '../../runtime/errors.ts';

/** The API server reloads its admission policies about once a second. */
const POLICY_LAG_MS = 5000;
const PAUSE_MS = 250;

/**
 * What refuses the earlier content may be what the same request brought, such as a policy or a quota. So once all else
 * is undone, `retry` runs for a moment. It gives the refusals that are left, and these fail the undo.
 */
export async function outlastRefusals(clock: Clock, retry: () => Promise<Failure[]>): Promise<void> {
  const giveUpAt = Date.now() + Math.min(POLICY_LAG_MS, clock.remainingMs / 2);
  for (;;) {
    const [first, ...more] = await retry();
    if (!first) return;
    if (Date.now() >= giveUpAt) {
      // A webhook that is down is waited for, as by any other request.
      if (first instanceof TransientFailure) throw first;
      const others = more.length > 0 ? ` (and ${more.length} more)` : '';
      const remedy = 'All else is undone. Mend that, and continue the rollback';
      throw new Failure(`${first.message}${others}. ${remedy}`, { cause: first });
    }
    await sleep(PAUSE_MS);
  }
}
