// A Secret may hold `exists` or `Adopt`. Masking such a word in our own message would garble it, and tell the reader
// what the Secret holds. Our words are those of the code that is running, so there is no list to keep up to date.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const LONGEST_PHRASE = 40;

let code: string | undefined;

/** The code is read only when a secret that looks like a word has turned up in a message, which is seldom. */
export function isOwnWord(phrase: string): boolean {
  if (phrase.length > LONGEST_PHRASE || !/^[A-Za-z][A-Za-z :-]*[a-z]$/.test(phrase)) return false;
  code ??= readdirSync(import.meta.dirname)
    .filter((name) => /\.(mjs|ts)$/.test(name))
    .map((name) => readFileSync(join(import.meta.dirname, name), 'latin1'))
    .join('\n');
  return new RegExp(`\\b${phrase}\\b`).test(code);
}
