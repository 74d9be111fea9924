// Reads the value that a text gives to a name, in the notations that configuration files and programs have in common.
import { isHarmless } from './looks.ts';
import { isCredentialName, isDescriptiveName } from './names.ts';
import type { Span } from './shapes.ts';

/** A name in a text. */
export interface Mention {
  text: string;
  name: string;
  start: number;
  end: number;
  /** The rest of its line, as far as is worth reading. */
  before: string;
  after: string;
}

/** `block`: the value is a map or a list, or is on the lines below. Undefined: this is no notation that we know. */
export type Reading = Span | 'block' | undefined;

const LONGEST_LEAD = 300;
/** `name: X` with `value: Y` beside it, in YAML, JSON or XML. */
const VALUE_BESIDE =
  /^\\?["']?(?:<\/[\w:-]+>|,)?\s*(?:\w+="[^"]*"\s+){0,3}?\\?["'<]?(?:[\w-]*[vV]alue|string|default)\\?["']?\s*([:=>]) */;
const END_OF_TAG = /^["']?(?:\s+[\w:-]+="[^"]*")*>/;
const ELEMENT_TEXT = /\s*(?:<!\[CDATA\[([\s\S]*?)\]\]>|([^<]*[^<\s])?)\s*<\//dy;
const OPERATOR = /^(?:\\?["'])?\]?(?:: *(?:str|[sS]tring))?[ \t]*(?:=>|[:?+]=|::?(?![:/])|:(?=\/[^/])|=(?![=~]))[ \t]*/;
/** The next argument of a call, or what stands in for a variable that is not set. */
const NEXT_ARGUMENT = /^\\?["']?[ \t]*,\s*(?=(?:<<)?\\?["']|qq?\{)/;
const FALLBACK = /^["']?[\])]?[ \t]*(?:\|\||\?\?|\?:|or\b|\| *default\b)[ \t]*(?=["'])/;
const STARTS_LINE = /^[ \t]*(?:[#;]+ *|\/\/ *|- +)?(?:(?:export|set|ENV) +)?["']?$/;

const VALUE_PREFIX = /(?:(?:<<|[bru@]|N)(?=["'])|(?:!!\w+|&\w+) +)?/y;
const QUOTED =
  /"""([\s\S]*?)"""|'''([\s\S]*?)'''|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|''|\\.)*)'|\\"(.*?)\\"|`([^`]*)`/dy;
/** A quote that ends the string in which the name stands, as in `"password=" + value`. */
const CLOSING_QUOTE = /^\\?["'](?:[\s),;]|$)/;
const BLOCK = /^(?:[[{(]|[|>][+-]?\d?\s*$|<<[-~]?["']?\w+["']?\s*$|\\?\s*$|#\s)/;
const VARIABLE = String.raw`\$\w*\{[^{}\n]*\}|\$\(.*\)|\{\{.*?\}\}|<[\w -]+>`;
const FIRST_WORD = new RegExp(String.raw`^(?:${VARIABLE}|[^\s;,&"'])+`);
const EXPRESSION = /^(?:(?:await|new|not) +)?[$@]?[A-Za-z_]+(?:(?:\.|::|->)\w+)*(?:[([].*[)\]]|[([])[;,]?$/;

/** `isCode` says that a word without quotes is a variable. */
export function valueGivenTo(mention: Mention, isCode: boolean): Reading {
  const { text, name, end, before, after } = mention;
  const ahead = text.slice(end, end + LONGEST_LEAD);
  const past = (lead: RegExpExecArray): number => end + lead[0].length;

  if (before.endsWith('${')) return withGroup(/:?[-=]([^{}]*)\}|:(?![?+])([^{}]*)\}/dy, text, end);
  const beside = VALUE_BESIDE.exec(ahead);
  if (beside && /(name|key|id)\\?["']?\s*[:=>]\s*\\?["']?$/i.test(before)) {
    if (beside[1] === '>') return withGroup(ELEMENT_TEXT, text, past(beside));
    return valueFrom(text, past(beside), beside[0].includes('\n') ? /$/ : /[,}]/, false);
  }
  const tag = /<$|<[^<>]* (name|key)=["']$/.test(before) && END_OF_TAG.exec(ahead);
  if (tag) return withGroup(ELEMENT_TEXT, text, past(tag)) ?? (before.endsWith('<') ? 'block' : undefined);

  const isFlag = name.startsWith('-');
  const isFirstArgument = /[({]\s*\\?["':$]?$/.test(before);
  const argument = FALLBACK.exec(ahead) ?? ((isFlag || isFirstArgument) && NEXT_ARGUMENT.exec(ahead));
  if (argument)
    return /^\\?["']-/.test(text.slice(past(argument), past(argument) + 3))
      ? undefined
      : valueFrom(text, past(argument), /$/, true);

  const operator = OPERATOR.exec(after);
  // In `$TOKEN:x` and `/run/token:ro`, the colon assigns nothing.
  if (operator && !(operator[0] === ':' && /[$/]$/.test(before)))
    return valueFrom(text, past(operator), endOfBare(mention), isCode);
  const flagged = isFlag && /^[ \t]+(?:\\\r?\n\s*)?(?![-\s|&>])|^["']?\r?\n\s*- +(?!["']?-)/.exec(ahead);
  if (flagged) return valueFrom(text, past(flagged), flagged[0].includes('- ') ? /$/ : /\s|["']\s*$/, false);
  // A directive with one argument, or a call with one.
  const directive = STARTS_LINE.test(before) && !isCode && /^[ \t]+(?=(\S+|"[^"]*";?|'[^']*';?)\s*$)/.exec(after);
  if (directive && !/^\s*(#+|\/\/) +$/.test(before)) return valueFrom(text, past(directive), /;?\s*$/, false);
  const call = /^\((?=("[^"]*"|'[^']*')\))/.exec(after);
  return call && !/^(.*\.)?(get|read|load|fetch|find|has|lookup)/i.test(name)
    ? valueFrom(text, past(call), /$/, true)
    : undefined;
}

/** What stands before a name also ends its value. Taking too much does no harm, and too little leaves a part behind. */
function endOfBare({ text, before }: Mention): RegExp {
  if (STARTS_LINE.test(before) && !/["']$/.test(before)) return text.includes('\n') ? /$/ : /;(?=[\w ]+=|$)|$/;
  if (/[?&]$/.test(before)) return /[&\s"'<]/;
  if (/; ?$/.test(before) && before.includes('=')) return /[;"'<]/;
  return /\s|[;,](?=\s|$|[\w .-]+=)|,?["'](?=[\s,;)\]}/>]|$)|[)}\]]+(?=[\s,;]|$)|,"/;
}

function valueFrom(text: string, from: number, ending: RegExp, isCode: boolean): Reading {
  VALUE_PREFIX.lastIndex = from;
  const start = from + (VALUE_PREFIX.exec(text)?.[0].length ?? 0);
  const line = restOfLine(text, start, 8192).trimEnd();
  if (/^\\?["']/.test(line)) {
    if (CLOSING_QUOTE.test(line)) return undefined;
    if (/^.\{\{.*\}\}.$/.test(line)) return { start, end: start };
    const quoted = withGroup(QUOTED, text, start);
    // It goes on, on the next line or in another string.
    if (!quoted) return { start, end: endOfParagraph(text, start), isVague: true };
    const isJoined = /^["'] *[+.] *["']/.test(text.slice(quoted.end, quoted.end + 8));
    return isJoined ? { start, end: start + line.length, isVague: true } : quoted;
  }
  if (isCode && line.startsWith('`')) return withGroup(QUOTED, text, start);
  if (/^qq?\{/.test(line)) return withGroup(/qq?\{([^}]*)\}/dy, text, start);
  const first = FIRST_WORD.exec(line)?.[0] ?? '';
  const isVariable = (/^[$<{%#]./.test(first) && isHarmless(first.replace(/[)\]}]$/, ''))) || isHarmless(first);
  if (first && isVariable && !/^\w+$/.test(first)) return { start, end: start };
  // A bracket may also quote a value, or be its first character.
  const isBracketed = /^\[\[[^\][]+\]\]|^\{[^\s{}"':]+\}|^[[{(][^"'\s]*[^\s\]})[{(,;]$/.test(line);
  if (BLOCK.test(line)) return isBracketed ? { start, end: start + line.length } : 'block';
  if (isHarmless(line.replace(/\s+(#|\/\/|;).*|[;,]$/, ''))) return { start, end: start };
  if (isCode || EXPRESSION.test(line) || isVariableName(first)) return undefined;
  const length = ending.exec(line)?.index ?? line.length;
  if (line.endsWith('\\') && length === line.length && !line.endsWith(' \\'))
    return { start, end: endOfParagraph(text, start), isVague: true };
  return { start, end: start + length };
}

/** Such as `args.password` or `DB_PASSWORD`: where the value comes from. */
export function isVariableName(word: string): boolean {
  const isName = /^([a-zA-Z_]+\.)+[a-zA-Z_]+$|^[A-Z]+(_[A-Z]+)+$/.test(word);
  return isName && (isCredentialName(word) || isDescriptiveName(word));
}

function withGroup(sticky: RegExp, text: string, at: number): Span | undefined {
  sticky.lastIndex = at;
  const match = sticky.exec(text);
  const [start = at, end = at] = match?.indices?.slice(1).findLast(Boolean) ?? [];
  return match ? { start, end } : undefined;
}

export function restOfLine(text: string, start: number, most: number): string {
  return /^[^\r\n]*/.exec(text.slice(start, start + most))?.[0] ?? '';
}

export function endOfParagraph(text: string, start: number): number {
  const blank = /\n\s*\n|$/g;
  blank.lastIndex = start;
  return blank.exec(text)?.index ?? text.length;
}
