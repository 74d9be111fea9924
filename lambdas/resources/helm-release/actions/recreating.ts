import type { RunResult } from '../../../helm/actions/run.ts';
import type { KubeObject } from '../../../kube/object.ts';
import { Failure } from '../../../runtime/errors.ts';
import { clearAfterRefusal, clearForRecreation } from '../objects/recreate.ts';
import type { Operation } from '../operation.ts';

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
