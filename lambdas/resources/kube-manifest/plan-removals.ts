import type { ObjectChange } from '../../contract/plan.ts';
import { planRemoval } from '../../state/deletion/plan.ts';
import type { Desired } from './desired.ts';
import { type KnownGeneration, type ManifestContext, removerOf } from './ownership.ts';
import { droppedFrom } from './remove.ts';

/** What would become of the generation's objects that are no longer desired. */
export function removals(
  context: ManifestContext,
  generation: KnownGeneration,
  desired: Desired[] = [],
): Promise<ObjectChange[]> {
  const remover = removerOf(context, context.inventory.claimant(generation), { hasFailed: false });
  return planRemoval(context.client, droppedFrom(generation, desired), remover);
}
