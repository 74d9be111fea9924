// One operation on one resource, with its events.
import { messageOf } from '../../lambdas/runtime/errors.ts';
import { skippedProvider } from './providers/skipped.ts';
import type { Stack } from './stack.ts';
import type { Outcome, Provider, Resource, Wanted } from './types.ts';

const CLEAN_UP_TRIES = 3;

export interface Operated {
  /** Absent when a Create failed before it made anything. */
  resource?: Resource;
  /** It starts with the logical id. */
  failure?: string;
}

export async function operate(
  stack: Stack,
  verb: 'CREATE' | 'UPDATE' | 'DELETE',
  subject: Wanted & Partial<Resource>,
  work: (provider: Provider) => Promise<Outcome>,
): Promise<Operated> {
  const { definition } = subject;
  const provider = stack.account.providerOf(subject);
  const isSkipped = provider === skippedProvider;
  if (!isSkipped) stack.announce(definition, `${verb}_IN_PROGRESS`, undefined, subject.physicalId);
  const outcome = await (async () => work(provider))().catch((error): Outcome => ({ failure: messageOf(error) }));
  const {
    failure,
    physicalId = subject.physicalId,
    attributes = subject.attributes ?? {},
    noEcho = subject.noEcho,
  } = outcome;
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
  stack: Stack,
  resource: Resource,
  policy: string,
  isCreateRollback: boolean,
): Promise<string | undefined> {
  if (policy === 'Retain' || (policy === 'RetainExceptOnCreate' && !isCreateRollback)) {
    stack.retained.push(...withContents(stack, resource));
    stack.announce(resource.definition, 'DELETE_SKIPPED', 'Retained by its policy', resource.physicalId);
    return undefined;
  }
  if (resource.properties.OnDelete === 'Retain') stack.retained.push(resource);
  return (await operate(stack, 'DELETE', resource, (provider) => provider.delete(resource, isCreateRollback))).failure;
}

/** In the clean-up phase a resource that cannot be deleted is dropped, and the stack still succeeds. */
export async function discard(
  stack: Stack,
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

function withContents(stack: Stack, resource: Resource): Resource[] {
  const child = stack.account.providerOf(resource).nested && stack.account.find(resource.physicalId);
  return child ? [...child.resources.values()].flatMap((inner) => withContents(child, inner)) : [resource];
}
