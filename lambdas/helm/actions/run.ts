// One run of Helm, and what its ending means.

import type { JsonObject } from '../../contract/json.ts';
import { isConversionFailure } from '../../kube/apply/stale-entries.ts';
import { labelOf, refOf } from '../../kube/object.ts';
import { formatDuration } from '../../runtime/clock.ts';
import { Failure } from '../../runtime/errors.ts';
import { checkpointOf } from '../../runtime/resource.ts';
import type { HelmCall, HelmResult } from '../command.ts';
import { mendManagedFields, withLive } from '../objects/live.ts';
import { STALE_STRATEGY, transferDefaultStrategies } from '../objects/strategy.ts';
import type { ReleaseRecord } from '../release/records.ts';
import type { HelmOperation } from '../release/release.ts';
import type { Run } from '../release/revisions.ts';
import { withoutValues } from '../values/masking.ts';
import { callHelm } from './call-helm.ts';
import type { Content } from './content.ts';
import { failureOf, wayPastDeleteHook } from './failure.ts';
import { type UnfinishedHook, unfinishedHook } from './hooks.ts';
import { Monitor, type MonitorOptions } from './monitor.ts';
import { reportingWaits } from './report-wait.ts';

const MOST_INTERRUPTIONS = 3;
/** A hook that had less of a run than this deserves another try. */
const FAIR_SHARE = 0.6;
/** We stop Helm; its own timeout must never come first. */
const SPARE_TIMEOUT_S = 60;

export interface RunOptions
  extends MonitorOptions,
    Pick<HelmCall, 'flags' | 'helm4Flags' | 'needsHelm4' | 'chart' | 'revision' | 'values' | 'postRender'> {
  mayHaveHooks: boolean;
  /** To keep out of messages. */
  given: JsonObject;
  content?: Content;
}

export type RunResult =
  | 'succeeded'
  /** Nothing was changed, because an object is someone else's. */
  | 'obstructed'
  /** The objects are applied, but were not ready yet. */
  | 'unready'
  /** Worth another run. */
  | 'interrupted';

/** Any other ending is thrown. */
export async function run(
  operation: HelmOperation,
  planned: Run,
  { mayHaveHooks, given, content, ...call }: RunOptions,
): Promise<RunResult> {
  const { step, release } = operation;
  const startedAt = Date.now();
  const timeoutS = Math.max(0, Math.ceil(step.clock.remainingMs / 1000)) + SPARE_TIMEOUT_S;
  const flags = [...call.flags, `--timeout=${timeoutS}s`, ...(call.waits ? ['--wait'] : [])];
  const monitor = mayHaveHooks ? new Monitor(operation, planned, call) : undefined;
  const running = callHelm(operation, { ...call, verb: planned.verb, flags, signal: monitor?.signal });
  const result = await reportingWaits(operation, planned, running).finally(() => monitor?.end());
  const { warnings } = release.client;
  for (const text of result.warnings.filter((one) => !warnings.has(one)))
    warnings.tell(release.label, withoutValues(text, given));
  if (result.ending === 'succeeded') return 'succeeded';
  if (/exists and cannot be imported/.test(result.error)) return 'obstructed';

  // The run may have changed a CRD.
  release.client.discovery.forget();
  const record = await release.record(planned.revision);
  const objects = await release.objectsIn(record?.manifest);
  const error = withoutValues(result.error, given, [release.label, ...objects.map(refOf).map(labelOf)]);
  step.log.warn(`Helm's ${planned.verb} ${result.ending === 'failed' ? 'failed' : `was ${result.ending}`}: ${error}`);
  if (STALE_STRATEGY.test(result.error) && (await transferDefaultStrategies(release.client, objects)))
    return 'interrupted';
  if (
    isConversionFailure(result.error) &&
    (await mendManagedFields(release.client, await withLive(release.client, objects)))
  )
    return 'interrupted';
  const seen = await unfinishedHook(release, record, planned.verb);
  const hook = seen && (monitor?.withEvidence(seen) ?? seen);
  const wasWaiting = call.waits && record && !hook && (result.ending === 'stopped' || /not ready/.test(error));
  if (wasWaiting && (await isApplied(operation, record))) return 'unready';
  if (result.ending === 'failed')
    throw await failureOf(operation, planned.verb, { raw: result.error, masked: error, hook, content });
  if (monitor?.signal.aborted) return 'interrupted';
  checkInterruption(operation, { ...result, error }, hook?.isTroubled ? hook : undefined, startedAt);
  return 'interrupted';
}

/** A Job may have come and gone already. */
async function isApplied({ release }: HelmOperation, { manifest }: ReleaseRecord): Promise<boolean> {
  const objects = (await release.objectsIn(manifest)).filter(({ kind }) => kind !== 'Job');
  return (await withLive(release.client, objects)).length === objects.length;
}

/** Fails unless another run can be expected to get further. */
function checkInterruption(
  { step, release }: HelmOperation,
  { ending, error }: HelmResult,
  hook: UnfinishedHook | undefined,
  startedAt: number,
): void {
  const { clock } = step;
  const checkpoint = checkpointOf<{ interruptions: number }>(step);
  const interruptions = (checkpoint.interruptions ?? 0) + 1;
  checkpoint.interruptions = interruptions;
  if (ending === 'killed') {
    if (interruptions < MOST_INTERRUPTIONS) return;
    throw new Failure(`${release.label}: Helm was killed again and again (${error}). Give the function more memory`);
  }
  const subject = `${release.label}: ${hook ? `the ${hook.label}` : 'Helm'} did not finish`;
  const cause = hook?.cause ? ` (${hook.cause})` : '';
  const wayOut = wayPastDeleteHook(release);
  if (clock.isPastDeadline)
    throw new Failure(`${subject} within ${clock.allowance}${cause}. ${wayOut ?? 'Raise TimeoutMinutes'}`);
  const ranMs = Date.now() - startedAt;
  const hadFairShare = hook !== undefined && Date.now() - hook.startedAt > ranMs * FAIR_SHARE;
  if (!hadFairShare && interruptions < MOST_INTERRUPTIONS) return;
  throw new Failure(
    `${subject} within one invocation, ${formatDuration(ranMs)}${cause}. Helm cannot outlive the function` +
      (wayOut ? `. ${wayOut}` : ': raise its timeout, or move the work into a Job of a Custom::KubeManifest'),
  );
}
