// Evaluates a template that has no stack: parameters are open, so a condition can turn out either way.
import type { Json } from '../../lambdas/contract/json.ts';
import { type Bindings, Evaluator, UndecidedCondition } from '../template/evaluate.ts';
import { parameterValue } from '../template/parameters.ts';
import { unknownValue } from '../template/stand-ins.ts';
import type { Template } from '../template/template.ts';

/** Those with the fewest false conditions come first, so each branch is seen long before this is reached. */
const MOST_CASES = 32;

/** With `useDefaults`, a parameter that is not given has its Default, unless that names an SSM parameter. */
export function openBindings(template: Template, given: ReadonlyMap<string, string>, useDefaults: boolean): Bindings {
  const parameters = [...template.parameters].map(([name, definition]): [string, Json] => {
    const text = given.get(name) ?? (useDefaults ? definition.Default?.toString() : undefined);
    const isKnown = text !== undefined && !String(definition.Type).startsWith('AWS::SSM::Parameter::Value');
    return [name, isKnown ? parameterValue(definition, text) : unknownValue(name)];
  });
  const [partition, region, account, stack] = ['partition', 'region', 'account', 'stack'].map((part) =>
    unknownValue(part),
  );
  return {
    stackId: `arn:${partition}:cloudformation:${region}:${account}:stack/${stack}/id`,
    parameters: new Map(parameters),
    resource: (logicalId, attribute = '') => unknownValue(logicalId, attribute),
    importValue: (name) => unknownValue(name),
  };
}

/** Runs `evaluate` once for each way that the open conditions, which it asks about, can turn out. */
export function inEachCase<T>(template: Template, bindings: Bindings, evaluate: (evaluator: Evaluator) => T[]): T[] {
  const pending = [new Map<string, boolean>()];
  const results: T[] = [];
  for (const assumed of pending) {
    const assume = (condition: string): boolean => {
      if (!assumed.has(condition)) {
        if (pending.length < MOST_CASES) pending.push(new Map(assumed).set(condition, false));
        assumed.set(condition, true);
      }
      return assumed.get(condition) === true;
    };
    results.push(...evaluate(new Evaluator(template, { ...bindings, assume })));
  }
  return results;
}

/** Nothing if it hangs on a value that is not known. */
export function ifDecided<T>(evaluate: () => T[]): T[] {
  try {
    return evaluate();
  } catch (error) {
    if (error instanceof UndecidedCondition) return [];
    throw error;
  }
}
