// Keeps credentials out of what is written. A reference to Secrets Manager takes the place of each, and the worker
// resolves it, so the cluster gets the same text.
import { type JsonObject, stringsIn } from '../../../lambdas/contract/json.ts';
import { credentialsOf, type Field, mapFreeText, mapFreeTextOfValues } from '../../../lambdas/kube/credentials.ts';
import { pointerTo } from '../../../lambdas/kube/fields.ts';
import { groupKind, type KubeObject, labelOf, refOf } from '../../../lambdas/kube/object.ts';
import { secretTexts } from '../../../lambdas/kube/secret-texts.ts';
import { merged, occurrences, replaceSpans, type Span } from '../../../lambdas/runtime/credentials/shapes.ts';

/** A shorter value in a Secret, such as a port or a user's name, turns up elsewhere by chance. */
const SHORTEST_COPY = 8;
const SHORTEST_EMBEDDED_COPY = 12;
/** A secret may have 64 KiB. Whole files get half of that, and the rest is for single credentials. */
const MOST_STORED_FILE_BYTES = 32_768;

export interface CredentialOptions {
  /** The keys of values that are to be written out all the same. */
  take?: string[];
  /** The command will write what is withheld to Secrets Manager. */
  storeCredentials?: boolean;
}

/** One value that is not in the output. */
export interface Withheld {
  /** Its key in the Secrets Manager secret, and for `--take`. */
  key: string;
  place: string;
  value: string;
  /** For a text that is withheld whole: where it speaks of a credential that we cannot isolate. */
  doubt?: string;
  /** A JSON pointer. The field is left to the cluster, and no reference stands for it. */
  ignoredField?: string;
}

/** An object or a release. */
interface Owner {
  label: string;
  name: string;
  /** Whether it can do without this field, and leave it as it is in the cluster. */
  mayIgnore?(field: Field): boolean;
  isKnownSecret?(text: string): boolean;
}

export class Credentials {
  readonly secretId: string;
  readonly withheld: Withheld[] = [];
  readonly #options: CredentialOptions;
  readonly #keys = new Set<string>();
  readonly #names: Set<string>;
  readonly #secretValues: string[];
  #storedFileBytes = 0;

  /** `objects` are those in the cluster. A copy of a Secret's value is a credential, and an object's name is not. */
  constructor(secretId: string, objects: KubeObject[], options: CredentialOptions = {}) {
    this.secretId = secretId;
    this.#options = options;
    this.#names = new Set(objects.flatMap(({ metadata }) => [metadata.name ?? '', metadata.namespace ?? '']));
    const isPublic = (value: string): boolean => this.#names.has(value) || /^-+BEGIN CERTIFICATE/.test(value);
    this.#secretValues = [...new Set(objects.flatMap(contentOfSecret))].filter(
      (value) => value.length >= SHORTEST_COPY && !isPublic(value),
    );
  }

  /** What `--take` names, and no value has. */
  get unknownKeys(): string[] {
    return (this.#options.take ?? []).filter((key) => !this.#keys.has(key));
  }

  hideInObject(object: KubeObject): KubeObject {
    const holders = ['metadata.annotations', ...(groupKind(object) === 'ConfigMap' ? ['data', 'binaryData'] : [])];
    const owner: Owner = {
      label: labelOf(refOf(object)),
      name: object.metadata.name ?? '',
      mayIgnore: ({ path }) => holders.includes(path.slice(0, -1).join('.')),
    };
    return mapFreeText(object, (field) => this.#hide(field, owner));
  }

  /** `rendered` are the release's objects. A value that only its Secrets hold is a credential, whatever its name. */
  hideInValues(values: JsonObject, release: string, rendered: KubeObject[]): JsonObject {
    const secrets = rendered.filter((object) => groupKind(object) === 'Secret');
    const hidden = [...secrets.flatMap(contentOfSecret), ...stringsIn(secrets.map(({ data }) => data))];
    const open = [...stringsIn(rendered.map((object) => (secrets.includes(object) ? object.metadata : object)))];
    const isKnownSecret = (value: string): boolean =>
      hidden.some((text) => text === value.trim() || (value.length >= SHORTEST_COPY && text.includes(value))) &&
      !open.some((text) => text.includes(value));
    const owner = { label: `the values of ${release}`, name: release, isKnownSecret };
    return mapFreeTextOfValues(values, (field) => this.#hide(field, owner));
  }

  #hide(field: Field, owner: Owner): string | undefined {
    const { text } = field;
    const spans = this.#spansIn(field, owner);
    const place = `${showPath(field)} in ${owner.label}`;
    const vague = spans.find(({ isVague }) => isVague);
    if (vague) {
      const key = this.#newKey(owner, field, field.name);
      if (!this.#options.take?.includes(key)) {
        const ignoredField =
          owner.mayIgnore?.(field) && !this.#stores(text) ? pointerTo(field.path.map(String)) : undefined;
        this.withheld.push({ key, place, value: text, doubt: lineOf(vague, text) ?? 'it', ignoredField });
        return ignoredField ? undefined : this.#reference(key);
      }
    }
    const isolated = spans.filter(({ isVague }) => !isVague);
    return replaceSpans(text, isolated, (span) => {
      const value = text.slice(span.start, span.end);
      const key = this.#newKey(owner, field, span.name ?? field.name);
      if (this.#options.take?.includes(key)) return value;
      const what = [span.name ? `the value of ${span.name}` : 'the credential', lineOf(span, text)];
      const part = value === text ? '' : `, only ${what.filter(Boolean).join(' in ')}`;
      this.withheld.push({ key, place: place + part, value });
      return this.#reference(key);
    });
  }

  #spansIn(field: Field, { isKnownSecret }: Owner): Span[] {
    const { text, name } = field;
    if (!text.trim()) return [];
    if (isKnownSecret?.(text) || this.#secretValues.includes(text)) return [{ start: 0, end: text.length }];
    const namesObject = (span: Span): boolean =>
      this.#names.has(text.slice(span.start, span.end)) && /(secret|credential)s?$/i.test(span.name ?? name);
    const copies = this.#secretValues
      .filter((secret) => secret.length >= SHORTEST_EMBEDDED_COPY)
      .flatMap((secret) => occurrences(text, secret));
    return merged([...credentialsOf(field).filter((span) => !namesObject(span)), ...copies]);
  }

  #stores(file: string): boolean {
    const total = this.#storedFileBytes + Buffer.byteLength(JSON.stringify(file));
    if (!this.#options.storeCredentials || total > MOST_STORED_FILE_BYTES) return false;
    this.#storedFileBytes = total;
    return true;
  }

  /** `web.password`. Where that is taken, the file or section that holds the value tells the two apart. */
  #newKey(owner: Owner, { path }: Field, name: string): string {
    const steps = path.map((step) => (typeof step === 'string' ? step : String(step.item)));
    const section = steps.findLast((step) => step !== name && !/^(value|env|args|command|\d+)$/.test(step));
    const keyOf = (...parts: (string | undefined)[]): string =>
      [owner.name, ...parts]
        .filter(Boolean)
        .join('.')
        .replace(/[^\w.-]+/g, '-');
    const wanted = this.#keys.has(keyOf(name || section)) ? keyOf(section, name) : keyOf(name || section);
    let key = wanted;
    // No wanted key has a plus sign, so these cannot meet one.
    for (let count = 2; this.#keys.has(key); count++) key = `${wanted}+${count}`;
    this.#keys.add(key);
    return key;
  }

  /** A template may hold only 60 references of the form that CloudFormation knows. */
  #reference(key: string): string {
    return `{{cfn-kube:secretsmanager:${this.secretId}:SecretString:${key}}}`;
  }
}

function contentOfSecret(object: KubeObject): string[] {
  if (groupKind(object) !== 'Secret' || object.metadata.labels?.owner === 'helm') return [];
  return secretTexts(object).map((text) => text.trim());
}

function showPath({ path }: Field): string {
  return path
    .map((step) => (typeof step === 'string' ? `.${step}` : `[${step.item}]`))
    .join('')
    .slice(1);
}

function lineOf({ start }: Span, text: string): string | undefined {
  return text.includes('\n') ? `line ${text.slice(0, start).split('\n').length}` : undefined;
}
