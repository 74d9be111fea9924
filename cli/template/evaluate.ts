import { partition as partitionOf } from '@aws-sdk/util-endpoints';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { LIMITS, MIB } from '../../lambdas/contract/limits.ts';
import { stackName } from '../../lambdas/contract/request.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { asList, asText, BadArgument, joinBounded, PURE_FUNCTIONS } from './functions.ts';
import { callsMacro, holdsMacro, MACRO_CALL } from './macros.ts';
import { referencesIn, SUB_VARIABLE, splitAttribute } from './references.ts';
import { callOf, FUNCTIONS } from './source.ts';
import { holdsUnknown, unknownValue } from './stand-ins.ts';
import type { ResourceDefinition, Template } from './template.ts';

/** What the names in a template stand for. */
export interface Bindings {
  stackId: string;
  parameters: Map<string, Json>;
  /** `Ref` when there is no attribute. */
  resource(logicalId: string, attribute?: string): Json;
  importValue(name: string): Json;
  /** `Fn::GetStackOutput`. Without this it is imported under the name `Stack.Output`. */
  stackOutput?(reference: OutputReference): Json;
  /** `Fn::GetAZs`. Without this the zones are made up. */
  zones?(region: string): Json;
  /** Decides a condition that hangs on an unknown value, which is otherwise an error. */
  assume?(condition: string): boolean;
}

export interface OutputReference {
  stackName: string;
  outputName: string;
  /** By default the region and the rights of the stack that asks. */
  region?: string;
  roleArn?: string;
}

export class UndecidedCondition extends Failure {}

const MOST_WORK = 32 * MIB;

export class Evaluator {
  readonly template: Template;
  readonly #bindings: Bindings;
  readonly #conditions = new Map<string, boolean>();
  #conditionDepth = 0;
  #work = 0;

  constructor(template: Template, bindings: Bindings) {
    this.template = template;
    this.#bindings = bindings;
  }

  /** Undefined for `AWS::NoValue`. */
  value(expression: Json | undefined): Json | undefined {
    if (typeof expression !== 'object' || expression === null) return expression;
    if (Array.isArray(expression))
      return expression.map((item) => this.value(item)).filter((item) => item !== undefined);
    const call = callOf(expression);
    if (!call) {
      const entries = Object.entries(expression).map(([key, item]) => [key, this.value(item)]);
      return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
    }
    return this.#at(expression, call[0], () => {
      const result = this.#call(...call);
      this.#work += typeof result === 'string' ? result.length : canonicalJson(result).length;
      if (this.#work > MOST_WORK) throw new BadArgument('makes the template expand past 32 MB');
      return result;
    });
  }

  /** As a custom resource receives them: every scalar is a string. */
  properties({ properties, logicalId, body }: ResourceDefinition): JsonObject {
    const value = callOf(properties)?.[0] === MACRO_CALL ? properties : stringified(this.value(properties) ?? {});
    if (!isJsonObject(value))
      throw this.template.source.failure(`${logicalId}: Properties must be a map`, body, 'Properties');
    return value;
  }

  text(owner: JsonObject, key: string): string {
    return this.#at(owner, key, () => asText(this.value(owner[key])));
  }

  holds(condition: string | undefined): boolean {
    if (condition === undefined) return true;
    const known = this.#conditions.get(condition);
    if (known !== undefined) return known;
    const result = this.#at(this.template.body.Conditions, condition, () => this.#decide(condition));
    this.#conditions.set(condition, result);
    return result;
  }

  /** The resources that exist under these parameters, each with those that it needs first. */
  graph(): Map<string, string[]> {
    const { resources, source } = this.template;
    const active = [...resources.values()].filter(({ condition }) => this.holds(condition));
    const graph = new Map(active.map(({ logicalId }): [string, string[]] => [logicalId, []]));
    const needsOf = (value: Json, dependsOn: string[], owner: JsonObject): string[] => {
      const referred = referencesIn(value, (condition) => this.holds(condition)).map(({ name }) => name);
      const needs = [...new Set([...dependsOn, ...referred])].filter((name) => resources.has(name));
      const absent = needs.find((name) => !graph.has(name));
      if (absent) throw source.failure(`${absent} is needed here, but its condition is false`, owner);
      return needs;
    };
    for (const { logicalId, properties, dependsOn, body } of active)
      graph.set(logicalId, needsOf(properties, dependsOn, body));
    for (const [, output] of this.activeOutputs()) needsOf(output, [], output);
    return graph;
  }

  activeOutputs(): [string, JsonObject][] {
    return [...this.template.outputs].filter(([, { Condition }]) => this.holds(Condition as string | undefined));
  }

  #at<T>(owner: Json | undefined, key: string, work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw error instanceof BadArgument ? this.template.source.failure(`${key} ${error.message}`, owner, key) : error;
    }
  }

  #call(name: string, argument: Json): Json | undefined {
    if (name === MACRO_CALL || callsMacro(argument) || (this.template.hasMacro && !FUNCTIONS.has(name))) {
      return unknownValue(name, argument);
    }
    const [first, second, third] = Array.isArray(argument) ? argument : [argument];
    switch (name) {
      case 'Ref':
        return this.#lookUp(asText(first));
      case 'Fn::GetAtt':
        return this.#lookUp(second === undefined ? asText(first) : `${first}.${asText(this.value(second))}`);
      case 'Fn::If':
        return this.value(this.holds(asText(first)) ? second : third);
      case 'Fn::Sub':
        return this.#substitute(asText(first), isJsonObject(second) ? second : {});
      case 'Fn::FindInMap':
        return this.#findInMap(asList(argument));
      case 'Fn::ImportValue':
        return this.#bindings.importValue(asText(this.value(argument)));
      case 'Fn::GetStackOutput':
        return this.#stackOutput(isJsonObject(argument) ? argument : {});
      case 'Fn::GetAZs':
        return (this.#bindings.zones ?? madeUpZones)(asText(this.value(argument) || this.#lookUp('AWS::Region')));
    }
    const pure = PURE_FUNCTIONS[name];
    if (!pure) throw new BadArgument('belongs in the Conditions section');
    return pure(this.value(argument) ?? '');
  }

  #stackOutput(argument: JsonObject): Json {
    const text = (key: string): string => asText(this.value(argument[key]));
    const [stackName, outputName] = [text('StackName'), text('OutputName')];
    const reference = {
      stackName,
      outputName,
      region: text('Region') || undefined,
      roleArn: text('RoleArn') || undefined,
    };
    return this.#bindings.stackOutput?.(reference) ?? this.#bindings.importValue(`${stackName}.${outputName}`);
  }

  #lookUp(variable: string): Json | undefined {
    const { name, attribute } = splitAttribute(variable);
    if (name.startsWith('AWS::')) return pseudoParameters(this.#bindings.stackId)[name];
    return this.#bindings.parameters.get(name) ?? this.#bindings.resource(name, attribute);
  }

  #substitute(text: string, variables: JsonObject): string {
    const own = new Map(Object.entries(variables).map(([name, value]) => [name, this.value(value)]));
    const parts = text.split(SUB_VARIABLE).map((part, index) => {
      if (index % 2 === 0) return part;
      const name = part.trim();
      if (name.startsWith('!')) return `\${${part.replace('!', '')}}`;
      return asText(own.has(name) ? own.get(name) : this.#lookUp(name));
    });
    return joinBounded(parts, '');
  }

  #findInMap(items: Json[]): Json | undefined {
    const keys = items.slice(0, 3).map((key) => asText(this.value(key)));
    if (holdsUnknown(keys)) return unknownValue(keys, this.template.body.Mappings ?? {});
    const found = keys.reduce<Json | undefined>(
      (level, key) => (isJsonObject(level) && Object.hasOwn(level, key) ? level[key] : undefined),
      this.template.body.Mappings,
    );
    if (found !== undefined) return found;
    if (this.template.hasMacro || holdsMacro(this.template.body.Mappings)) return unknownValue(keys);
    if (isJsonObject(items[3]) && 'DefaultValue' in items[3]) return this.value(items[3].DefaultValue);
    throw new BadArgument(`finds nothing at ${keys.join('.')}`);
  }

  #decide(condition: string): boolean {
    const { conditions, source } = this.template;
    try {
      if (conditions.has(condition) && !holdsMacro(conditions.get(condition)))
        return this.#test(conditions.get(condition));
      throw new UndecidedCondition(`${source.name}: a macro decides the condition ${condition}, and is not run here`);
    } catch (error) {
      if (error instanceof UndecidedCondition && this.#bindings.assume) return this.#bindings.assume(condition);
      throw error;
    }
  }

  #test(expression: Json | undefined): boolean {
    if (++this.#conditionDepth > LIMITS.nesting)
      throw new BadArgument(`is more than ${LIMITS.nesting} conditions deep`);
    try {
      if (isJsonObject(expression) && typeof expression.Condition === 'string') return this.holds(expression.Condition);
      const [name, argument] = callOf(expression) ?? [];
      const items = Array.isArray(argument) ? argument : [];
      if (name === 'Fn::And') return items.every((item) => this.#test(item));
      if (name === 'Fn::Or') return items.some((item) => this.#test(item));
      if (name === 'Fn::Not') return !this.#test(items[0]);
      if (name === 'Fn::Equals') return this.#equal(items);
      const value = this.value(expression);
      if (value === true || value === 'true' || value === false || value === 'false') return String(value) === 'true';
      throw new BadArgument('must be made of Fn::Equals, Fn::And, Fn::Or, Fn::Not and Condition');
    } finally {
      this.#conditionDepth--;
    }
  }

  #equal(items: Json[]): boolean {
    const [left, right] = items.map((item) => stringified(this.value(item) ?? ''));
    if (holdsUnknown([left, right])) {
      const names = referencesIn(items).map(({ name }) => name);
      const problem = `this condition needs a value that CloudFormation hides. Give ${names.join(', ')} with -p`;
      throw new UndecidedCondition(`${this.template.source.locate(items.find(isJsonObject))}: ${problem}`);
    }
    return canonicalJson(left) === canonicalJson(right);
  }
}

function stringified(value: Json): Json {
  if (Array.isArray(value)) return value.map(stringified);
  if (!isJsonObject(value)) return String(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, stringified(item ?? '')]));
}

export function madeUpZones(region: string): string[] {
  return ['a', 'b', 'c'].map((zone) => region + zone);
}

export function pseudoParameters(stackId: string): JsonObject {
  const [, partition, , region = '', account] = stackId.split(':');
  return {
    'AWS::AccountId': account,
    'AWS::NotificationARNs': [],
    'AWS::Partition': partition,
    'AWS::Region': region,
    'AWS::StackId': stackId,
    'AWS::StackName': stackName(stackId),
    'AWS::URLSuffix': partitionOf(region).dnsSuffix,
  };
}
