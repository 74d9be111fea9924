// Finds what is wrong with the templates before anything starts, with the parameter values that the run will have.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { ifDecided } from '../lint/cases.ts';
import { checkResources, type EvaluatedResource } from '../lint/checks.ts';
import { describeProblem } from '../lint/problem.ts';
import { ACCOUNT_ID, REGION } from '../sandbox/types.ts';
import { Evaluator } from '../template/evaluate.ts';
import { holdsMacro } from '../template/macros.ts';
import {
  DEEPEST_NESTED_STACK,
  findNestedTemplate,
  NESTED_STACK,
  nestedParameters,
  noNestedTemplate,
} from '../template/nested.ts';
import { resolveParameters, valuesOf } from '../template/parameters.ts';
import { readTemplate, withParameters } from '../template/read.ts';
import { policyOf } from '../template/resource-settings.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import { brokenRules } from '../template/rules.ts';
import { holdsUnknown, unknownValue } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import type { Foreseen } from './clusters.ts';
import { impliedParameter, withSandboxAccess } from './wiring.ts';

const MOST_STACKS = 500;

export class Preflight {
  /** With what is going to fail, since to rehearse a rollback is a use of `try`. */
  readonly warnings = new Set<string>();
  /** Each template that was checked, nested ones included. */
  readonly templates: Template[] = [];
  /** Each resource, as the event list names it. */
  readonly names: string[] = [];
  readonly resources: Foreseen[] = [];

  /** Gives the template with its loops unrolled. What hangs on an SSM parameter is left for the run to find. */
  async check(
    written: Template,
    given: ReadonlyMap<string, string>,
    stackName: string,
    path: string[] = [],
  ): Promise<Template> {
    if (path.length > DEEPEST_NESTED_STACK || this.templates.push(written) > MOST_STACKS) {
      throw written.source.failure('there are too many nested stacks. Does this template include itself?', undefined);
    }
    const fallback = (name: string): string | undefined => impliedParameter(written, name);
    const parameters = await resolveParameters(written, {
      given,
      fallback,
      readSsm: async (name) => unknownValue(name),
    });
    // The region, the account and the implied parameters are made up here, so no rule is held against them.
    const isReal = (name: string): boolean => given.has(name) || written.parameters.get(name)?.Default !== undefined;
    const [broken] = brokenRules(written, new Map([...valuesOf(parameters)].filter(([name]) => isReal(name))));
    if (broken) throw broken;
    const bindings = {
      stackId: `arn:aws:cloudformation:${REGION}:${ACCOUNT_ID}:stack/${stackName}/id`,
      parameters: valuesOf(parameters),
      resource: (logicalId: string) => unknownValue(logicalId),
      importValue: unknownValue,
    };
    const [template] = ifDecided(() => [withParameters(written, bindings)]);
    if (!template) return written;

    const resources = ifDecided(() => evaluated(new Evaluator(template, bindings)));
    for (const resource of resources) {
      const {
        definition,
        cases: [properties = {}],
        asWritten,
      } = resource;
      this.resources.push({ template, definition, properties: asWritten });
      const inside = [...path, definition.logicalId];
      this.names.push(inside.join('/'));
      const file = definition.type === NESTED_STACK && nestedFile(template, definition, properties.TemplateURL);
      if (file)
        resource.nested = await this.check(await readTemplate(file), nestedParameters(properties), stackName, inside);
    }
    const problems = checkResources(template, resources);
    const [first, ...others] = problems.filter(({ severity }) => severity === 'refusal');
    if (first) throw new Error([first, ...others.slice(0, 4)].map(describeProblem).join('; '));
    for (const problem of problems) this.warnings.add(describeProblem(problem));
    return template;
  }
}

function evaluated(evaluator: Evaluator): (EvaluatedResource & { asWritten: JsonObject })[] {
  const graph = evaluator.graph();
  const active = [...evaluator.template.resources.values()].filter(({ logicalId }) => graph.has(logicalId));
  return active.map((definition) => {
    if (isKubernetesType(definition.type) && holdsMacro(definition.body)) {
      const problem = `${definition.logicalId} needs a macro, which is not run here. Try the processed template`;
      throw evaluator.template.source.failure(problem, definition.body);
    }
    policyOf(evaluator, definition, 'DeletionPolicy');
    policyOf(evaluator, definition, 'UpdateReplacePolicy');
    const asWritten = evaluator.properties(definition);
    return { definition, asWritten, cases: [withSandboxAccess(definition, asWritten)] };
  });
}

function nestedFile(template: Template, definition: ResourceDefinition, url: unknown): string | undefined {
  const file = findNestedTemplate(template, definition, String(url));
  if (file || typeof url !== 'string' || holdsUnknown(url) || url.includes('{{resolve:')) return file;
  throw template.source.failure(noNestedTemplate(template, url), definition.properties, 'TemplateURL');
}
