// The API server quotes what it refuses, up to a whole pod template. That may hold a secret which we never saw, such as
// one that a chart looked up, so the redactor cannot know it. The field's path and the cause are enough.

export const MASK = '***';

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
/** What comes right before a value. Names are public, and say which object is meant. */
const BEFORE_VALUE =
  /(?<!metadata\.(?:name|generateName|namespace): )\b(?:(?:Invalid|Unsupported|Duplicate) value|Not found): |, got (?=&)|invalid map key: |unknown anchor |\b(?:parsing(?: time)?|cannot parse) (?=")/g;
/** A port or a count. The field is a number, so it holds no secret, and it shows which value is wrong. */
const SMALL_NUMBER = /^-?\d{1,5}: /;
const TOKEN = new RegExp(`${STRING}|[^]`, 'y');
const AFTER_VALUE = /[:,.;] |[\])\n]| (?!\{)/y;
/** A pod, a claim and a volume that may not change come with a diff, on the lines that follow. */
const DIFF = /(Forbidden: .*)(?:\n(?! && )(?:[ \u00a0\t+-]|@@).*)+\n?/g;
const UNDECODED_OBJECT = /(is missing in )'.*'/g;

export function withoutQuotedContent(message: string): string {
  const text = message.replace(DIFF, '$1').replace(UNDECODED_OBJECT, `$1${MASK}`);
  const quoted: string[] = [];
  let result = '';
  let done = 0;
  for (const { 0: opening, index } of text.matchAll(BEFORE_VALUE)) {
    if (index < done) continue;
    const start = index + opening.length;
    if (SMALL_NUMBER.test(text.slice(start, start + 8))) continue;
    result += text.slice(done, start) + MASK;
    done = endOfValue(text, start);
    quoted.push(text.slice(start, done));
  }
  // Some causes repeat the value.
  const repeated = new Set(quoted.filter((value) => value.startsWith('"')));
  const masked = result + text.slice(done);
  if (repeated.size === 0) return masked;
  const causes = masked.indexOf(MASK);
  const unrepeated = (value: string): string => (repeated.has(value) ? MASK : value);
  return masked.slice(0, causes) + masked.slice(causes).replace(new RegExp(STRING, 'g'), unrepeated);
}

/** A value is JSON, or printed by Go. One that was cut short runs to the end of the text. */
function endOfValue(text: string, start: number): number {
  let depth = 0;
  let at = start;
  while (at < text.length) {
    AFTER_VALUE.lastIndex = TOKEN.lastIndex = at;
    if (depth === 0 && AFTER_VALUE.test(text)) break;
    const [token = ''] = TOKEN.exec(text) ?? [];
    if (token === '"') return text.length;
    if ('{[('.includes(token)) depth++;
    else if ('}])'.includes(token)) depth--;
    at += token.length;
  }
  return at;
}
