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

/** One file for each type name, such as `dist/schemas/KubeManifest.json`. */
export async function buildSchemas(): Promise<void> {
  const folder = join(import.meta.dirname, '..', 'dist', 'schemas');
  await mkdir(folder, { recursive: true });
  for (const contract of CONTRACTS) {
    for (const type of contract.types) {
      await writeFile(
        join(folder, `${type.replace('Custom::', '')}.json`),
        `${JSON.stringify(schemaOf(contract, type), null, 2)}\n`,
      );
    }
  }
}
