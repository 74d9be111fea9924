import type { KubeObject } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { clearAfterRefusal, clearForRecreation } from '../objects/recreate.ts';
import type { Operation } from '../release/release.ts';
import type { RunResult } from './run.ts';

/** One run of Helm under `Recreate`. `objects` are what it is about to apply. */
export async function recreating(
  operation: Operation,
  objects: KubeObject[],
  run: () => Promise<RunResult>,
): Promise<RunResult> {
  await clearForRecreation(operation, objects);
  return run().catch(async (error): Promise<RunResult> => {
    if (error instanceof Failure && (await clearAfterRefusal(operation, objects, error.message))) return 'interrupted';
    throw error;
  });
}

/** What an Update recreated, only recreating can bring back, so either side's `Recreate` allows it. */
export function recreatesOnRollback({ step }: Operation): boolean {
  return step.properties.Recreate || step.oldProperties?.Recreate === true;
}
