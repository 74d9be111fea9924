// The ways in which other programs quote a secret back to us: escaped, encoded, or only in part.
import { oddRunsIn } from './credentials/looks.ts';
import type { Span } from './credentials/shapes.ts';

/** A shorter part of a secret would turn up by chance. */
const SHORTEST_PART = 8;
const SHORTEST_EMBEDDED_BASE64 = 12;
/** Of a longer secret only every eighth position is indexed, so a part needs 15 characters to be sure of a hit. */
const DENSELY_INDEXED = 48;
/** About 15 MB. Secrets that come after this many are still found whole, and line by line. */
const MOST_INDEXED = 200_000;

export function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const quoted = JSON.stringify(secret).slice(1, -1);
  const goQuoted = quoted.replace(/[<>&]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`);
  const urlEncoded = encodeURIComponent(secret.toWellFormed());
  const goQueryEncoded = urlEncoded
    .replaceAll('%20', '+')
    .replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
  // Inside a longer base64 text, a secret reads in one of three ways, depending on its offset.
  const embedded = [0, 1, 2].map((skip) => bytes.toString('base64', skip, bytes.length - ((bytes.length - skip) % 3)));
  return [
    secret,
    quoted,
    goQuoted,
    JSON.stringify(quoted).slice(1, -1),
    secret.replaceAll("'", "''"),
    urlEncoded,
    goQueryEncoded,
    bytes.toString('base64'),
    bytes.toString('base64url'),
    ...(bytes.length >= 6 ? [bytes.toString('hex'), bytes.join(' ')] : []),
    ...embedded.filter((form) => form.length >= SHORTEST_EMBEDDED_BASE64),
  ];
}

/** In lower case, with every character where it was. */
export function folded(text: string): string {
  const lower = text.toLowerCase();
  return lower.length === text.length ? lower : text.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
}

/** Finds the pieces of secrets that a program has cut short, wrapped, or escaped in a way of its own. */
export class PartIndex {
  readonly #places = new Map<string, [secret: string, offset: number]>();

  add(secret: string): void {
    const text = folded(secret);
    const stride = text.length > DENSELY_INDEXED ? SHORTEST_PART : 1;
    for (let at = 0; at + SHORTEST_PART <= text.length && this.#places.size < MOST_INDEXED; at += stride) {
      this.#places.set(text.slice(at, at + SHORTEST_PART), [text, at]);
    }
  }

  /** `lower` is `text`, folded. */
  partsIn(text: string, lower: string): Span[] {
    const spans: Span[] = [];
    for (let at = 0; this.#places.size > 0 && at + SHORTEST_PART <= lower.length; at++) {
      const place = this.#places.get(lower.slice(at, at + SHORTEST_PART));
      if (!place) continue;
      const [secret, offset] = place;
      const agrees = (index: number): boolean =>
        index >= 0 && index < lower.length && lower[index] === secret[offset + index - at];
      let [start, end] = [at, at + SHORTEST_PART];
      while (agrees(start - 1)) start--;
      while (agrees(end)) end++;
      // `production` is not given away by being in `production-db-2024`, unless it is most of the secret.
      const part = text.slice(start, end);
      const isWords = /^[\w\s.,:/"-]+$/.test(part) && oddRunsIn(part, 5).length === 0;
      if (isWords && end - start < secret.length * 0.7) continue;
      spans.push({ start, end });
      at = end - SHORTEST_PART;
    }
    return spans;
  }
}
