// For the types that do their work on Delete. CloudFormation also sends a Delete when a logical id is renamed, when a
// resource is replaced and when an update rolls back, and none of those may empty a bucket or take a cluster offline.
import { describeStack, isDenied, isRollingBack, isUndoingCreation, physicalIdsOf } from '../aws/stacks.ts';
import { digest } from '../runtime/digest.ts';
import { orElse } from '../runtime/errors.ts';
import type { Applied, Step } from '../runtime/resource.ts';

const ID_PREFIX = 'cfn-kube-teardown-';
const STACK_ARN = /^arn:[\w-]+:cloudformation:[^/]*:stack\//;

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
  try {
    return await reasonInStatus(step, target);
  } catch (error) {
    // Even in a rollback, what this stack made goes with it.
    if (isDenied(error) && (await madeBy(step, StackId, target).catch(orElse(false)))) return undefined;
    throw error;
  }
}

async function reasonInStatus(step: Step, target: string): Promise<string | undefined> {
  const { StackId } = step.request;
  const own = await describeStack(step, StackId);
  if (!own) return undefined;
  if (/^UPDATE_.*_IN_PROGRESS$/.test(own.StackStatus ?? '')) return 'the stack is being updated, not deleted';
  // A parent rolls back by deleting its nested stack, whose own status then looks like any deletion.
  const root = (own.RootId && (await describeStack(step, own.RootId))) || own;
  if (![own, root].some(isRollingBack) || (await madeBy(step, StackId, target))) return undefined;
  // All that is in a root stack whose creation failed is new, whichever of its stacks made it.
  const isNew = own.RootId && isUndoingCreation(root) && (await madeBy(step, own.RootId, target).catch(ifDenied));
  return isNew ? undefined : 'the stack that is rolling back did not make it';
}

/** Whether the stack, or one nested in it, has `target` among its resources. */
async function madeBy(step: Step, stackId: string, target: string): Promise<boolean> {
  const ids = await physicalIdsOf(step, stackId);
  if (ids.includes(target)) return true;
  for (const nested of ids.filter((id) => STACK_ARN.test(id) && id !== stackId)) {
    if (await madeBy(step, nested, target).catch(ifDenied)) return true;
  }
  return false;
}

function ifDenied(error: unknown): false {
  if (isDenied(error)) return false;
  throw error;
}
