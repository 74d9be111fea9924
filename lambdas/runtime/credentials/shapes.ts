// Credentials that their form gives away. These are sure enough to be masked in any text, our own messages too.
import { isHarmless } from './looks.ts';
import { isCredentialName } from './names.ts';

/** From `start` up to `end`. */
export interface Span {
  start: number;
  end: number;
  /** What the text calls it, if anything. */
  name?: string;
  /** A credential is somewhere in here, and we cannot say where it starts and ends. */
  isVague?: boolean;
}

/** Where a pattern has a group, only that is the credential. */
const SHAPES = [
  /-----BEGIN [A-Z ]{0,20}(?:PRIVATE KEY|Static key)[A-Z\d ]{0,6}-----[\s\S]*?(?:-----END [\w ]{0,40}-----|$)/dg,
  /:\/\/[^\s:/"']{0,128}:([^\s/"']{1,256})@(?!sha256:)/dg,
  // With a slash in the password. In `host:80/a@b` a port comes first.
  /:\/\/[^\s:/@"'[]{0,128}:(?!\d+[/,;?#]|\$|\{\{)([^\s/@"']{0,128}\/[^\s@"']{0,128}(?:@[^\s/@"']{0,128}){0,4})@/dg,
  // A token in place of the user.
  /:\/\/((?=[\w.~-]*\d)[\w.~-]{8,256}):?@/dg,
  /:([^\s:"']{1,256})@(?:tcp|unix)\(/dg,
  /\boracle:\w+:[\w$#]+\/(\S{1,256})@/dg,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/dg,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|sk-(?=\S{32})|whsec_|npm_(?=\w{36})|hvs\.|AIza|SG\.|AGE-SECRET-KEY-)[\w.-]{16,}/dg,
  /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/dg,
  /\b(?:Bearer|Basic) ((?=[\w.~+/-]{0,256}[\d=])[\w.~+/=-]{12,})/dg,
  // Whoever has the address of a chat's webhook may post to it.
  /\/\/(?:hooks\.[\w.-]+\/\w+|[\w.-]+(?::\d+)?(?:\/[\w.-]+){0,4}?\/(?:hooks|[wW]ebhook\w*))\/((?=[\w@/-]{0,256}?(?:[A-Z]|\d[a-z]|[a-z]\d))[\w@/-]{8,})/dg,
  // A password's hash can be cracked at leisure.
  /(?:\$(?:[156y]|2[abxy]?|apr1|argon2\w*|pbkdf2[\w-]*|scrypt)\$|\{(?:S?SHA|S?MD5|CRYPT|PBKDF2)[\w-]*\}|SCRAM-SHA-\d+\$)[\w$./+=:,-]{12,}/dg,
];
/** `name=value` and `"name":"value"`. We write neither in a message. */
const TIGHT_ASSIGNMENT =
  /(?<![\w.-])([\w.-]{2,80})(?:=(?![=~])|\\?": ?(?=\\?"))(?=(?:\\?"([^"\n]*?)\\?"|'([^'\n]*)'|([^\s;&"']+)))/dg;

export function shapedCredentialsIn(text: string): Span[] {
  return SHAPES.flatMap((shape) => spansOf(shape, text));
}

export function assignedCredentialsIn(text: string): Span[] {
  return spansOf(TIGHT_ASSIGNMENT, text, ([, name = '']) => isCredentialName(name));
}

/** Of each match, the last group that took part, or all of it. The pattern needs the flags `d` and `g`. */
export function spansOf(pattern: RegExp, text: string, counts?: (match: RegExpExecArray) => boolean): Span[] {
  return [...text.matchAll(pattern)].flatMap((match) => {
    const [start = 0, end = 0] = match.indices?.findLast(Boolean) ?? [];
    return isHarmless(text.slice(start, end)) || counts?.(match) === false ? [] : { start, end };
  });
}

/** In order, with those that overlap made one. */
export function merged(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (!last || span.start >= last.end) result.push({ ...span });
    else {
      last.end = Math.max(last.end, span.end);
      last.name ??= span.name;
      last.isVague ||= span.isVague;
    }
  }
  return result;
}

export function replaceSpans(text: string, spans: Span[], replacement: (span: Span) => string): string {
  let [result, done] = ['', 0];
  for (const span of merged(spans)) {
    result += text.slice(done, span.start) + replacement(span);
    done = span.end;
  }
  return result + text.slice(done);
}

export function occurrences(text: string, part: string): Span[] {
  const spans: Span[] = [];
  for (let start = text.indexOf(part); start >= 0; start = text.indexOf(part, start + part.length)) {
    spans.push({ start, end: start + part.length });
  }
  return spans;
}
