import { isJsonObject, type Json } from '../../lambdas/contract/json.ts';
import type { Source } from '../template/source.ts';

export interface Problem {
  /** A refusal comes before any work is done. A failure comes later, and rolls the stack back. A note is no fault. */
  severity: 'refusal' | 'failure' | 'warning' | 'note';
  file: string;
  line?: number;
  message: string;
}

/** What is wrong with one resource's properties. */
export interface Complaint extends Pick<Problem, 'severity' | 'message'> {
  /** From `Properties` down to the value at fault. Without it, the complaint is about the properties as a whole. */
  path?: string[];
  /** Counted from the first line of the text at `path`. */
  lineInText?: number;
}

export function describeProblem({ file, line, message }: Problem): string {
  return `${file}${line ? `:${line}` : ''}: ${message}`;
}

/** Takes apart a message of the template reader, which starts with `file:line` if it can. */
export function problemFrom(text: string, file: string, severity: Problem['severity']): Problem {
  const [, line, message = text] = (text.startsWith(file) && /^(?::(\d+))?: (.*)/s.exec(text.slice(file.length))) || [];
  return { severity, file, line: line ? Number(line) : undefined, message };
}

/** Follows a path as far as the template spells it out. */
export function lineAt(source: Source, root: Json, path: string[]): number | undefined {
  let [value, line]: [Json | undefined, number | undefined] = [root, undefined];
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) break;
    const item: Json | undefined = isJsonObject(value) ? value[key] : value[Number(key)];
    line = (isJsonObject(value) ? source.lineOf(value, key) : source.lineOf(item)) ?? line;
    value = item;
  }
  return line;
}
