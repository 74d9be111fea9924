import { type Document, isMap, isScalar, isSeq, type Scalar, visit } from 'yaml';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { SUB_VARIABLE, splitAttribute } from '../../template/references.ts';
import { argumentOf, refNode } from './nodes.ts';

/** What became of one resource. */
export interface Successor {
  logicalId: string;
  /** The old attributes by their new names, if those changed. An empty name is `Ref`. */
  attributes?: Record<string, string>;
  /** Said once if anything uses the old physical id, which ours does not reproduce. */
  onIdUsed(): void;
}

/** Points every `Ref`, `GetAtt`, `Sub` and `DependsOn` at the successors. */
export function rewriteReferences(document: Document, successors: Map<string, Successor>): void {
  const translate = (reference: string): string => {
    const { name, attribute } = splitAttribute(reference);
    const successor = successors.get(name);
    if (!successor) return reference;
    if (!successor.attributes) return successor.logicalId + reference.slice(name.length);
    if (attribute === undefined || attribute === 'ID' || attribute === 'CfnId') successor.onIdUsed();
    if (attribute === undefined) return successor.logicalId;
    if (!Object.hasOwn(successor.attributes, attribute)) {
      throw new Failure(`${reference} has no counterpart. Read that field with Attributes or Custom::KubeGet instead`);
    }
    return [successor.logicalId, successor.attributes[attribute]].filter(Boolean).join('.');
  };

  // `visit` goes on into a node that it was just given.
  const rewritten = new Set<Scalar>();
  visit(document, {
    Pair(_key, { key, value }, path) {
      const isOfResource = path.length === 6 && String(key) === 'DependsOn';
      for (const name of isOfResource ? (isSeq(value) ? value.items : [value]) : []) {
        if (isScalar(name)) name.value = successors.get(String(name.value))?.logicalId ?? name.value;
      }
    },
    Value(_key, node) {
      const ref = argumentOf(node, 'Ref');
      if (isScalar(ref) && !rewritten.has(ref)) ref.value = translate(String(ref.value));
      rewriteSub(argumentOf(node, 'Sub'), translate);
      const replacement = rewriteGetAtt(argumentOf(node, 'GetAtt'), translate);
      if (replacement) rewritten.add(replacement);
      return replacement;
    },
  });
}

/** Returns a `Ref` where that replaces the attribute. */
function rewriteGetAtt(argument: unknown, translate: (reference: string) => string): Scalar | undefined {
  const parts = isSeq(argument) ? argument.items : [argument];
  if (!parts.every(isScalar)) return undefined;
  const before = parts.map(({ value }) => value).join('.');
  const after = translate(before);
  if (after === before) return undefined;
  const { name, attribute } = splitAttribute(after);
  if (attribute === undefined) return refNode(name);
  for (const [index, part] of parts.entries()) part.value = parts.length === 1 ? after : [name, attribute][index];
  return undefined;
}

function rewriteSub(argument: unknown, translate: (reference: string) => string): void {
  const [text, variables] = isSeq(argument) ? argument.items : [argument];
  if (!isScalar(text)) return;
  text.value = String(text.value).replace(SUB_VARIABLE, (whole, name: string) => {
    const isLocal = isMap(variables) && variables.has(name.trim());
    return isLocal || translate(name.trim()) === name.trim() ? whole : `\${${translate(name.trim())}}`;
  });
}
