// A template is edited as a syntax tree, so that its comments, short tags and order survive.
import { isMap, isScalar, isSeq, type Node, Scalar, YAMLMap, YAMLSeq } from 'yaml';

/** Text that must stay text. */
export function textNode(value: string): Scalar<string> {
  const node = new Scalar(value);
  node.type = value.includes('\n') ? Scalar.BLOCK_LITERAL : Scalar.QUOTE_SINGLE;
  return node;
}

export function mapNode(entries: [string, unknown][]): YAMLMap {
  const map = new YAMLMap();
  for (const [key, value] of entries) map.set(new Scalar(key), typeof value === 'string' ? new Scalar(value) : value);
  return map;
}

export function listNode(items: unknown[]): YAMLSeq {
  const list = new YAMLSeq();
  list.items = items;
  return list;
}

export function tagged<T extends Node>(tag: string, node: T): T {
  node.tag = tag;
  return node;
}

export function refNode(name: string): Scalar {
  return tagged('!Ref', new Scalar(name));
}

/** The text of a scalar that is no function call. */
export function literalOf(node: unknown): string | undefined {
  return isScalar(node) && !node.tag?.startsWith('!') ? String(node.value) : undefined;
}

/** The argument, if the node calls this function in its short or its long form. */
export function argumentOf(node: unknown, name: 'Ref' | 'GetAtt' | 'Sub' | 'If'): unknown {
  if ((isScalar(node) || isSeq(node)) && node.tag === `!${name}`) return node;
  return isMap(node) && node.items.length === 1 ? node.get(name === 'Ref' ? name : `Fn::${name}`, true) : undefined;
}

/** A map that is written out, and not the result of a function such as `Fn::If`. */
export function isPlainMap(node: unknown): node is YAMLMap {
  return (
    isMap(node) && !node.tag?.startsWith('!') && !keysOf(node).some((key) => key === 'Ref' || key.startsWith('Fn::'))
  );
}

export function keysOf(map: YAMLMap): string[] {
  return map.items.map(({ key }) => String(key));
}

/** The map under `key`, which is added when it is missing. */
export function mapUnder(parent: YAMLMap, key: string): YAMLMap {
  const found = parent.get(key);
  const map = isMap(found) ? found : new YAMLMap();
  if (map !== found) parent.set(new Scalar(key), map);
  return map;
}

/** Keeps the entry's place and comments. */
export function renameKey(map: YAMLMap, from: string, to: string): void {
  const key = map.items.find((pair) => String(pair.key) === from)?.key;
  if (isScalar(key)) key.value = to;
}
