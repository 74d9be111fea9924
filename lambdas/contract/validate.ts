import { distance } from 'fastest-levenshtein';
import * as z from 'zod/mini';
import type { Contract, PropertiesOf, Shape } from './fields.ts';
import { type JsonObject, nestsDeeperThan } from './json.ts';
import { LIMITS } from './limits.ts';

const CLOUDFORMATION_OWN = ['ServiceToken', 'ServiceTimeout'];

export interface Validated<P> {
  /** Whole when there are no problems. Otherwise it lacks what was wrong, with defaults in its place. */
  properties: P;
  /** They name properties and never quote a value, which might be a secret. */
  problems: string[];
  /** Nothing is wrong but, perhaps, a misspelt name. */
  isUsable: boolean;
  /** Names of unknown properties. */
  ignored: string[];
  /** For each problem that is about one value, where that is, such as `['WaitFor', '0', 'For']`. */
  paths: Map<string, string[]>;
}

/** An unknown name that seems to mean one of ours is a problem. Any other is ignored. */
export function validate<S extends Shape>(
  contract: Contract<S>,
  given: JsonObject,
): Validated<PropertiesOf<Contract<S>>> {
  // Templates pass "" for an optional parameter that was left blank.
  const present = new Map(Object.entries(given).filter(([, value]) => value !== '' && value !== null));
  const problems: string[] = [];
  const paths = new Map<string, string[]>();
  const report = (path: PropertyKey[], problem: string): void => {
    problems.push(problem);
    paths.set(problem, path.map(String));
  };
  const parsed: Record<string, unknown> = {};
  for (const [name, schema] of Object.entries(contract.properties)) {
    const value = present.get(name);
    if (nestsDeeperThan(value, LIMITS.nesting)) {
      report([name], `${name} is nested deeper than the limit of ${LIMITS.nesting} levels`);
      continue;
    }
    const result = z.safeParse(schema, value);
    parsed[name] = result.success ? result.data : z.safeParse(schema, undefined).data;
    if (result.success) continue;
    if (value === undefined) report([name], `${name} is required`);
    else for (const issue of result.error.issues) report([name, ...issue.path], describeIssue(name, issue));
  }

  const known = [...Object.keys(contract.properties), ...CLOUDFORMATION_OWN];
  const unknown = [...present.keys()].filter((key) => !known.includes(key));
  const isRefused = (name: string): boolean => Object.hasOwn(contract.refused ?? {}, name);
  for (const name of unknown.filter(isRefused)) report([name], `${name} is not supported. ${contract.refused?.[name]}`);
  const isUsable = problems.length === 0;
  const ignored: string[] = [];
  for (const name of unknown.filter((key) => !isRefused(key))) {
    const meant = ourNameFor(contract, name) ?? known.find((candidate) => isNearMiss(name, candidate));
    if (meant) report([name], `Unknown property ${name}: did you mean ${meant}?`);
    else ignored.push(name);
  }

  const properties = parsed as PropertiesOf<Contract<S>>;
  const broken = isUsable ? (contract.rules ?? []).flatMap((rule) => rule(properties) ?? []) : [];
  // A misspelt name is the likely cause of a broken rule, and says more.
  if (problems.length === 0) problems.push(...broken);
  return { properties, problems, ignored, paths, isUsable: isUsable && broken.length === 0 };
}

function describeIssue(name: string, issue: z.core.$ZodIssue): string {
  const path = issue.path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  const unknown = issue.code === 'unrecognized_keys' ? `, without ${issue.keys.join(', ')}` : '';
  return `${name}${path} ${issue.message}${unknown}`;
}

/** Terraform writes `chart_version`, and the CDK `chartVersion`. */
function ourNameFor({ otherNames = {} }: Pick<Contract, 'otherNames'>, name: string): string | undefined {
  const plain = name.replaceAll('_', '').toLowerCase();
  return Object.entries(otherNames).find(([, names]) => names.some((other) => other.toLowerCase() === plain))?.[0];
}

function isNearMiss(name: string, known: string): boolean {
  const allowed = known.length >= 8 ? 2 : 1;
  if (Math.abs(name.length - known.length) > allowed) return false;
  const [given, real] = [name.toLowerCase(), known.toLowerCase()];
  const isShuffled = given[0] === real[0] && [...given].sort().join() === [...real].sort().join();
  return isShuffled || distance(given, real) <= allowed;
}
