// Helm says nothing while it waits, so this tells the log what a long run is held up by.
import { awaitObjects } from '../../kube/wait/await-objects.ts';
import { Clock, NotYet } from '../../runtime/clock.ts';
import { messageOf } from '../../runtime/errors.ts';
import type { HelmOperation } from '../release/release.ts';
import type { Run } from '../release/revisions.ts';
import { unfinishedHook } from './hooks.ts';
import { readinessInput } from './monitor.ts';

const CHECK_EVERY_MS = 1000;

/** The clock decides when a report is due. Only then is the cluster asked. */
export function reportingWaits<T>(operation: HelmOperation, planned: Run, running: Promise<T>): Promise<T> {
  const { step, release } = operation;
  const wait = new NotYet(`${release.label} waits for Helm's ${planned.verb}`, () => obstacleOf(operation, planned));
  // A report that fails must not disturb the run.
  const timer = setInterval(() => void step.clock.reportWait(wait).catch(() => {}), CHECK_EVERY_MS);
  return running.finally(() => clearInterval(timer));
}

async function obstacleOf({ step, release }: HelmOperation, { revision, verb }: Run): Promise<string> {
  const record = await release.record(revision);
  const hook = await unfinishedHook(release, record, verb);
  if (hook?.isTroubled) return `: the ${hook.label} has not finished${hook.cause ? ` (${hook.cause})` : ''}`;
  if (verb === 'uninstall') return '';
  const oneLook = { ...step, clock: new Clock({ ...step.clock.times, pauseAt: 0 }) };
  return awaitObjects(oneLook, release.client, readinessInput(await release.objectsIn(record?.manifest))).then(
    () => '',
    (error) => `: ${messageOf(error)}`,
  );
}
