// One side of a comparison: a template with parameter values, and a way to learn what its references give.
import { isJsonObject, type Json, type JsonObject, stringsIn } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { resolveSsmReferences } from '../template/dynamic-references.ts';
import { Evaluator, type OutputReference } from '../template/evaluate.ts';
import { callsIn, referencesIn } from '../template/references.ts';
import { holdsUnknown, unknownValue } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import type { Cloud, OtherStacks } from './types.ts';

export interface Sources {
  parameters: Map<string, Json>;
  /** `Ref` when there is no attribute. */
  resource(logicalId: string, attribute?: string): Promise<Json>;
  otherStacks: OtherStacks;
}

export class Side {
  readonly template: Template;
  readonly evaluator: Evaluator;
  readonly graph: Map<string, string[]>;
  readonly #cloud: Cloud;
  readonly #sources: Sources;
  readonly #values = new Map<string, Json>();
  /** Values of other stacks: those that the evaluator has asked for, and those that have come. */
  readonly #reads = new Map<string, () => Promise<string | undefined>>();
  readonly #imports = new Map<string, string>();

  constructor(cloud: Cloud, stackId: string, template: Template, sources: Sources) {
    this.template = template;
    this.#cloud = cloud;
    this.#sources = sources;
    const { parameters, otherStacks } = sources;
    this.evaluator = new Evaluator(template, {
      stackId,
      parameters,
      resource: (logicalId, attribute) =>
        this.#values.get(nameOf(logicalId, attribute)) ?? unknownValue(stackId, nameOf(logicalId, attribute)),
      importValue: (name) =>
        this.#imported(name, async () => (await otherStacks.importValue(name)) ?? cloud.values.get(name)),
      zones: (region) => cloud.values.get('Fn::GetAZs')?.split(',') ?? cloud.deployer.zones(region),
      stackOutput: (reference) => this.#imported(JSON.stringify(reference), () => this.#stackOutput(reference)),
    });
    this.graph = this.evaluator.graph();
  }

  definition(logicalId: string): ResourceDefinition {
    const definition = this.template.resources.get(logicalId);
    if (!definition) throw new Failure(`${logicalId} is not in ${this.template.source.name}`);
    return definition;
  }

  /** With `{{resolve:ssm:...}}` resolved as it would be now, unless `asWritten`. */
  async properties(definition: ResourceDefinition, asWritten = false): Promise<JsonObject> {
    await this.#learn(definition.properties);
    const evaluated = this.evaluator.properties(definition);
    const adapted = await this.#cloud.deployer.sent(definition, evaluated);
    return asWritten
      ? adapted
      : resolveSsmReferences(adapted, async (name) => (await this.#cloud.readSsm(name)) ?? unknownValue(name));
  }

  async output(name: string): Promise<string | undefined> {
    const [, output] = this.evaluator.activeOutputs().find(([key]) => key === name) ?? [];
    await this.#learn(output);
    return output && this.evaluator.text(output, 'Value');
  }

  /** The name of the output that is exported under this name. */
  async exportedAs(name: string): Promise<string | undefined> {
    for (const [key, { Export }] of this.evaluator.activeOutputs()) {
      if (!isJsonObject(Export)) continue;
      await this.#learn(Export);
      if (this.evaluator.text(Export, 'Name') === name) return key;
    }
    return undefined;
  }

  /** The evaluator cannot wait, so what it will ask for is fetched first. */
  async #learn(value: Json | undefined): Promise<void> {
    const holds = (condition: string): boolean => this.evaluator.holds(condition);
    for (const { name, attribute } of referencesIn(value, holds)) {
      const key = nameOf(name, attribute);
      if (attribute === '' || this.#values.has(key)) continue;
      // What a transform adds is not in the graph, and is known only if the user gives it.
      const given = this.#cloud.values.get(key);
      if (given !== undefined) this.#values.set(key, given);
      else if (this.graph.has(name)) this.#values.set(key, await this.#sources.resource(name, attribute));
    }
    // Innermost first, since one import may give the name of another.
    for (const call of callsIn(value, holds).reverse()) {
      if (!('Fn::ImportValue' in call || 'Fn::GetStackOutput' in call)) continue;
      this.evaluator.value(call);
      for (const [key, read] of this.#reads) {
        this.#imports.set(key, (await read()) ?? unknownValue(key));
        this.#reads.delete(key);
      }
    }
  }

  #imported(key: string, read: () => Promise<string | undefined>): string {
    if (!this.#imports.has(key) && !holdsUnknown(key)) this.#reads.set(key, read);
    return this.#imports.get(key) ?? unknownValue(key);
  }

  async #stackOutput(reference: OutputReference): Promise<string | undefined> {
    const name = nameOf(reference.stackName, reference.outputName);
    return this.#cloud.values.get(name) ?? this.#sources.otherStacks.stackOutput(reference);
  }
}

/** A reference with no version may give another value today than it gave at the last deployment. */
export function followsSsm({ properties }: ResourceDefinition): boolean {
  return [...stringsIn(properties)].some((text) => /\{\{resolve:ssm:(?:[^:{}]|\$\{[^{}]*\})+\}\}/.test(text));
}

function nameOf(logicalId: string, attribute?: string): string {
  return attribute === undefined ? logicalId : `${logicalId}.${attribute}`;
}
