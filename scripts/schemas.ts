// JSON schemas of the resource types' properties, for editors and template linters.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Contract } from '../lambdas/contract/fields.ts';
import { CONTRACTS } from '../lambdas/contract/index.ts';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What a template may give. Unknown properties are allowed, since the functions ignore them. */
export function schemaOf(contract: Contract, type: string = contract.types[0]): JsonSchema {
  // Maps that pass through untouched are custom checks, which state their JSON type in their metadata.
  const schema = z.toJSONSchema(z.object(contract.properties), {
    io: 'input',
    unrepresentable: 'any',
    target: 'draft-07',
  });
  const properties = { ...schema.properties };
  for (const [name, field] of Object.entries(contract.properties)) {
    const fallback = z.safeParse(field, undefined).data;
    if (fallback !== undefined) properties[name] = { ...(properties[name] as JsonSchema), default: fallback };
  }
  for (const [name, instead] of Object.entries(contract.refused ?? {})) {
    properties[name] = { not: {}, description: `Not supported. ${instead}.` };
  }
  return { ...schema, title: type, description: contract.summary, properties };
}

/**
 * A whole template, for completion in an editor. An editor reads `!Ref Name` as the text `Name`, so any value passes,
 * and the real schema only suggests. Checking is left to `cfn-kube lint`.
 */
export function templateSchema(): JsonSchema {
  const suggesting = (schema: JsonSchema): JsonSchema => ({ description: schema.description, anyOf: [schema, {}] });
  const byType = CONTRACTS.map((contract): JsonSchema => {
    const fields = Object.entries({
      ServiceToken: { type: 'string', description: "The ARN of the provider's function for this type." },
      ServiceTimeout: { type: 'integer', description: 'Seconds that CloudFormation waits for an answer, up to 3600.' },
      ...schemaOf(contract).properties,
    } as Record<string, JsonSchema>);
    const properties = Object.fromEntries(fields.map(([name, field]) => [name, field.not ? field : suggesting(field)]));
    return {
      if: { type: 'object', properties: { Type: { enum: contract.types } }, required: ['Type'] },
      // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
      then: { properties: { Properties: { description: contract.summary, type: 'object', properties } } },
    };
  });
  const anything = (names: string): Record<string, JsonSchema> =>
    Object.fromEntries(names.split(' ').map((name) => [name, {}]));
  const resource: JsonSchema = {
    properties: {
      Type: suggesting({ enum: CONTRACTS.flatMap(({ types }) => types) }),
      ...anything('Properties DependsOn Condition Metadata DeletionPolicy UpdateReplacePolicy'),
    },
    allOf: byType,
  };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A CloudFormation template with cfn-kube resources',
    type: 'object',
    properties: {
      ...anything('AWSTemplateFormatVersion Description Metadata Transform Parameters Mappings Conditions Outputs'),
      Resources: { type: 'object', additionalProperties: resource },
    },
  };
}

/** One file for each type name, such as `dist/schemas/KubeManifest.json`, and `template.json`. */
export async function buildSchemas(): Promise<void> {
  const folder = join(import.meta.dirname, '..', 'dist', 'schemas');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'template.json'), `${JSON.stringify(templateSchema(), null, 2)}\n`);
  for (const contract of CONTRACTS) {
    for (const type of contract.types) {
      await writeFile(
        join(folder, `${type.replace('Custom::', '')}.json`),
        `${JSON.stringify(schemaOf(contract, type), null, 2)}\n`,
      );
    }
  }
}
