// The old order is ValueYaml, Values, ValueOverrideURL. Ours is ValueYaml, CustomValueYaml, Values.
import { isScalar, Scalar, visit, type YAMLMap } from 'yaml';
import { exactInteger, type Json } from '../../../lambdas/contract/json.ts';
import { setValueAt } from '../../../lambdas/helm/value-tree.ts';
import { parsePath } from '../../../lambdas/helm/values/path.ts';
import { plainScalar } from '../../template/scalar.ts';
import { writeYaml, yamlDocument } from '../write-yaml.ts';
import type { Migration } from './migration.ts';
import { argumentOf, isPlainMap, listNode, literalOf, mapNode, renameKey, tagged, textNode } from './nodes.ts';

const SET_INTEGER = /^(0|-?[1-9]\d{0,17})$/;
const SET_FLAG = /^(true|false)$/i;
const SET_LIST = /^\{(.*)\}$/s;

export function migrateValues(migration: Migration): void {
  const { properties, warn } = migration;
  renameKey(properties, 'ValueOverrideURL', 'CustomValueYaml');
  const values = properties.get('Values');
  if (!values) return;
  if (!properties.has('CustomValueYaml')) {
    if (isPlainMap(values)) removeEscapes(values);
  } else if (isPlainMap(values)) foldIntoValueYaml(migration, values);
  else warn('Values now wins over the file at ValueOverrideURL. Remove from Values whatever that file should decide');
}

/** `--set` needed a backslash before a comma. Values here are never split, so it would stay in the text. */
function removeEscapes(values: YAMLMap): void {
  for (const { value } of values.items) {
    const text = isScalar(value) && (!value.tag || value.tag === '!Sub') ? String(value.value) : '';
    if (isScalar(value) && text.includes('\\') && !SET_LIST.test(text)) value.value = unescaped(text);
  }
}

/** As a further document of ValueYaml, the values win over its text and lose to the file. */
function foldIntoValueYaml({ properties, parameters, warn }: Migration, values: YAMLMap): void {
  const variables = new Map<string, unknown>();
  let tree: Json = {};
  for (const { key, value } of values.items) {
    const text = writtenText(value);
    const variable = `CfnKubeValue${variables.size}`;
    if (text === undefined) variables.set(variable, value);
    tree = setValueAt(tree, parsePath(String(key)), text === undefined ? variable : setValue(text));
  }

  const document = yamlDocument(tree);
  visit(document, {
    Scalar(_key, node) {
      const call = variables.get(String(node.value));
      // In a block, no quote or colon of the value can break the YAML around it.
      if (call && !isNumberOrFlag(call, parameters)) node.type = Scalar.BLOCK_LITERAL;
    },
  });
  const folded = writeYaml(document);
  const substituted = folded.replaceAll('${', '${!').replace(/CfnKubeValue\d+/g, (name) => `\${${name}}`);
  const addition =
    variables.size === 0
      ? textNode(folded)
      : tagged('!Sub', listNode([textNode(substituted), mapNode([...variables])]));

  const earlier = properties.get('ValueYaml', true);
  properties.delete('ValueYaml');
  renameKey(properties, 'Values', 'ValueYaml');
  properties.set('ValueYaml', earlier ? joined(earlier, addition) : addition);
  warn(
    'Values moved into ValueYaml, so that the file at ValueOverrideURL still wins' +
      (variables.size > 0
        ? '. A computed value there is one line of text, unless its parameter is a number or a flag'
        : ''),
  );
}

function joined(first: unknown, second: unknown): unknown {
  const [before, after] = [literalOf(first), literalOf(second)];
  if (before !== undefined && after !== undefined) return textNode(`${before.replace(/\n?$/, '\n')}---\n${after}`);
  const separator = new Scalar('\n---\n');
  separator.type = Scalar.QUOTE_DOUBLE;
  return tagged('!Join', listNode([separator, listNode([first, second])]));
}

/** The text that CloudFormation handed to the old provider: an unquoted `yes` arrived as `true`. */
function writtenText(node: unknown): string | undefined {
  const text = literalOf(node);
  return text !== undefined && isScalar(node) && node.type === Scalar.PLAIN && !node.tag
    ? String(plainScalar(text))
    : text;
}

/** Helm's rule for `--set`. */
function setValue(text: string): Json {
  const items = SET_LIST.exec(text)?.[1];
  if (items !== undefined) return items ? items.split(/(?<!\\),/).map(setValue) : [];
  if (SET_FLAG.test(text)) return text.toLowerCase() === 'true';
  if (/^null$/i.test(text)) return null;
  return SET_INTEGER.test(text) ? exactInteger(text) : unescaped(text);
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/gs, '$1');
}

function isNumberOrFlag(call: unknown, parameters: YAMLMap): boolean {
  const parameter = parameters.get(String(argumentOf(call, 'Ref')));
  if (!isPlainMap(parameter)) return false;
  const { Type, Default, AllowedValues = [Default] } = parameter.toJSON();
  const isTyped = (value: unknown): boolean => SET_FLAG.test(String(value)) || SET_INTEGER.test(String(value));
  return Type === 'Number' || [AllowedValues].flat().every(isTyped);
}
