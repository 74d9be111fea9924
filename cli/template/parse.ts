// Template text to JSON, with short tags in their long form, remembering the line of each key.
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, Scalar } from 'yaml';
import type { Json, JsonObject } from '../../lambdas/contract/json.ts';
import { causeOf } from '../../lambdas/kube/parsing/yaml/read.ts';
import { Failure } from '../../lambdas/runtime/errors.ts';
import { parseJsonTree } from './parse-json.ts';
import { FUNCTIONS, RULE_FUNCTIONS, type Source } from './source.ts';
import { TreeBuilder } from './tree-builder.ts';
import { parseYamlDocument } from './yaml-document.ts';

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|map|seq)$/;

export interface Parsed {
  body: Json;
  source: Source;
  warnings: string[];
}

export function parseText(text: string, name: string): Parsed {
  const tree = new TreeBuilder(name);
  // YAML forgives what CloudFormation's JSON reader does not, such as a trailing comma.
  const body = text.trimStart().startsWith('{') ? parseJsonTree(text, tree) : parseYamlTree(text, tree);
  return { body, source: tree.source, warnings: tree.warnings };
}

function parseYamlTree(text: string, tree: TreeBuilder): Json {
  const { document, lineCounter } = parseYamlDocument(text);
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;

  const convert = (node: ParsedNode, depth: number, key?: string): Json => {
    const line = lineAt(node.range[0]);
    tree.checkDepth(depth, line);
    if (isAlias(node)) return tree.fail(line, 'CloudFormation does not allow YAML aliases. Write the value out');
    const { tag } = node;
    if (!tag || tag === '!' || STANDARD_TAG.test(tag))
      return untagged(node, line, depth, tag?.endsWith(':str') ?? false, key);
    const name = ['!Ref', '!Condition'].includes(tag) ? tag.slice(1) : `Fn::${tag.slice(1)}`;
    if (!FUNCTIONS.has(name) && !RULE_FUNCTIONS.has(name))
      tree.fail(line, `CloudFormation has no tag ${tag.replace('tag:yaml.org,2002:', '!!')}`);
    const call: JsonObject = {};
    tree.set(call, name, untagged(node, line, depth, true), line);
    return call;
  };

  const untagged = (node: ParsedNode, line: number, depth: number, asText: boolean, under?: string): Json => {
    if (isSeq<ParsedNode>(node)) return node.items.map((item) => convert(item, depth + 1));
    if (isScalar(node)) {
      if (node.type === Scalar.BLOCK_LITERAL) tree.source.blockLines.add(line);
      return node.type === Scalar.PLAIN && !asText ? tree.plain(node.source, line, under) : node.source;
    }
    const object: JsonObject = {};
    for (const { key, value } of isMap<ParsedNode, ParsedNode | null>(node) ? node.items : []) {
      const keyLine = key?.range ? lineAt(key.range[0]) : line;
      if (!isScalar(key) || /^!./.test(key.tag ?? '')) {
        return tree.fail(keyLine, 'a key must be text. Quote a value that starts with {{');
      }
      if (key.source === '<<' && key.type === Scalar.PLAIN)
        tree.fail(keyLine, 'CloudFormation does not allow YAML merges');
      tree.set(
        object,
        key.source,
        value ? convert(value, depth + 1, key.source) : tree.plain('', keyLine, key.source),
        keyLine,
      );
    }
    return object;
  };

  const [error] = document.errors;
  if (error) {
    const line = lineAt(error.pos[0]);
    if (error.code === 'RESOURCE_EXHAUSTION') tree.checkDepth(Number.POSITIVE_INFINITY, line);
    const isSeveral = error.code === 'MULTIPLE_DOCS';
    const advice = 'a template is one YAML document. For Kubernetes YAML, run "cfn-kube convert" first';
    tree.fail(line, isSeveral ? advice : `not valid YAML: ${causeOf({ line, message: error.message }, text)}`);
  }
  if (!document.contents) throw new Failure(`${tree.source.name} is empty`);
  return convert(document.contents, 0);
}
