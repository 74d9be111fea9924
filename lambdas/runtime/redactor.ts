const MASK = '***';
// Shorter text would mask parts of ordinary words, and hide the cause of a failure.
const SHORTEST_SECRET = 4;
const SHORTEST_FRAGMENT = 12;

/** Knows one request's secrets, and masks them in any text that leaves the function. */
export class Redactor {
  readonly #secrets = new Set<string>();
  #forms: string[] | undefined;

  add(secret: string | undefined): void {
    if (secret === undefined || secret.length < SHORTEST_SECRET) return;
    this.#secrets.add(secret);
    this.#forms = undefined;
  }

  reveals(text: string): boolean {
    return this.#allForms().some((form) => text.includes(form));
  }

  redact(text: string): string {
    const masked = this.#allForms().reduce((result, form) => result.replaceAll(form, MASK), text);
    return masked.replace(/\b(?:https?|oci|s3):\/\/[^\s"'<>]+/g, displayUrl);
  }

  #allForms(): string[] {
    this.#forms ??= [...new Set([...this.#secrets].flatMap(formsOf))].sort((a, b) => b.length - a.length);
    return this.#forms;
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
  const fragments = [...secret.split('\n').map((line) => line.trim()), ...embeddedBase64(secret)];
  return [
    secret,
    quoted,
    goQuoted,
    JSON.stringify(quoted).slice(1, -1),
    urlEncoded,
    goQueryEncoded,
    Buffer.from(secret).toString('base64'),
    ...fragments.filter((fragment) => fragment.length >= SHORTEST_FRAGMENT),
  ];
}

/** Inside a longer base64 text, a secret reads in one of three ways, depending on its offset. */
function embeddedBase64(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [0, 1, 2].map((skip) => {
    const rest = bytes.subarray(skip);
    return rest.subarray(0, rest.length - (rest.length % 3)).toString('base64');
  });
}
