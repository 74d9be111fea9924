// Writes data as source code.
import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';

export interface Syntax {
  indent: string;
  /** What stands inside the braces of a map on one line. */
  padding: string;
  key(name: string): string;
  quoted(text: string): string;
  /** A number, a boolean or null. */
  scalar(value: number | bigint | boolean | null): string;
  /** Code that joins a list of lines. */
  joined(list: string): string;
}

export function literal(syntax: Syntax, value: Json, depth: number): string {
  const inner = (item: Json | undefined): string => literal(syntax, item ?? null, depth + 1);
  if (typeof value === 'string') {
    // A file reads best line by line, and then no formatter or line ending can change it.
    const lines = value.split('\n');
    return lines.length > 2 ? syntax.joined(literal(syntax, lines, depth)) : syntax.quoted(value);
  }
  if (Array.isArray(value)) return bracketed(syntax, '[]', value.map(inner), depth);
  if (!isJsonObject(value)) return syntax.scalar(value);
  const fields = Object.entries(value).map(([key, item]) => `${syntax.key(key)}: ${inner(item)}`);
  return bracketed(syntax, '{}', fields, depth);
}

function bracketed({ indent, padding }: Syntax, [open, close]: '[]' | '{}', items: string[], depth: number): string {
  const oneLine = items.join(', ');
  if (oneLine.length <= 60 && !oneLine.includes('\n')) {
    const space = open === '{' && oneLine ? padding : '';
    return `${open}${space}${oneLine}${space}${close}`;
  }
  const lines = items.map((item) => `${indent.repeat(depth + 1)}${item},\n`);
  return `${open}\n${lines.join('')}${indent.repeat(depth)}${close}`;
}
