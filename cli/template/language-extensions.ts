// The transform AWS::LanguageExtensions: it unrolls Fn::ForEach, and works out names that are written as functions.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import type { Parsed } from './parse.ts';
import { callsIn, referencesIn } from './references.ts';
import { callOf, type Source } from './source.ts';
import { unknownValue } from './stand-ins.ts';

export const LANGUAGE_EXTENSIONS = 'AWS::LanguageExtensions';
export const NEEDS_TRANSFORM = `needs "Transform: ${LANGUAGE_EXTENSIONS}" at the top of the template`;

const SECTIONS = ['Conditions', 'Resources', 'Outputs'];
const IDENTIFIER = /([$&])\{([^{}]*)\}/g;
/** Stands for the items of a collection that is not known yet. */
const SAMPLE_ITEM = 'item';
/** More than the 1 MB of a template can hold. Loops inside loops get there quickly. */
const MOST_VALUES = 500_000;

/** Each loop's identifier, with its current item. */
type Scope = ReadonlyMap<string, string>;

export interface Expanded extends Parsed {
  /** What a collection or a name refers to. Set only if there was no way to evaluate it, so that a sample stands in. */
  awaits?: string[];
}

export function isLoop(key: string): boolean {
  return key.startsWith('Fn::ForEach');
}

export function hasLanguageExtensions(body: Json): boolean {
  return isJsonObject(body) && [body.Transform].flat().includes(LANGUAGE_EXTENSIONS);
}

/** What is wrong with a loop that is still there after `expand`. */
export function loopProblem(body: Json): string {
  return hasLanguageExtensions(body) ? `works only in ${SECTIONS.join(', ')}` : NEEDS_TRANSFORM;
}

export function expand(parsed: Parsed, evaluate?: (expression: Json) => Json | undefined): Expanded {
  const { body, source } = parsed;
  if (!isJsonObject(body) || !hasLanguageExtensions(body)) return parsed;
  const expansion = new Expansion(source, evaluate);
  const expanded = source.copy(body, (value, key) => (SECTIONS.includes(key) ? expansion.of(value, new Map()) : value));
  return { body: expanded, source, warnings: [...parsed.warnings, ...expansion.warnings], awaits: expansion.awaits };
}

class Expansion {
  readonly warnings = new Set<string>();
  awaits: string[] | undefined;
  readonly #source: Source;
  readonly #evaluate: ((expression: Json) => Json | undefined) | undefined;
  #values = 0;

  constructor(source: Source, evaluate?: (expression: Json) => Json | undefined) {
    this.#source = source;
    this.#evaluate = evaluate;
  }

  of(value: Json | undefined, scope: Scope): Json {
    if (++this.#values > MOST_VALUES) {
      throw this.#source.failure("Fn::ForEach makes the template larger than CloudFormation's limit of 1 MB", value);
    }
    if (Array.isArray(value)) return value.map((item) => this.of(item, scope));
    if (!isJsonObject(value)) return value ?? '';
    const [name, argument] = callOf(value) ?? [];
    if (name && !isLoop(name)) return this.#call(value, name, this.of(argument, scope), scope);
    const expanded: JsonObject = {};
    this.#fill(expanded, value, scope);
    return expanded;
  }

  #fill(target: JsonObject, map: JsonObject, scope: Scope): void {
    for (const [key, value] of Object.entries(map)) {
      if (isLoop(key)) {
        this.#unroll(target, map, key, scope);
        continue;
      }
      const name = substituted(key, scope);
      if (Object.hasOwn(target, name)) throw this.#source.failure(`Fn::ForEach gives ${name} twice`, map, key);
      if (typeof value === 'string' && substituted(value, scope) !== value) {
        this.warnings.add(`${this.#source.locate(map, key)}: in a value, a loop's identifier needs Fn::Sub or Ref`);
      }
      this.#source.set(target, name, this.of(value, scope), this.#source.lineOf(map, key));
    }
  }

  #unroll(target: JsonObject, map: JsonObject, key: string, scope: Scope): void {
    const loop = map[key];
    const [identifier, collection, fragment, ...extra] = Array.isArray(loop) ? loop : [];
    const refuse = (problem: string): Error => this.#source.failure(`${key} ${problem}`, map, key);
    if (!/^Fn::ForEach::[A-Za-z0-9]+$/.test(key)) throw refuse('needs a name of letters and digits: Fn::ForEach::Apps');
    if (typeof identifier !== 'string' || !isJsonObject(fragment) || extra.length > 0) {
      throw refuse('takes [identifier, collection, map to repeat]');
    }
    const items = this.#decided(this.of(collection, scope), [SAMPLE_ITEM]);
    if (!Array.isArray(items) || items.some((item) => typeof item === 'object')) {
      throw refuse('needs a list of text as its collection');
    }
    for (const item of items) {
      this.of(item, scope); // counts the round, though its fragment may be empty
      this.#fill(target, fragment, new Map([...scope, [identifier, String(item)]]));
    }
  }

  #call(call: JsonObject, name: string, argument: Json, scope: Scope): Json {
    const calling = (given: Json): Json => this.#source.copy(call, () => given);
    const [first = '', ...rest] = Array.isArray(argument) ? argument : [argument];
    const withFirst = (given: Json): Json => calling(Array.isArray(argument) ? [given, ...rest] : given);
    if (name === 'Fn::Sub' && typeof first === 'string') {
      const text = substituted(first, scope);
      return text.includes('${') ? withFirst(text) : text;
    }
    if (name !== 'Ref' && name !== 'Fn::GetAtt') return calling(argument);
    const target = this.#decided(first, undefined);
    if (target === undefined) return unknownValue(first);
    return (name === 'Ref' ? scope.get(String(target)) : undefined) ?? withFirst(target);
  }

  /** The value of an expression, or `sample` while the parameters have none. */
  #decided(expression: Json, sample: Json | undefined): Json | undefined {
    if (callsIn(expression).length === 0) return expression;
    if (this.#evaluate) return this.#evaluate(expression);
    this.awaits = [...(this.awaits ?? []), ...referencesIn(expression).map(({ name }) => name)];
    return sample;
  }
}

/** `&{Name}` leaves out all but letters and digits, as a logical id must. */
function substituted(text: string, scope: Scope): string {
  return text.replace(IDENTIFIER, (written, sign, identifier) => {
    const item = scope.get(identifier);
    return item === undefined ? written : sign === '&' ? item.replace(/[^A-Za-z0-9]/g, '') : item;
  });
}
