// Credentials that no word announces: logins, tables of accounts, and words that are made like a password.
import { isHarmless, isMadeLikePassword, looksLikePassword } from './looks.ts';
import { isDescriptiveName, isPublicName, wordsOf } from './names.ts';
import { type Span, spansOf } from './shapes.ts';

/** Here only its place says that a word is a credential. */
const PLACES = [
  // PgBouncer's userlist.txt
  /^[ \t]*"[^"\s]+"[ \t]+"((?:[^"\n]|"")+)"(?:[ \t]+"[^"\n]*")?[ \t]*$/dgm,
  // .pgpass
  /(?:^|["'])[\w.*-]+:(?:\d+|\*):[\w*-]+:(?![\da-f]{1,4}:)[\w.@*-]+:([^\s"']+)/dgm,
  // A Redis ACL
  /(?<=^[ \t]*(?:user|.*ACL SETUSER) .{1,200} )>(\S+)/dgm,
  // A mail relay's or a share's login
  /^\[?[\w.-]+\.[a-z]+\]?(?::\d+)?[ \t]+[\w.@-]+:(?!\/\/|\d+$)(\S+)$/dgm,
  // Oracle's `user/password@//host`, and the last argument of `login(user, password)`
  /(?<![\w/.:@-])\w{1,64}\/([^\s:/@"']{1,128})@(?:\/\/|[\w.-]+:\d+[:/])/dg,
  /\b(?:login|logon|auth|authenticate)\([^,()\n]{1,100}, *["']([^"'\n]+)["']\)/dgi,
  // The answer to a prompt
  /assword: ?["'][\s{]*send(?:line)?[ (]+(?:-- )?["']([^"'\\\n]+)/dg,
  // Whoever has an address that ends in a UUID may use it. Microsoft's name a tenant.
  /\/\/(?![\w.-]*(?:microsoft|windows|azure))[\w.-]+(?:\/[\w.-]+){0,4}\/([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})/dg,
  // The accounts of a JAAS login module
  /\buser_(?!name)\w+="([^"\n]+)"(?<=LoginModule[^;]{0,2000})/dg,
];
/** Any program's short flag. It has other uses, so looks decide. */
const SHORT_FLAG = /(?<=\s)-[aAkpPw] ?["']?([^\s"']{6,128})/dg;
const WITH_SLASH = /(?<![\w/.:@-])[\w.-]{1,64}\/([^\s:/@"']{6,128})@(?!sha256:)/dg;
/** `user:password`, or with the comma or percent sign that some programs take after `-u`. */
const PAIR =
  /(?<![\w/.:@${%\\-])([\w.@-]{1,64})(?::|(?<=\s(?:-[uU]|--user)[ =]["']?[\w.@-]+)[,%])([^\s:/"'<,;][^\s"'<,;]{3,128})/dg;
/** What stands before a colon in an address, a member of a policy or an action. */
const NO_USER =
  /^(mailto|sips?|xmpp|system|arn|urn|user|group|serviceAccount|domain|role|jdbc|classpath|file|env|\w+@[\w.-]+\.(com|org))$/;
const USUAL_USER = /^(admin(istrator)?|root|guest|postgres|elastic|sa)$/i;
const SPEAKS_OF_LOGIN = /\b(auth\w*|login|users?|accounts?|u)\b/;
const WORD = /(?<![^\s"'`,;=:>(])[^\s"'`,;=:<>()[\]{}|/\\]{8,64}(?![^\s"'`,;<)])/g;
const NEAR = 200;

export function loginsIn(text: string): Span[] {
  return [
    ...PLACES.flatMap((place) => spansOf(place, text)),
    ...[SHORT_FLAG, WITH_SLASH].flatMap((form) => spansOf(form, text, ([, value = '']) => looksLikePassword(value))),
    ...spansOf(PAIR, text, ({ 1: user = '', 2: rest = '', index }) => isLogin(user, rest, lineBefore(text, index))).map(
      ({ start, end }) => ({ start, end: start + withoutHost(text.slice(start, end)).length }),
    ),
  ];
}

/** Such as `Bramble42`, unless the text calls it a name, a type or the like. `name` is the text's own. */
export function passwordLikeWordsIn(text: string, name: string): Span[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index: start }) => {
    if (!isMadeLikePassword(word)) return [];
    const before = lineBefore(text, start);
    const label = start === 0 ? name : (/(?<![$\w.-])([\w.-]+)\W*$/.exec(before)?.[1] ?? '');
    const isKey = /^["']?\s*(=|:\s)/.test(text.slice(start + word.length, start + word.length + 8));
    // In a URL, the host is no part of it.
    if (word.includes('@') && /\/\/\S*:$/.test(before)) return [];
    const isNamed = isPublicName(label) || (isDescriptiveName(label) && !/[\w.]:$/.test(before));
    return isKey || isNamed ? [] : { start, end: start + word.length };
  });
}

function isLogin(user: string, rest: string, before: string): boolean {
  const password = withoutHost(rest);
  if (NO_USER.test(user) || isHarmless(password) || /^[\d.:]+\W*$|^[$({[]|@sha256$/.test(password)) return false;
  if (password !== rest) return !rest.includes('@sha256:');
  if (/\bchown\b/.test(before) || /^\d+$/.test(user) || /^x:\d/.test(password)) return false;
  return USUAL_USER.test(user) || SPEAKS_OF_LOGIN.test(wordsOf(before).split(' ').slice(-3).join(' '));
}

function withoutHost(rest: string): string {
  return rest.replace(/@[\w-]+(\.[a-z][\w.-]*|:\d+|\/)[^@]*$/, '');
}

function lineBefore(text: string, at: number): string {
  const lead = text.slice(Math.max(0, at - NEAR), at);
  return lead.slice(lead.lastIndexOf('\n') + 1);
}
