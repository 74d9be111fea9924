import { canonicalJson, type Json } from '../../../contract/json.ts';
import { formatGoFloat } from '../go-format.ts';
import { Evaluation } from './evaluate.ts';
import { parseTemplate, type Section } from './parse.ts';

export interface JsonPath {
  /** Every result, literal text included. A missing key or index gives none. */
  find(root: Json): Json[];
  /** Whether each of its paths finds something other than null or empty. Literal text does not count. */
  hasValue(root: Json): boolean;
  /** What `kubectl get -o jsonpath=` prints. */
  print(root: Json): string;
}

/** Compiles a template in kubectl's dialect. A lone path may leave out its braces or its first dot. */
export function compileJsonPath(template: string): JsonPath {
  const sections = parseTemplate(strictForm(template));
  return {
    find: (root) => new Evaluation().run(sections, root).flat(),
    hasValue: (root) => areFilled(new Evaluation(), sections, root),
    print: (root) =>
      new Evaluation()
        .run(sections, root)
        .map((results) => results.map(printValue).join(' '))
        .join(''),
  };
}

/** For `Custom::KubeGet`. The Quick Start passed its path through a shell-like split, so its templates escape quotes. */
export function compileShellJsonPath(template: string): JsonPath {
  return compileJsonPath(/(?<!\\)"/.test(template) ? template : template.replaceAll('\\"', '"'));
}

function strictForm(template: string): string {
  // The Quick Start passed JsonPath through a shell, so its templates often quote it.
  const unquoted = /^'(\{.*\})'$/s.exec(template)?.[1] ?? template;
  const path = /^\{([^{}]*)\}$/.exec(unquoted)?.[1] ?? (/[{}]/.test(unquoted) ? undefined : unquoted);
  if (path === undefined) return unquoted;
  return /^\s*(?!range\s|end\s*$)[a-z_]/i.test(path) ? `{.${path.trim()}}` : `{${path}}`;
}

function areFilled(evaluation: Evaluation, sections: Section[], current: Json): boolean {
  return sections.every(
    ({ steps, body }) =>
      steps.at(-1)?.type === 'literal' ||
      evaluation
        .follow(steps, [current])
        .some((value) => (body ? areFilled(evaluation, body, value) : !isEmpty(value))),
  );
}

function isEmpty(value: Json): boolean {
  return value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}

export function printValue(value: Json): string {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return formatGoFloat(value);
  if (typeof value !== 'object') return String(value);
  return canonicalJson(value).replace(/[<>&\u2028\u2029]/g, (char) => {
    return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}
