// Runs the hooks of one event from a stored revision, and nothing else. Helm has no command for that. So we write a
// record of a stand-in release that has only these hooks, as its pre-delete hooks, and have Helm uninstall that.

import { digest } from '../../runtime/digest.ts';
import { type Hook, type ReleaseRecord, recordRef, writeRecord } from '../release/records.ts';
import { type HelmOperation, Release } from '../release/release.ts';
import { hooksAsServed } from '../release/retired-apis.ts';
import type { Run } from '../release/revisions.ts';
import type { MonitorOptions } from './monitor.ts';
import { run } from './run.ts';

export interface StoredHooks extends Pick<MonitorOptions, 'isSuperseded'> {
  record: ReleaseRecord;
  event: string;
  hooks: Hook[];
}

/** False when Helm was interrupted. */
export async function runStoredHooks(operation: HelmOperation, planned: Run, stored: StoredHooks): Promise<boolean> {
  const { record, event, isSuperseded } = stored;
  // A Delete has no chart that could be mended.
  const hooks = planned.verb === 'uninstall' ? await hooksAsServed(operation.release, stored.hooks) : stored.hooks;
  if (hooks.length === 0) return true;
  const { client, name, namespace, label } = operation.release;
  const standIn = new Release(client, { name: hookRunnerName(name), namespace }, { label, event });
  await removeStandIn(operation.release);
  await writeRecord(client, standIn, {
    version: 1,
    // `helm list` does not show a release in this status.
    info: { status: 'superseded', description: `Runs the ${event} hooks of ${name}` },
    chart: { metadata: record.chart?.metadata },
    hooks: hooks.map((hook) => ({ ...hook, events: ['pre-delete'], last_run: undefined })),
    apply_method: record.apply_method,
  });
  try {
    const options = { flags: ['--keep-history'], given: record.config ?? {}, mayHaveHooks: true, isSuperseded };
    const result = await run(
      { ...operation, release: standIn },
      { ...planned, verb: 'uninstall', revision: 1 },
      options,
    );
    return result === 'succeeded';
  } finally {
    await removeStandIn(operation.release);
  }
}

/** The stand-in exists only while the hooks run. */
export function hookRunnerName(release: string): string {
  return `cfn-kube-hooks-${digest(release)}`;
}

/** A step that was killed may have left it. */
export async function removeStandIn({ client, name, namespace }: Release): Promise<void> {
  await client.delete(recordRef({ name: hookRunnerName(name), namespace }, 1));
}
