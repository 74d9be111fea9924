import { Failure, messageOf } from '../../runtime/errors.ts';
import type { Lease } from '../../state/ledger.ts';
import { STEP_LABEL } from '../../state/names.ts';
import { mentions } from '../chart/archive.ts';
import { crdsOf } from '../chart/subcharts.ts';
import { applyCrds, type CrdPolicy } from '../objects/crds.ts';
import { guardLiveObjects } from '../objects/guard.ts';
import { checkHookObjects } from '../objects/hook-objects.ts';
import { planTakeovers, takeOver } from '../objects/takeover.ts';
import type { Operation } from '../release/release.ts';
import type { Content } from './content.ts';
import { hooksOf } from './hooks.ts';
import type { MonitorOptions } from './monitor.ts';
import { render, renderRecord } from './render.ts';
import { type RunResult, run } from './run.ts';

// With server-side apply the API server checks every field. Helm's own check would only double the time of a run.
const SERVER_SIDE = ['--server-side=true', '--force-conflicts', '--disable-openapi-validation'];

export interface InstallOptions extends MonitorOptions {
  crds: CrdPolicy;
  adopt: boolean;
}

/** Installs or upgrades, as the lease says. */
export async function install(
  operation: Operation,
  lease: Lease,
  content: Content,
  { crds, adopt, waits, isSuperseded }: InstallOptions,
): Promise<RunResult> {
  const { step, release } = operation;
  const { chart, values, call } = content;
  const isUpgrade = lease.verb === 'upgrade';
  if (crds !== 'Skip') await applyCrds(release.client, crdsOf(chart, values), crds, release.namespace);
  // Most charts never mention a hook, and are spared the run of Helm that would list them.
  const mayHaveHooks = mentions(chart, new RegExp(`(pre|post)-${lease.verb}`));
  const hooks = mayHaveHooks ? hooksOf(await renderRecord(operation, content), lease.verb) : [];
  const hookObjects = await release.objectsIn(hooks.map(({ manifest }) => manifest).join('\n---\n'));
  await checkHookObjects(operation, hookObjects, adopt);
  if (isUpgrade) await guardLiveObjects(operation);
  // A release from Helm 3 stays with client-side apply, which accepts charts that server-side apply refuses.
  const isServerSide =
    !step.checkpoint.isClientSide && (!isUpgrade || (await release.record(lease.revision - 1))?.apply_method === 'ssa');
  const attempt = (): Promise<RunResult> =>
    run(operation, lease, {
      ...call,
      flags: [...call.flags, isUpgrade ? '--reset-values' : '--replace', `--labels=${STEP_LABEL}=${lease.step}`],
      helm4Flags: isServerSide ? SERVER_SIDE : ['--server-side=false'],
      given: values,
      mayHaveHooks: hooks.length > 0,
      // Only Helm can hold a hook back until the workloads are ready. All other waiting is ours.
      waits: waits && hooks.some(({ events }) => events?.includes(`post-${lease.verb}`)),
      isSuperseded,
    }).catch((error) => {
      // Such as an `extraEnv` that repeats a name.
      if (!isServerSide || !/duplicate entries for key/.test(messageOf(error))) throw error;
      step.checkpoint.isClientSide = true;
      return 'interrupted';
    });

  const first = await attempt();
  if (first !== 'obstructed') return first;
  await takeOver(operation, await planTakeovers(operation, await render(operation, content), adopt));
  const second = await attempt();
  if (second !== 'obstructed') return second;
  throw new Failure(`${release.label}: something else keeps taking one of its objects. Stop that, and try again`);
}
