// kubectl reads YAML 1.1 with libyaml's grammar, which accepts text that YAML 1.2 libraries refuse or read otherwise.
// They also keep a syntax tree many times the size of the text. So yaml/ has a reader that tests hold to kubectl.
import type { Json } from '../../../contract/json.ts';
import { LIMITS, MIB } from '../../../contract/limits.ts';
import { Failure, TextFailure } from '../../../runtime/errors.ts';
import { Composer } from './composer.ts';
import { Cursor, countLines, YamlError } from './cursor.ts';
import { leadingJsonValues } from './json-stream.ts';
import { Room } from './room.ts';
import { Scanner } from './scanner.ts';

export interface YamlDocument {
  value: Json;
  /** Counted from 1, without the empty ones. */
  document: number;
  /** Where its content starts, counted from 1. */
  line: number;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that YAML forbids
const FORBIDDEN_CHARACTER = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]/;

/** What text picks up on its way through a web page or a chat. The parser trips on these a line or two later. */
const PASTING_SLIPS: [RegExp, string][] = [
  [/^ *```/m, 'a Markdown code fence is not YAML. Remove it'],
  [/(^ *|:|-)\u00a0/m, 'a no-break space stands on or just above this line. Use a plain space'],
  [/^[ \t]*\/\//m, 'a // comment stands on or just above this line. YAML comments start with #'],
];

/** The documents of a YAML or JSON stream, as kubectl reads them. Empty ones are dropped. */
export function readYaml(text: string, source: string, mostValues: number = LIMITS.values): YamlDocument[] {
  const bytes = Buffer.byteLength(text);
  if (bytes > LIMITS.manifestBytes) {
    throw new Failure(`${source} is larger than the limit of ${LIMITS.manifestBytes / MIB} MiB. Split it up`);
  }
  const room = new Room(bytes, mostValues);
  const documents: YamlDocument[] = [];
  const add = (value: Json, line: number): void => {
    if (value === null) return;
    if (documents.length === LIMITS.objects) {
      throw new Failure(`${source} has more than the limit of ${LIMITS.objects} objects. Split it between resources`);
    }
    documents.push({ value, document: documents.length + 1, line });
  };
  try {
    let rest = { text: text.replace(/^\uFEFF/, ''), line: 1 };
    for (const json of leadingJsonValues(rest.text, room)) {
      add(json.value, json.line);
      rest = json.rest;
    }
    for (const part of splitAtSeparators(rest.text, rest.line)) add(...readDocument(part.text, part.line, room));
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const place = `${source}, document ${documents.length + 1}, line ${error.line}`;
    throw new TextFailure(`${place}: ${causeOf(error, text)}`, error.line);
  }
  return documents;
}

/** A parser's message, or the slip in pasting that explains it. */
export function causeOf({ line, message }: Pick<YamlError, 'line' | 'message'>, text: string): string {
  const nearby = text.split('\n', line).slice(-2).join('\n');
  return PASTING_SLIPS.find(([pattern]) => pattern.test(nearby))?.[1] ?? message;
}

/** kubectl cuts the stream at `---` before it parses anything, and ends every line with a plain line feed. */
function* splitAtSeparators(stream: string, firstLine: number): Generator<{ text: string; line: number }> {
  const text = stream.replaceAll(stream.includes('\n') ? '\r\n' : '\r', '\n');
  let start = 0;
  let line = firstLine;
  for (const separator of text.matchAll(/(?<=^|\n)---([^\n]*)\n?/g)) {
    const part = text.slice(start, separator.index);
    if (part) yield { text: part, line };
    line += countLines(part);
    if (!/^\s*(#|$)/.test(separator[1] ?? '')) throw new YamlError('only a comment may follow --- on its line', line);
    line++;
    start = separator.index + separator[0].length;
  }
  if (start < text.length) yield { text: text.slice(start) + (text.endsWith('\n') ? '' : '\n'), line };
}

function readDocument(text: string, line: number, room: Room): [value: Json, line: number] {
  const forbidden = text.search(FORBIDDEN_CHARACTER);
  if (forbidden >= 0) {
    const at = line + countLines(text.slice(0, forbidden));
    throw new YamlError('control characters are not allowed. Save it as UTF-8, or escape them in double quotes', at);
  }
  const scanner = new Scanner(new Cursor(text.replace(/^\uFEFF/, '').replace(/\r\n?|\x85/g, '\n'), line));
  const contentLine = scanner.peek().line;
  return [new Composer(scanner, room).document(), contentLine];
}
