import { isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { LIMITS } from '../../contract/limits.ts';
import { Failure, TextFailure } from '../../runtime/errors.ts';
import type { KubeObject } from '../object.ts';
import { readYaml } from './yaml/read.ts';

/** A value, and how a message says where it is. */
type Located = [value: Json | undefined, place: string, line?: number];

export function objectsOfText(text: string, source: string): KubeObject[] {
  const documents = readYaml(text, source);
  return collect(
    documents.map(({ value, document, line }) => [value, `${source}, document ${document}, line ${line}`, line]),
    source,
  );
}

export function objectsOfMaps(value: JsonObject | JsonObject[]): KubeObject[] {
  return collect([[value, 'Manifest']], 'Manifest');
}

function collect(values: Located[], source: string): KubeObject[] {
  const objects: KubeObject[] = [];
  const visit = (value: Json | undefined, place: string, line?: number): void => {
    const items = Array.isArray(value) ? value : itemsOfList(value);
    if (items) for (const [index, item] of items.entries()) visit(item, `${place}, item ${index + 1}`, line);
    else if (objects.push(checkedObject(value, place, line)) > LIMITS.objects) {
      throw new Failure(`${source} has more than the limit of ${LIMITS.objects} objects. Split it between resources`);
    }
  };
  for (const located of values) visit(...located);
  return objects;
}

/** To kubectl, whatever has `items` is a list. The items of a typed one, such as a RoleList, need no type of their own. */
function itemsOfList(value: Json | undefined): Json[] | undefined {
  if (!isJsonObject(value) || typeof value.kind !== 'string') return undefined;
  const { apiVersion, kind, items } = value;
  if (!Array.isArray(items)) return items === null || (kind === 'List' && items === undefined) ? [] : undefined;
  return items.map((item) =>
    isJsonObject(item) && !item.kind && !item.apiVersion
      ? { ...item, apiVersion, kind: kind.replace(/List$/, '') }
      : item,
  );
}

function checkedObject(value: Json | undefined, place: string, line?: number): KubeObject {
  if (!isJsonObject(value))
    throw new TextFailure(`${place}: expected a Kubernetes object, a map with apiVersion and kind`, line);
  const metadata = value.metadata ?? {};
  const problem = typeProblem(value) ?? (isJsonObject(metadata) ? metadataProblem(metadata) : 'metadata must be a map');
  if (problem) throw new TextFailure(`${place}: ${problem}`, line);
  return { ...value, metadata } as KubeObject;
}

function typeProblem({ apiVersion, kind }: JsonObject): string | undefined {
  if (!apiVersion || !kind)
    return `${apiVersion ? 'kind is' : kind ? 'apiVersion is' : 'apiVersion and kind are'} missing`;
  if (typeof apiVersion !== 'string' || !/^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*$/i.test(apiVersion)) {
    return 'apiVersion must be a version or group/version, such as v1 or apps/v1';
  }
  if (typeof kind !== 'string' || !/^[a-z][a-z\d-]*$/i.test(kind)) return 'kind must be a name such as ConfigMap';
  return kind === 'List' && apiVersion === 'v1' ? 'the items of a List must be a list' : undefined;
}

function metadataProblem(metadata: JsonObject): string | undefined {
  const isText = (value: Json | undefined): boolean => typeof (value ?? '') === 'string';
  for (const field of ['name', 'generateName', 'namespace']) {
    if (!isText(metadata[field])) return `metadata.${field} must be text. Put it in quotes`;
  }
  for (const field of ['labels', 'annotations']) {
    const entries = metadata[field] ?? {};
    if (!isJsonObject(entries)) return `metadata.${field} must be a map`;
    const key = Object.keys(entries).find((name) => !isText(entries[name]));
    if (key !== undefined) return `metadata.${field}.${key} must be text. Put it in quotes`;
  }
  return undefined;
}
