import { isJsonObject, type Json } from '../../../contract/json.ts';
import { Failure } from '../../../runtime/errors.ts';
import type { Operator, Section, Step } from './parse.ts';

// Unions, ranges and `..` multiply their results, so a short path could otherwise run for ever.
const MOST_VISITS = 1_000_000;

/** One run of a template over one object. */
export class Evaluation {
  #visits = 0;

  /** The results of each section in turn, with ranges unrolled. */
  run(sections: Section[], current: Json): Json[][] {
    return sections.flatMap(({ steps, body }) => {
      const results = this.follow(steps, [current]);
      return body ? results.flatMap((item) => this.run(body, item)) : [results];
    });
  }

  follow(steps: Step[], input: Json[]): Json[] {
    return steps.reduce(
      (values, step) =>
        step.type === 'union'
          ? this.#gather(step.paths, (path) => this.follow(path, values))
          : this.#gather(values, (value) => this.#apply(step, value)),
      input,
    );
  }

  #apply(step: Exclude<Step, { type: 'union' }>, value: Json): Json[] {
    switch (step.type) {
      case 'literal':
        return [step.value];
      case 'field':
        return fieldOf(value, step.name);
      case 'children':
        return childrenOf(value);
      case 'descendants':
        return descendantsOf(value);
      case 'index':
        return present(itemsOf(value).at(step.index));
      case 'slice':
        return itemsOf(value)
          .slice(step.start, step.end)
          .filter((_item, at) => at % step.stride === 0);
      case 'filter':
        return itemsOf(value).filter((item) => this.#passes(item, step));
    }
  }

  #passes(item: Json, { left, comparison }: Step & { type: 'filter' }): boolean {
    const [found] = this.follow(left, [item]);
    if (found === undefined || !comparison) return found !== undefined;
    const [wanted] = this.follow(comparison.right, [item]);
    return wanted !== undefined && compare(found, comparison.operator, wanted);
  }

  #gather<T>(inputs: T[], resultsOf: (input: T) => Json[]): Json[] {
    return inputs.flatMap((input) => {
      const results = resultsOf(input);
      this.#visits += 1 + results.length;
      if (this.#visits > MOST_VISITS) throw new Failure(`A JsonPath visits more than ${MOST_VISITS} values. Narrow it`);
      return results;
    });
  }
}

function fieldOf(value: Json, name: string): Json[] {
  return isJsonObject(value) && Object.hasOwn(value, name) ? present(value[name]) : [];
}

function present(value: Json | undefined): Json[] {
  return value === undefined ? [] : [value];
}

/** kubectl visits a map in random order. Ours is by key, so that an attribute does not change between runs. */
function childrenOf(value: Json): Json[] {
  if (Array.isArray(value)) return value;
  return isJsonObject(value)
    ? Object.keys(value)
        .sort()
        .flatMap((key) => fieldOf(value, key))
    : [];
}

/** Like kubectl, it leaves out what is empty, and numbers and flags. */
function descendantsOf(value: Json): Json[] {
  if (typeof value === 'string') return value ? [value] : [];
  const children = childrenOf(value);
  return children.length > 0 ? [value, ...children.flatMap(descendantsOf)] : [];
}

function itemsOf(value: Json): Json[] {
  if (Array.isArray(value)) return value;
  if (value === null) return [];
  throw new Failure('A JsonPath uses [...] on something that is not a list. For the values of a map, use .*');
}

/** Values of different types are unequal and have no order. */
function compare(left: Json, operator: Operator, right: Json): boolean {
  if (operator === '==') return left === right;
  if (operator === '!=') return left !== right;
  const isNumeric = (value: Json): value is number | bigint => typeof value === 'number' || typeof value === 'bigint';
  if (!((isNumeric(left) && isNumeric(right)) || (typeof left === 'string' && typeof right === 'string'))) return false;
  return { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right }[operator];
}
