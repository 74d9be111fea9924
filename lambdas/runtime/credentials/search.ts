// The one test for "this is a credential", for a value that we were not told is one. `import`, `convert`, plans and
// diagnoses share it.
import { isUtf8 } from 'node:buffer';
import { isHarmless, isRandom } from './looks.ts';
import {
  holdsCredential,
  isAboutCredential,
  looksLikePassword,
  mentionedCredentialsIn,
  suitsWeakName,
} from './mentions.ts';
import { isCredentialName, wordsOf } from './names.ts';
import { passwordsInArgument, passwordsInScript } from './password-flags.ts';
import { merged, type Span, shapedCredentialsIn, spansOf } from './shapes.ts';

const CODE_FILE = /\.(py|[mc]?js|ts|lua|php|rb|pl|go|java|groovy|exs?|html?)$/;
const DATA_FILE = /\.(ya?ml|json|conf|cfg|cnf|ini|properties|toml|xml|env|hcl|acl|csv)$/;
const OTHER_TEXT_FILE = /\.((ba)?sh|sql|tm?pl|md|css|rego)$/;

/** Files of accounts, in which only its place says that a word is a password. */
const TABLES = [
  // PgBouncer's userlist.txt
  /^[ \t]*"[^"\s]+"[ \t]+"((?:[^"\n]|"")+)"(?:[ \t]+"[^"\n]*")?[ \t]*$/dgm,
  // .pgpass
  /(?:^|["'])[\w.*-]+:(?:\d+|\*):[\w*-]+:(?![\da-f]{1,4}:)[\w.@*-]+:([^\s"']+)/dgm,
  // A Redis ACL
  /(?<=^[ \t]*(?:user|.*ACL SETUSER) .{1,200} )>(\S+)/dgm,
  // A mail relay's or a share's login
  /^\[?[\w.-]+\.[a-z]+\]?(?::\d+)?[ \t]+[\w.@-]+:(?!\/\/|\d+$)(\S+)$/dgm,
];
/** `user:password@host` with no scheme, and any program's short flag. Both have other uses, so looks decide. */
const LIKELY = [
  /(?<![\w/.:@-])[\w.-]{1,64}[:/]([^\s:/@"']{6,128})@(?!sha256:)/dg,
  /(?<=\s)-[aAkpPw] ?["']?([^\s"']{6,128})/dg,
];

const TOKEN = /(?<![\w+/-])[\w+/-]{12,}={0,2}/g;
/** Generated, but meant to be seen. */
const PUBLIC_NAME =
  /(\b(d|\w*id|sha|md|digest|hash|checksum|sum|commit|revision|rev|ref|version|etag|tag|image|build|fingerprint|thumbprint|serial|integrity|zone|arn|name|datasource|cert|certificate|crt|ca|bundle|pub|public|site|ssh rsa|ssh ed|nistp|base)s?( key| data)?( \d+)?)$/;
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
  const isolated = merged([
    ...shapedCredentialsIn(text),
    ...flagged,
    ...TABLES.flatMap((table) => spansOf(table, text)),
    ...LIKELY.flatMap((pattern) => spansOf(pattern, text, ([, value = '']) => looksLikePassword(value))),
    ...generatedIn(text, name),
  ]);
  const isCode = CODE_FILE.test(name) || text.startsWith('<?php');
  const mentioned = mentionedCredentialsIn(text, isCode);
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
function generatedIn(text: string, name: string): Span[] {
  const open = text.replace(PUBLIC_DATA, (data) => ' '.repeat(data.length));
  return [...open.matchAll(WRAPPED), ...open.matchAll(TOKEN)].flatMap(({ 0: token, index }): Span[] => {
    const content = token.length >= 16 && decoded(token);
    if (content) return holdsAny(content, '') ? [{ start: index, end: index + token.length }] : [];
    const lead = index === 0 ? name.replace(/^checksum\/.*/, 'checksum') : open.slice(Math.max(0, index - 60), index);
    if (PUBLIC_NAME.test(wordsOf(lead))) return [];
    // Bytes that we cannot read, such as a key store or an archive.
    if (token.length > LONGEST_KEY && !/[_-]/.test(token) && /\d/.test(token))
      return [{ start: index, end: index + token.length, isVague: token.length === text.length }];
    // A path or a name is judged part by part, and a host's name is public.
    const isPath = /^\/|\/[a-z]{3,}\//.test(token) || (lead.endsWith('.') && token.includes('/'));
    const parts = isRandom(token) && token.length >= 20 && !isPath ? [token] : token.split(/[/_-]/);
    const isHost = /^\.[\w-]+\.[a-z]/.test(open.slice(index + token.length, index + token.length + 80));
    const isGenerated = (part: string, at: number): boolean =>
      ((part.length >= 12 && isRandom(part)) || /^(?=.*\d)(?=.*[a-f])[\da-f]{32,}$/i.test(part)) &&
      !PUBLIC_NAME.test(wordsOf(parts[at - 1] ?? ''));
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
