// Template text to JSON, with short tags in their long form, remembering the line of each key.
import { isAlias, isMap, isScalar, isSeq, LineCounter, type ParsedNode, parseDocument, Scalar } from 'yaml';
import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import { LIMITS } from '../../lambdas/contract/limits.ts';
import { Failure, messageOf } from '../../lambdas/runtime/errors.ts';
import { plainScalar } from './scalar.ts';
import { FUNCTIONS, Source } from './source.ts';

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|map|seq)$/;

export interface Parsed {
  body: Json;
  source: Source;
  warnings: string[];
}

export function parseText(text: string, name: string): Parsed {
  const lineCounter = new LineCounter();
  const source = new Source(name);
  const warnings: string[] = [];
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const fail = (offset: number, problem: string): never => {
    throw new Failure(`${name}:${lineAt(offset)}: ${problem}`);
  };

  const convert = (node: ParsedNode, depth: number): Json => {
    const [offset] = node.range;
    if (depth > LIMITS.nesting) return fail(offset, `nested deeper than the limit of ${LIMITS.nesting} levels`);
    if (isAlias(node)) return fail(offset, 'CloudFormation does not allow YAML aliases. Write the value out');
    const { tag } = node;
    if (!tag || STANDARD_TAG.test(tag)) return untagged(node, depth, tag?.endsWith(':str') ?? false);
    const key = ['!Ref', '!Condition'].includes(tag) ? tag.slice(1) : `Fn::${tag.slice(1)}`;
    if (!FUNCTIONS.has(key))
      return fail(offset, `CloudFormation has no tag ${tag.replace('tag:yaml.org,2002:', '!!')}`);
    const call: JsonObject = {};
    source.set(call, key, untagged(node, depth, true), lineAt(offset));
    return call;
  };

  const untagged = (node: ParsedNode, depth: number, asText: boolean): Json => {
    if (isSeq<ParsedNode>(node)) return node.items.map((item) => convert(item, depth + 1));
    if (isScalar(node)) {
      if (node.type === Scalar.BLOCK_LITERAL) source.blockLines.add(lineAt(node.range[0]));
      const value = node.type === Scalar.PLAIN && !asText ? plainScalar(node.source) : node.source;
      return value ?? refuseNull(node.range[0]);
    }
    const object: JsonObject = {};
    for (const { key, value } of isMap<ParsedNode, ParsedNode | null>(node) ? node.items : []) {
      const [offset] = key?.range ?? node.range;
      if (!isScalar(key) || key.tag?.startsWith('!')) {
        return fail(offset, 'a key must be text. Quote a value that starts with {{');
      }
      if (key.source === '<<' && key.type === Scalar.PLAIN) fail(offset, 'CloudFormation does not allow YAML merges');
      if (Object.hasOwn(object, key.source)) {
        warnings.push(`${name}:${lineAt(offset)}: ${key.source} is written twice, and only the last one counts`);
      }
      source.set(object, key.source, value ? convert(value, depth + 1) : refuseNull(offset), lineAt(offset));
    }
    return object;
  };

  const refuseNull = (offset: number): never =>
    fail(offset, 'CloudFormation does not allow null or an empty value. Remove it, or give the manifest as text');

  const isJson = text.trimStart().startsWith('{');
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter });
  const [error] = document.errors;
  if (error?.code === 'RESOURCE_EXHAUSTION')
    fail(error.pos[0], `nested deeper than the limit of ${LIMITS.nesting} levels`);
  if (error?.code === 'MULTIPLE_DOCS') {
    fail(error.pos[0], 'a template is one YAML document. For Kubernetes YAML, run "cfn-kube convert" first');
  }
  if (error) fail(error.pos[0], `not valid ${isJson ? 'JSON' : 'YAML'}: ${error.message}`);
  if (isJson) checkJson(text, fail);
  if (!document.contents) throw new Failure(`${name} is empty`);
  return { body: convert(document.contents, 0), source, warnings };
}

/** YAML forgives what CloudFormation's JSON reader does not, such as a trailing comma. */
function checkJson(text: string, fail: (offset: number, problem: string) => never): void {
  try {
    JSON.parse(text);
  } catch (error) {
    const message = messageOf(error);
    const [problem = ''] = message.split(/ in JSON| at position|, (?:\.\.\.)?"/);
    fail(offsetOf(text, message), `not valid JSON: ${problem}`);
  }
}

/** V8 gives a position, or else quotes the ten characters before the fault and those after it. */
function offsetOf(text: string, message: string): number {
  const position = /at position (\d+)/.exec(message)?.[1];
  const excerpt = /, \.\.\."(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message)?.[1];
  return position ? Number(position) : excerpt ? text.indexOf(excerpt) + 10 : 0;
}
