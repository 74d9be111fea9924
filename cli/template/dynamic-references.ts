import { type JsonObject, mapStrings, stringsIn } from '../../lambdas/contract/json.ts';

export const SSM_REFERENCE = /\{\{resolve:ssm:([\w./-]+(?::\d+)?)\}\}/g;

/** CloudFormation resolves these itself. Secure references reach a custom resource as they are written. */
export async function resolveSsmReferences(
  properties: JsonObject,
  read: (name: string) => Promise<string>,
): Promise<JsonObject> {
  const values = new Map<string, string>();
  for (const text of stringsIn(properties)) {
    for (const [, name = ''] of text.matchAll(SSM_REFERENCE)) if (!values.has(name)) values.set(name, await read(name));
  }
  if (values.size === 0) return properties;
  return mapStrings(properties, (text) =>
    text.replace(SSM_REFERENCE, (_, name) => values.get(name) ?? ''),
  ) as JsonObject;
}
