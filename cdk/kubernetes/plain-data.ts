// A user's manifest, patch or values as JSON's own types, whichever language they were written in.
import { Duration, Size, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { isJsonObject } from '../../lambdas/contract/json.ts';
import { mistake } from '../mistake.ts';
import { ExactInteger } from './exact-integer.ts';

/** A copy of `value` with its tokens left in it. It refuses what would not reach the cluster as it was written. */
export function plainData(scope: IConstruct, path: string, value: unknown, holders: unknown[] = []): unknown {
  if (Token.isUnresolved(value)) return value;
  if (value instanceof ExactInteger) return BigInt(value.digits);
  if (holders.includes(value)) throw mistake(scope, `${path} contains itself`);
  if (isLost(value)) {
    throw mistake(scope, `${path} cannot be written as JSON. Use text, a number, a list or a plain object`);
  }
  if (mayBeRounded(value)) {
    throw mistake(scope, `${path} is too large to pass through jsii unchanged. Give its digits to ExactInteger`);
  }
  if (typeof value !== 'object' || value === null) return value;
  const inner = (at: string, item: unknown): unknown => plainData(scope, at, item, [...holders, value]);
  // Such as a date, or the CDK's JsonNull.
  if ('toJSON' in value && typeof value.toJSON === 'function') return inner(path, value.toJSON());
  if (Array.isArray(value)) return value.map((item, index) => inner(`${path}.${index}`, item));
  const entries = Object.entries(value);
  // Java's Map.of has another order in every run, which would update the resource in every deployment.
  if (process.env.JSII_AGENT?.startsWith('Java')) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, item]) => [key, inner(`${path}.${key}`, item)]));
}

/** JSON.stringify would quietly turn these into `null`, `{}` or their private fields. */
function isLost(value: unknown): boolean {
  return (
    (typeof value === 'number' && !Number.isFinite(value)) ||
    typeof value === 'function' ||
    [Map, Set, Promise, RegExp, Duration, Size].some((type) => value instanceof type) ||
    ArrayBuffer.isView(value) ||
    (isJsonObject(value) && typeof (value.node as { findAll?: unknown } | undefined)?.findAll === 'function')
  );
}

/** jsii reads another language's 64-bit integer as a double. Its runtimes set this variable. */
function mayBeRounded(value: unknown): boolean {
  const size = typeof value === 'number' && process.env.JSII_AGENT ? Math.abs(value) : 0;
  return size > Number.MAX_SAFE_INTEGER && size <= 2 ** 64;
}
