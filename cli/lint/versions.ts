// A version without quotes is a number to CloudFormation, so `1.10` asks for 1.1.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { referencesIn } from '../template/references.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import type { Template } from '../template/template.ts';
import type { Problem } from './problem.ts';

/** Elsewhere, as in `cpu: 0.50` or `defaultMode: 0644`, the number is what is meant. */
const VERSION_KEY = /(version|tag)$/i;

export function checkVersions({ source, resources, parameters, mappings }: Template): Problem[] {
  const problems: Problem[] = [];
  const check = (owner: JsonObject, key: string, subject: string): void => {
    const written = source.spellingOf(owner, key);
    if (!written || !/^\d/.test(written)) return;
    const message = `${subject} is ${written} without quotes, which CloudFormation reads as ${owner[key]}. Write "${written}"`;
    problems.push({ severity: 'warning', file: source.name, line: source.lineOf(owner, key), message });
  };
  const visit = (value: Json | undefined, logicalId: string): void => {
    if (typeof value !== 'object' || value === null) return;
    for (const [key, item] of Object.entries(value)) {
      visit(item, logicalId);
      if (!isJsonObject(value) || !VERSION_KEY.test(key)) continue;
      check(value, key, `${logicalId}: ${key}`);
      for (const { name } of referencesIn(item)) check(parameters.get(name) ?? {}, 'Default', `the Default of ${name}`);
      const [mapping, , entry] = isJsonObject(item) ? [item['Fn::FindInMap']].flat() : [];
      if (typeof mapping !== 'string' || typeof entry !== 'string') continue;
      for (const row of Object.values(mappings.get(mapping) ?? {}).filter(isJsonObject)) {
        check(row, entry, `${entry} in the mapping ${mapping}`);
      }
    }
  };
  for (const { type, logicalId, properties } of resources.values()) {
    if (isKubernetesType(type)) visit(properties, logicalId);
  }
  return problems;
}
