// The Rules section, which CloudFormation checks against the parameters before it touches a stack.
import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';
import type { Failure } from '../../lambdas/runtime/errors.ts';
import { callOf } from './source.ts';
import { holdsUnknown } from './stand-ins.ts';
import type { Template } from './template.ts';

/** The values of parameters and pseudo parameters. One that is left out is not known. */
type Known = ReadonlyMap<string, Json>;

/** The assertions that surely fail. One that needs an unknown value or the account, as `Fn::ValueOf` does, passes. */
export function brokenRules({ body, source }: Template, known: Known): Failure[] {
  return Object.entries(isJsonObject(body.Rules) ? body.Rules : {}).flatMap(([name, rule]) => {
    if (!isJsonObject(rule) || !Array.isArray(rule.Assertions)) return [];
    if (rule.RuleCondition !== undefined && truthOf(rule.RuleCondition, known) !== true) return [];
    return rule.Assertions.filter(isJsonObject)
      .filter(({ Assert }) => truthOf(Assert, known) === false)
      .map((assertion) => {
        const advice = typeof assertion.AssertDescription === 'string' ? `: ${assertion.AssertDescription}` : '';
        return source.failure(`the parameters break the rule ${name}${advice}`, assertion, 'Assert');
      });
  });
}

function truthOf(expression: Json | undefined, known: Known): boolean | undefined {
  const [name, argument] = callOf(expression) ?? [];
  const items = Array.isArray(argument) ? argument : [];
  if (name === 'Fn::Not' || name === 'Fn::And' || name === 'Fn::Or') {
    const truths = items.map((item) => truthOf(item, known));
    const decisive = name !== 'Fn::And';
    const truth = truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive;
    return name === 'Fn::Not' && truth !== undefined ? !truth : truth;
  }
  const [left, right] = items.map((item) => textsOf(item, known));
  if (!left || !right) return undefined;
  if (name === 'Fn::Equals') return left.join() === right.join();
  if (name === 'Fn::Contains') return left.includes(right.join());
  if (name === 'Fn::EachMemberEquals') return left.every((item) => item === right.join());
  if (name === 'Fn::EachMemberIn') return left.every((item) => right.includes(item));
  return undefined;
}

/** The members of a list, or one text. */
function textsOf(expression: Json | undefined, known: Known): string[] | undefined {
  if (expression === undefined || holdsUnknown(expression)) return undefined;
  if (Array.isArray(expression)) {
    const members = expression.map((item) => textsOf(item, known));
    return members.every((member) => member !== undefined) ? members.flat() : undefined;
  }
  if (!isJsonObject(expression)) return [String(expression)];
  return typeof expression.Ref === 'string' ? textsOf(known.get(expression.Ref), known) : undefined;
}
