import { runInNewContext } from 'node:vm';
import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import { holdsStandIn } from './stand-ins.ts';
import type { Template } from './template.ts';

/** What CloudFormation shows in place of a NoEcho value. */
export const NO_ECHO = '****';

export interface Parameter {
  /** As it was given. For an SSM type, that is the name to look up. */
  given: string;
  /** What was found under that name. */
  resolved?: string;
  noEcho: boolean;
  /** What `Ref` gives. */
  value: Json;
}

export interface ParameterSources {
  given: ReadonlyMap<string, string>;
  /** For a parameter that has neither a value nor a default, or whose SSM name is not there. */
  fallback?(name: string): string | undefined;
  readSsm(name: string, parameter: string): Promise<string | undefined>;
  /** What to do about an SSM name that is not there. */
  ssmRemedy?: string;
}

export async function resolveParameters(
  template: Template,
  sources: ParameterSources,
): Promise<Map<string, Parameter>> {
  const parameters = new Map<string, Parameter>();
  const missing: string[] = [];
  for (const [name, definition] of template.parameters) {
    const refuse = (problem: string): never => {
      throw template.source.failure(`the parameter ${name} ${problem}`, template.body.Parameters, name);
    };
    if (typeof definition.Default === 'object') refuse('must have text as its Default');
    const type = String(definition.Type);
    const written = sources.given.get(name) ?? definition.Default?.toString();
    const given = written ?? sources.fallback?.(name);
    if (given === undefined) {
      missing.push(name);
      continue;
    }
    let resolved: string | undefined;
    if (written !== undefined && !holdsStandIn(written)) {
      const problem = violation(definition, written);
      const advice =
        typeof definition.ConstraintDescription === 'string' ? `: ${definition.ConstraintDescription}` : '';
      if (problem) refuse(problem + advice);
      if (type.startsWith('AWS::SSM::Parameter::Value<')) {
        resolved = (await sources.readSsm(written, name)) ?? sources.fallback?.(name);
        if (resolved === undefined)
          refuse(`names ${written}, which is not in SSM Parameter Store${sources.ssmRemedy ?? ''}`);
      }
    }
    const value = parameterValue(definition, resolved ?? given);
    parameters.set(name, { given, resolved, value, noEcho: isNoEcho(definition) });
  }
  const [first] = missing;
  if (first) {
    const problem = `no value for ${missing.join(', ')}. Give one with -p ${first}=VALUE`;
    throw template.source.failure(problem, template.body.Parameters, first);
  }
  return parameters;
}

export function parameterValue({ Type }: JsonObject, text: string): Json {
  return String(Type).includes('List') ? text.split(',').map((item) => item.trim()) : text;
}

export function valuesOf(parameters: Map<string, Parameter>): Map<string, Json> {
  return new Map([...parameters].map(([name, { value }]) => [name, value]));
}

function isNoEcho({ NoEcho }: JsonObject): boolean {
  return NoEcho === true || (typeof NoEcho === 'string' && NoEcho.toLowerCase() === 'true');
}

/** Never quotes the value, which may be a secret. */
function violation(definition: JsonObject, value: string): string | undefined {
  const { Type, AllowedValues, AllowedPattern } = definition;
  const limit = (key: string): number => (typeof definition[key] === 'object' ? Number.NaN : Number(definition[key]));
  const allowed = Array.isArray(AllowedValues)
    ? AllowedValues.filter((item) => typeof item !== 'object').map(String)
    : undefined;
  for (const item of /^(List<|CommaDelimitedList)/.test(String(Type))
    ? value.split(',').map((part) => part.trim())
    : [value]) {
    if (allowed && !allowed.includes(item)) return `must be one of ${allowed.join(', ')}`;
    if (typeof AllowedPattern === 'string' && !matches(AllowedPattern, item)) return `must match ${AllowedPattern}`;
    if (item.length < limit('MinLength')) return `must have at least ${limit('MinLength')} characters`;
    if (item.length > limit('MaxLength')) return `must have at most ${limit('MaxLength')} characters`;
    if (!String(Type).includes('Number')) continue;
    if (item.trim() === '' || !Number.isFinite(Number(item))) return 'must be a number';
    if (Number(item) < limit('MinValue')) return `must be at least ${limit('MinValue')}`;
    if (Number(item) > limit('MaxValue')) return `must be at most ${limit('MaxValue')}`;
  }
  return undefined;
}

/** Patterns are Java's. One that JavaScript cannot read lets everything pass; one that backtracks for ever, nothing. */
function matches(pattern: string, value: string): boolean {
  try {
    const expression = new RegExp(`^(?:${pattern})$`, pattern.includes('\\p{') ? 'u' : '');
    return runInNewContext('expression.test(value)', { expression, value }, { timeout: 1000 });
  } catch (error) {
    return error instanceof SyntaxError;
  }
}
