// One template with its parameter values, evaluated against a stack's resources as they come to exist.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { noEchoInOutput, noSuchAttribute } from '../template/attribute-messages.ts';
import { resolveSsmReferences } from '../template/dynamic-references.ts';
import { Evaluator } from '../template/evaluate.ts';
import { type Parameter, valuesOf } from '../template/parameters.ts';
import { referencesIn } from '../template/references.ts';
import { policyOf } from '../template/resource-settings.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { placeholderFor } from './providers/placeholders.ts';
import { skippedProvider, skippedValue } from './providers/skipped.ts';
import type { DesiredResource, StackContext } from './types.ts';

export const SSM_REMEDY = '. Give it with --ssm, or its stack with --with';

export class Deployment {
  readonly template: Template;
  readonly parameters: Map<string, Parameter>;
  readonly graph: Map<string, string[]>;
  readonly exports = new Map<string, string>();
  readonly imports = new Set<string>();
  readonly outputs: Record<string, string> = {};
  readonly #stack: StackContext;
  readonly #evaluator: Evaluator;

  constructor(stack: StackContext, template: Template, parameters: Map<string, Parameter>) {
    this.template = template;
    this.parameters = parameters;
    this.#stack = stack;
    this.#evaluator = new Evaluator(template, {
      stackId: stack.id,
      parameters: valuesOf(parameters),
      resource: (logicalId, attribute) => this.lookUp(logicalId, attribute),
      stackOutput: (reference) => stack.account.stackOutput(reference),
      importValue: (name) => {
        this.imports.add(name);
        return stack.account.importValue(name);
      },
    });
    this.graph = this.#evaluator.graph();
  }

  async desired(definition: ResourceDefinition): Promise<DesiredResource> {
    const { account, id: stackId } = this.#stack;
    const evaluated = this.#evaluator.properties(definition);
    const adapted = (await account.options.adapt?.(definition, evaluated)) ?? evaluated;
    const isSkipped = account.providerOf({ definition, properties: adapted }) === skippedProvider;
    return {
      stackId,
      template: this.template,
      definition,
      properties: isSkipped ? adapted : await resolveSsmReferences(adapted, (name) => this.#readSsm(name)),
      needs: this.graph.get(definition.logicalId) ?? [],
      deletionPolicy: policyOf(this.#evaluator, definition, 'DeletionPolicy'),
      updateReplacePolicy: policyOf(this.#evaluator, definition, 'UpdateReplacePolicy'),
    };
  }

  /** Call when every resource is there. */
  evaluateOutputs(): void {
    const { account } = this.#stack;
    for (const [name, output] of this.#evaluator.activeOutputs()) {
      const value = this.#evaluator.text(output, 'Value');
      this.outputs[name] = value;
      this.#warnOfSecrets(name, output);
      if (!isJsonObject(output.Export)) continue;
      const exportName = this.#evaluator.text(output.Export, 'Name');
      const exporter = account.exporterOf(exportName);
      if (exporter && exporter.id !== this.#stack.id)
        throw new Failure(`${exportName} is already exported by the stack ${exporter.name}`);
      this.exports.set(exportName, value);
    }
  }

  lookUp(logicalId: string, attribute?: string): Json {
    const { account, resources } = this.#stack;
    const resource = resources.get(logicalId);
    if (!resource && !this.template.resources.has(logicalId)) {
      // A transform would have added it.
      const name = attribute === undefined ? logicalId : `${logicalId}.${attribute}`;
      return account.options.values?.get(name) ?? placeholderFor(name);
    }
    if (!resource) throw new Failure(`${logicalId} does not exist yet`);
    if (account.providerOf(resource) === skippedProvider)
      return skippedValue(resource, account.options.values, attribute);
    if (attribute === undefined) return resource.physicalId;
    const names = Object.keys(resource.attributes);
    if (!names.includes(attribute)) throw new Failure(noSuchAttribute(logicalId, attribute, names));
    const value = resource.attributes[attribute] ?? '';
    if (resource.noEcho) account.hide(String(value));
    return value;
  }

  #warnOfSecrets(outputName: string, { Value }: JsonObject): void {
    const { account, resources } = this.#stack;
    for (const { name, attribute, at } of referencesIn(Value, (condition) => this.#evaluator.holds(condition))) {
      const { noEcho, properties: { Attributes } = {} } = resources.get(name) ?? {};
      // NoEcho covers a whole answer, but the names of its objects are no secret.
      if (!noEcho || !attribute || (isJsonObject(Attributes) && !(attribute in Attributes))) continue;
      account.options.onWarning?.(`${this.template.source.locate(at)}: ${noEchoInOutput(outputName, name, attribute)}`);
    }
  }

  async #readSsm(name: string): Promise<string> {
    const value = await this.#stack.account.ssm.read(name);
    if (value === undefined) throw new Failure(`${name} is not in SSM Parameter Store${SSM_REMEDY}`);
    return value;
  }
}
