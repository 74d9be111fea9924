import type { Lease } from '../../state/ledger.ts';
import { guardLiveObjects } from '../objects/guard.ts';
import type { Operation } from '../release/release.ts';
import { hooksOf } from './hooks.ts';
import type { MonitorOptions } from './monitor.ts';
import { type RunResult, run } from './run.ts';

/** Goes back to a stored revision, for which no chart, values file or secret is needed. */
export async function rollBack(
  operation: Operation,
  lease: Lease,
  revision: number,
  { waits, isSuperseded }: MonitorOptions = {},
): Promise<RunResult> {
  const record = await operation.release.record(revision);
  const hooks = hooksOf(record, 'rollback');
  await guardLiveObjects(operation);
  return run(operation, lease, {
    revision,
    flags: [],
    helm4Flags: record?.apply_method === 'ssa' ? ['--force-conflicts'] : [],
    given: record?.config ?? {},
    mayHaveHooks: hooks.length > 0,
    waits: waits && hooks.some(({ events }) => events?.includes('post-rollback')),
    isSuperseded,
  });
}
