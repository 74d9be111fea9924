import { LIMITS } from '../../../contract/limits.ts';
import { type Cursor, nestedTooDeep } from './cursor.ts';
import { blockScalar, plainScalar, quotedScalar, TAB_INDENT } from './scalars.ts';

type Punctuation = '[' | ']' | '{' | '}' | ',' | '-' | '?' | ':';
type Content = 'plain' | 'quoted' | 'alias' | 'anchor' | 'tag';
/** Indentation becomes `list`, `map` and `dedent`. Every key gets a `?` before it, written or not. */
export type TokenType = Punctuation | Content | 'list' | 'map' | 'dedent' | 'end';

export interface Token {
  type: TokenType;
  text: string;
  line: number;
}

/** A token that becomes a key if a colon follows on its line. */
interface KeyCandidate {
  tokenNumber: number;
  position: number;
  line: number;
  column: number;
  /** It stands where only a key can. */
  required: boolean;
}

const LONGEST_KEY = 1024;
const SPACES = / */y;
const ANCHOR_NAME = /[\w-]+(?=[ \t\n\u2028\u2029?:,\]}%@`])/y;
const TAG = /!(<[\w\-;/?:@&=+$,.!~*'()[\]%]+>|[\w\-;/?:@&=+$,.!~*'()[\]%]*)(?=[ \t\n\u2028\u2029])/y;

/** Turns one document into tokens, a few at a time. */
export class Scanner {
  readonly #cursor: Cursor;
  readonly #queue: Token[] = [];
  #taken = 0;
  /** The columns of the open block collections. */
  readonly #indents: number[] = [];
  /** One place for the block context, and one for each open bracket. */
  readonly #candidates: (KeyCandidate | undefined)[] = [undefined];
  #keyMayStart = true;
  /** The first of the queue, once no key can be put before it. */
  #head: Token | undefined;

  constructor(cursor: Cursor) {
    this.#cursor = cursor;
  }

  peek(): Token {
    while (!this.#head) {
      const mayBecomeKey = this.#candidates.some((key) => key?.tokenNumber === this.#taken && this.#isOpen(key));
      if (mayBecomeKey || this.#queue.length === 0) this.#scan();
      else this.#head = this.#queue[0];
    }
    return this.#head;
  }

  next(): Token {
    const token = this.peek();
    this.#queue.shift();
    this.#head = undefined;
    this.#taken++;
    return token;
  }

  /** At the `end` token: the first later line that holds more than a comment or `...`, if there is one. */
  lineAfterEnd(): number | undefined {
    const cursor = this.#cursor;
    do {
      if (!/^(\.\.\.)?\s*(#|$)/.test(cursor.takeRestOfLine())) return cursor.line;
    } while (cursor.takeBreak());
    return undefined;
  }

  get #indent(): number {
    return this.#indents.at(-1) ?? -1;
  }

  get #inFlow(): boolean {
    return this.#candidates.length > 1;
  }

  #scan(): void {
    const cursor = this.#cursor;
    this.#skipToToken();
    const char = cursor.char();
    const isEnd = char === '' || cursor.atDocumentMarker();
    this.#dedentTo(isEnd ? -1 : cursor.column);
    if (isEnd) this.#end();
    else if (char === '[' || char === '{') this.#openBracket(char);
    else if (char === ']' || char === '}' || char === ',') this.#endFlowItem(char);
    else if (char === '-' && cursor.atGap(1)) this.#entry('-', 'list');
    else if (char === '?' && (this.#inFlow || cursor.atGap(1))) this.#entry('?', 'map');
    else if (char === ':' && (this.#inFlow || cursor.atGap(1))) this.#colon();
    else if ((char === '|' || char === '>') && !this.#inFlow) this.#blockScalar();
    else this.#content(char);
  }

  #skipToToken(): void {
    const cursor = this.#cursor;
    for (;;) {
      if (this.#inFlow || !this.#keyMayStart) cursor.takeBlanks();
      else cursor.take(SPACES);
      if (cursor.char() === '#') cursor.takeRestOfLine();
      if (!cursor.takeBreak()) return;
      if (!this.#inFlow) this.#keyMayStart = true;
    }
  }

  #end(): void {
    this.#setCandidate(undefined);
    this.#candidates.fill(undefined);
    this.#push('end');
  }

  #openBracket(bracket: '[' | '{'): void {
    this.#noteCandidate();
    if (this.#candidates.push(undefined) > LIMITS.nesting + 1) throw nestedTooDeep(this.#cursor.line);
    this.#punctuation(bracket, true);
  }

  #endFlowItem(char: ']' | '}' | ','): void {
    this.#setCandidate(undefined);
    if (char !== ',' && this.#inFlow) this.#candidates.pop();
    this.#punctuation(char, char === ',');
  }

  #entry(char: '-' | '?' | ':', collection: 'list' | 'map'): void {
    const cursor = this.#cursor;
    if (!this.#inFlow && !this.#keyMayStart) {
      cursor.fail(`"${char} " is not allowed here. Check the indentation, or put the value in quotes`);
    }
    if (this.#indentTo(cursor.column)) this.#push(collection);
    this.#setCandidate(undefined);
    this.#punctuation(char, char === '-' || !this.#inFlow);
  }

  #colon(): void {
    const key = this.#candidates.at(-1);
    if (!key || !this.#isOpen(key)) {
      this.#entry(':', 'map');
      return;
    }
    const opening: TokenType[] = this.#indentTo(key.column) ? ['map', '?'] : ['?'];
    this.#queue.splice(
      key.tokenNumber - this.#taken,
      0,
      ...opening.map((type) => ({ type, text: '', line: key.line })),
    );
    key.required = false;
    this.#setCandidate(undefined);
    this.#punctuation(':', false);
  }

  #blockScalar(): void {
    const { line } = this.#cursor;
    this.#setCandidate(undefined);
    this.#keyMayStart = true;
    this.#push('quoted', blockScalar(this.#cursor, this.#indent), line);
  }

  #content(char: string): void {
    const cursor = this.#cursor;
    const { line } = cursor;
    const unquoted = (): never => cursor.fail(`a value that starts with ${char} must be in quotes`);
    if (char === '\t') cursor.fail(TAB_INDENT);
    if (char === '%' && cursor.column === 0) cursor.fail('kubectl reads no % directives. Remove this line');
    if ('%@`|>'.includes(char)) unquoted();
    this.#noteCandidate();
    this.#keyMayStart = false;
    if (char === '"' || char === "'") this.#push('quoted', quotedScalar(cursor), line);
    else if (char === '!') this.#push('tag', cursor.take(TAG) || unquoted());
    else if (char === '&' || char === '*') {
      cursor.position++;
      this.#push(char === '&' ? 'anchor' : 'alias', cursor.take(ANCHOR_NAME) || unquoted());
    } else {
      this.#push('plain', plainScalar(cursor, this.#indent, this.#inFlow), line);
      this.#keyMayStart = cursor.line > line && cursor.followsIndentation();
    }
  }

  #punctuation(type: Punctuation, keyMayFollow: boolean): void {
    this.#keyMayStart = keyMayFollow;
    this.#cursor.position++;
    this.#push(type);
  }

  #push(type: TokenType, text = '', line = this.#cursor.line): void {
    this.#queue.push({ type, text, line });
  }

  #indentTo(column: number): boolean {
    if (this.#inFlow || column <= this.#indent) return false;
    this.#indents.push(column);
    return true;
  }

  #dedentTo(column: number): void {
    while (!this.#inFlow && this.#indent > column) {
      this.#indents.pop();
      this.#push('dedent');
    }
  }

  #noteCandidate(): void {
    if (!this.#keyMayStart) return;
    const { position, line, column } = this.#cursor;
    const required = !this.#inFlow && column === this.#indent;
    this.#setCandidate({ tokenNumber: this.#taken + this.#queue.length, position, line, column, required });
  }

  #setCandidate(key: KeyCandidate | undefined): void {
    this.#giveUp(this.#candidates.pop());
    this.#candidates.push(key);
  }

  #isOpen(key: KeyCandidate): boolean {
    if (key.line === this.#cursor.line && this.#cursor.position <= key.position + LONGEST_KEY) return true;
    this.#giveUp(key);
    return false;
  }

  #giveUp(key: KeyCandidate | undefined): void {
    if (key?.required) this.#cursor.fail('expected a key followed by a colon and a space', key.line);
  }
}
