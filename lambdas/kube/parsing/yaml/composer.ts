import { isJsonObject, type Json, type JsonObject } from '../../../contract/json.ts';
import { LIMITS } from '../../../contract/limits.ts';
import { nestedTooDeep, YamlError } from './cursor.ts';
import { keyText, resolveScalar, type Scalar } from './resolve.ts';
import type { Room } from './room.ts';
import type { Scanner, Token, TokenType } from './scanner.ts';

/** Roughly what a copied node costs in memory, beside its text. */
const NODE_BYTES = 32;

/** Scalars stay unresolved until it is known whether they are keys or values. */
type Node = Scalar | { collection: Json[] | JsonObject; line: number };

/** Builds one document's value from its tokens. */
export class Composer {
  readonly #scanner: Scanner;
  readonly #room: Room;
  readonly #anchors = new Map<string, { node?: Node }>();

  constructor(scanner: Scanner, room: Room) {
    this.#scanner = scanner;
    this.#room = room;
  }

  document(): Json {
    const value = this.#at('end') ? null : jsonOf(this.#node(0));
    // kubectl silently drops whatever follows. Here that could prune an object, so it is an error.
    const extraLine = this.#at('end') ? this.#scanner.lineAfterEnd() : this.#scanner.peek().line;
    if (extraLine) {
      throw new YamlError('this line is outside the document. Check its indentation, or put --- before it', extraLine);
    }
    return value;
  }

  /** `inMap`: a list here may have the same indentation as its key. */
  #node(depth: number, inMap = false): Node {
    if (this.#at('alias')) return this.#alias(this.#scanner.next(), depth);
    let anchor = this.#accept('anchor');
    const tag = this.#accept('tag');
    anchor ??= this.#accept('anchor');
    const slot: { node?: Node } = {};
    if (anchor) this.#anchors.set(anchor.text, slot);

    const { type, text, line } = this.#scanner.peek();
    if (type === 'plain' || type === 'quoted') {
      this.#scanner.next();
      slot.node = { text, line, isPlain: type === 'plain', tag: tag?.text };
      return slot.node;
    }
    const collection = this.#collection(depth + 1, inMap);
    if (collection && depth >= LIMITS.nesting) throw nestedTooDeep(line);
    if (!collection && !anchor && !tag) throw new YamlError('expected a value. Check the brackets and commas', line);
    slot.node = collection ? { collection, line } : { ...emptyScalar(line), tag: tag?.text };
    return slot.node;
  }

  #collection(depth: number, inMap: boolean): Json[] | JsonObject | undefined {
    if (depth > LIMITS.nesting + 1) throw nestedTooDeep(this.#scanner.peek().line);
    if (inMap && this.#at('-')) return this.#listItems(depth, ['-', '?', ':', 'dedent']);
    if (this.#accept('map')) return this.#blockMap(depth);
    if (this.#at('[')) return this.#flowList(depth);
    if (this.#at('{')) return this.#flowMap(depth);
    if (!this.#accept('list')) return undefined;
    const items = this.#listItems(depth, ['-', 'dedent']);
    this.#expect('dedent', 'expected "- " to start a list item. Check the indentation');
    return items;
  }

  #listItems(depth: number, stops: TokenType[]): Json[] {
    const items: Json[] = [];
    while (this.#accept('-')) {
      this.#countValue();
      items.push(jsonOf(this.#nodeUnless(stops, depth)));
    }
    return items;
  }

  #blockMap(depth: number): JsonObject {
    const map: JsonObject = {};
    while (this.#accept('?')) {
      this.#countValue();
      this.#pair(map, ['?', ':', 'dedent'], depth, true);
    }
    this.#expect('dedent', 'expected a key. Check the indentation and the quotes');
    return map;
  }

  #flowList(depth: number): Json[] {
    const items: Json[] = [];
    this.#flowItems(']', () => {
      items.push(this.#accept('?') ? this.#pair({}, [':', ',', ']'], depth + 1) : jsonOf(this.#node(depth)));
    });
    return items;
  }

  #flowMap(depth: number): JsonObject {
    const map: JsonObject = {};
    this.#flowItems('}', () => {
      if (this.#accept('?')) this.#pair(map, [':', ',', '}'], depth);
      else put(map, this.#node(depth), emptyScalar(0));
    });
    return map;
  }

  #flowItems(closer: ']' | '}', readItem: () => void): void {
    const { line } = this.#scanner.next();
    while (!this.#at(closer) && !this.#at('end')) {
      this.#countValue();
      readItem();
      if (!this.#accept(',')) break;
    }
    if (this.#at('end')) throw new YamlError(`a bracket opens here and no ${closer} closes it`, line);
    this.#expect(closer, `expected a comma, or ${closer} to close the bracket of line ${line}`);
  }

  #pair(map: JsonObject, stops: TokenType[], depth: number, inMap = false): JsonObject {
    const key = this.#nodeUnless(stops, depth, inMap);
    put(map, key, this.#accept(':') ? this.#nodeUnless(stops, depth, inMap) : emptyScalar(key.line));
    return map;
  }

  #nodeUnless(stops: TokenType[], depth: number, inMap = false): Node {
    const { type, line } = this.#scanner.peek();
    return stops.includes(type) ? emptyScalar(line) : this.#node(depth, inMap);
  }

  /** Aliases are copies, so that changing one object later cannot change another. */
  #alias({ text: name, line }: Token, depth: number): Node {
    const node = this.#anchors.get(name)?.node;
    if (!node)
      throw new YamlError('an alias names no complete anchor above it. Quote a value that starts with *', line);
    if ('collection' in node) return { collection: this.#copy(node.collection, depth, line), line };
    return { ...node, text: this.#copy(node.text, depth, line), line };
  }

  #copy<T extends Json | undefined>(value: T, depth: number, line: number): T {
    this.#room.takeForAlias(NODE_BYTES + (typeof value === 'string' ? value.length : 0), line);
    if (typeof value !== 'object' || value === null) return value;
    if (depth >= LIMITS.nesting) throw nestedTooDeep(line);
    const copy = (item: Json | undefined): Json | undefined => this.#copy(item, depth + 1, line);
    if (Array.isArray(value)) return value.map(copy) as T;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [copy(key), copy(item)]));
  }

  #countValue(): void {
    this.#room.takeValues(1, this.#scanner.peek().line);
  }

  #at(type: TokenType): boolean {
    return this.#scanner.peek().type === type;
  }

  #accept(type: TokenType): Token | undefined {
    return this.#at(type) ? this.#scanner.next() : undefined;
  }

  #expect(type: TokenType, problem: string): Token {
    if (!this.#at(type)) throw new YamlError(problem, this.#scanner.peek().line);
    return this.#scanner.next();
  }
}

function emptyScalar(line: number): Scalar {
  return { text: '', line, isPlain: true };
}

function jsonOf(node: Node): Json {
  return 'collection' in node ? node.collection : resolveScalar(node);
}

/** A repeated key takes its last value. */
function put(map: JsonObject, key: Node, value: Node): void {
  if ('collection' in key) {
    throw new YamlError(
      'a key must be text. Quote a value that starts with {{, or render the template first',
      key.line,
    );
  }
  const isMerge = key.text === '<<' && (key.tag ? ['!', '!!merge'].includes(key.tag) : key.isPlain);
  if (!isMerge) {
    define(map, keyText(key), jsonOf(value));
    return;
  }
  // As in kubectl, a merge overrides the keys above it, and the first map of a list wins.
  for (const merged of [jsonOf(value)].flat().reverse()) {
    if (!isJsonObject(merged)) throw new YamlError('<< takes a map or a list of maps', key.line);
    for (const [name, item] of Object.entries(merged)) define(map, name, item);
  }
}

function define(map: JsonObject, key: string, value: Json | undefined): void {
  if (key !== '__proto__') map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}
