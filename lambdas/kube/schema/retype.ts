import { exactInteger, isJsonObject, type Json, type JsonObject, stringsIn } from '../../contract/json.ts';
import { numberOf } from '../parsing/yaml/resolve.ts';
import { type Shape, TEXT } from './shape.ts';

const PLAIN_INTEGER = /^(0|-?[1-9]\d{0,18})$/;
const FLAG = /^(true|false)$/i;
const ALWAYS_TEXT = /^(env|nodeSelector|annotations|labels)$|[a-z](Annotations|Labels)$/;
const STRATEGIC_DIRECTIVE = /^\$(setElementOrder|deleteFromPrimitiveList)\//;

/** Whether any schema could change this value. */
export function mayNeedRetyping(value: Json | undefined): boolean {
  for (const text of stringsIn(value)) if (FLAG.test(text) || numberOf(text) !== undefined) return true;
  return false;
}

/** A copy whose strings have the types that the shape gives. One that does not fit stays, for the server to name. */
export function retype(value: Json, shape: Shape | undefined): Json {
  if (shape === TEXT) return value;
  if (typeof value === 'string') return retypeText(value, shape?.scalar);
  if (Array.isArray(value)) return value.map((item) => retype(item, shape?.items));
  return isJsonObject(value) ? mapFields(value, (field, key) => retype(field, shapeOfField(shape, key))) : value;
}

export function shapeOfField(shape: Shape | undefined, key: string): Shape | undefined {
  const name = key.replace(STRATEGIC_DIRECTIVE, '');
  const known = shape?.fields?.get(name) ?? shape?.rest;
  const saysNothing = !known?.scalar && !known?.fields && !known?.rest && !known?.items;
  return saysNothing && ALWAYS_TEXT.test(name) ? TEXT : known;
}

export function mapFields(map: JsonObject, change: (field: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(
    Object.entries(map).map(([key, field]) => [key, field === undefined ? field : change(field, key)]),
  );
}

function retypeText(text: string, scalar: Shape['scalar']): Json {
  if (scalar === 'number') return numberOf(text) ?? text;
  if (scalar === 'boolean') return FLAG.test(text) ? text.toLowerCase() === 'true' : text;
  if (scalar === undefined && (text === 'true' || text === 'false')) return text === 'true';
  const isInteger = PLAIN_INTEGER.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  return isInteger ? exactInteger(text) : text;
}
