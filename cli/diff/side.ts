// One side of a comparison: a template with parameter values, and a way to learn what its references give.
import { type Json, type JsonObject, stringsIn } from '../../lambdas/contract/json.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { resolveSsmReferences } from '../template/dynamic-references.ts';
import { Evaluator } from '../template/evaluate.ts';
import { callsIn, referencesIn } from '../template/references.ts';
import { unknownValue } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import type { Cloud } from './types.ts';

type LookUp = (logicalId: string, attribute?: string) => Promise<Json>;

export class Side {
  readonly template: Template;
  readonly evaluator: Evaluator;
  readonly graph: Map<string, string[]>;
  readonly #cloud: Cloud;
  readonly #lookUp: LookUp;
  readonly #values = new Map<string, Json>();
  #exports = new Map<string, string>();

  constructor(cloud: Cloud, stackId: string, template: Template, parameters: Map<string, Json>, lookUp: LookUp) {
    this.template = template;
    this.#cloud = cloud;
    this.#lookUp = lookUp;
    this.evaluator = new Evaluator(template, {
      stackId,
      parameters,
      resource: (logicalId, attribute) =>
        this.#values.get(nameOf(logicalId, attribute)) ?? unknownValue(stackId, nameOf(logicalId, attribute)),
      importValue: (name) =>
        this.#exports.get(name) ?? cloud.values.get(name) ?? cloud.rehearsal?.importValue(name) ?? unknownValue(name),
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
    const adapted = (await this.#cloud.rehearsal?.adapt?.(definition, evaluated)) ?? evaluated;
    return asWritten
      ? adapted
      : resolveSsmReferences(adapted, async (name) => (await this.#cloud.readSsm(name)) ?? unknownValue(name));
  }

  async output(name: string): Promise<string | undefined> {
    const [, output] = this.evaluator.activeOutputs().find(([key]) => key === name) ?? [];
    await this.#learn(output);
    return output && this.evaluator.text(output, 'Value');
  }

  /** The evaluator cannot wait, so what it will ask for is fetched first. */
  async #learn(value: Json | undefined): Promise<void> {
    const holds = (condition: string): boolean => this.evaluator.holds(condition);
    if (callsIn(value, holds).some((call) => 'Fn::ImportValue' in call)) this.#exports = await this.#cloud.exports();
    for (const { name, attribute } of referencesIn(value, holds)) {
      if (!this.graph.has(name) || attribute === '') continue;
      const key = nameOf(name, attribute);
      if (!this.#values.has(key))
        this.#values.set(key, this.#cloud.values.get(key) ?? (await this.#lookUp(name, attribute)));
    }
  }
}

/** A reference with no version may give another value today than it gave at the last deployment. */
export function followsSsm({ properties }: ResourceDefinition): boolean {
  return [...stringsIn(properties)].some((text) => /\{\{resolve:ssm:(?:[^:{}]|\$\{[^{}]*\})+\}\}/.test(text));
}

function nameOf(logicalId: string, attribute?: string): string {
  return attribute === undefined ? logicalId : `${logicalId}.${attribute}`;
}
