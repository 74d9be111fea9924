// One operation on one resource, with its events.
import { messageOf } from '../../lambdas/runtime/errors.ts';
import { skippedProvider } from './providers/skipped.ts';
import type { DesiredResource, Provider, ProviderResult, Resource, StackContext } from './types.ts';

const CLEAN_UP_TRIES = 3;

export interface Operated {
  /** Absent when a Create failed before it made anything. */
  resource?: Resource;
  /** It starts with the logical id. */
  failure?: string;
}

export async function operate(
  stack: StackContext,
  verb: 'CREATE' | 'UPDATE' | 'DELETE',
  subject: DesiredResource & Partial<Resource>,
  work: (provider: Provider) => Promise<ProviderResult>,
): Promise<Operated> {
  const { definition } = subject;
  const provider = stack.account.providerOf(subject);
  const isSkipped = provider === skippedProvider;
  if (!isSkipped) stack.announce(definition, `${verb}_IN_PROGRESS`, undefined, subject.physicalId);
  const result = await (async () => work(provider))().catch((error): ProviderResult => ({ failure: messageOf(error) }));
  const {
    failure,
    physicalId = subject.physicalId,
    attributes = subject.attributes ?? {},
    noEcho = subject.noEcho,
  } = result;
  const status = `${verb}_${failure ? 'FAILED' : 'COMPLETE'}`;
  if (isSkipped)
    stack.announce(definition, `${verb}_SKIPPED`, verb === 'CREATE' ? 'Not made in the sandbox' : undefined);
  else stack.announce(definition, status, failure, physicalId);
  return {
    resource: physicalId === undefined ? undefined : { ...subject, physicalId, attributes, noEcho, status },
    failure: failure && `${definition.logicalId}${provider.nested ? ' > ' : ': '}${failure}`,
  };
}

/** Gives the failure, if there is one. */
export async function remove(
  stack: StackContext,
  resource: Resource,
  policy: string,
  isCreateRollback: boolean,
): Promise<string | undefined> {
  if (policy === 'Retain' || (policy === 'RetainExceptOnCreate' && !isCreateRollback)) {
    stack.retained.push(...(stack.account.providerOf(resource).nested?.contents(resource) ?? [resource]));
    stack.announce(resource.definition, 'DELETE_SKIPPED', 'Retained by its policy', resource.physicalId);
    return undefined;
  }
  if (resource.properties.OnDelete === 'Retain') stack.retained.push(resource);
  return (await operate(stack, 'DELETE', resource, (provider) => provider.delete(resource, isCreateRollback))).failure;
}

/** In the clean-up phase a resource that cannot be deleted is dropped, and the stack still succeeds. */
export async function discard(
  stack: StackContext,
  resource: Resource,
  policy: string,
  isCreateRollback: boolean,
): Promise<void> {
  for (let tries = 0; tries < CLEAN_UP_TRIES; tries++) {
    if (!(await remove(stack, resource, policy, isCreateRollback))) return;
  }
  stack.account.options.onWarning?.(
    `${resource.definition.logicalId} could not be deleted, and is no longer in the stack`,
  );
}
