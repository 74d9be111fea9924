import { LIMITS } from '../../../contract/limits.ts';

/** Its message never quotes the text, which may be a secret. */
export class YamlError extends Error {
  readonly line: number;

  constructor(message: string, line: number) {
    super(message);
    this.line = line;
  }
}

export function nestedTooDeep(line: number): YamlError {
  return new YamlError(`it is nested deeper than the limit of ${LIMITS.nesting} levels`, line);
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

const REST_OF_LINE = /[^\n\u2028\u2029]*/y;
const BLANKS = /[ \t]*/y;

/** A position in one document's text. */
export class Cursor {
  readonly text: string;
  position = 0;
  line: number;
  #lineStart = 0;

  constructor(text: string, firstLine: number) {
    this.text = text;
    this.line = firstLine;
  }

  get column(): number {
    return this.position - this.#lineStart;
  }

  /** Empty at the end of the text. */
  char(ahead = 0): string {
    return this.text.charAt(this.position + ahead);
  }

  atBreak(ahead = 0): boolean {
    const char = this.char(ahead);
    return char === '\n' || char === '\u2028' || char === '\u2029';
  }

  /** At a blank, a line break or the end. */
  atGap(ahead = 0): boolean {
    const char = this.char(ahead);
    return char === ' ' || char === '\t' || char === '' || this.atBreak(ahead);
  }

  followsIndentation(): boolean {
    return /^[ \t]*$/.test(this.text.slice(this.#lineStart, this.position));
  }

  atDocumentMarker(): boolean {
    if (this.column > 0 || !this.atGap(3)) return false;
    return this.text.startsWith('...', this.position) || this.text.startsWith('---', this.position);
  }

  /** Consumes what a sticky pattern matches here. It must not match a line break. */
  take(pattern: RegExp): string {
    const start = this.position;
    pattern.lastIndex = start;
    if (pattern.test(this.text)) this.position = pattern.lastIndex;
    return this.text.slice(start, this.position);
  }

  takeBlanks(): string {
    return this.take(BLANKS);
  }

  takeRestOfLine(): string {
    return this.take(REST_OF_LINE);
  }

  /** Empty when there is no line break here. */
  takeBreak(): string {
    if (!this.atBreak()) return '';
    this.line++;
    this.#lineStart = ++this.position;
    return this.char(-1);
  }

  fail(message: string, line = this.line): never {
    throw new YamlError(message, line);
  }
}
