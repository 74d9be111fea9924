// The rule for a text in a format that we do not know: each word for a credential must be accounted for. Either we
// find the value that it names, or nothing near it could be one. Otherwise the credential is there, but vague.
import { endOfParagraph, isVariableName, type Mention, restOfLine, valueGivenTo } from './assignments.ts';
import { isHarmless, looksLikePassword, UUID, unquoted } from './looks.ts';
import { isCredentialName, isDescriptiveName, isPasswordName, mayNameCredential, wordsOf } from './names.ts';
import type { Span } from './shapes.ts';

const NAME = /(?:\bIDENTIFIED(?: +(?:WITH|VIA) +'?\w+'?)? +(?:BY|AS|USING)\b)|[\w.-]+/gi;
/** What logs in, or makes an account, takes a password without calling it one. */
const LOGS_IN = /\b(connect|connection|pdo|mysqli|bind|accounts?|admins?|(add|create)?users?(add)?)$/;
const LIST_OF_ACCOUNTS = /\b(users|admins|accounts|logins)$/;
const NEAR = 300;
const MOST_BLOCK_BYTES = 4096;
const LINES_BELOW = 3;

const FUNCTION_WORD =
  /\b(the|an?|your|our|their|its|this|that|these|is|are|was|be|been|not|no|of|to|in|for|from|with|without|if|when|and|or|you|we|it|must|should|will|can|may|has|have|please|using|new|enter|invalid|missing|wrong|failed|found|changed?|reset|expired?|authentication|required|set|text|varchar|char)\b/i;
const WORD = /"[^"\n]*"|'[^'\s][^'\n]*'|\$?\{\{.*?\}\}|\$\w*\{[^{}]*\}|[^\s"'`,;=<>()[\]{}|]+/g;
const QUOTE_AFTER = /^(?:["']?\)?\s*[!=]==?\s*|\s+)(["'])(?:(?:Bearer|Basic|Token) )?(\S.*?)\1/;

export function mentionedCredentialsIn(text: string, isCode: boolean): Span[] {
  const spans: Span[] = [];
  const kinds = new Map<string, Kind | undefined>();
  let done = 0;
  for (const { 0: word, index: start } of text.matchAll(NAME)) {
    if (start < done || word.length < 2 || word.length > 100) continue;
    if (!kinds.has(word)) kinds.set(word, kindOf(word));
    const kind = kinds.get(word);
    if (!kind) continue;
    const end = start + word.length;
    const lead = text.slice(Math.max(0, start - NEAR), start);
    const before = lead.slice(lead.lastIndexOf('\n') + 1);
    if (before.endsWith('</')) continue;
    const span = accountFor({ text, name: word, start, end, before, after: restOfLine(text, end, NEAR) }, kind, isCode);
    if (!span) continue;
    spans.push({ ...span, name: /\s/.test(word) ? 'password' : word.replace(/^-+D?/, '') });
    done = span.end;
  }
  return spans;
}

/** How sure it is that a name holds a credential, from the surest down. */
type Kind = 'password' | 'credential' | 'sometimes' | 'login';

function kindOf(name: string): Kind | undefined {
  if (isPasswordName(name) || /^identified /i.test(name)) return 'password';
  if (isCredentialName(name)) return 'credential';
  if (mayNameCredential(name)) return 'sometimes';
  return LOGS_IN.test(wordsOf(name)) ? 'login' : undefined;
}

function accountFor(mention: Mention, kind: Kind, isCode: boolean): Span | undefined {
  const { text, name, end, before, after } = mention;
  const quoted = /^identified /i.test(name) && /^( +["'])([^"'\\]+)["'](?!["'])/.exec(after);
  const reading = quoted
    ? { start: end + (quoted[1]?.length ?? 0), end: end + quoted[0].length - 1 }
    : valueGivenTo(mention, isCode);

  const isTuple = /^\s*=\s*\(/.test(after);
  const isSection = /^\s*\{\s*$/.test(after) || (before.trim() === '[' && after.trim() === ']');
  if (reading === 'block' || isTuple || isSection) {
    const block = blockAfter(mention);
    const isLogin = isTuple && wordsIn(after).some(looksLikePassword);
    return isLogin || holdsCredential(block, name) ? { start: end, end: end + block.length, isVague: true } : undefined;
  }
  if (!reading) return suspectPart(mention, kind, isCode);
  const value = text.slice(reading.start, reading.end);
  // In a configuration file, unlike in Kubernetes, a `key` that is one long word seldom names anything.
  const isSetting = /^(key|cookie)$/i.test(name) && /^ *=/.test(after) && !isCode && /^[a-z]{10,}$/.test(value);
  if (kind === 'login' || kind === 'sometimes') return isSetting || suitsWeakName(name, value) ? reading : undefined;
  return isHarmless(value) || isAboutCredential(name, value) ? undefined : reading;
}

/** For a name in a notation that we do not know: the lines around it that may hold its value. */
function suspectPart(mention: Mention, kind: Kind, isCode: boolean): Span | undefined {
  const { text, name, start, end, before, after } = mention;
  const line = { start: start - before.length, end: end + after.length, isVague: true };
  // A variable or a file stands for its value, which is elsewhere.
  const isUse = /(\$[{(]?|\w\/|[\s"'=:]\/)$/.test(before) || /^\//.test(after) || name.startsWith('.');
  if (isUse && !/^\s*set +\$$/.test(before)) return undefined;
  if (kind === 'login' || kind === 'sometimes') return isCalledWithPassword(mention, kind) ? line : undefined;
  if ([...wordsIn(before), ...wordsAfter(mention)].some(looksLikePassword) || precedesQuote(mention)) return line;
  if (kind === 'credential' && !/community$/i.test(name)) return !isCode && isDirective(mention) ? line : undefined;

  if (isColumn(mention)) return { ...line, end: endOfParagraph(text, end) };
  if (/(name|key)["']?: *["']?$/.test(before) && /- value:.*\n.*$/.test(text.slice(Math.max(0, start - NEAR), start))) {
    return { ...line, start: text.lastIndexOf('- value:', start) };
  }
  if ((!isCode && precedesLiteral(mention)) || takesQuote(mention)) return line;

  // A heading or a comment may speak of what follows it.
  const below = text
    .slice(line.end, line.end + NEAR)
    .split('\n')
    .slice(0, LINES_BELOW + 1)
    .join('\n');
  return kind === 'password' && wordsIn(below).some(looksLikePassword)
    ? { ...line, end: line.end + below.length }
    : undefined;
}

/** `createUser app hunter22`. The first word after `user` is the user. */
function isCalledWithPassword(mention: Mention, kind: Kind): boolean {
  const { after } = mention;
  const suspects = wordsAfter(mention).slice(kind === 'login' && !/^\s*[^\s:]+:\S/.test(after) ? 1 : 0);
  const isCall = /^\s*\(|^\s+\S/.test(after) && !FUNCTION_WORD.test(after.replace(/"[^"]*"|'[^']*'/g, ''));
  return isCall && suspects.some(looksLikePassword);
}

/** `with password "x"`, `token != "x"` */
function precedesQuote({ after }: Mention): boolean {
  const [, , given = ''] = QUOTE_AFTER.exec(after) ?? [];
  return isLiteral(given) && !/^\w*["']/.test(given);
}

/** `BasicAuth ann x`, but not `kubectl get secret x`. */
function isDirective(mention: Mention): boolean {
  const { before, after } = mention;
  const isLine =
    /^[\s\w-]*$/.test(before) && /^[ \t]/.test(after) && !/\b(kubectl|oc|aws|gcloud|gh|vault)\b/.test(before);
  return isLine && !isProse(mention) && wordsAfter(mention).some(isLiteral);
}

/** `rootpw --plaintext x`, `The password is x1.` */
function precedesLiteral(mention: Mention): boolean {
  const { after } = mention;
  if (!isProse(mention)) return /^[ \t]/.test(after) && wordsAfter(mention).some((word) => isLiteral(word));
  const [, said = ''] = /^(?: \w+){0,3} (?:is|to):? (\S+?)\.?$/.exec(after) ?? [];
  return isLiteral(said) && !/^[a-z]+$/i.test(said);
}

/** `SET PASSWORD FOR root = 'x'`, `echo "x" | chpasswd` */
function takesQuote(mention: Mention): boolean {
  const { before, after } = mention;
  const isQuote = (word: string): boolean => /^["']\S+["']$/.test(word) && !/\.[a-z]+\//.test(word) && isLiteral(word);
  const piped = /\|[^|]*$/.test(before) && /\b(echo|printf) /.test(before) ? wordsIn(before).slice(1) : [];
  return (
    piped.some((word) => isQuote(word) || /^\w+:[^$]/.test(word)) ||
    (/^[ \t(]/.test(after) && wordsAfter(mention).some(isQuote))
  );
}

function isProse({ before, after }: Mention): boolean {
  return /^\s*(#|\/\/|\*|--|;|<!--)/.test(before) || FUNCTION_WORD.test(before + after);
}

function wordsAfter({ after }: Mention): string[] {
  return wordsIn(after.replace(/^["']/, ''));
}

/** Under a name such as `key`, `auth` or `users`, the value's looks decide. */
export function suitsWeakName(name: string, value: string): boolean {
  if (isHarmless(value)) return false;
  const words = wordsOf(name);
  const logins = [...value.matchAll(/(?:^|[\s,])[\w.@-]+:([^\s,:/][^\s,]*)/g)].map(([, password = '']) => password);
  if (
    LIST_OF_ACCOUNTS.test(words) &&
    !/\b(system|arn):/.test(value) &&
    logins.some((one) => !isHarmless(one) && /\D/.test(one))
  )
    return true;
  if (!mayNameCredential(name))
    return LOGS_IN.test(words) && !/connect|bind/.test(words) && logins.some(looksLikePassword);
  if (/\b(pin|otp)$/.test(words)) return /^\S{4,}$/.test(value);
  if (/\b(public|pub|host|ssh|authorized|site|cache|kms|partition|primary|object)\b/.test(words)) return false;
  if (words !== 'key' && new RegExp(`^${UUID.source}$`, 'i').test(value)) return true;
  return !/\s/.test(value.trim()) && (looksLikePassword(value) || /^[\w+/]{20,}={1,2}$/.test(value));
}

/** Whether the entries under a name hold a value that we cannot account for. */
export function holdsCredential(block: string, name: string): boolean {
  const words = wordsOf(name);
  const isAccounts = LIST_OF_ACCOUNTS.test(words);
  if (!isAccounts && !(isCredentialName(name) && !/auth(orization)?$/.test(words)) && !words.endsWith('keys'))
    return false;
  return block.split(/\n|,\s|,(?=")/).some((entry) => {
    const content = entry.replace(/^[\s:=>|+\]"'[{(-]*|[\s"',;\]})]*$|\s#.*/g, '');
    if (/^(#|;|\/\/|<!--|<\/|<<|<[\w -]+\/?>$|\{\{|\$\{)/.test(entry.trim().replace(/^[:=]\s*/, ''))) return false;
    const [, key = '', operator = '', value = content] =
      /^<?([\w.@/-]+)["']?\s*(:(?=\s|$|["'])|=>?|>)\s*["']?([^<]*)/.exec(content) ?? [];
    // An entry that has a word for a credential is accounted for on its own.
    if (
      isHarmless(value) ||
      isVariableName(value) ||
      isCredentialName(key) ||
      isDescriptiveName(key) ||
      /^(id|description)$/.test(key) ||
      (key === 'key' && /\b\w*name["']?\s*[:=]/i.test(block))
    )
      return false;
    if (wordsIn(value).some(looksLikePassword)) return !isAccounts || key !== '' || value.includes(':');
    if (isAccounts) return operator === '=' && !value.includes('=');
    const isValue = /^(value|data|text|plain|inline|literal|string)/i.test(key);
    // A list of `secrets` names Secrets, and `keys` are those of any map.
    const mayListNames =
      (/secrets?$/.test(words) && key === '') || (!isCredentialName(name) && (key === '' || value.length < 16));
    return (
      isValue ||
      (!mayListNames && isLiteral(value) && !/\s/.test(value)) ||
      (isPasswordName(name) && !/\s/.test(value)) ||
      (key === '' && /^[:=]?\s*(\||>|<<)/.test(block) && !/\s/.test(value))
    );
  });
}

/** What belongs to a name that has no value beside it: a bracket's content, a section, or the lines that are indented. */
function blockAfter({ text, name, end, before, after }: Mention): string {
  const rest = text.slice(end, end + MOST_BLOCK_BYTES);
  const upTo = (pattern: RegExp): string => rest.slice(0, pattern.exec(rest)?.index);
  if (before.trim() === '[') return upTo(/\n\s*\[/);
  if (before.endsWith('<')) return rest.includes(`</${name}>`) ? rest.slice(0, rest.indexOf(`</${name}>`)) : '';
  const heredoc = /<<[-~]?["']?(\w+)/.exec(after)?.[1];
  if (heredoc) return upTo(new RegExp(`\\n\\s*${heredoc}`));
  if (/[[{(].*[\]})]/.test(after)) return upTo(/[\]})]/);
  if (after.trimEnd().endsWith('\\')) return upTo(/(?<![\\\r])\r?\n/);
  const indent = /^[\s-]*/.exec(before)?.[0].length ?? 0;
  return upTo(new RegExp(`\\n(?![ \\t]{${indent + 1}}|[ \\t]{${indent}}- |\\s*\\n)`));
}

/** In the head of a table or an INSERT, the values come further down. */
function isColumn({ text, start, end, before, after }: Mention): boolean {
  const lead = text.slice(Math.max(0, start - NEAR), start);
  if (/\b(insert\s+into|copy)\s+\S+\s*\([^()]*$/i.test(lead))
    return /^[^;]*'|from stdin/i.test(text.slice(end, end + NEAR));
  const delimiter = /[,;|\t:]/.exec(before.slice(-2) + after.slice(0, 2))?.[0];
  if (
    !delimiter ||
    /[^\w\s,;|:"#-]|\w \w+ \w|: /.test(before + after) ||
    /\S/.test(lead.slice(0, lead.length - before.length))
  )
    return false;
  const nextLine = restOfLine(text, text.indexOf('\n', end) + 1 || text.length, NEAR);
  return nextLine.split(delimiter).length === (before + after).split(delimiter).length;
}

/** A sentence, the name of a variable, or that of a Kubernetes Secret. */
export function isAboutCredential(name: string, value: string): boolean {
  if (isVariableName(value) || /^Password:?$|^\$\(/.test(value)) return true;
  if (
    /\b(tls|ssl|cert|certificate|ca|credentials|config|password) secrets?$/.test(wordsOf(name)) &&
    /^[a-z][a-z\d./-]*$/.test(value)
  )
    return true;
  if (/secrets?$/i.test(name) && /^[a-z\d-]+-(tls|certs?|creds|credentials)$/.test(value)) return true;
  const isSentence = /^[A-Z][a-z]*( [\w',-]+){2,}[.:!?]?\s*$/.test(value) && FUNCTION_WORD.test(value);
  return isSentence && !/phrase/i.test(name) && !value.split(' ').some(looksLikePassword);
}

function wordsIn(text: string): string[] {
  return (text.match(WORD) ?? []).flatMap((word) => (/^["'].*\s/.test(word) ? wordsIn(word.slice(1, -1)) : word));
}

/** It could be a password, though nothing about it says so. */
function isLiteral(word = ''): boolean {
  const value = unquoted(word);
  const isName = /^[a-z_]+$/i.test(value) && (mayNameCredential(value) || isDescriptiveName(value));
  return (
    /^[^-$]/.test(value) &&
    !/\$[{(A-Z]|\{\{/.test(value) &&
    /\w/.test(value) &&
    !isHarmless(value) &&
    !isName &&
    !isVariableName(value) &&
    !new RegExp(`^${FUNCTION_WORD.source}$`, 'i').test(value)
  );
}
