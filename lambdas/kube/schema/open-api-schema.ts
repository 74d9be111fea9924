import { isJsonObject, type Json } from '../../contract/json.ts';
import { hasStatus, onStatus } from '../client/api-failure.ts';
import type { KubeClient } from '../client/client.ts';
import type { TypeRef } from '../client/discovery.ts';
import { mapsAt, valueAt } from '../fields.ts';
import type { KubeObject } from '../object.ts';

/** A custom kind's schema as its makers wrote it, descriptions included. Undefined if it has none. */
export async function openApiSchemaOf(client: KubeClient, type: TypeRef): Promise<Json | undefined> {
  try {
    const crd = await client.crdOf(type);
    if (crd) return schemaInCrd(crd, type.apiVersion.split('/')[1]);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
  }
  // Every role may read this, and an aggregated API has no CRD. It is larger, though, and gets a new kind late.
  const document = await client.getJson(`/openapi/v3/apis/${type.apiVersion}`).catch(onStatus([403], undefined));
  const schemas = valueAt(document, 'components.schemas');
  return Object.values(isJsonObject(schemas) ? schemas : {}).find((schema) =>
    mapsAt(schema, 'x-kubernetes-group-version-kind').some(({ kind }) => kind === type.kind),
  );
}

/** Of that version, or else of the stored one. */
export function schemaInCrd(crd: KubeObject, version?: string): Json | undefined {
  const versions = mapsAt(crd, 'spec.versions');
  const found = versions.find(({ name }) => name === version) ?? versions.find(({ storage }) => storage);
  return valueAt(found, 'schema.openAPIV3Schema');
}
