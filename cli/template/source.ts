import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';

export const FUNCTIONS = new Set([
  'Ref',
  'Condition',
  ...'And Base64 Cidr Equals FindInMap GetAtt GetAZs GetStackOutput If ImportValue Join Length Not Or Select Split Sub ToJsonString Transform'
    .split(' ')
    .map((name) => `Fn::${name}`),
]);

/** `Rules` has these beside `Ref` and the functions of conditions. */
export const RULE_FUNCTIONS = new Set(
  'Contains EachMemberEquals EachMemberIn RefAll ValueOf ValueOfAll'.split(' ').map((name) => `Fn::${name}`),
);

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
  /** The lines on which a block of text opens with `|`. Each line of such a text is a line of the file. */
  readonly blockLines = new Set<number>();
  readonly #lines = new WeakMap<object, Map<string, number>>();
  readonly #spellings = new Map<string, string>();

  constructor(name: string) {
    this.name = name;
  }

  set(object: JsonObject, key: string, value: Json, line: number | undefined): void {
    // Plain assignment would lose a key named __proto__.
    if (key !== '__proto__') object[key] = value;
    else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
    if (line) this.#lines.set(object, (this.#lines.get(object) ?? new Map()).set(key, line));
  }

  /** The same keys on the same lines, with other values. */
  copy(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
    const copy: JsonObject = {};
    for (const [key, value] of Object.entries(object))
      this.set(copy, key, change(value ?? '', key), this.lineOf(object, key));
    return copy;
  }

  /** Of a key, or of the map's first key. */
  lineOf(object: unknown, key = ''): number | undefined {
    const lines = isJsonObject(object) ? this.#lines.get(object) : undefined;
    return lines?.get(key) ?? lines?.values().next().value;
  }

  noteSpelling(line: number, key: string, text: string): void {
    this.#spellings.set(`${line} ${key}`, text);
  }

  /** How a key's value was written, if that is not what it is read as: `1.10` without quotes is 1.1. */
  spellingOf(object: JsonObject, key: string): string | undefined {
    return this.#spellings.get(`${this.lineOf(object, key)} ${key}`);
  }

  /** The file's line for a line of the block that opens at a key, or under it in `Fn::Sub`. */
  lineInBlock(keyLine: number, lineInText: number): number | undefined {
    const opening = [keyLine, keyLine + 1, keyLine + 2].find((line) => this.blockLines.has(line));
    return opening && opening + lineInText;
  }

  /** `file:line`. */
  locate(object: unknown, key?: string): string {
    const line = this.lineOf(object, key);
    return line ? `${this.name}:${line}` : this.name;
  }

  failure(problem: string, object: unknown, key?: string): Failure {
    return new Failure(`${this.locate(object, key)}: ${problem}`);
  }
}
