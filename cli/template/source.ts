import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';

export const FUNCTIONS = new Set([
  'Ref',
  'Condition',
  ...'And Base64 Cidr Equals FindInMap GetAtt GetAZs GetStackOutput If ImportValue Join Length Not Or Select Split Sub ToJsonString Transform'
    .split(' ')
    .map((name) => `Fn::${name}`),
]);

/** The function that a value calls, if it is a call. `Condition` is one only among conditions, so it is not seen here. */
export function callOf(value: Json | undefined): [name: string, argument: Json] | undefined {
  if (!isJsonObject(value)) return undefined;
  const [name, ...others] = Object.keys(value);
  if (others.length > 0 || !(name === 'Ref' || name?.startsWith('Fn::'))) return undefined;
  return [name, value[name] ?? null];
}

/** Knows on which line each key of a template was written. */
export class Source {
  readonly name: string;
  readonly #lines = new WeakMap<object, Map<string, number>>();

  constructor(name: string) {
    this.name = name;
  }

  record(object: object, key: string, line: number): void {
    this.#lines.set(object, (this.#lines.get(object) ?? new Map()).set(key, line));
  }

  /** `file:line` of a key, or of the map's first key. */
  locate(object: unknown, key = ''): string {
    const lines = isJsonObject(object) ? this.#lines.get(object) : undefined;
    const line = lines?.get(key) ?? lines?.values().next().value;
    return line ? `${this.name}:${line}` : this.name;
  }

  failure(problem: string, object: unknown, key?: string): Failure {
    return new Failure(`${this.locate(object, key)}: ${problem}`);
  }
}
