// For the types that do their work on Delete. CloudFormation also sends a Delete when a logical id is renamed, when a
// resource is replaced and when an update rolls back, and none of those may empty a bucket or take a cluster offline.
import { type Described, isUndoingCreation, phaseOf } from '../aws/stack-state.ts';
import { describeStack, isDenied, resourcesOf } from '../aws/stacks.ts';
import { digest } from '../runtime/digest.ts';
import { orElse } from '../runtime/errors.ts';
import type { Applied, Step } from '../runtime/resource.ts';

const ID_PREFIX = 'cfn-kube-teardown-';

/** A bucket or a cluster. The name alone is not enough: a bucket policy has its bucket's name for an id. */
export interface Target {
  name: string;
  /** The resource types that make such a thing. */
  type: RegExp;
}

/** Create and Update. The id never changes, since a new one would bring a Delete for the old properties. */
export async function awaitTeardown({ request }: Step): Promise<Applied> {
  return { physicalId: request.PhysicalResourceId ?? ID_PREFIX + digest([request.StackId, request.LogicalResourceId]) };
}

/** Whether this Delete is the end of `target`. */
export async function isTeardown(step: Step, target: Target): Promise<boolean> {
  const reason = await reasonToSpare(step, target);
  if (reason) step.log.warn(`Removed nothing of ${target.name}: ${reason}`);
  return !reason;
}

async function reasonToSpare(step: Step, target: Target): Promise<string | undefined> {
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

async function reasonInStatus(step: Step, target: Target): Promise<string | undefined> {
  const { StackId } = step.request;
  const own = await describeStack(step, StackId);
  if (!own) return undefined;
  if (isUpdating(own)) return 'the stack is being updated, not deleted';
  // A parent rolls back by deleting its nested stack, whose own status then looks like any deletion.
  const root = (own.RootId && (await describeStack(step, own.RootId))) || own;
  if (![own, root].some((stack) => phaseOf(stack) === 'rollback')) {
    // The parent has renamed or removed this nested stack.
    const isElsewhere =
      isUpdating(root) &&
      !(await madeBy(step, StackId, target).catch(ifDenied)) &&
      (await madeBy(step, root.StackId ?? '', target).catch(ifDenied));
    return isElsewhere ? 'it belongs to a stack that is being updated, not deleted' : undefined;
  }
  if (await madeBy(step, StackId, target)) return undefined;
  // All that is in a root stack whose creation failed is new, whichever of its stacks made it.
  const isNew = own.RootId && isUndoingCreation(root) && (await madeBy(step, own.RootId, target).catch(ifDenied));
  return isNew ? undefined : 'the stack that is rolling back did not make it';
}

/** Whether the stack, or one nested in it, has `target` among its resources. */
async function madeBy(step: Step, stackId: string, target: Target): Promise<boolean> {
  const resources = await resourcesOf(step, stackId);
  const idsOf = (type: RegExp): string[] =>
    resources.flatMap(({ ResourceType = '', PhysicalResourceId: id }) => (id && type.test(ResourceType) ? id : []));
  if (idsOf(target.type).includes(target.name)) return true;
  for (const nested of idsOf(/^AWS::CloudFormation::Stack$/)) {
    if (await madeBy(step, nested, target).catch(ifDenied)) return true;
  }
  return false;
}

/** Any state but those in which a stack goes away: its deletion, and the rollback of its creation. */
function isUpdating({ StackStatus = '' }: Described): boolean {
  return !/^(DELETE|ROLLBACK)_/.test(StackStatus);
}

function ifDenied(error: unknown): false {
  if (isDenied(error)) return false;
  throw error;
}
