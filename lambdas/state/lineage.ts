// Whether a stack is an earlier one made again, and so may take back what that one kept.
import { looksNested, stackLineage } from '../contract/request.ts';

/** CloudFormation names a nested stack `<parent>-<logical id>-<random>`, and the parent may be nested itself. */
const RANDOM_PART = /(?<=.-[A-Za-z0-9]+)-[A-Z0-9]{12,13}(?=-|$)/g;

/** A top-level stack may have such a name too, which only CloudFormation can tell: hence `mayBeNested`. */
export function isSuccessor(stackId: string, earlierId: string, mayBeNested: boolean): boolean {
  if (stackLineage(stackId) === stackLineage(earlierId)) return true;
  const [now, before] = [stackId, earlierId].map((id) => stackLineage(id).replace(RANDOM_PART, ''));
  return now === before && looksNested(stackId) && looksNested(earlierId) && mayBeNested;
}
