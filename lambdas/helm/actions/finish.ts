// Completes a revision whose Helm we stopped while it waited for the workloads. Running Helm again would render the
// chart again, and so change any random value under the pods that have started with it.

import { STEP_LABEL } from '../marks.ts';
import { type ReleaseRecord, rewriteRecord } from '../release/records.ts';
import type { HelmOperation } from '../release/release.ts';
import type { Run } from '../release/revisions.ts';
import { hooksAt } from './hooks.ts';
import type { MonitorOptions } from './monitor.ts';
import type { RunResult } from './run.ts';
import { runStoredHooks } from './stored-hooks.ts';

export async function finish(
  operation: HelmOperation,
  planned: Run,
  { isSuperseded }: MonitorOptions,
): Promise<RunResult> {
  const { release } = operation;
  const record = await release.record(planned.revision);
  const event = `post-${planned.verb}`;
  const hooks = hooksAt(record, event);
  if (!record || !(await runStoredHooks(operation, planned, { record, event, hooks, isSuperseded })))
    return 'interrupted';

  for (const { number } of release.history.filter(({ status }) => status === 'deployed')) {
    await rewriteRecord(release.client, release, number, (old) => ({
      ...old,
      info: { ...old.info, status: 'superseded' },
    }));
  }
  const completed = (stopped: ReleaseRecord): ReleaseRecord => ({
    ...stopped,
    info: { ...stopped.info, status: 'deployed', description: `${planned.verb} complete` },
    hooks: stopped.hooks?.map((hook) =>
      hook.events?.includes(event) ? { ...hook, last_run: { ...hook.last_run, phase: 'Succeeded' } } : hook,
    ),
  });
  await rewriteRecord(release.client, release, planned.revision, completed, { [STEP_LABEL]: planned.step });
  return 'succeeded';
}
