// The server's own schema cannot describe a CRD: what `default` or `enum` holds depends on the `type` beside it.
import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { mapsAt } from '../fields.ts';
import { mapFields, retype, shapeOfField } from './retype.ts';
import { BOOLEAN, METADATA, NUMBER, type Shape, ShapeCompiler, TEXT, textExcept } from './shape.ts';

const NUMERIC_KEYWORD = /^((min|max)(imum|Length|Items|Properties)|multipleOf)$/;
const FLAG_KEYWORD =
  /^(exclusiveM(in|ax)imum|uniqueItems|nullable|additional(Properties|Items)|x-kubernetes-(preserve-unknown-fields|embedded-resource|int-or-string))$/;
const VALIDATIONS: Shape = { items: textExcept({ optionalOldSelf: BOOLEAN }) };

/** Everything but the schemas that it holds. */
export const CRD_SHAPE = textExcept({
  metadata: METADATA,
  spec: textExcept({
    preserveUnknownFields: BOOLEAN,
    conversion: textExcept({
      webhook: textExcept({ clientConfig: textExcept({ service: textExcept({ port: NUMBER }) }) }),
    }),
    versions: {
      items: textExcept({
        served: BOOLEAN,
        storage: BOOLEAN,
        deprecated: BOOLEAN,
        additionalPrinterColumns: { items: textExcept({ priority: NUMBER }) },
      }),
    },
  }),
});

export function retypeCrd(crd: Json): Json {
  const result = retype(crd, CRD_SHAPE);
  for (const version of mapsAt(result, 'spec.versions')) {
    if (isJsonObject(version.schema)) version.schema = mapFields(version.schema, retypeSchema);
  }
  return result;
}

/** Two passes, because the flags of the first say what the values of the second are. */
function retypeSchema(schema: Json): Json {
  const flagged = retypeKeywords(schema);
  return retypeValues(flagged, new ShapeCompiler().compile(flagged));
}

function retypeKeywords(schema: Json): Json {
  return mapKeywords(schema, retypeKeywords, (value, keyword) => {
    if (NUMERIC_KEYWORD.test(keyword)) return retype(value, NUMBER);
    if (FLAG_KEYWORD.test(keyword)) return retype(value, BOOLEAN);
    return retype(value, keyword === 'x-kubernetes-validations' ? VALIDATIONS : TEXT);
  });
}

/** `shape` is passed down because a schema under `anyOf` or `not` may not repeat the type. */
function retypeValues(schema: Json, shape: Shape | undefined): Json {
  return mapKeywords(
    schema,
    (child, step) => retypeValues(child, step(shape)),
    (value, keyword) => {
      if (keyword === 'enum') return retype(value, { items: shape });
      return keyword === 'default' || keyword === 'example' ? retype(value, shape) : value;
    },
  );
}

/** From a schema's shape to its child's. */
type Descent = (shape: Shape | undefined) => Shape | undefined;

function mapKeywords(
  schema: Json,
  onSchema: (child: Json, descend: Descent) => Json,
  onOther: (value: Json, keyword: string) => Json,
): Json {
  if (!isJsonObject(schema)) return schema;
  return mapFields(schema, (value, keyword) => {
    if (Array.isArray(value) && /^(all|any|one)Of$/.test(keyword)) {
      return value.map((child) => onSchema(child, (shape) => shape));
    }
    if (!isJsonObject(value)) return onOther(value, keyword);
    if (keyword === 'properties') return mapProperties(value, onSchema);
    if (keyword === 'items') return onSchema(value, (shape) => shape?.items);
    if (keyword === 'additionalProperties') return onSchema(value, (shape) => shape?.rest);
    return keyword === 'not' ? onSchema(value, (shape) => shape) : onOther(value, keyword);
  });
}

function mapProperties(properties: JsonObject, onSchema: (child: Json, descend: Descent) => Json): JsonObject {
  return mapFields(properties, (child, name) => onSchema(child, (shape) => shapeOfField(shape, name)));
}
