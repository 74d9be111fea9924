// What an Update has dropped and has not been pruned yet, for `status` and `drift`.
import type { ObjectChange } from '../../contract/plan.ts';
import type { ResourceReport } from '../../contract/status.ts';
import { labelOf } from '../../kube/object.ts';
import type { Generation } from '../inventory-record.ts';

export function pendingIn(generations: Generation[]): ResourceReport['pending'] {
  const objects = generations.flatMap((generation) => generation.objects.filter(({ dropped }) => dropped)).map(labelOf);
  const failure = generations.find(({ pending }) => pending?.failure)?.pending?.failure;
  return objects.length > 0 ? { objects, failure } : undefined;
}

export function pendingAsDrift(generations: Generation[]): ObjectChange[] {
  const { objects = [], failure } = pendingIn(generations) ?? {};
  const note = failure ? `pruning has failed: ${failure}` : 'it was dropped, and its pruning is pending';
  return objects.map((object) => ({ object, action: 'change', note, fields: [] }));
}
