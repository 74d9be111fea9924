// The property `Test`. The tests run as stored hooks: `helm test` may delete a failed pod before we have seen why it failed.
import { hooksAt } from '../../../helm/actions/hooks.ts';
import { runStoredHooks } from '../../../helm/actions/stored-hooks.ts';
import { type Hook, type ReleaseRecord, rewriteRecord } from '../../../helm/release/records.ts';
import { readValues } from '../../../helm/values/compose.ts';
import { hideSensitiveValues } from '../../../helm/values/masking.ts';
import { Failure } from '../../../runtime/errors.ts';
import type { Lease } from '../../../state/ledger.ts';
import { stateOf } from '../../../state/release-state.ts';
import { pauseForFreshStep } from '../converge.ts';
import { awaitTurn, withLease } from '../lease.ts';
import { checkHooks } from '../objects/hook-objects.ts';
import { intentOf, type Operation } from '../operation.ts';

/** Tests the revision that this request has deployed, once. `stepMs` is the time that this step began with. */
export async function testRelease(operation: Operation, record: ReleaseRecord, stepMs: number): Promise<void> {
  const { step, release, inventory } = operation;
  const tests = hooksAt(record, 'test');
  if (tests.length === 0) return step.log.warn(`Test is true, but the chart of ${release.label} has no tests`);
  await hideSecrets(operation, record);
  const intent = intentOf(operation);
  for (;;) {
    await release.refresh();
    await awaitTurn(operation);
    await inventory.record.assertCurrent();
    const uid = release.history[0]?.uid;
    if (stateOf(release, intent).is !== 'current')
      throw new Failure(
        `${release.label} was changed before it could be tested. Stop whatever changes it, and try again`,
      );
    if (release.ledger.tested === uid) return;
    step.clock.pauseIfDue(`testing ${release.label}`);
    pauseForFreshStep(operation, stepMs);
    await checkHooks(operation, tests);
    await withLease(operation, { intent, verb: 'test', revision: record.version }, async (lease) => {
      if (await runTests(operation, lease, record)) await release.save({ ...release.ledger, tested: uid });
    });
  }
}

/** False when Helm was interrupted. */
async function runTests(operation: Operation, lease: Lease, record: ReleaseRecord): Promise<boolean> {
  const { step, client, release, inventory } = operation;
  const note = (run: Hook['last_run']): Promise<void> =>
    rewriteRecord(client, release, record.version, (stored) => ({
      ...stored,
      hooks: stored.hooks?.map((hook) => (hook.events?.includes('test') ? { ...hook, last_run: run } : hook)),
    }));
  const started = { started_at: new Date().toISOString() };
  // This is also how a Delete knows that their pods are the release's.
  await note({ ...started, phase: 'Unknown' });
  const hooks = hooksAt(record, 'test').map(keptOnFailure);
  const isSuperseded = (): Promise<boolean> => inventory.record.refresh().then(() => inventory.record.isSuperseded);
  if (!(await runStoredHooks(operation, lease, { record, event: 'test', hooks, isSuperseded }))) return false;
  await note({ ...started, completed_at: new Date().toISOString(), phase: 'Succeeded' });
  step.log.info(`The tests of ${release.label} have passed`);
  return true;
}

/** A failed test stays to be looked at, and must not then stand in the way of the next run. */
function keptOnFailure(hook: Hook): Hook {
  const onSuccess = hook.delete_policies?.filter((policy) => policy === 'hook-succeeded') ?? [];
  return { ...hook, delete_policies: ['before-hook-creation', ...onSuccess] };
}

/** A test may print them, and this need not be the step that has resolved them. */
async function hideSecrets({ step }: Operation, { config = {} }: ReleaseRecord): Promise<void> {
  const { properties } = step;
  await readValues(step, { ...properties, CustomValueYaml: undefined });
  if (properties.Patches)
    await (await import('../../../helm/post-render/patches.ts')).readPatches(step, properties.Patches);
  hideSensitiveValues(config, step.redactor);
}
