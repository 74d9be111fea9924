// Finds the credentials in an object or in a release's values: which fields hold free text, and what each is called.
import { isJsonObject, type Json, type JsonObject } from '../contract/json.ts';
import { isPasswordName } from '../runtime/credentials/names.ts';
import { credentialsIn, isCredential } from '../runtime/credentials/search.ts';
import type { Span } from '../runtime/credentials/shapes.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject } from './object.ts';

/** Where a built-in kind holds free text. Its other fields name things, whatever they are called. */
const FREE_TEXT = [
  'env',
  'args',
  'command',
  'httpGet',
  'data',
  'binaryData',
  'annotations',
  'parameters',
  'options',
  'mountOptions',
  'volumeAttributes',
  'repository',
];
/** Fields that say which Secret or key to read, that identify an object, or that are sealed to be published. */
const POINTS_ELSEWHERE =
  /^(valueFrom|labels|matchLabels|matchExpressions|selector|.*[a-z]Refs?|secretKeys|encryptedData)$/;
const HOLDS_CREDENTIALS = /^(stringData|passwords|tokens|secrets|credentials|secretEnv|envSecrets?|secretData)$/i;
/** A longer list is data, and no command line. */
const MOST_ARGUMENTS = 200;

/** A value of free text. */
export interface Field {
  text: string;
  /** An item of a list is given by its `name`, or else its index. */
  path: (string | { item: string | number })[];
  /** The nearest key, or the `name` beside a `value`. */
  name: string;
  /** The words before it, if it is part of a command line. */
  earlier?: string[];
  /** It is an entry of a map such as `passwords`. */
  inCredentials?: boolean;
}

type Position = Omit<Field, 'text'> & { isFreeText: boolean };
/** Gives the field's new text, or undefined to drop a map's entry. */
type Replace = (field: Field) => string | undefined;

/** In order. One that covers the whole text means that the value is the credential. */
export function credentialsOf({ text, name, earlier, inCredentials }: Field): Span[] {
  if (isCredential(inCredentials ? `secret ${name}` : name, text)) return [{ start: 0, end: text.length }];
  return credentialsIn(text, name, earlier);
}

/** A copy with each field of free text replaced. */
export function mapFreeText(object: KubeObject, replace: Replace): KubeObject {
  // A schema describes passwords, and holds none.
  if (groupKind(object) === CRD) return object;
  const { apiVersion, kind, metadata, ...content } = object;
  const root = { path: [], name: '' };
  return {
    apiVersion,
    kind,
    ...(mapValue({ metadata }, { ...root, isFreeText: false }, replace) as Pick<KubeObject, 'metadata'>),
    ...(mapValue(content, { ...root, isFreeText: !isBuiltIn(object) }, replace) as JsonObject),
  };
}

/** The same for a release's values, all of which are free text. */
export function mapFreeTextOfValues(values: JsonObject, replace: Replace): JsonObject {
  return mapValue(values, { path: [], name: '', isFreeText: true }, replace) as JsonObject;
}

/** Each text of the object that holds a credential, with where they are in it. */
export function credentialsByText(object: KubeObject): Map<string, Span[]> {
  const found = new Map<string, Span[]>();
  mapFreeText(object, (field) => {
    const spans = credentialsOf(field);
    if (spans.length > 0) found.set(field.text, [...(found.get(field.text) ?? []), ...spans]);
    return field.text;
  });
  return found;
}

function mapValue(value: Json, at: Position, replace: Replace): Json | undefined {
  if (Array.isArray(value)) {
    return value.map((item, index) => {
      const flag = /^--?([\w.-]+)$/.exec(String(value[index - 1]))?.[1];
      const name = String(item).startsWith('-') ? '' : (flag ?? at.name);
      const label = isJsonObject(item) && typeof item.name === 'string' ? item.name : index;
      const earlier = at.earlier && [...at.earlier, ...wordsIn(value.slice(0, index))];
      return mapValue(item, { ...at, name, earlier, path: [...at.path, { item: label }] }, replace) ?? null;
    });
  }
  if (isJsonObject(value)) {
    const entries = Object.entries(value).map(([key, item = null]) => [
      key,
      mapValue(item, inside(at, value, key), replace),
    ]);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
  const isNumericPassword = typeof value === 'number' && (isPasswordName(at.name) || /^(pass|pin)$/i.test(at.name));
  if (!at.isFreeText || !(typeof value === 'string' || isNumericPassword)) return value;
  const text = replace({ ...at, text: String(value) });
  return text === String(value) ? value : text;
}

function inside(at: Position, map: JsonObject, key: string): Position {
  const nameOfValue = [map.name, map.key].find((name) => typeof name === 'string') ?? at.name;
  const isFile = at.path.length === 1 && at.isFreeText && /^(data|binaryData)$/.test(at.name);
  // An ExternalSecret's `secretKey` names the key that it fills.
  const isName =
    key === 'name' || (key === 'image' && typeof map.image === 'string') || (key === 'secretKey' && 'remoteRef' in map);
  const isPointer = POINTS_ELSEWHERE.test(key) && typeof map[key] === 'object';
  return {
    path: [...at.path, key],
    name: key === 'value' ? String(nameOfValue) : key,
    isFreeText: isFile || ((at.isFreeText || FREE_TEXT.includes(key)) && !isName && !isPointer),
    earlier: earlierWords(map, key),
    inCredentials: HOLDS_CREDENTIALS.test(at.name) && key !== 'key',
  };
}

/** A container's `args` go on from its `command`. */
function earlierWords(map: JsonObject, key: string): string[] | undefined {
  const list = map[key];
  if (!Array.isArray(list) || list.length > MOST_ARGUMENTS) return undefined;
  return key === 'args' ? wordsIn([map.command ?? []].flat()) : [];
}

function wordsIn(items: Json[]): string[] {
  return items.filter((item) => typeof item !== 'object').map(String);
}
