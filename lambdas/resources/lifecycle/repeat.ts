// A copy of a forward request that has ended gets the same answer. To deploy again would overwrite what came since.
import { digest } from '../../runtime/digest.ts';
import { Failure } from '../../runtime/errors.ts';
import type { InventoriedType, Opened, Stateful } from './context.ts';
import type { Phases } from './phases.ts';
import { joinQueue } from './pruning.ts';

/** Undefined while the request has work to do. */
export function repeatPhases<P extends Stateful>(opened: Opened<P>, type: InventoriedType<P>): Phases | undefined {
  const { step, inventory } = opened;
  const { settled, failure, journal } = inventory.record.current ?? {};
  if (!inventory.hasBegun || !settled) return undefined;
  const inputs = digest(step.request.ResourceProperties);
  const own = inventory.generations.find(({ token, data }) =>
    journal ? token === journal.generation : data?.inputs === inputs,
  );
  if (!own || (failure === undefined && own.data?.inputs !== inputs)) return undefined;
  return {
    record: inventory.record,
    begin: async () => step.fixId(own.id),
    work: () => (failure === undefined ? type.answer(opened, own, undefined) : Promise.reject(new Failure(failure))),
    cleanUp: async () => {},
    // The first copy may have died before it had a follower.
    commit: () => joinQueue(opened, own.pending),
    retract: async () => {},
  };
}
