// `Recreate`: deleting an object in order to make it again is a deletion like any other.
import type { DeletionPolicy } from '../../contract/common.ts';
import { hasStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient, WriteOptions } from '../../kube/client/client.ts';
import type { KubeObject } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Cascade } from './cascade.ts';
import { type Deletion, decideDeletion, type Keep } from './decide.ts';
import { isMarkedRetain, policyOf } from './policy.ts';

export interface Recreation {
  live: KubeObject;
  wanted: KubeObject;
  policy: DeletionPolicy;
  /** Starts the message, such as `Job/shop/x: spec.template is immutable`. */
  problem: string;
  /** It is someone else's until this request has succeeded. */
  isAdopting?: boolean;
}

/** Fails if the object must stay. It writes nothing. */
export async function decideRecreation(cascade: Cascade, recreation: Recreation): Promise<Deletion> {
  const { live, wanted, problem, isAdopting } = recreation;
  const policy = isMarkedRetain(live) ? 'Retain' : policyOf(wanted, recreation.policy);
  let decision: Keep | Deletion;
  if (policy === 'Retain') decision = { action: 'keep', why: 'OnDelete is Retain' };
  else if (isAdopting && policy === 'Protect') decision = { action: 'keep', why: 'a rollback could not give it back' };
  else decision = await decideDeletion(cascade, live, { policy });
  if (decision.action === 'delete') return decision;
  throw new Failure(
    `${problem}, and Recreate will not delete it because ${decision.why}. ` +
      `Give it a new name${policy === 'Protect' ? ', or set OnDelete: Delete in place of Protect' : ''}`,
  );
}

/** The server validates before it looks for the name, so this proves a new object good while the old one is still there. */
export async function assertCreatable(
  client: KubeClient,
  object: KubeObject,
  options: WriteOptions = {},
): Promise<void> {
  await client.create(object, { ...options, dryRun: true }).catch((error) => {
    if (!hasStatus(error, 409) && !/already allocated|exceeded quota/.test(error.message)) throw error;
  });
}
