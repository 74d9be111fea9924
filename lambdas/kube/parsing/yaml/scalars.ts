// The text of plain, quoted and block scalars. `indent` is the column of the enclosing block collection, or -1.
import type { Cursor } from './cursor.ts';
import { TextBuilder } from './text-builder.ts';

export const TAB_INDENT = 'a tab is used for indentation. Use spaces';

const BLOCK_WORD = /[^ \t\n\u2028\u2029:]*/y;
const FLOW_WORD = /[^ \t\n\u2028\u2029:,?[\]{}]*/y;
const SINGLE_QUOTED_WORD = /[^ \t\n\u2028\u2029']*/y;
const DOUBLE_QUOTED_WORD = /[^ \t\n\u2028\u2029"\\]*/y;
const BLOCK_HEADER = /[+-][1-9]?|[1-9][+-]?/y;
const CODE_POINT_ESCAPE = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y;
const ESCAPE_LETTERS = '0abt\tnvfre "\'\\N_LP';
const ESCAPE_VALUES = '\0\x07\b\t\t\n\v\f\r\x1b "\'\\\x85\xa0\u2028\u2029';

/** Leaves the cursor after the white space that follows. */
export function plainScalar(cursor: Cursor, indent: number, inFlow: boolean): string {
  const word = inFlow ? FLOW_WORD : BLOCK_WORD;
  const parts = new TextBuilder();
  let gap = '';
  while (cursor.char() !== '#' && !cursor.atDocumentMarker()) {
    const start = cursor.position;
    cursor.take(word);
    while (cursor.char() === ':' && !cursor.atGap(1)) {
      cursor.position++;
      cursor.take(word);
    }
    if (cursor.position === start) break;
    parts.add(gap + cursor.text.slice(start, cursor.position));
    if (!cursor.atGap()) break;
    gap = foldedGap(cursor, indent);
    if (!inFlow && cursor.column <= indent) break;
  }
  return parts.text;
}

export function quotedScalar(cursor: Cursor): string {
  const { line } = cursor;
  const quote = cursor.char();
  const parts = new TextBuilder();
  cursor.position++;
  for (;;) {
    if (cursor.char() === '' || cursor.atDocumentMarker()) cursor.fail('a quote opens here and never closes', line);
    parts.add(cursor.take(quote === '"' ? DOUBLE_QUOTED_WORD : SINGLE_QUOTED_WORD));
    if (cursor.atGap()) {
      parts.add(foldedGap(cursor, -1));
      continue;
    }
    cursor.position++;
    if (cursor.char(-1) === '\\') parts.add(escaped(cursor));
    else if (quote === "'" && cursor.char() === "'") parts.add(cursor.text.charAt(cursor.position++));
    else return parts.text;
  }
}

function escaped(cursor: Cursor): string {
  if (cursor.atBreak()) return lineBreaks(cursor, -1).slice(1);
  const letter = ESCAPE_LETTERS.indexOf(cursor.char());
  if (letter >= 0) {
    cursor.position++;
    return ESCAPE_VALUES.charAt(letter);
  }
  const code = Number.parseInt(cursor.take(CODE_POINT_ESCAPE).slice(1), 16);
  if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code);
  return cursor.fail('a backslash starts no valid escape. Double it, or use single quotes');
}

/** White space between words. One line break reads as a space, and each further one as itself. */
function foldedGap(cursor: Cursor, indent: number): string {
  const blanks = cursor.takeBlanks();
  const breaks = lineBreaks(cursor, indent);
  if (!breaks) return blanks;
  return breaks[0] === '\n' ? breaks.slice(1) || ' ' : breaks;
}

function lineBreaks(cursor: Cursor, indent: number): string {
  if (!cursor.atBreak()) return '';
  const breaks = new TextBuilder();
  while (cursor.atBreak()) {
    breaks.add(cursor.takeBreak());
    const tab = cursor.takeBlanks().indexOf('\t');
    if (tab >= 0 && tab <= indent) cursor.fail(TAB_INDENT);
  }
  return breaks.text;
}

export function blockScalar(cursor: Cursor, parentIndent: number): string {
  const folds = cursor.char() === '>';
  cursor.position++;
  const header = cursor.take(BLOCK_HEADER);
  cursor.takeBlanks();
  if (cursor.char() === '#') cursor.takeRestOfLine();
  if (!cursor.takeBreak()) cursor.fail('the text of a | or > block must start on the next line');

  const stated = Number(header.replace(/[+-]/, ''));
  const leading = emptyLines(cursor, stated ? Math.max(parentIndent, 0) + stated : Number.POSITIVE_INFINITY);
  const indent = stated ? Math.max(parentIndent, 0) + stated : Math.max(leading.widest, parentIndent + 1, 1);
  const parts = new TextBuilder();
  let empty = leading.breaks;
  let lastBreak = '';
  let lastWasIndented = false;
  while (cursor.column === indent && cursor.char() !== '') {
    const isIndented = cursor.char() === ' ' || cursor.char() === '\t';
    const joins = folds && lastBreak === '\n' && !isIndented && !lastWasIndented;
    parts.add(joins ? empty || ' ' : lastBreak + empty);
    parts.add(cursor.takeRestOfLine());
    lastWasIndented = isIndented;
    lastBreak = cursor.takeBreak();
    empty = emptyLines(cursor, indent).breaks;
  }
  if (!header.includes('-')) parts.add(lastBreak);
  if (header.includes('+')) parts.add(empty);
  return parts.text;
}

/** Consumes empty lines, and the indentation of the line after them. */
function emptyLines(cursor: Cursor, indent: number): { breaks: string; widest: number } {
  const breaks = new TextBuilder();
  let widest = 0;
  for (;;) {
    while (cursor.column < indent && cursor.char() === ' ') cursor.position++;
    if (cursor.column < indent && cursor.char() === '\t') cursor.fail(TAB_INDENT);
    widest = Math.max(widest, cursor.column);
    if (!cursor.atBreak()) return { breaks: breaks.text, widest };
    breaks.add(cursor.takeBreak());
  }
}
