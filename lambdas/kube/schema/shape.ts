import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { mapsAt, textAt, valueAt } from '../fields.ts';

/** All that retyping needs of a schema. Where a shape is undefined, no schema says. */
export interface Shape {
  scalar?: 'string' | 'boolean' | 'number' | 'int-or-string';
  fields?: Map<string, Shape | undefined>;
  /** For keys that `fields` lacks. */
  rest?: Shape;
  items?: Shape;
}

export const BOOLEAN: Shape = { scalar: 'boolean' };
export const NUMBER: Shape = { scalar: 'number' };
const INT_OR_STRING: Shape = { scalar: 'int-or-string' };
/** Strings, however deep. */
export const TEXT: Shape = { scalar: 'string' };
TEXT.rest = TEXT;
TEXT.items = TEXT;

const SCALARS = new Map(Object.entries({ string: TEXT, boolean: BOOLEAN, integer: NUMBER, number: NUMBER }));

/** A map of strings, but for the fields named. */
export function textExcept(fields: Record<string, Shape>): Shape {
  return { fields: new Map(Object.entries(fields)), rest: TEXT };
}

export const METADATA = textExcept({
  generation: NUMBER,
  deletionGracePeriodSeconds: NUMBER,
  ownerReferences: { items: textExcept({ controller: BOOLEAN, blockOwnerDeletion: BOOLEAN }) },
});

/** CRDs leave out the fields that every object has. */
export function wholeObject(shape: Shape | undefined): Shape {
  const common = Object.entries({ apiVersion: TEXT, kind: TEXT, metadata: METADATA });
  return { ...shape, fields: new Map([...(shape?.fields ?? []), ...common]) };
}

/** Compiles the schemas of one OpenAPI document, or of one CRD. References may form cycles. */
export class ShapeCompiler {
  readonly #components: JsonObject;
  readonly #named = new Map<string, Shape | undefined>();

  constructor(components: JsonObject = {}) {
    this.#components = components;
  }

  compile(schema: Json | undefined, into: Shape = {}): Shape | undefined {
    if (!isJsonObject(schema)) return undefined;
    const reference = textAt(schema, '$ref') || textAt(mapsAt(schema, 'allOf')[0], '$ref');
    if (reference) return this.named(reference.slice(reference.lastIndexOf('/') + 1));
    const scalar = scalarOf(schema);
    if (scalar) return scalar;
    if (isJsonObject(schema.properties)) {
      into.fields = new Map(Object.entries(schema.properties).map(([key, field]) => [key, this.compile(field)]));
    }
    into.rest = this.compile(schema.additionalProperties);
    into.items = this.compile(schema.items);
    return schema['x-kubernetes-embedded-resource'] === true ? wholeObject(into) : into;
  }

  named(name: string): Shape | undefined {
    if (!this.#named.has(name)) {
      const shape = {};
      this.#named.set(name, shape);
      this.#named.set(name, name.endsWith('.resource.Quantity') ? TEXT : this.compile(this.#components[name], shape));
    }
    return this.#named.get(name);
  }
}

function scalarOf(schema: JsonObject): Shape | undefined {
  if (schema.format !== 'int-or-string' && schema['x-kubernetes-int-or-string'] !== true) {
    return SCALARS.get(textAt(schema, 'type'));
  }
  // In a CRD only its pattern tells a quantity, which is always right as a string.
  return textAt(schema, 'pattern').includes('KMGTPE') ? TEXT : INT_OR_STRING;
}

export function shapeInCrd(crd: Json | undefined, version: string): Shape | undefined {
  const entry = mapsAt(crd, 'spec.versions').find(({ name }) => name === version);
  return entry && wholeObject(new ShapeCompiler().compile(valueAt(entry, 'schema.openAPIV3Schema')));
}
