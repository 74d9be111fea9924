import { isMap, Pair, Scalar, type YAMLMap } from 'yaml';
import { keysOf, mapNode, mapUnder } from './nodes.ts';

export interface AddedParameter {
  name: string;
  /** The name that it has wherever that is free. */
  wanted: string;
  description: string;
  fallback?: string;
}

/** Adds to a template, under names that it does not use yet. */
export class TemplateEditor {
  readonly warnings: string[] = [];
  readonly #root: YAMLMap;
  readonly #addedParameters = new Map<string, AddedParameter>();

  constructor(root: YAMLMap) {
    this.#root = root;
  }

  get addedParameters(): AddedParameter[] {
    return [...this.#addedParameters.values()];
  }

  get resources(): YAMLMap {
    return this.section('Resources');
  }

  /** Each resource's logical id and body. */
  entries(): [string, YAMLMap][] {
    return this.resources.items.flatMap(({ key, value }): [string, YAMLMap][] =>
      isMap(value) ? [[String(key), value]] : [],
    );
  }

  /** One that is missing is added before the resources. */
  section(name: string): YAMLMap {
    const root = this.#root;
    if (!root.has(name))
      root.items.splice(keysOf(root).indexOf('Resources'), 0, new Pair(new Scalar(name), mapNode([])));
    return mapUnder(root, name);
  }

  freeName(name: string): string {
    return ['Parameters', 'Resources'].some((section) => this.#root.hasIn([section, name]))
      ? this.freeName(`${name}2`)
      : name;
  }

  /** Adds a parameter once, and gives its name. */
  parameter(wanted: string, description: string, fallback?: string): string {
    const name = this.#addedParameters.get(wanted)?.name ?? this.freeName(wanted);
    this.#addedParameters.set(wanted, { name, wanted, description, fallback });
    const fields = Object.entries({ Type: 'String', Description: description, Default: fallback });
    this.section('Parameters').set(name, mapNode(fields.filter(([, value]) => value !== undefined)));
    return name;
  }

  /** Adds a resource after another, and gives its logical id. */
  add(wanted: string, body: YAMLMap, after: string): string {
    const logicalId = this.freeName(wanted);
    this.resources.items.splice(keysOf(this.resources).indexOf(after) + 1, 0, new Pair(new Scalar(logicalId), body));
    return logicalId;
  }

  warn(message: string): void {
    this.warnings.push(message);
  }
}
