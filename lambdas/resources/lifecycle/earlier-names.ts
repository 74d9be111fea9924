// Generated names come from the stack's name. A nested stack that is made again has a new one, and would not find what
// it kept. So it goes on with the names of the stack that kept something.
import { onStatus } from '../../kube/client/api-failure.ts';
import type { Collection, KubeObject } from '../../kube/object.ts';
import { ownershipOf } from '../../state/claims.ts';
import { isSuccessor } from '../../state/lineage.ts';
import type { Context } from './context.ts';

/** The id of the stack to name things after, if it is not this one. `where` is where kept things would be. */
export async function stackToNameAfter(context: Context<unknown>, where: Collection[]): Promise<string | undefined> {
  const { step, client, inventory } = context;
  const { RequestType, StackId, LogicalResourceId } = step.request;
  if (RequestType !== 'Create' || inventory.generations.length > 0) return inventory.generations[0]?.data?.namedAfter;
  const wasKeptHere = (object: KubeObject): boolean => {
    const kept = ownershipOf(object)?.kept;
    if (kept?.resource !== LogicalResourceId || kept.stack === StackId) return false;
    return isSuccessor(StackId, kept.stack, step.stack.isNested !== false);
  };
  const lists = where.map((collection) =>
    client.list(collection, { metadataOnly: true, keep: wasKeptHere }).catch(onStatus([403], [])),
  );
  const age = ({ metadata }: KubeObject): string => metadata.creationTimestamp ?? '';
  const [newest] = (await Promise.all(lists)).flat().sort((a, b) => age(b).localeCompare(age(a)));
  const kept = newest && ownershipOf(newest)?.kept;
  return kept?.namedAfter ?? kept?.stack;
}
