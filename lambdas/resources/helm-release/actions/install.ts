// An install or an upgrade: first all that can be found out without a write, then the run of Helm.

import { applyMethodOf, wantsServerSide } from '../../../helm/actions/apply-method.ts';
import type { Content } from '../../../helm/actions/content.ts';
import { hooksAt, hooksOf } from '../../../helm/actions/hooks.ts';
import type { MonitorOptions } from '../../../helm/actions/monitor.ts';
import { rehearse } from '../../../helm/actions/rehearse.ts';
import { type Rendered, render } from '../../../helm/actions/render.ts';
import { type RunResult, run } from '../../../helm/actions/run.ts';
import { crdsOf } from '../../../helm/chart/subcharts.ts';
import { STEP_LABEL } from '../../../helm/marks.ts';
import { applyCrds, crdsToWrite } from '../../../helm/objects/crds.ts';
import { REPEATED_KEY } from '../../../helm/objects/dry-run.ts';
import { mendManagedFields, type Pair, withLive, without } from '../../../helm/objects/live.ts';
import { mendRevisions } from '../../../helm/release/retired-apis.ts';
import { isInstalled } from '../../../helm/release/revisions.ts';
import { labelOf } from '../../../kube/object.ts';
import { Failure, messageOf } from '../../../runtime/errors.ts';
import { checkpointOf } from '../../../runtime/resource.ts';
import type { Entry } from '../../../state/inventory.ts';
import type { Lease } from '../../../state/ledger.ts';
import { mayRecreate } from '../../lifecycle/context.ts';
import { guardLeavingObjects, unguard } from '../objects/guard.ts';
import { checkHooksOf } from '../objects/hook-objects.ts';
import { shippedElsewhere, sparingHooks } from '../objects/roles.ts';
import { planTakeovers, removeInheritedFields, type Takeover, takeOver } from '../objects/takeover.ts';
import { checkVolumes, resizeVolumes } from '../objects/volumes.ts';
import type { Operation } from '../operation.ts';
import { recreating } from './recreating.ts';

export interface Installation extends Rendered {
  verb: 'install' | 'upgrade';
  content: Content;
  /** Those of the objects that exist. */
  pairs: Pair[];
  takeovers: Takeover[];
  /** What the chart ships as a hook or in `crds/`. */
  elsewhere: Entry[];
  /** Whether its CRDs are still to be written. */
  needsCrds: boolean;
}

/** Server-side apply has refused the chart. */
type Fallback = { isClientSide: boolean };

/** Renders the chart, and fails for what would stop it. It writes nothing. */
export async function prepareInstall(operation: Operation, content: Content): Promise<Installation> {
  const { step, client, release } = operation;
  const verb = isInstalled(release.history) ? 'upgrade' : 'install';
  const [rendered, crds] = await Promise.all([
    render(operation, content),
    crdsToWrite(client, crdsOf(content.chart, content.values), step.properties.Crds, release.namespace),
  ]);
  const { objects } = rendered;
  const pairs = await withLive(client, objects);
  const takeovers = await planTakeovers(operation, pairs);
  await checkHooksOf(operation, rendered, verb);
  await checkVolumes(operation, objects);
  await rehearse(operation, {
    verb,
    objects,
    crds,
    content,
    isServerSide: await isServerSide(operation, verb),
    mayRecreate: mayRecreate(operation) || hooksAt(rendered, `pre-${verb}`).length > 0,
  });
  const elsewhere = await shippedElsewhere(release, rendered, content);
  return { ...rendered, verb, content, pairs, takeovers, elsewhere, needsCrds: crds.length > 0 };
}

export async function install(
  operation: Operation,
  lease: Lease,
  installation: Installation,
  { waits, isSuperseded }: MonitorOptions,
): Promise<RunResult> {
  const { step, client, release, inventory } = operation;
  const { verb, content, objects, pairs } = installation;
  const { chart, values, call } = content;
  const { Crds, ServerSideApply } = step.properties;
  const hooks = hooksOf(installation, verb);
  const takeovers = [...installation.takeovers];
  if (verb === 'upgrade') await guardLeavingObjects(operation, objects);
  if (installation.needsCrds) {
    const changed = await applyCrds(client, crdsOf(chart, values), Crds, release.namespace);
    await inventory.amend(operation.id, (_, { journal }) => {
      if (journal && changed.length > 0)
        journal.crds = [...new Set([...(journal.crds ?? []), ...changed.map(labelOf)])];
    });
    await mendRevisions(release, release.liveRevisions());
  }
  await mendManagedFields(client, pairs);
  await unguard(operation, pairs);
  await takeOver(operation, takeovers, inventory.journal);
  await resizeVolumes(operation, objects);
  const appliesOnServer = await isServerSide(operation, verb);
  // This makes Helm search the namespace's Secrets once more, so only an install over earlier revisions gets it.
  const replace = lease.revision > 1 ? ['--replace'] : [];
  const runOnce = (): Promise<RunResult> =>
    run(operation, lease, {
      ...call,
      flags: [
        ...call.flags,
        ...(verb === 'upgrade' ? ['--reset-values'] : replace),
        `--labels=${STEP_LABEL}=${lease.step}`,
      ],
      ...applyMethodOf(step.properties, appliesOnServer),
      content,
      given: values,
      mayHaveHooks: hooks.length > 0,
      // Only Helm can hold a hook back until the workloads are ready. All other waiting is ours.
      waits: waits && hooksAt(installation, `post-${verb}`).length > 0,
      isSuperseded,
    }).catch((error) => {
      if (!appliesOnServer || ServerSideApply || !REPEATED_KEY.test(messageOf(error))) throw error;
      checkpointOf<Fallback>(step).isClientSide = true;
      return 'interrupted';
    });
  const attempt = (): Promise<RunResult> =>
    sparingHooks(release, installation, () =>
      mayRecreate(operation) ? recreating(operation, objects, runOnce) : runOnce(),
    );

  let result = await attempt();
  if (result === 'obstructed') {
    // Someone has made one of the objects just now, or the chart renders more now that its CRDs are there.
    const more = await planTakeovers(operation, await withLive(client, (await render(operation, content)).objects));
    takeovers.push(...more);
    await takeOver(operation, more, inventory.journal);
    result = await attempt();
  }
  if (result === 'obstructed')
    throw new Failure(`${release.label}: something else keeps taking one of its objects. Stop that, and try again`);
  const record = result === 'succeeded' && takeovers.length > 0 ? await release.record(lease.revision) : undefined;
  if (record && record.apply_method !== 'ssa') {
    const applied = await release.objectsIn(record.manifest);
    const taken = takeovers.map(({ written }) => written);
    await removeInheritedFields(operation, without(applied, without(applied, taken)));
  }
  return result;
}

async function isServerSide({ step, release }: Operation, verb: Installation['verb']): Promise<boolean> {
  const previous = verb === 'upgrade' ? await release.record(release.history[0]?.number ?? 0) : undefined;
  return !checkpointOf<Fallback>(step).isClientSide && wantsServerSide(step.properties, previous);
}
