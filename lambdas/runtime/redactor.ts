import { isJsonObject } from '../contract/json.ts';
import { type FieldChange, NOT_KNOWN_YET, SECRET_VALUE } from '../contract/plan.ts';
import { isSwitch, oddRunsIn } from './credentials/looks.ts';
import {
  assignedCredentialsIn,
  occurrences,
  replaceSpans,
  type Span,
  shapedCredentialsIn,
} from './credentials/shapes.ts';
import { isOwnWord } from './own-words.ts';
import { MASK, withoutQuotedContent } from './quoted-content.ts';
import { folded, formsOf, PartIndex } from './secret-forms.ts';

/** A shorter secret is part of many a word, so it is masked only where it stands as a value. */
const SHORTEST_SECRET = 4;
const SHORTEST_LINE = 12;
/** The quoted forms of a secret take about ten times its size, so those of a longer one are made only on demand. */
const LONG_SECRET = 1024;
/** A longer one is a file of data, which is looked for whole and line by line. */
const LONGEST_TAKEN_APART = 16_384;
/** The fields of a result that hold a name or one of our constants. They are public, and programs compare them. */
const NAMING_FIELD =
  /^(objects?|resource|type|status|health|action|physicalId|holds|sharedWith|heldBy|dependents|missing|inventory|selectors?|logGroups|stack)$/;

/** Knows one request's secrets, and masks them in any text that leaves the function. */
export class Redactor {
  readonly #secrets = new Set<string>();
  /** These are folded, since a program may change a secret's case. */
  readonly #forms = new Set<string>();
  readonly #short = new Set<string>();
  /** Each long secret, with the folded forms of its start. A text that has none of those cannot hold the whole. */
  readonly #long: { secret: string; starts: string[] }[] = [];
  readonly #parts = new PartIndex();
  readonly #places = new Set<string>();

  add(secret: string | undefined): void {
    if (secret === undefined || isSwitch(secret.trim()) || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    if (secret.length < SHORTEST_SECRET) {
      if (/\w/.test(secret)) this.#short.add(secret);
      return;
    }
    // A file that is one line is found whole, and a folded copy would double its memory.
    const isOneLongLine = secret.length > LONGEST_TAKEN_APART && !/\s/.test(secret);
    const lines = isOneLongLine ? [] : secret.split('\n').map((line) => line.trim());
    for (const line of lines) if (line.length >= SHORTEST_LINE) this.#forms.add(folded(line));
    if (secret.length <= LONG_SECRET) for (const form of formsOf(secret)) this.#forms.add(folded(form));
    else {
      // Half of a surrogate pair would be quoted differently from the pair.
      const start = secret.slice(0, LONG_SECRET).replace(/[\ud800-\udbff]$/, '');
      this.#long.push({ secret, starts: formsOf(start).map(folded) });
    }
    if (secret.length <= LONGEST_TAKEN_APART) this.#addParts(secret);
  }

  /** A field that was given a secret holds one, even if that has been rotated or overwritten since. */
  addPlace(object: string, path: string): void {
    this.#places.add(placeOf(object, path));
  }

  /** For a value, which has no words of ours in it. */
  reveals(text: string): boolean {
    return this.#secretsIn(text).length > 0;
  }

  /** For a message. It loses what we know to be secret, what a refusal quotes, and what has the form of a credential. */
  redact(message: string): string {
    const text = withoutQuotedContent(message);
    const known = this.#secretsIn(text).filter((span) => isValue(text, span) || !isOwnWord(wordAround(text, span)));
    const shown = replaceSpans(text, known, () => MASK).replace(/\b(?:https?|oci|s3):\/\/[^\s"'<>]+/g, displayUrl);
    return replaceSpans(shown, [...shapedCredentialsIn(shown), ...assignedCredentialsIn(shown)], () => MASK);
  }

  /** For a whole result, such as a status. A field that is added to it later is masked too, unless it is a name. */
  redactAll<T>(result: T, field = ''): T {
    if (typeof result === 'string') return (NAMING_FIELD.test(field) ? result : this.redact(result)) as T;
    if (Array.isArray(result)) return result.map((item) => this.redactAll(item, field)) as T;
    if (!isJsonObject(result)) return result;
    const entries = Object.entries(result).map(([key, item]) => [
      key,
      key === 'fields'
        ? (item as unknown as FieldChange[]).map((one) => this.#redactField(one, String(result.object)))
        : this.redactAll(item, key),
    ]);
    return Object.fromEntries(entries);
  }

  /** For a field of a plan. One side's being secret means that the other once was, or will be. */
  #redactField({ masked, ...field }: FieldChange, object: string): FieldChange {
    const isSecret =
      this.#places.has(placeOf(object, field.path)) ||
      [field.before, field.after].some((text) => text !== undefined && !isMark(text) && this.reveals(text));
    const shown = (side: 'before' | 'after'): string | undefined => {
      if (field[side] === undefined || isMark(field[side])) return field[side];
      return isSecret ? SECRET_VALUE : (masked?.[side] ?? field[side]);
    };
    // A path has the names of list items. A plain word there, such as `postgres`, is a container's name too.
    const inPath = this.#secretsIn(field.path).filter(
      ({ start, end }) => oddRunsIn(field.path.slice(start, end), 6).length > 0,
    );
    return {
      ...field,
      path: replaceSpans(field.path, inPath, () => SECRET_VALUE),
      before: shown('before'),
      after: shown('after'),
    };
  }

  #addParts(secret: string): void {
    const trimmed = secret.trim();
    // An address or a file is mostly public: what is worth hiding are the credentials in it.
    if (/\n|:\/\/|^[[{].*[\]}]$|^[a-z\d.-]+\.[a-z]+(:\d+)?$/.test(trimmed)) {
      const spans = [...shapedCredentialsIn(trimmed), ...assignedCredentialsIn(trimmed)];
      const inside = spans.map(({ start, end }) => trimmed.slice(start, end));
      for (const part of inside) this.add(part);
      for (const part of inside) this.add(unescaped(part));
      for (const run of oddRunsIn(trimmed, 10)) this.#parts.add(run);
      return;
    }
    this.add(trimmed);
    this.#parts.add(trimmed);
    this.#parts.add(Buffer.from(secret).toString('base64'));
    // A parser stops at the first character that it dislikes, and quotes what it had read.
    for (const run of oddRunsIn(trimmed, 5)) if (run.length < 8) this.#forms.add(folded(run));
  }

  #secretsIn(text: string): Span[] {
    if (this.#secrets.size === 0) return [];
    const lower = folded(text);
    const isInText = (form: string): boolean => lower.includes(form);
    const spans = [
      ...this.#long.flatMap(({ secret, starts }) =>
        starts.some(isInText) ? formsOf(secret).flatMap((form) => occurrences(lower, folded(form))) : [],
      ),
      ...[...this.#short].flatMap((secret) => occurrences(text, secret).filter((span) => isValue(text, span))),
      ...this.#parts.partsIn(text, lower),
    ];
    for (const form of this.#forms)
      if (lower.includes(form)) for (const span of occurrences(lower, form)) spans.push(span);
    return spans;
  }
}

/** A URL without the user, password and query that may sign it. */
export function displayUrl(url: string): string {
  return url.replace(/^([a-z0-9]+:\/\/)[^/?#]*@/, '$1').replace(/\?.*?(?=[:,.;)]?$)/, '');
}

/** Without the namespace, which a manifest may leave to its resource. */
function placeOf(object: string, path: string): string {
  return `${object.replace(/\/.*\//, '/')} ${path}`;
}

function isMark(text: string): boolean {
  return text === SECRET_VALUE || text === NOT_KNOWN_YET;
}

/** Whether this part of a text is quoted, assigned, or the password of a URL. */
function isValue(text: string, { start, end }: Span): boolean {
  const around = `${text[start - 1] ?? '^'}${text[end] ?? '$'}`;
  return /^(\^\$|"["\\]|''|=[\s$&;,"]|:@)$/.test(around);
}

function wordAround(text: string, { start, end }: Span): string {
  const [head = ''] = /[A-Za-z\d]*$/.exec(text.slice(Math.max(0, start - 40), start)) ?? [];
  const [tail = ''] = /^[A-Za-z\d]*/.exec(text.slice(end, end + 40)) ?? [];
  return head + text.slice(start, end) + tail;
}

/** The password in a URL is percent-encoded, and a driver quotes it decoded. */
function unescaped(text: string): string {
  return new URLSearchParams(`text=${text.replace(/[&+]/g, encodeURIComponent)}`).get('text') ?? text;
}
