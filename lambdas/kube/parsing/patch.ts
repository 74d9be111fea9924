import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { Failure } from '../../runtime/errors.ts';
import { readYaml } from './yaml/read.ts';

export type Patch = { type: 'json'; body: Json[] } | { type: 'strategic' | 'merge'; body: JsonObject };

export function patchOfText(text: string): Json {
  const [first, ...others] = readYaml(text, 'Patch');
  if (!first || others.length > 0) throw new Failure('Patch must hold exactly one YAML or JSON document');
  return first.value;
}

export function patchOf(type: Patch['type'], body: Json): Patch {
  if (type === 'json' && Array.isArray(body)) return { type, body };
  if (type !== 'json' && isJsonObject(body)) return { type, body };
  throw new Failure(
    type === 'json'
      ? 'With PatchType json, Patch must be a list of operations'
      : `With PatchType ${type}, Patch must be a map. For a list of operations, set PatchType to json`,
  );
}
