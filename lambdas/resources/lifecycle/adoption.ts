import { Failure } from '../../runtime/errors.ts';
import type { Context, Opened } from './context.ts';

const MOST_NAMED = 5;

/** For `Adopt: Required`. What this request has itself removed, or a rollback must bring back, is not missing. */
export function requireAdoptable({ inventory }: Context<unknown>, missing: string[]): void {
  if (missing.length === 0 || inventory.hasBegun || inventory.classification.direction !== 'forward') return;
  throw new Failure(
    `${someOf(missing)} ${missing.length > 1 ? 'do' : 'does'} not exist, and Adopt is ` +
      'Required, so nothing was written. Check the name and the namespace, or set Adopt: true to create what is missing',
  );
}

/** An Update in place of what this cluster has no record of: it was adopted long ago, and the cluster is a new one. */
export function hasLostInventory(
  { step, inventory, former }: Context<unknown> & Pick<Opened<unknown>, 'former'>,
  id: string,
): boolean {
  return step.request.PhysicalResourceId === id && !inventory.named && !former?.named;
}

export function someOf(labels: string[]): string {
  const more = labels.length > MOST_NAMED ? ` and ${labels.length - MOST_NAMED} more` : '';
  return labels.slice(0, MOST_NAMED).join(', ') + more;
}
