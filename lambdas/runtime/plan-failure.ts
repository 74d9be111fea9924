// What a plan's failure says about the deployment, as data, so that the command need not read the message.
import type { PlanFailure } from '../contract/plan.ts';
import { isFinal } from './errors.ts';

/** Rights and objects that are lacking now may come earlier in the same deployment. */
const MAY_CHANGE = [401, 403, 404];

/** Whether the request itself was refused, rather than something that it needs being out of reach. */
export function isRefusal(error: unknown): boolean {
  if (!isFinal(error)) return false;
  if ('status' in error && MAY_CHANGE.includes(Number(error.status))) return false;
  return error.cause === undefined || isRefusal(error.cause);
}

/** The API server and Helm name a missing namespace, or the group of an unknown kind, only in their text. */
export function missingIn(reason: string): NonNullable<PlanFailure['missing']> {
  const found = (pattern: RegExp): string[] => [...new Set([...reason.matchAll(pattern)].map(([, name = '']) => name))];
  return {
    namespaces: found(/"([a-z0-9-]{1,63})" not found/g),
    groups: found(/(?<![\w.-])([a-z0-9-]+\.[a-z0-9.-]+)\/v\d/g),
  };
}
