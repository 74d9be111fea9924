import { exactInteger, type Json } from '../../../contract/json.ts';
import { Failure } from '../../../runtime/errors.ts';

export type Operator = '==' | '!=' | '<' | '<=' | '>' | '>=';

export type Step =
  | { type: 'literal'; value: Json }
  | { type: 'field'; name: string }
  | { type: 'children' | 'descendants' }
  | { type: 'index'; index: number }
  | { type: 'slice'; start?: number; end?: number; stride: number }
  | { type: 'union'; paths: Step[][] }
  | { type: 'filter'; left: Step[]; comparison?: { operator: Operator; right: Step[] } };

/** Literal text or one `{...}`. A `{range ...}` has what stands before its `{end}` as its body. */
export interface Section {
  steps: Step[];
  body?: Section[];
}

const LONGEST_TEMPLATE = 4096;
const QUOTED = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const FIELD = String.raw`(?:\\.|[^\s.,[\]$@{}\\])*`;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Each pattern reads the start of what is left of an expression. */
const RULES: [RegExp, (text: string) => Step[]][] = [
  [/^([ @$])/, () => []],
  [new RegExp(String.raw`^\[\?\(((?:${QUOTED}|[^)"'])*)\)\]`), (text) => [filter(text)]],
  [/^\[(?!\?)([^\]\n]*)\]/, subscript],
  [new RegExp(String.raw`^\.\.(?!\.\.)((?=\w)${FIELD}|)`), (name) => [{ type: 'descendants' }, ...field(name)]],
  [new RegExp(String.raw`^\.(?!\.)(${FIELD})`), field],
  [new RegExp(`^(${QUOTED})`), (text) => [{ type: 'literal', value: unquote(text) }]],
  [/^([-+]?\d+\.\d*)/, (text) => [{ type: 'literal', value: Number(text) }]],
  [/^([-+]?\d+)/, (text) => [{ type: 'literal', value: exactInteger(text) }]],
  [/^(true|false)\b/, (text) => [{ type: 'literal', value: text === 'true' }]],
];

class SyntaxProblem extends Error {}

export function parseTemplate(template: string): Section[] {
  if (template.length > LONGEST_TEMPLATE) throw new Failure(`A JsonPath is longer than ${LONGEST_TEMPLATE} characters`);
  try {
    return sectionsOf(template);
  } catch (error) {
    if (!(error instanceof SyntaxProblem)) throw error;
    throw new Failure(`JsonPath ${template} is not valid: ${error.message}. A path looks like {.status.phase}`);
  }
}

function sectionsOf(template: string): Section[] {
  const top: Section[] = [];
  const open = [top];
  for (let rest = template; rest; ) {
    const current = open.at(-1) ?? top;
    const [head = '', keyword] = /^\{ *(range\b|end *(?=\}))?|^[^{]+/.exec(rest) ?? [];
    rest = rest.slice(head.length);
    if (!head.startsWith('{')) {
      current.push({ steps: [{ type: 'literal', value: head }] });
      continue;
    }
    const [steps, after] = readSteps(rest);
    if (!after) throw new SyntaxProblem('a { is not closed');
    if (!keyword && after === rest) throw new SyntaxProblem('it has an empty {}');
    rest = after.slice(1);
    if (!keyword) current.push({ steps });
    else if (keyword === 'range') {
      const body: Section[] = [];
      current.push({ steps, body });
      open.push(body);
    } else if (open.pop() === top) throw new SyntaxProblem('{end} has no {range} before it');
  }
  return top;
}

/** Reads up to a closing brace or the end. */
function readSteps(expression: string): [steps: Step[], rest: string] {
  const steps: Step[] = [];
  let rest = expression;
  while (rest && !rest.startsWith('}')) {
    const rule = RULES.find(([pattern]) => pattern.test(rest));
    const match = rule?.[0].exec(rest);
    if (!rule || !match) throw new SyntaxProblem(`cannot read it from ${rest}`);
    steps.push(...rule[1](match[1] ?? ''));
    rest = rest.slice(match[0].length);
  }
  return [steps, rest];
}

function stepsOf(expression: string): Step[] {
  const [steps, rest] = readSteps(expression);
  if (rest) throw new SyntaxProblem('a } stands inside brackets');
  return steps;
}

function field(name: string): Step[] {
  if (name === '*') return [{ type: 'children' }];
  return name ? [{ type: 'field', name: name.replaceAll('\\', '') }] : [];
}

function subscript(text: string): Step[] {
  if (text.includes(',')) return [{ type: 'union', paths: text.split(',').map((part) => subscript(part.trim())) }];
  const key = /^'([^']*)'$/.exec(text)?.[1];
  if (key !== undefined) {
    const asPath = stepsOf(`.${key}`);
    // kubectl reads ['a.b'] as .a.b, and so misses the key "a.b" that people mean. We find either.
    return /^[^\\]+\.[^\\]+$/.test(key) ? [{ type: 'union', paths: [asPath, field(key)] }] : asPath;
  }
  if (/^(-?\d+)?$/.test(text)) return [{ type: 'index', index: Number(text) }];
  const slice = /^(?:\*|(-?\d+)?:(-?\d+)?(?::(-?\d+)?)?)$/.exec(text);
  if (!slice) throw new SyntaxProblem(`[${text}] is no index, slice or key in single quotes`);
  const [start, end, stride = 1] = slice.slice(1).map((bound) => (bound ? Number(bound) : undefined));
  if (stride <= 0) throw new SyntaxProblem("a slice's step must be above 0");
  return [{ type: 'slice', start, end, stride }];
}

function filter(text: string): Step {
  const [, left, operator, right] = /^([^!<>=]+)([!<>=]+)(.+)$/.exec(text) ?? [];
  if (!left || !operator || !right) return { type: 'filter', left: stepsOf(text) };
  if (!/^([=!]=|[<>]=?)$/.test(operator)) throw new SyntaxProblem(`${operator} is not one of == != < <= > >=`);
  return { type: 'filter', left: stepsOf(left), comparison: { operator: operator as Operator, right: stepsOf(right) } };
}

function unquote(quoted: string): string {
  return quoted.slice(1, -1).replace(/\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|[0-3][0-7]{2}|.)/g, (_all, code: string) => {
    if (/^\d{3}/.test(code)) return String.fromCharCode(Number.parseInt(code, 8));
    if (code.length > 1) return String.fromCharCode(Number.parseInt(code.slice(1), 16));
    const char = code === '\\' || code === quoted[0] ? code : ESCAPES[code];
    if (char === undefined) throw new SyntaxProblem(`\\${code} is no escape`);
    return char;
  });
}
