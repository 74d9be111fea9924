// Finds what is wrong with a template's properties before anything starts.
import { contractOf } from '../../lambdas/contract/index.ts';
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { ROUTES } from '../../lambdas/contract/routing.ts';
import { validate } from '../../lambdas/contract/validate.ts';
import { messageOf } from '../../lambdas/runtime/errors.ts';
import { ACCOUNT_ID, REGION } from '../sandbox/types.ts';
import { Evaluator, UndecidedCondition } from '../template/evaluate.ts';
import {
  DEEPEST_NESTED_STACK,
  findNestedTemplate,
  NESTED_STACK,
  nestedParameters,
  noNestedTemplate,
} from '../template/nested.ts';
import { resolveParameters, valuesOf } from '../template/parameters.ts';
import { readTemplate, withParameters } from '../template/read.ts';
import { policyOf, serviceTimeoutOf } from '../template/resource-settings.ts';
import { isCustom } from '../template/resource-types.ts';
import { holdsStandIn, holdsUnknown, unknownValue } from '../template/stand-ins.ts';
import { didYouMean } from '../template/suggest.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { impliedParameter, withSandboxAccess } from './wiring.ts';

const MOST_STACKS = 500;

export class Preflight {
  readonly warnings = new Set<string>();
  /** Each template that was checked, nested ones included. */
  readonly templates: Template[] = [];
  /** Each resource, as the event list names it. */
  readonly names: string[] = [];

  async check(
    template: Template,
    given: ReadonlyMap<string, string>,
    stackName: string,
    path: string[] = [],
  ): Promise<void> {
    if (path.length > DEEPEST_NESTED_STACK || this.templates.push(template) > MOST_STACKS) {
      throw template.source.failure('there are too many nested stacks. Does this template include itself?', undefined);
    }
    for (const warning of template.warnings) this.warnings.add(warning);
    const fallback = (name: string): string | undefined => impliedParameter(template, name);
    const parameters = await resolveParameters(template, {
      given,
      fallback,
      readSsm: async (name) => unknownValue(name),
    });
    template = withParameters(template, { stackId: '', parameters: valuesOf(parameters) });
    const evaluator = new Evaluator(template, {
      stackId: `arn:aws:cloudformation:${REGION}:${ACCOUNT_ID}:stack/${stackName}/id`,
      parameters: valuesOf(parameters),
      resource: (logicalId) => unknownValue(logicalId),
      importValue: (name) => unknownValue(name),
    });
    try {
      const graph = evaluator.graph();
      for (const definition of template.resources.values()) {
        if (!graph.has(definition.logicalId)) continue;
        this.names.push([...path, definition.logicalId].join('/'));
        const properties = withSandboxAccess(definition, evaluator.properties(definition));
        policyOf(evaluator, definition, 'DeletionPolicy');
        policyOf(evaluator, definition, 'UpdateReplacePolicy');
        if (isCustom(definition.type)) this.#checkCustom(template, definition, properties);
        if (definition.type !== NESTED_STACK) continue;
        const url = properties.TemplateURL;
        const file = findNestedTemplate(template, definition, String(url));
        if (!file && typeof url === 'string' && !holdsUnknown(url) && !url.includes('{{resolve:')) {
          throw template.source.failure(noNestedTemplate(template, url), definition.properties, 'TemplateURL');
        }
        if (file)
          await this.check(await readTemplate(file), nestedParameters(properties), stackName, [
            ...path,
            definition.logicalId,
          ]);
      }
    } catch (error) {
      // It hangs on an SSM parameter, so the functions are the first to see these properties.
      if (!(error instanceof UndecidedCondition)) throw error;
    }
  }

  #checkCustom({ source }: Template, definition: ResourceDefinition, properties: JsonObject): void {
    const { logicalId, type, body } = definition;
    const say = (problem: string): string => {
      const key = Object.keys(definition.properties).find((name) =>
        isAbout(problem.replace('Unknown property ', ''), name),
      );
      return `${key ? source.locate(definition.properties, key) : source.locate(body)}: ${logicalId}: ${problem}`;
    };
    const contract = contractOf(type);
    if (!contract) {
      const meant = didYouMean(type, Object.keys(ROUTES));
      if (meant) this.warnings.add(say(`${type} is skipped${meant}`));
      return;
    }
    const { problems, ignored } = validate(contract, properties);
    const open = Object.keys(properties).filter(
      (name) => holdsStandIn(properties[name]) || JSON.stringify(properties[name]).includes('{{resolve:ssm:'),
    );
    const certain = problems.filter((problem) => !open.some((name) => isAbout(problem, name)));
    if (!properties.ServiceToken) certain.push('ServiceToken is required');
    try {
      if (!open.includes('ServiceTimeout')) serviceTimeoutOf(properties);
    } catch (error) {
      certain.push(messageOf(error));
    }
    if (certain.length > 0) throw new Error(say(certain.join('; ')));
    for (const name of ignored) this.warnings.add(say(`${name} is not a property of ${type}, and is ignored`));
  }
}

function isAbout(problem: string, property: string): boolean {
  return problem.split(/[ .[:]/, 1)[0] === property;
}
