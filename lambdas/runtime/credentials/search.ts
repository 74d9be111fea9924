// The one test for "this is a credential", for a value that we were not told is one. `import`, `convert`, plans and
// diagnoses share it.
import { isUtf8 } from 'node:buffer';
import { loginsIn, passwordLikeWordsIn } from './logins.ts';
import { isGroupedKey, isHarmless, isRandom, isRandomInOneCase, looksLikePassword } from './looks.ts';
import { holdsCredential, isAboutCredential, mentionedCredentialsIn, suitsWeakName } from './mentions.ts';
import { isCredentialName, isPublicName, wordsOf } from './names.ts';
import { passwordsInArgument, passwordsInScript } from './password-flags.ts';
import { merged, type Span, shapedCredentialsIn } from './shapes.ts';

const CODE_FILE = /\.(py|[mc]?js|ts|lua|php|rb|pl|go|java|groovy|exs?|html?)$/;
const DATA_FILE = /\.(ya?ml|json|conf|cfg|cnf|ini|properties|toml|xml|env|hcl|acl|csv)$/;
const OTHER_TEXT_FILE = /\.((ba)?sh|sql|tm?pl|md|css|rego)$/;

const TOKEN = /(?<![\w+/-])[\w+/-]{12,}={0,2}/g;
/** Certificates, public keys, drawings, and pictures and fonts in base64. */
const PUBLIC_DATA =
  /-----BEGIN [A-Z\d ]*(?:CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL)[A-Z ]*-----[^-]*-----END|\bd="[Mm][^"]*"|(?<![\w+/])(?:iVBORw0|\/9j\/|R0lGOD|AAABAA|d09G|AAAA[BCE][23][NV])[\w+/]*/g;
/** Lines of base64 belong together. */
const WRAPPED = /(?<![\w+/])(?:[A-Za-z\d+/]{60,80}\r?\n[ \t]*)+[A-Za-z\d+/]+={0,2}(?=\s*$|["'<])/gm;
const LONGEST_KEY = 200;

/** Whether all of a value is a credential, by the name that it has. */
export function isCredential(name: string, value: string): boolean {
  const isCount = /^\d+$/.test(value) && /[^s]s$/i.test(name);
  if (isHarmless(value) || isCount) return false;
  // An annotation's prefix names a tool, and its `secret` names a Secret.
  const [own = '', prefix] = name.split('/').reverse();
  const namesSecret = prefix && /(?<!client-)secret/.test(own) && /^[a-z\d.,/-]+$/.test(value);
  if (namesSecret || prefix === 'checksum' || isTextFile(name)) return false;
  const stem = own.replace(/\.txt$/, '');
  if (isCredentialName(stem)) return !isAboutCredential(stem, value) && !/^\s*#!/.test(value);
  return suitsWeakName(stem, value);
}

/**
 * The credentials inside a text, such as a URL, a script or a configuration file, in order. `name` is the text's own.
 * For an item of a list of arguments, `earlier` are the words before it.
 */
export function credentialsIn(text: string, name = '', earlier: string[] = []): Span[] {
  const whole = { start: 0, end: text.length };
  const encoded = /^[A-Za-z\d+/\r\n]{8,}={0,2}\s*$/.test(text) && decoded(text);
  if (encoded) return holdsAny(encoded, name) ? [whole] : [];

  const flagged = [...passwordsInScript(text), ...(earlier.length > 0 ? passwordsInArgument(text, earlier) : [])]
    .filter(([start, end]) => !isHarmless(text.slice(start, end)))
    .map(([start, end]) => ({ start, end, name: 'password' }));
  const open = text.replace(PUBLIC_DATA, (data) => ' '.repeat(data.length));
  const isolated = merged([
    ...shapedCredentialsIn(text),
    ...flagged,
    ...loginsIn(text),
    ...generatedIn(open, name),
    ...passwordLikeWordsIn(open, name),
  ]);
  const isCode = CODE_FILE.test(name) || text.startsWith('<?php');
  const mentioned = mentionedCredentialsIn(open, isCode);
  // `passwords.yaml` and `users.txt` say what all of their entries are.
  const subject =
    wordsOf(name.replace(DATA_FILE, '').replace(/\.txt$/, ''))
      .split(' ')
      .at(-1) ?? '';
  const isFileOfThem = name.includes('.') && holdsCredential(text, subject);
  return merged([...mentioned, ...isolated, ...(isFileOfThem ? [{ ...whole, isVague: true }] : [])]);
}

function isTextFile(name: string): boolean {
  return CODE_FILE.test(name) || DATA_FILE.test(name) || OTHER_TEXT_FILE.test(name);
}

/** Words that a machine drew at random, unless the text calls them an id, a digest or the like. */
function generatedIn(open: string, name: string): Span[] {
  return [...open.matchAll(WRAPPED), ...open.matchAll(TOKEN)].flatMap(({ 0: token, index }): Span[] => {
    const content = token.length >= 16 && decoded(token);
    if (content) return holdsAny(content, '') ? [{ start: index, end: index + token.length }] : [];
    const lead = index === 0 ? name.replace(/^checksum\/.*/, 'checksum') : open.slice(Math.max(0, index - 60), index);
    if (isPublicName(lead)) return [];
    // Bytes that we cannot read, such as a key store or an archive.
    if (token.length > LONGEST_KEY && !/[_-]/.test(token) && /\d/.test(token))
      return [{ start: index, end: index + token.length, isVague: token.length === open.length }];
    // A path or a name is judged part by part, and a host's name is public.
    const isPath = /^\/|\/[a-z]{3,}\//.test(token) || (lead.endsWith('.') && token.includes('/'));
    const parts =
      isRandom(token) && token.length >= 20 && !isPath
        ? [token]
        : token.split('/').flatMap((part) => (isGroupedKey(part) ? part : part.split(/[_-]/)));
    const isHost = /^\.[\w-]+\.[a-z]/.test(open.slice(index + token.length, index + token.length + 80));
    const isGenerated = (part: string, at: number): boolean =>
      ((part.length >= 12 && isRandom(part)) || isRandomInOneCase(part) || isGroupedKey(part)) &&
      !isPublicName(parts[at - 1] ?? '');
    const first = isHost ? -1 : parts.findIndex(isGenerated);
    return first < 0
      ? []
      : [{ start: index + (token.includes('/') ? token.indexOf(parts[first] ?? '') : 0), end: index + token.length }];
  });
}

/** The text that base64 stands for, if it is text. */
function decoded(base64: string): string | undefined {
  const bytes = Buffer.from(base64, 'base64');
  const text = isUtf8(bytes) ? bytes.toString() : '';
  return /^[ -~]{4}/.test(text.trimStart()) && !/(?![\t\r\n])\p{Cc}/u.test(text) ? text : undefined;
}

/** In base64, `user:password` is a login. */
function holdsAny(text: string, name: string): boolean {
  return (
    /^[\w.@-]+:[^\s/]\S*\s*$/.test(text) ||
    looksLikePassword(/^\S+\s*$/.exec(text)?.[0].trim() ?? '') ||
    credentialsIn(text, name).length > 0
  );
}
