import type { KubeObject } from '../../kube/object.ts';
import { Failure, messageOf } from '../../runtime/errors.ts';
import type { Lease } from '../../state/ledger.ts';
import { STEP_LABEL } from '../../state/names.ts';
import { mentions } from '../chart/archive.ts';
import { crdsOf } from '../chart/subcharts.ts';
import { applyCrds, type CrdPolicy } from '../objects/crds.ts';
import { REPEATED_KEY } from '../objects/dry-run.ts';
import { guardLeavingObjects } from '../objects/guard.ts';
import { checkHooks } from '../objects/hook-objects.ts';
import { without } from '../objects/live.ts';
import { planTakeovers, removeInheritedFields, takeOver } from '../objects/takeover.ts';
import { rewriteRecord } from '../release/records.ts';
import type { Operation } from '../release/release.ts';
import { applyMethodOf, wantsServerSide } from './apply-method.ts';
import type { Content } from './content.ts';
import { hooksOf } from './hooks.ts';
import type { MonitorOptions } from './monitor.ts';
import { recreating } from './recreating.ts';
import { render } from './render.ts';
import { type RunResult, run } from './run.ts';

const HOOK_WORDS = /helm\.sh\/hook|(pre|post)-install/;

export interface InstallOptions extends MonitorOptions {
  crds: CrdPolicy;
}

/** Installs or upgrades, as the lease says. */
export async function install(
  operation: Operation,
  lease: Lease,
  content: Content,
  { crds, waits, isSuperseded }: InstallOptions,
): Promise<RunResult> {
  const { step, release } = operation;
  const { chart, values, call } = content;
  const { Recreate } = step.properties;
  const isUpgrade = lease.verb === 'upgrade';
  if (crds !== 'Skip') await applyCrds(release.client, crdsOf(chart, values), crds, release.namespace);
  // Helm checks the owners of a first install's objects itself, so only a chart with hooks need be rendered first.
  const rendered =
    isUpgrade || Recreate || mayHaveHooks(operation, content) ? await render(operation, content) : undefined;
  const hooks = hooksOf(rendered, lease.verb);
  const takeovers = await planTakeovers(operation, rendered?.objects ?? []);
  await checkHooks(operation, hooks);
  if (rendered && isUpgrade) await guardLeavingObjects(operation, rendered.objects);
  await takeOver(operation, takeovers);
  const previous = isUpgrade ? await release.record(lease.revision - 1) : undefined;
  const isServerSide = !step.checkpoint.isClientSide && wantsServerSide(step.properties, previous);
  const runOnce = (): Promise<RunResult> =>
    run(operation, lease, {
      ...call,
      flags: [
        ...call.flags,
        isUpgrade ? '--reset-values' : '--replace',
        `--labels=${STEP_LABEL}=${lease.step}`,
        ...(rendered ? [] : ['--no-hooks']),
      ],
      ...applyMethodOf(step.properties, isServerSide),
      content,
      given: values,
      mayHaveHooks: hooks.length > 0,
      // Only Helm can hold a hook back until the workloads are ready. All other waiting is ours.
      waits: waits && hooks.some(({ events }) => events?.includes(`post-${lease.verb}`)),
      isSuperseded,
    }).catch((error) => {
      if (!isServerSide || step.properties.ServerSideApply || !REPEATED_KEY.test(messageOf(error))) throw error;
      step.checkpoint.isClientSide = true;
      return 'interrupted';
    });
  const attempt = (): Promise<RunResult> =>
    rendered && Recreate ? recreating(operation, rendered.objects, runOnce) : runOnce();

  let result = await attempt();
  if (result === 'obstructed') {
    takeovers.push(...(await planTakeovers(operation, (await render(operation, content)).objects)));
    await takeOver(operation, takeovers);
    result = await attempt();
  }
  if (result === 'obstructed')
    throw new Failure(`${release.label}: something else keeps taking one of its objects. Stop that, and try again`);
  if (result !== 'succeeded' || (rendered && takeovers.length === 0)) return result;
  return review(operation, lease, {
    wasRendered: rendered !== undefined,
    taken: takeovers.map(({ written }) => written),
  });
}

/** An annotation can come from a template, from a file that it includes, or from the values. */
function mayHaveHooks({ step }: Operation, { chart, call }: Content): boolean {
  return step.checkpoint.hasHiddenHooks || mentions(chart, HOOK_WORDS) || HOOK_WORDS.test(call.values ?? '');
}

/** Looks at the revision that Helm has just written. */
async function review(
  operation: Operation,
  { revision }: Lease,
  { wasRendered, taken }: { wasRendered: boolean; taken: KubeObject[] },
): Promise<RunResult> {
  const { step, release } = operation;
  const record = await release.record(revision);
  if (!wasRendered && hooksOf(record, 'install').length > 0) {
    // The chart puts the annotation together from pieces. Its hooks did not run, so the install starts over.
    step.checkpoint.hasHiddenHooks = true;
    await rewriteRecord(release.client, release, revision, (old) => ({
      ...old,
      info: { ...old.info, status: 'failed' },
    }));
    return 'interrupted';
  }
  if (taken.length > 0 && record?.apply_method !== 'ssa') {
    const objects = await release.objectsIn(record?.manifest);
    await removeInheritedFields(operation, without(objects, without(objects, taken)));
  }
  return 'succeeded';
}
