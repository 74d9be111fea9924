import { canonicalJson, type Json } from '../contract/json.ts';
import { formatGoFloat } from './go-format.ts';
import { evaluate } from './jsonpath/evaluate.ts';
import { parseTemplate, type Section } from './jsonpath/parse.ts';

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
    find: (root) => run(sections, root).flat(),
    hasValue: (root) => sections.every((section) => isFilled(section, root)),
    print: (root) =>
      run(sections, root)
        .map((results) => results.map(printValue).join(' '))
        .join(''),
  };
}

function strictForm(template: string): string {
  // The Quick Start passed JsonPath through a shell, so its templates often quote it.
  const unquoted = /^'(\{.*\})'$/s.exec(template)?.[1] ?? template;
  const path = /^\{([^{}]*)\}$/.exec(unquoted)?.[1] ?? (/[{}]/.test(unquoted) ? undefined : unquoted);
  if (path === undefined) return unquoted;
  return /^\s*(?!range\s|end\s*$)[a-z_]/i.test(path) ? `{.${path.trim()}}` : `{${path}}`;
}

function run(sections: Section[], current: Json): Json[][] {
  return sections.flatMap(({ steps, body }) => {
    const results = evaluate(steps, [current]);
    return body ? results.flatMap((item) => run(body, item)) : [results];
  });
}

function isFilled({ steps, body }: Section, current: Json): boolean {
  if (steps.at(-1)?.type === 'literal') return true;
  return evaluate(steps, [current]).some((value) =>
    body ? body.every((section) => isFilled(section, value)) : !isEmpty(value),
  );
}

function isEmpty(value: Json): boolean {
  return value === null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}

export function printValue(value: Json): string {
  if (typeof value === 'number' && !Number.isInteger(value)) return formatGoFloat(value, 1e21);
  if (typeof value !== 'object') return String(value);
  return canonicalJson(value).replace(/[<>&\u2028\u2029]/g, (char) => {
    return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  });
}
