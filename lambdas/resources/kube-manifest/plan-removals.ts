import type { ObjectChange } from '../../contract/plan.ts';
import { planRemoval } from '../../state/deletion/plan.ts';
import { leaving, removerOf } from '../../state/deletion/remover.ts';
import { droppedFrom } from '../../state/journal/journal.ts';
import { holdingOf, termsOf } from '../lifecycle/context.ts';
import type { Desired } from './desired.ts';
import type { KnownGeneration, ManifestContext } from './ownership.ts';

/** What would become of the generation's objects that are no longer desired. */
export function removals(
  context: ManifestContext,
  generation: KnownGeneration,
  desired: Desired[] = [],
): Promise<ObjectChange[]> {
  const remover = removerOf(holdingOf(context, generation), termsOf(context));
  return planRemoval(context.client, leaving(droppedFrom(generation.objects, desired), remover));
}
