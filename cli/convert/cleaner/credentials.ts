// Replaces each credential with a reference to Secrets Manager. The worker resolves it, so the cluster gets the same text.
import { isJsonObject, type Json, type JsonObject, stringsIn } from '../../../lambdas/contract/json.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject, labelOf, refOf } from '../../../lambdas/kube/object.ts';
import { credentialsIn, isCredential, type Span } from './credential-patterns.ts';

/** Where a built-in kind holds free text. Its other fields name things, whatever they are called. */
const FREE_TEXT = [
  'env',
  'args',
  'command',
  'httpHeaders',
  'data',
  'binaryData',
  'annotations',
  'parameters',
  'options',
  'volumeAttributes',
];
/** Fields that say which Secret or key to read, and fields that identify an object. */
const POINTS_ELSEWHERE = /^(valueFrom|labels|matchLabels|selector|.*[a-z]Refs?|secretKeys)$/;
const HOLDS_CREDENTIALS = /^(stringData|passwords|tokens|secrets|credentials|secretEnv|envSecrets?|secretData)$/i;
/** A shorter value in a Secret, such as a port or a user's name, turns up elsewhere by chance. */
const SHORTEST_COPY = 8;
const SHORTEST_EMBEDDED_COPY = 12;
/** A longer list is data, and no command line. */
const MOST_ARGUMENTS = 200;

/** One value that is not in the output. */
export interface Withheld {
  /** Its key in the Secrets Manager secret. */
  key: string;
  place: string;
}

interface Position {
  /** The object or release, and a short name for it. */
  label: string;
  owner: string;
  path: string;
  /** The nearest key, or the `name` beside a `value`. */
  name: string;
  isFreeText: boolean;
  /** The words before it, if it is part of a command line. */
  earlier?: string[];
  inCredentials?: boolean;
  isKnownSecret?: (value: string) => boolean;
}

export class Credentials {
  readonly secretId: string;
  readonly withheld: Withheld[] = [];
  readonly #keyCounts = new Map<string, number>();
  readonly #names: Set<string>;
  readonly #secretValues: string[];

  /** `objects` are those in the cluster. A copy of a Secret's value is a credential, and an object's name is not. */
  constructor(secretId: string, objects: KubeObject[]) {
    this.secretId = secretId;
    this.#names = new Set(objects.flatMap(({ metadata }) => [metadata.name ?? '', metadata.namespace ?? '']));
    const isPublic = (value: string): boolean => this.#names.has(value) || /^-+BEGIN CERTIFICATE/.test(value);
    this.#secretValues = [...new Set(objects.flatMap(contentOfSecret))].filter(
      (value) => value.length >= SHORTEST_COPY && !isPublic(value),
    );
  }

  hideInObject(object: KubeObject): KubeObject {
    // A schema describes passwords, and holds none.
    if (groupKind(object) === CRD) return object;
    const at = { label: labelOf(refOf(object)), owner: object.metadata.name ?? '', path: '', name: '' };
    const { apiVersion, kind, metadata, ...content } = object;
    return {
      apiVersion,
      kind,
      ...(this.#hide({ metadata }, { ...at, isFreeText: false }) as Pick<KubeObject, 'metadata'>),
      ...(this.#hide(content, { ...at, isFreeText: !isBuiltIn(object) }) as JsonObject),
    };
  }

  /** `rendered` are the release's objects. A value that only its Secrets hold is a credential, whatever its name. */
  hideInValues(values: JsonObject, release: string, rendered: KubeObject[]): JsonObject {
    const secrets = rendered.filter((object) => groupKind(object) === 'Secret');
    const hidden = [...secrets.flatMap(contentOfSecret), ...stringsIn(secrets.map(({ data }) => data))];
    const open = [...stringsIn(rendered.map((object) => (secrets.includes(object) ? object.metadata : object)))];
    const isKnownSecret = (value: string): boolean =>
      hidden.some((text) => text === value.trim() || (value.length >= SHORTEST_COPY && text.includes(value))) &&
      !open.some((text) => text.includes(value));
    const at = { label: `the values of ${release}`, owner: release, path: '', name: '', isFreeText: true };
    return this.#hide(values, { ...at, isKnownSecret }) as JsonObject;
  }

  #hide(value: Json, at: Position): Json {
    if (Array.isArray(value)) {
      return value.map((item, index) => {
        const flag = /^--?([\w.-]+)$/.exec(String(value[index - 1]))?.[1];
        const name = flag && !String(item).startsWith('-') ? flag : at.name;
        const label = isJsonObject(item) && typeof item.name === 'string' ? item.name : index;
        const earlier = at.earlier && [...at.earlier, ...wordsIn(value.slice(0, index))];
        return this.#hide(item, { ...at, name, earlier, path: `${at.path}[${label}]` });
      });
    }
    if (isJsonObject(value)) {
      const fields = Object.entries(value).map(([key, item = null]) => [key, this.#hide(item, inside(at, value, key))]);
      return Object.fromEntries(fields);
    }
    const isNumericPassword = typeof value === 'number' && /pass/i.test(at.name);
    if (!at.isFreeText || !(typeof value === 'string' || isNumericPassword)) return value;
    const text = String(value);
    if (this.#isWhole(text, at)) return this.#reference(at, at.name, '');
    return typeof value === 'string' ? this.#hideParts(text, at) : value;
  }

  #isWhole(text: string, { name, inCredentials, isKnownSecret }: Position): boolean {
    if (!text.trim()) return false;
    if (isKnownSecret?.(text) || this.#secretValues.includes(text)) return true;
    if (this.#names.has(text) && /(secret|credential)s?$/i.test(name)) return false;
    return isCredential(inCredentials ? `secret ${name}` : name, text);
  }

  #hideParts(text: string, at: Position): string {
    const copies = this.#secretValues
      .filter((secret) => secret.length >= SHORTEST_EMBEDDED_COPY)
      .flatMap((secret) => occurrences(text, secret));
    let [result, done] = ['', 0];
    for (const { start, end, name } of merged([...credentialsIn(text, at.earlier), ...copies])) {
      const line = text.includes('\n') ? ` in line ${text.slice(0, start).split('\n').length}` : '';
      const part = `, only ${name ? `the value of ${name}` : 'the credential'}${line}`;
      result += text.slice(done, start) + this.#reference(at, name ?? at.name, part);
      done = end;
    }
    return result + text.slice(done);
  }

  #reference({ label, owner, path }: Position, name: string, part: string): string {
    const wanted = `${owner}.${name}`.replace(/[^\w.-]+/g, '-');
    const count = (this.#keyCounts.get(wanted) ?? 0) + 1;
    this.#keyCounts.set(wanted, count);
    // No wanted key has a plus sign, so these cannot meet one.
    const key = count > 1 ? `${wanted}+${count}` : wanted;
    this.withheld.push({ key, place: `${path.slice(1)} in ${label}${part}` });
    // A template may hold only 60 references of the form that CloudFormation knows.
    return `{{cfn-kube:secretsmanager:${this.secretId}:SecretString:${key}}}`;
  }
}

function inside(at: Position, map: JsonObject, key: string): Position {
  const nameOfValue = typeof map.name === 'string' ? map.name : at.name;
  // An ExternalSecret's `secretKey` names the key that it fills.
  const isName =
    key === 'name' || (key === 'image' && typeof map.image === 'string') || (key === 'secretKey' && 'remoteRef' in map);
  const isPointer = POINTS_ELSEWHERE.test(key) && typeof map[key] === 'object';
  return {
    ...at,
    path: `${at.path}.${key}`,
    name: key === 'value' ? nameOfValue : key,
    isFreeText: (at.isFreeText || FREE_TEXT.includes(key)) && !isName && !isPointer,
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

function contentOfSecret(object: KubeObject): string[] {
  if (groupKind(object) !== 'Secret' || object.metadata.labels?.owner === 'helm') return [];
  const decoded = [...stringsIn(object.data)].map((base64) => Buffer.from(base64, 'base64').toString());
  return [...decoded, ...stringsIn(object.stringData)].map((text) => text.trim());
}

function occurrences(text: string, part: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(part); start >= 0; start = text.indexOf(part, start + part.length)) {
    spans.push({ start, end: start + part.length });
  }
  return spans;
}

function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push({ ...span });
  }
  return result;
}
