// What looks like a credential. Pure rules on names and text.
import { passwordsInArgument, passwordsInScript } from './password-flags.ts';

/** From `start` up to `end`. `name` is what the text calls it, if anything. */
export interface Span {
  start: number;
  end: number;
  name?: string;
}

const CREDENTIAL_WORD =
  /(passw(or)?d|passphrase|secret|token|credential)s?\b|(?<!by|com|sur|tres|over|under|multi|single|low|high|band)pass\b|pwd\b|\b(pw|salt|authorization)\b|(erlang|release|node|cluster) ?cookie|\bauth$|(api|access|private|license|encryption|signing|master|app|client|auth|shared|account|service|routing|integration|tls|ssh) ?keys?\b|\b(jks|p 12|pfx|keystore|keytab)$/;
/** A name that ends in one of these is about a credential, and holds none. */
const DESCRIBING_WORD =
  /(name|file|path|dir|url|uri)s?$|\b(namespace|ref|endpoint|host|port|arn|type|mode|method|format|header|field|prefix|length|size|ttl|timeout|expiry|expiration|lifetime|duration|interval|seconds|minutes|hours|days|enabled?|required|policy|provider|class|store|issuer|audience|version|algorithm|encryption|region|role|user|template|selector|annotation|label|hash|checksum|limit|count|mount|volume|engine|backend|source|env|var)s?$/;
const NAMES_SOMETHING_ELSE =
  /\b(existing|checksum|pull secrets?|max|min|num)\b|(password|token) key$|\b(proxy|fastcgi|uwsgi|grpc) pass$|(?<!key) id$/;
/** These end like a description, but say whose password it is, or are the password of a Vault AppRole. */
const CREDENTIAL_ALL_THE_SAME = /passw(or)?d\b.* (user|(key|trust) store)$|\b(vault|approle|role)\b.* secret id$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const TEXT_FILE = /\.(ya?ml|json|conf|cfg|ini|properties|toml|xml|html?|sh|py|js|lua|sql|tm?pl)$/;

/** Switches, numbers with a unit, paths, addresses, and the variables of shells and templates. */
const NO_CREDENTIAL =
  /^(|true|false|yes|no|on|off|none|null|nil|enabled|disabled|required|optional|basic|oidc|ldap|\d{1,3}|\d+(ms|[smhd])|\[\]?|\{\}?|(\.{0,2}\/[\w.-]+){2,}\/?|arn:\S+|\w+:\/\/\S*|\$[A-Z_]+|\$\(\w+\)|\$\w*\{[^{}]*\}|\{\{.*\}\}|<[\w -]+>)$/i;

/** Where a pattern has a group, only that is the credential. */
const SHAPES = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/dg,
  /:\/\/[^\s:/@"']{0,128}:([^\s/"']{1,256})@/dg,
  // With a slash in the password. In `host:80/a@b` a port comes first.
  /:\/\/[^\s:/@"'[]{0,128}:(?!\d+[/,;?#]|\$|\{\{)([^\s/@"']{0,128}\/[^\s@"']{0,128}(?:@[^\s/@"']{0,128}){0,4})@/dg,
  /\b\w{1,64}:([^\s:"']{1,256})@(?:tcp|unix)\(/dg,
  /:\/\/([0-9a-f]{32,64})@/dg,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/dg,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|sk-(?=\S{32})|whsec_|npm_(?=\w{36})|hvs\.|AIza|SG\.)[\w.-]{16,}/dg,
  /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/dg,
  /\/\/(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]+)/dg,
  /\b(?:Bearer|Basic) ((?=[\w.~+/-]*[\d=])[\w.~+/=-]{12,})/dg,
];

/** A name and what leads to its value: in YAML's `name` and `value`, XML, a flag, a directive, or any assignment. */
const ASSIGNMENTS = [
  /\bname"?: *["']?([\w.-]{1,80})["']?,?\s+"?value"?: */g,
  /<([\w.-]{1,80})>/g,
  /(?<![\w-])--([\w.-]{1,80}) +(?!-)/g,
  /^[ \t]{0,80}(requirepass|masterauth|password)[ \t]+(?![=:])/gim,
  /(?<![\w./-])([\w.-]{1,80})\\?["']?[ \t]{0,40}[:=](?!\/\/)[ \t]*(?:[|>][+-]?\n[ \t]*)?/g,
];
const QUOTED_VALUE = /"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|\\"(.*?)\\"/dy;
const VALUE_IN_LINE = /(\$\w*\{[^{}\n]*\}|\{\{.{0,200}?\}\}|[^\s;&"'<]+)/dy;
const REST_OF_LINE = /(\S(?:[^\r\n]*\S)?)/dy;

/** `dbPassword`, `DB_PASSWORD` and `db-password` all give `db password`. */
function wordsOf(name: string): string {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).join(' ').toLowerCase();
}

function isCredentialName(name: string): boolean {
  const words = wordsOf(name);
  if (CREDENTIAL_ALL_THE_SAME.test(words)) return true;
  return CREDENTIAL_WORD.test(words) && !DESCRIBING_WORD.test(words) && !NAMES_SOMETHING_ELSE.test(words);
}

/** Whether a whole value is a credential, by the name that it has or by its looks. */
export function isCredential(name: string, value: string): boolean {
  if (NO_CREDENTIAL.test(value.trim())) return false;
  if (/^[A-Za-z\d+/]{16,}={0,2}$/.test(value) && credentialsIn(Buffer.from(value, 'base64').toString()).length > 0)
    return true;
  // An annotation's prefix names a tool, and its `secret` names a Secret. A file is searched line by line.
  const [own = '', prefix] = name.split('/').reverse();
  const namesSecret = prefix && /(?<!client-)secret/.test(own) && /^[a-z\d.,/-]+$/.test(value);
  if (namesSecret || (prefix && NAMES_SOMETHING_ELSE.test(prefix)) || TEXT_FILE.test(name)) return false;
  if (isCredentialName(own)) return true;
  if (/\bkey$/.test(wordsOf(name)) && /^(?=.*\d)(?=.*[a-z])[\w+/=]{16,}$/i.test(value)) return true;
  // Secrets Manager's ids are names or ARNs.
  if (/\bsecret id$/.test(wordsOf(name)) && UUID.test(value)) return true;
  return isRandom(value);
}

/**
 * The credentials inside a longer text, such as a URL, a script or a configuration file. They may overlap.
 * For an item of a list of arguments, `earlier` are the words before it.
 */
export function credentialsIn(text: string, earlier: string[] = []): Span[] {
  const flagged = [...passwordsInScript(text), ...(earlier.length > 0 ? passwordsInArgument(text, earlier) : [])]
    .filter(([start, end]) => !NO_CREDENTIAL.test(text.slice(start, end)))
    .map(([start, end]) => ({ start, end, name: 'password' }));
  const shaped = SHAPES.flatMap((shape) => [...text.matchAll(shape)].flatMap((match) => spanOf(match) ?? []));
  return [...ASSIGNMENTS.flatMap((assignment) => assignedIn(text, assignment)), ...shaped, ...flagged];
}

function assignedIn(text: string, assignment: RegExp): Span[] {
  const spans: Span[] = [];
  for (const { 0: lead, 1: name = '', index } of text.matchAll(assignment)) {
    if (index < (spans.at(-1)?.end ?? 0) || !isCredentialName(name)) continue;
    // In a file, a value may hold spaces and runs to the end of its line.
    const startsLine = /\n[ \t]*(- |export )?$/.test(`\n${text.slice(Math.max(0, index - 100), index)}`);
    const isInFile = startsLine && text.includes('\n') && !/^(<|--)/.test(lead);
    const valueBy = (pattern: RegExp): RegExpExecArray | null =>
      Object.assign(pattern, { lastIndex: index + lead.length }).exec(text);
    const span = spanOf(valueBy(QUOTED_VALUE) ?? valueBy(isInFile ? REST_OF_LINE : VALUE_IN_LINE));
    if (span) spans.push({ ...span, name });
  }
  return spans;
}

function spanOf(match: RegExpExecArray | null): Span | undefined {
  const [start = 0, end = 0] = match?.indices?.findLast(Boolean) ?? [];
  return match && !NO_CREDENTIAL.test(match.input.slice(start, end)) ? { start, end } : undefined;
}

/** Generated keys switch between digits, capitals and small letters far more often than names do. */
function isRandom(value: string): boolean {
  if (!/^(?=.*\d)(?=.*[A-Z])(?=.*[a-z])[\w+/-]{24,128}={0,2}$/.test(value)) return false;
  return (value.match(/[A-Z]+|[a-z]+|\d+/g) ?? []).length > value.length * 0.5;
}
