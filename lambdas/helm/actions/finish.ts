// Completes a revision whose Helm we stopped while it waited for the workloads. Running Helm again would render the
// chart again, and so change any random value under the pods that have started with it.
import type { Lease } from '../../state/ledger.ts';
import { STEP_LABEL } from '../../state/names.ts';
import { checkHooks } from '../objects/hook-objects.ts';
import { type ReleaseRecord, rewriteRecord } from '../release/records.ts';
import type { Operation } from '../release/release.ts';
import { hooksAt } from './hooks.ts';
import type { MonitorOptions } from './monitor.ts';
import type { RunResult } from './run.ts';
import { runStoredHooks } from './stored-hooks.ts';

export async function finish(operation: Operation, lease: Lease, { isSuperseded }: MonitorOptions): Promise<RunResult> {
  const { release } = operation;
  const record = await release.record(lease.revision);
  const event = `post-${lease.verb}`;
  const hooks = hooksAt(record, event);
  await checkHooks(operation, hooks);
  if (!record || !(await runStoredHooks(operation, lease, { record, event, hooks, isSuperseded })))
    return 'interrupted';

  for (const { number } of release.history.filter(({ status }) => status === 'deployed')) {
    await rewriteRecord(release.client, release, number, (old) => ({
      ...old,
      info: { ...old.info, status: 'superseded' },
    }));
  }
  const completed = (stopped: ReleaseRecord): ReleaseRecord => ({
    ...stopped,
    info: { ...stopped.info, status: 'deployed', description: `${lease.verb} complete` },
    hooks: stopped.hooks?.map((hook) =>
      hook.events?.includes(event) ? { ...hook, last_run: { ...hook.last_run, phase: 'Succeeded' } } : hook,
    ),
  });
  await rewriteRecord(release.client, release, lease.revision, completed, { [STEP_LABEL]: lease.step });
  return 'succeeded';
}
