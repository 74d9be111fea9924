// What a chart says about the type of a value, in values.schema.json and in its defaults.

import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { keysOfPointer, type ValuePath, valueAt } from '../../kube/fields.ts';
import type { Chart } from '../chart/archive.ts';
import { subchartsOf } from '../chart/subcharts.ts';

export interface Declared {
  /** JSON Schema's type names. Empty where no schema says. */
  bySchema: string[];
  byDefault: string | undefined;
}

const schemas = new WeakMap<Chart, Json>();

export function declaredAt(chart: Chart, path: ValuePath): Declared {
  // The first item of a default list stands for the others.
  const firstItems = path.map((key) => (typeof key === 'number' ? 0 : key));
  const byDefault = valueAt(chart.defaults, path) ?? valueAt(chart.defaults, firstItems) ?? undefined;
  const own = {
    bySchema: schemaTypes(schemaOf(chart), path),
    byDefault: byDefault === undefined ? undefined : typeOf(byDefault),
  };
  const all = [own, ...inSubcharts(chart, path, declaredAt)];
  return {
    bySchema: all.find(({ bySchema }) => bySchema.length > 0)?.bySchema ?? [],
    byDefault: all.find(({ byDefault }) => byDefault)?.byDefault,
  };
}

/** Whether the chart's defaults or schema name the last key of this path. */
export function hasKey(chart: Chart, path: ValuePath): boolean {
  const key = String(path.at(-1));
  const isNamedBy = ({ properties }: JsonObject): boolean => valueAt(properties, [key]) !== undefined;
  return (
    valueAt(chart.defaults, path) !== undefined ||
    schemaNodes(schemaOf(chart), path.slice(0, -1)).some(isNamedBy) ||
    inSubcharts(chart, path, hasKey).includes(true)
  );
}

function inSubcharts<T>(parent: Chart, path: ValuePath, ask: (chart: Chart, path: ValuePath) => T): T[] {
  const [first, ...rest] = path;
  return subchartsOf(parent).flatMap(({ key, chart }) => {
    if (first === key) return [ask(chart, rest)];
    return first === 'global' ? [ask(chart, path)] : [];
  });
}

export function typeOf(value: Json): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  return typeof value === 'bigint' ? 'number' : typeof value;
}

function schemaOf(chart: Chart): Json {
  if (!schemas.has(chart)) {
    try {
      schemas.set(chart, JSON.parse(chart.files.get('values.schema.json')?.toString().trim() || '{}'));
    } catch {
      schemas.set(chart, {}); // Helm reports a broken schema itself
    }
  }
  return schemas.get(chart) ?? {};
}

function schemaNodes(root: Json, path: ValuePath): JsonObject[] {
  return path.reduce(
    (parents, key) =>
      alternatives(
        root,
        parents.flatMap((parent) => childrenOf(parent, key)),
      ),
    alternatives(root, [root]),
  );
}

function schemaTypes(root: Json, path: ValuePath): string[] {
  const types = schemaNodes(root, path).flatMap((node) => {
    if (node.type) return [node.type].flat().map(String);
    return (Array.isArray(node.enum) ? node.enum : node.const === undefined ? [] : [node.const]).map(typeOf);
  });
  return [...new Set(types)];
}

/** The nodes themselves, and all that they refer to or combine. */
function alternatives(root: Json, nodes: (Json | undefined)[]): JsonObject[] {
  const found = new Set(nodes.filter(isJsonObject));
  for (const { $ref, allOf, anyOf, oneOf } of found) {
    const target = typeof $ref === 'string' && /^#(\/|$)/.test($ref) ? valueAt(root, keysOfPointer($ref)) : undefined;
    for (const node of [target, allOf, anyOf, oneOf].flat()) if (isJsonObject(node)) found.add(node);
  }
  return [...found];
}

function childrenOf(node: JsonObject, key: string | number): (Json | undefined)[] {
  if (typeof key === 'number') return [valueAt(node.prefixItems ?? node.items, [key]) ?? node.items];
  const patterns = Object.entries(isJsonObject(node.patternProperties) ? node.patternProperties : {});
  const matching = patterns.filter(([pattern]) => matches(pattern, key)).map(([, child]) => child);
  const named = [valueAt(node.properties, [key]), ...matching].filter((child) => child !== undefined);
  return named.length > 0 ? named : [node.additionalProperties];
}

function matches(pattern: string, key: string): boolean {
  try {
    return new RegExp(pattern).test(key);
  } catch {
    return false; // Go's syntax has forms that JavaScript's lacks
  }
}
