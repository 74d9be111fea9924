import { isJsonObject, type Json } from '../../contract/json.ts';
import { TransientFailure } from '../../runtime/errors.ts';
import { hasStatus } from '../client/api-failure.ts';
import { mapsAt, textAt, valueAt } from '../fields.ts';
import { groupKind, groupOf, type ObjectRef } from '../object.ts';
import { type Shape, ShapeCompiler, shapeInCrd, wholeObject } from './shape.ts';

export interface SchemaSource {
  /** Undefined on 404. */
  getJson(path: string): Promise<Json | undefined>;
}

export type ObjectType = Pick<ObjectRef, 'apiVersion' | 'kind'>;
type ShapesByKind = Map<string, Shape>;

/** The cluster does not serve this kind, or not yet. */
export class KindNotServed extends TransientFailure {}

const CACHED_DOCUMENTS = 64;
// A URL holds the hash of its content, so an entry is right for any cluster and never goes stale.
const cache = new Map<string, ShapesByKind>();

/** One request's view of the cluster's schemas. */
export class Catalog {
  readonly #api: SchemaSource;
  readonly #shapes = new Map<string, Shape>();
  #index: Promise<Json | undefined> | undefined;

  constructor(api: SchemaSource) {
    this.#api = api;
  }

  async shapeOf(type: ObjectType): Promise<Shape> {
    const path = `${groupOf(type.apiVersion) ? 'apis' : 'api'}/${type.apiVersion}`;
    const key = `${path}/${type.kind}`;
    const shape =
      this.#shapes.get(key) ??
      (await this.#published(type.apiVersion, path))?.get(type.kind) ??
      (await this.#unpublished(type, path));
    this.#shapes.set(key, shape);
    return shape;
  }

  async #published(apiVersion: string, path: string): Promise<ShapesByKind | undefined> {
    this.#index ??= this.#api.getJson('/openapi/v3');
    const paths = valueAt(await this.#index, 'paths');
    const url = isJsonObject(paths) ? textAt(paths[path], 'serverRelativeURL') : '';
    if (!url.startsWith('/openapi/v3/')) return undefined;
    try {
      return await this.#throughCache(url, apiVersion);
    } catch (error) {
      // The server redirects a hash that is out of date, as it is while a group's CRDs arrive one by one.
      if (!hasStatus(error, 301)) throw error;
      return compileDocument(await this.#api.getJson(`/openapi/v3/${path}`), apiVersion);
    }
  }

  async #throughCache(url: string, apiVersion: string): Promise<ShapesByKind> {
    const shapes = cache.get(url) ?? compileDocument(await this.#api.getJson(url), apiVersion);
    cache.delete(url);
    if (shapes.size > 0 && url.includes('?hash=')) cache.set(url, shapes);
    for (const oldest of [...cache.keys()].slice(0, -CACHED_DOCUMENTS)) cache.delete(oldest);
    return shapes;
  }

  /** A new CRD reaches OpenAPI late, and an aggregated API may never publish there. */
  async #unpublished(type: ObjectType, path: string): Promise<Shape> {
    const [group = '', version = ''] = type.apiVersion.split('/');
    // A CRD's group has a dot, so no wait would help. Applying the object will name the mistake.
    if (!group.includes('.')) return wholeObject(undefined);
    const resources = mapsAt(await this.#api.getJson(`/${path}`), 'resources');
    const plural = textAt(
      resources.find((entry) => entry.kind === type.kind && !textAt(entry, 'name').includes('/')),
      'name',
    );
    if (!plural) {
      throw new KindNotServed(
        `The cluster has no kind ${type.kind} in ${type.apiVersion}. Check the spelling, or install its CRD first ` +
          'and name that resource in DependsOn',
        { patienceMs: 30_000 },
      );
    }
    try {
      const crd = await this.#api.getJson(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.${group}`);
      return shapeInCrd(crd, version) ?? wholeObject(undefined);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      throw new TransientFailure(
        `The cluster publishes no schema for ${groupKind(type)}, and this role may not read its CRD, so the types of ` +
          'its fields are unknown. Give it as YAML or JSON text',
        { cause: error },
      );
    }
  }
}

function compileDocument(document: Json | undefined, apiVersion: string): ShapesByKind {
  const components = valueAt(document, 'components.schemas');
  const shapes: ShapesByKind = new Map();
  if (!isJsonObject(components)) return shapes;
  const compiler = new ShapeCompiler(components);
  for (const [name, schema] of Object.entries(components)) {
    for (const { group, version, kind } of mapsAt(schema, 'x-kubernetes-group-version-kind')) {
      if (apiVersion === (group ? `${group}/${version}` : version)) {
        shapes.set(String(kind), wholeObject(compiler.named(name)));
      }
    }
  }
  return shapes;
}
