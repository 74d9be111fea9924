// The mistakes that show without parameter values: unknown names, malformed calls and cycles.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { hasLanguageExtensions, isLoop, NEEDS_TRANSFORM } from './language-extensions.ts';
import { callsMacro, MACRO_CALL, mayAddResources } from './macros.ts';
import { callsIn, findCycle, type Reference, referencesIn } from './references.ts';
import { callOf, FUNCTIONS, RULE_FUNCTIONS } from './source.ts';
import { didYouMean } from './suggest.ts';
import type { Template } from './template.ts';

const PSEUDO_PARAMETERS = 'AccountId NotificationARNs NoValue Partition Region StackId StackName URLSuffix'
  .split(' ')
  .map((name) => `AWS::${name}`);

const LIST_ARGUMENTS: Record<string, [fewest: number, most: number, usage: string]> = {
  'Fn::And': [2, 10, 'a list of 2 to 10 conditions'],
  'Fn::Or': [2, 10, 'a list of 2 to 10 conditions'],
  'Fn::Not': [1, 1, '[condition]'],
  'Fn::Equals': [2, 2, '[value, value]'],
  'Fn::If': [3, 3, '[condition name, value if true, value if false]'],
  'Fn::Join': [2, 2, '[delimiter, list]'],
  'Fn::Split': [2, 2, '[delimiter, text]'],
  'Fn::Select': [2, 2, '[index, list]'],
  'Fn::Cidr': [3, 3, '[block, count, host bits]'],
  'Fn::FindInMap': [3, 4, '[mapping, key, key]'],
};

export type OnMistake = (mistake: unknown) => void;

function stop(mistake: unknown): never {
  throw mistake;
}

/** Throws the first mistake, unless `onMistake` takes them all. */
export function checkTemplate(template: Template, onMistake: OnMistake = stop): void {
  const { body, source, resources, conditions, outputs } = template;
  const each = <T>(items: Iterable<T>, check: (item: T) => void): void => {
    for (const item of items) {
      try {
        check(item);
      } catch (error) {
        onMistake(error);
      }
    }
  };
  const values = [body.Conditions ?? {}, body.Outputs ?? {}, ...[...resources.values()].map((item) => item.properties)];
  each(loopsIn(values), ([map, key]) => stop(source.failure(`${key} ${NEEDS_TRANSFORM}`, map, key)));
  each(callsIn(values), (call) => checkCall(template, call));

  each(referencesIn(body.Conditions), (reference) => {
    if (resources.has(reference.name)) throw source.failure('a condition cannot refer to a resource', reference.at);
    if (!template.hasMacro) checkReference(template, reference);
  });
  const used = new Map<string, string[]>();
  each(conditions, ([name, value]) => used.set(name, conditionsIn(template, value)));

  const knowsAllNames = !mayAddResources(body);
  const needs = new Map<string, string[]>();
  each(resources.values(), ({ logicalId, properties, condition, dependsOn, body: resource }) => {
    const references = referencesIn(properties);
    needs.set(logicalId, [...dependsOn, ...references.map(({ name }) => name)]);
    if (knowsAllNames) each(references, (reference) => checkReference(template, reference));
    each(dependsOn, (name) => {
      if (resources.has(name) || !knowsAllNames) return;
      const problem = `${logicalId} depends on ${name}, which is not a resource`;
      throw source.failure(problem + didYouMean(name, resources.keys()), resource, 'DependsOn');
    });
    if (condition !== undefined) checkCondition(template, condition, resource);
  });
  each(Object.entries({ Conditions: used, Resources: needs }), ([name, edges]) => refuseCycle(template, edges, name));

  each(outputs.values(), (output) => {
    if (knowsAllNames) each(referencesIn(output), (reference) => checkReference(template, reference));
    if (output.Condition !== undefined) checkCondition(template, output.Condition, output);
  });
}

/** A loop may stand beside other keys, where it is not a call. */
function* loopsIn(value: Json | undefined): Generator<[map: Json, key: string]> {
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    if (isLoop(key)) yield [value, key];
    else yield* loopsIn(item);
  }
}

function checkCall(template: Template, call: JsonObject): void {
  const [name = '', argument] = callOf(call) ?? [];
  const refuse = (problem: string): never => {
    throw template.source.failure(`${name} ${problem}`, call);
  };
  if (isLoop(name) || name === MACRO_CALL || callsMacro(argument)) return;
  if (RULE_FUNCTIONS.has(name)) refuse('belongs in the Rules section');
  if (!FUNCTIONS.has(name) && template.hasMacro) return;
  if (!FUNCTIONS.has(name)) refuse(`is not a function${didYouMean(name, FUNCTIONS)}`);
  const items = Array.isArray(argument) ? argument : [];
  const [first, second] = items;
  const [fewest, most, usage] = LIST_ARGUMENTS[name] ?? [0, Number.POSITIVE_INFINITY];
  if (items.length < fewest || items.length > most) refuse(`takes ${usage}`);
  if (!hasLanguageExtensions(template.body)) {
    if (name === 'Fn::Length' || name === 'Fn::ToJsonString') refuse(NEEDS_TRANSFORM);
    if (name === 'Fn::FindInMap' && items.length === 4) refuse(`with a DefaultValue ${NEEDS_TRANSFORM}`);
  }
  const isTextPair = items.length === 2 && typeof first === 'string';
  if (name === 'Ref' && typeof argument !== 'string') refuse('takes the name of a parameter or a resource');
  if (name === 'Fn::GetAtt' && !(typeof argument === 'string' ? argument.includes('.') : isTextPair)) {
    refuse('takes Resource.Attribute');
  }
  if (name === 'Fn::Sub' && typeof argument !== 'string' && !(isTextPair && isJsonObject(second))) {
    refuse('takes text, or [text, map of variables]');
  }
  if (name === 'Fn::GetStackOutput' && !(isJsonObject(argument) && argument.StackName && argument.OutputName)) {
    refuse('takes a map with StackName and OutputName');
  }
  if (name === 'Fn::If') checkCondition(template, first, call);
  if (name === 'Fn::FindInMap' && typeof first === 'string' && !template.mappings.has(first) && !template.hasMacro) {
    refuse(`names ${first}, which is not a mapping${didYouMean(first, template.mappings.keys())}`);
  }
}

function checkReference({ source, parameters, resources }: Template, { name, attribute, at }: Reference): void {
  if (resources.has(name)) return;
  if (attribute === undefined && (parameters.has(name) || PSEUDO_PARAMETERS.includes(name))) return;
  const known =
    attribute === undefined ? [...resources.keys(), ...parameters.keys(), ...PSEUDO_PARAMETERS] : resources.keys();
  const escaping = at['Fn::Sub'] ? `. In Fn::Sub, write \${!${name}} for the text itself` : '';
  const problem = `${name} is not a ${attribute === undefined ? 'parameter or a ' : ''}resource`;
  throw source.failure(problem + (didYouMean(name, known) || escaping), at);
}

function checkCondition({ source, conditions, hasMacro }: Template, name: Json | undefined, at: JsonObject): string {
  if (typeof name !== 'string') throw source.failure("a condition's name must be text", at, 'Condition');
  if (conditions.has(name) || hasMacro) return name;
  throw source.failure(`${name} is not a condition${didYouMean(name, conditions.keys())}`, at, 'Condition');
}

function conditionsIn(template: Template, value: Json | undefined): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const nested = Object.values(value).flatMap((item) => conditionsIn(template, item));
  if (Array.isArray(value)) return nested;
  const name = Array.isArray(value['Fn::If']) ? value['Fn::If'][0] : value.Condition;
  return name === undefined ? nested : [checkCondition(template, name, value), ...nested];
}

function refuseCycle({ source, body }: Template, edges: Map<string, string[]>, section: string): void {
  const cycle = findCycle(edges);
  if (cycle) throw source.failure(`circular dependency: ${cycle.join(' -> ')}`, body[section], cycle[0]);
}
