import { MASK, withoutQuotedContent } from './quoted-content.ts';

// Shorter text would mask parts of ordinary words, and hide the cause of a failure.
const SHORTEST_SECRET = 4;
const SHORTEST_FRAGMENT = 12;
/** The quoted forms of a secret take about ten times its size, so those of a longer one are made only on demand. */
const LONG_SECRET = 1024;

/** Knows one request's secrets, and masks them in any text that leaves the function. */
export class Redactor {
  readonly #secrets = new Set<string>();
  readonly #forms = new Set<string>();
  /** Each long secret, with the forms of its start. A text that has none of those cannot hold the whole. */
  readonly #long: { secret: string; starts: string[] }[] = [];

  add(secret: string | undefined): void {
    if (secret === undefined || secret.length < SHORTEST_SECRET || this.#secrets.has(secret)) return;
    this.#secrets.add(secret);
    const lines = secret.split('\n').map((line) => line.trim());
    for (const line of lines.filter(isTelling)) this.#forms.add(line);
    if (secret.length <= LONG_SECRET) for (const form of formsOf(secret)) this.#forms.add(form);
    // Half of a surrogate pair would be quoted differently from the pair.
    else this.#long.push({ secret, starts: formsOf(secret.slice(0, LONG_SECRET).replace(/[\ud800-\udbff]$/, '')) });
  }

  reveals(text: string): boolean {
    return this.#formsIn(text).length > 0;
  }

  redact(text: string): string {
    const masked = this.#formsIn(text).reduce(
      (result, form) => result.replaceAll(form, MASK),
      withoutQuotedContent(text),
    );
    return masked.replace(/\b(?:https?|oci|s3):\/\/[^\s"'<>]+/g, displayUrl);
  }

  /** Longest first, so that no part of a secret is left beside a masked part. */
  #formsIn(text: string): string[] {
    const isInText = (form: string): boolean => text.includes(form);
    const found = this.#long.flatMap(({ secret, starts }) =>
      starts.some(isInText) ? formsOf(secret).filter(isInText) : [],
    );
    for (const form of this.#forms) if (isInText(form)) found.push(form);
    return found.sort((a, b) => b.length - a.length);
  }
}

/** A URL without the user, password and query that may sign it. */
export function displayUrl(url: string): string {
  return url.replace(/^([a-z0-9]+:\/\/)[^/?#]*@/, '$1').replace(/\?.*?(?=[:,.;)]?$)/, '');
}

/** The ways in which other programs quote a secret back to us. */
function formsOf(secret: string): string[] {
  const quoted = JSON.stringify(secret).slice(1, -1);
  const goQuoted = quoted.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  const urlEncoded = encodeURIComponent(secret.toWellFormed());
  const goQueryEncoded = urlEncoded
    .replaceAll('%20', '+')
    .replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  return [
    secret,
    quoted,
    goQuoted,
    JSON.stringify(quoted).slice(1, -1),
    urlEncoded,
    goQueryEncoded,
    Buffer.from(secret).toString('base64'),
    ...embeddedBase64(secret).filter(isTelling),
  ];
}

function isTelling(fragment: string): boolean {
  return fragment.length >= SHORTEST_FRAGMENT;
}

/** Inside a longer base64 text, a secret reads in one of three ways, depending on its offset. */
function embeddedBase64(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [0, 1, 2].map((skip) => {
    const rest = bytes.subarray(skip);
    return rest.subarray(0, rest.length - (rest.length % 3)).toString('base64');
  });
}
