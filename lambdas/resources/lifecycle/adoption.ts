import { Failure } from '../../runtime/errors.ts';
import type { Context } from './inventoried.ts';

const MOST_NAMED = 5;

/** For `Adopt: Required`. What this request has itself removed, or a rollback must bring back, is not missing. */
export function requireAdoptable({ inventory }: Context<unknown>, missing: string[]): void {
  if (missing.length === 0 || inventory.hasBegun || inventory.direction() !== 'forward') return;
  const more = missing.length > MOST_NAMED ? ` and ${missing.length - MOST_NAMED} more` : '';
  throw new Failure(
    `${missing.slice(0, MOST_NAMED).join(', ')}${more} ${missing.length > 1 ? 'do' : 'does'} not exist, and Adopt is ` +
      'Required, so nothing was written. Check the name and the namespace, or set Adopt: true to create what is missing',
  );
}
