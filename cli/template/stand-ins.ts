// Values that stand for one that cannot be had: in a diff it is not known yet, and under `try` its resource is skipped.
import { createHash } from 'node:crypto';
import { canonicalJson, type Json, mapStrings, stringsIn } from '../../lambdas/contract/json.ts';
import { UNKNOWN_VALUE } from '../../lambdas/contract/plan.ts';

/** Starts the digits of a made-up id, such as `subnet-0facade...`, where the word placeholder would not fit. */
export const HEX_MARK = '0facade';

const STAND_IN = new RegExp(`${UNKNOWN_VALUE}|placeholder-|${HEX_MARK}|${HEX_MARK.toUpperCase()}`);
const ORIGIN_MARK = new RegExp(`(?<=${UNKNOWN_VALUE})~[0-9a-f]{12}`, 'g');

/** Two unknown values are equal when they have one origin, which is how an unchanged resource is recognised. */
export function unknownValue(...origin: Json[]): string {
  return `${UNKNOWN_VALUE}~${createHash('sha256').update(canonicalJson(origin)).digest('hex').slice(0, 12)}`;
}

export function withoutOrigins<T extends Json>(value: T): T {
  return mapStrings(value, (text) => text.replace(ORIGIN_MARK, '')) as T;
}

export function holdsUnknown(value: unknown): boolean {
  return [...stringsIn(value)].some((text) => text.includes(UNKNOWN_VALUE));
}

/** Valid as a Kubernetes name or label, where most of them end up. */
export function placeholder(...names: string[]): string {
  const words = names
    .join('-')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  return `placeholder-${words}`.slice(0, 63).replace(/-$/, '');
}

export function holdsStandIn(value: unknown): boolean {
  return [...stringsIn(value)].some((text) => STAND_IN.test(text));
}
