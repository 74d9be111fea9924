// For the types that do their work on Delete. CloudFormation also sends a Delete when a logical id is renamed, when a
// resource is replaced and when an update rolls back, and none of those may empty a bucket or take a cluster offline.
import { physicalIdsOf, stackStatus } from '../aws/stacks.ts';
import { digest } from '../runtime/digest.ts';
import type { Applied, Step } from '../runtime/resource.ts';

const ID_PREFIX = 'cfn-kube-teardown-';

/** Create and Update. The id never changes, since a new one would bring a Delete for the old properties. */
export async function awaitTeardown({ request }: Step): Promise<Applied> {
  return { physicalId: request.PhysicalResourceId ?? ID_PREFIX + digest([request.StackId, request.LogicalResourceId]) };
}

/** Whether this Delete is the end of `target`, the name of a bucket or a cluster. */
export async function isTeardown(step: Step, target: string): Promise<boolean> {
  const reason = await reasonToSpare(step, target);
  if (reason) step.log.warn(`Removed nothing of ${target}: ${reason}`);
  return !reason;
}

async function reasonToSpare(step: Step, target: string): Promise<string | undefined> {
  const { PhysicalResourceId, StackId } = step.request;
  if (!PhysicalResourceId?.startsWith(ID_PREFIX)) return 'this resource was never created';
  const status = await stackStatus(step, StackId);
  if (status?.startsWith('UPDATE_') && status.endsWith('_IN_PROGRESS'))
    return 'the stack is being updated, not deleted';
  if (status === 'ROLLBACK_IN_PROGRESS' && !(await physicalIdsOf(step, StackId)).includes(target)) {
    return 'the stack that is rolling back did not make it';
  }
  return undefined;
}
