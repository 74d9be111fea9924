// Keeps a heavy manifest within the worker's memory. Work on one object makes several passing copies of it.
import { MIB } from '../../contract/limits.ts';
import { PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { Desired } from './desired.ts';

/** What a parsed value takes beside its text. */
const BYTES_PER_VALUE = 100;
const MOST_BYTES_IN_FLIGHT = 8 * MIB;

/** Roughly the bytes that it takes in memory. */
export function weightOf(value: unknown): number {
  if (typeof value === 'string') return BYTES_PER_VALUE + value.length;
  let weight = BYTES_PER_VALUE;
  if (typeof value === 'object' && value !== null) for (const item of Object.values(value)) weight += weightOf(item);
  return weight;
}

/** How many of these to work on at once. */
export function concurrencyFor(objects: Desired[]): number {
  const heaviest = objects.reduce((most, { body }) => Math.max(most, weightOf(body)), 1);
  return Math.max(1, Math.min(PARALLEL_CALLS, Math.floor(MOST_BYTES_IN_FLIGHT / heaviest)));
}
