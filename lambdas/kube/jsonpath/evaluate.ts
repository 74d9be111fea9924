import { isJsonObject, type Json } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Operator, Step } from './parse.ts';

// Unions and `..` multiply their results, so a short path could otherwise fill the memory.
const MOST_RESULTS = 200_000;

export function evaluate(steps: Step[], input: Json[]): Json[] {
  return steps.reduce((values, step) => apply(step, values), input);
}

function apply(step: Step, values: Json[]): Json[] {
  switch (step.type) {
    case 'literal':
      return values.map(() => step.value);
    case 'field':
      return gather(values, (value) => fieldOf(value, step.name));
    case 'children':
      return gather(values, childrenOf);
    case 'descendants':
      return gather(values, containersIn);
    case 'index':
      return gather(values, (value) => present(itemsOf(value).at(step.index)));
    case 'slice':
      return gather(values, (value) =>
        itemsOf(value)
          .slice(step.start, step.end)
          .filter((_item, at) => at % step.stride === 0),
      );
    case 'union':
      return gather(step.paths, (path) => evaluate(path, values));
    case 'filter':
      return gather(values, (value) => itemsOf(value).filter((item) => passes(item, step)));
  }
}

function gather<T>(inputs: T[], resultsOf: (input: T) => Json[]): Json[] {
  let count = 0;
  return inputs.flatMap((input) => {
    const results = resultsOf(input);
    count += results.length;
    if (count > MOST_RESULTS) throw new Failure(`A JsonPath matches more than ${MOST_RESULTS} values. Narrow it`);
    return results;
  });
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

function containersIn(value: Json): Json[] {
  const children = childrenOf(value);
  return children.length > 0 ? [value, ...children.flatMap(containersIn)] : [];
}

function itemsOf(value: Json): Json[] {
  if (Array.isArray(value)) return value;
  if (value === null) return [];
  throw new Failure('A JsonPath uses [...] on something that is not a list. For the values of a map, use .*');
}

function passes(item: Json, { left, comparison }: Step & { type: 'filter' }): boolean {
  const [found] = evaluate(left, [item]);
  if (found === undefined || !comparison) return found !== undefined;
  const [wanted] = evaluate(comparison.right, [item]);
  return wanted !== undefined && compare(found, comparison.operator, wanted);
}

/** Values of different types are unequal and have no order. */
function compare(left: Json, operator: Operator, right: Json): boolean {
  if (operator === '==') return left === right;
  if (operator === '!=') return left !== right;
  const isNumeric = (value: Json): value is number | bigint => typeof value === 'number' || typeof value === 'bigint';
  if (!((isNumeric(left) && isNumeric(right)) || (typeof left === 'string' && typeof right === 'string'))) return false;
  return { '<': left < right, '<=': left <= right, '>': left > right, '>=': left >= right }[operator];
}
