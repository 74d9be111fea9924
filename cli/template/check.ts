// The mistakes that show without parameter values: unknown names, malformed calls and cycles.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { callsIn, findCycle, type Reference, referencesIn } from './references.ts';
import { callOf, FUNCTIONS } from './source.ts';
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

/** Neither changes what the Kubernetes types receive, unless through a function that is refused by name. */
const HARMLESS_TRANSFORM = /^AWS::(LanguageExtensions|Serverless-|SecretsManager-)/;

export function checkTemplate(template: Template): void {
  const { body, source, resources, conditions, outputs } = template;
  for (const transform of [body.Transform ?? []].flat()) {
    if (typeof transform !== 'string' || !HARMLESS_TRANSFORM.test(transform)) {
      throw source.failure('this Transform is a macro, and macros are not run here', body, 'Transform');
    }
  }
  for (const call of callsIn([body.Conditions ?? {}, body.Outputs ?? {}])) checkCall(template, call);
  for (const { properties } of resources.values()) for (const call of callsIn(properties)) checkCall(template, call);

  for (const reference of referencesIn(body.Conditions)) {
    if (resources.has(reference.name)) throw source.failure('a condition cannot refer to a resource', reference.at);
    checkReference(template, reference);
  }
  const used = new Map([...conditions].map(([name, value]) => [name, conditionsIn(template, value)]));
  refuseCycle(template, used, 'Conditions');

  const needs = new Map<string, string[]>();
  for (const { logicalId, properties, condition, dependsOn, body: resource } of resources.values()) {
    if (condition !== undefined) checkCondition(template, condition, resource);
    const missing = dependsOn.find((name) => !resources.has(name));
    if (missing !== undefined) {
      const problem = `${logicalId} depends on ${missing}, which is not a resource`;
      throw source.failure(problem + didYouMean(missing, resources.keys()), resource, 'DependsOn');
    }
    const references = referencesIn(properties);
    for (const reference of references) checkReference(template, reference);
    needs.set(logicalId, [...dependsOn, ...references.map(({ name }) => name)]);
  }
  refuseCycle(template, needs, 'Resources');

  for (const output of outputs.values()) {
    if (output.Condition !== undefined) checkCondition(template, output.Condition, output);
    for (const reference of referencesIn(output)) checkReference(template, reference);
  }
}

function checkCall(template: Template, call: JsonObject): void {
  const [name = '', argument] = callOf(call) ?? [];
  const refuse = (problem: string): never => {
    throw template.source.failure(`${name} ${problem}`, call);
  };
  if (name === 'Fn::Transform' || name.startsWith('Fn::ForEach')) refuse('is a macro, and macros are not run here');
  if (!FUNCTIONS.has(name)) refuse(`is not a function${didYouMean(name, FUNCTIONS)}`);
  const items = Array.isArray(argument) ? argument : [];
  const [first, second] = items;
  const [fewest, most, usage] = LIST_ARGUMENTS[name] ?? [0, Number.POSITIVE_INFINITY];
  if (items.length < fewest || items.length > most) refuse(`takes ${usage}`);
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
  if (name === 'Fn::FindInMap' && typeof first === 'string' && !template.mappings.has(first)) {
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

function checkCondition({ source, conditions }: Template, name: Json | undefined, at: JsonObject): string {
  if (typeof name !== 'string') throw source.failure("a condition's name must be text", at, 'Condition');
  if (conditions.has(name)) return name;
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
