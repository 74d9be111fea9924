import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { LIMITS } from '../../contract/limits.ts';
import { readYaml } from '../../kube/parsing/yaml/read.ts';
import { TextFailure } from '../../runtime/errors.ts';
import { mergeValues } from '../value-tree.ts';

export function parseValues(text: string, source: string): JsonObject {
  return readYaml(text, source, LIMITS.helmValues).reduce<JsonObject>((values, { value, line }) => {
    if (isJsonObject(value)) return mergeValues(values, value);
    throw new TextFailure(`${source}, line ${line}: values must be a map, such as "replicas: 2"`, line);
  }, {});
}
