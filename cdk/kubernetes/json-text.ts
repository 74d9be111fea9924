// Data travels as JSON text: in map form CloudFormation would turn numbers into strings and refuse nulls.
import { CfnParameter, Lazy, Stack, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { isJsonObject, stringifyJson } from '../../lambdas/contract/json.ts';
import { mistake } from '../mistake.ts';

// The backslash goes first, or it would escape the other escapes.
const SPECIAL_IN_JSON = ['\\', '"', '\n', '\r', '\t'];
const LOOK_UPS = ['Fn::ImportValue', 'Fn::GetStackOutput', 'Fn::FindInMap'];
const IDENTIFIER_ATTRIBUTE = /(arn|id|name|namespace|url|uri|endpoint|address|port|version|\d)$/i;

export function hasTokens(value: unknown): boolean {
  if (Token.isUnresolved(value)) return true;
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, item]) => Token.isUnresolved(key) || hasTokens(item));
}

export function toJsonText(scope: IConstruct, name: string, value: unknown): string {
  refuseNonJson(scope, name, value);
  if (!hasTokens(value)) return stringifyJson(value);
  const stack = Stack.of(scope);
  const text = stack.toJsonString(value);
  return Lazy.uncachedString({ produce: (context) => escapeLateText(stack, context.resolve(text)) as string });
}

/** JSON.stringify would quietly turn these into `null` or `{}`. */
function refuseNonJson(scope: IConstruct, path: string, value: unknown): void {
  if (Token.isUnresolved(value)) return;
  const isLost =
    (typeof value === 'number' && !Number.isFinite(value)) ||
    typeof value === 'function' ||
    value instanceof Map ||
    value instanceof Set ||
    value instanceof Promise ||
    ArrayBuffer.isView(value) ||
    (isJsonObject(value) && typeof (value.node as { findAll?: unknown } | undefined)?.findAll === 'function');
  if (isLost) throw mistake(scope, `${path} cannot be written as JSON. Use text, a number, a list or a plain object`);
  if (typeof value !== 'object' || value === null) return;
  for (const [key, item] of Object.entries(value)) refuseNonJson(scope, `${path}.${key}`, item);
}

/**
 * CDK pastes a token's value between the quotes as it is, so a quote or a line break in a parameter would break the
 * JSON, or add fields to it. This has CloudFormation escape each value that can be free text.
 */
function escapeLateText(stack: Stack, resolved: unknown): unknown {
  const parts = argumentsOf(resolved, 'Fn::Join')?.[1];
  if (!Array.isArray(parts)) return resolved;
  let isInString = false;
  const escaped = parts.map((part) => {
    if (typeof part !== 'string') return isInString ? escapeWithin(stack, part) : part;
    for (const [match] of part.matchAll(/\\.|"/gs)) if (match === '"') isInString = !isInString;
    return part;
  });
  return { 'Fn::Join': ['', escaped] };
}

/** CDK has already escaped the literals inside a function, so only its references are wrapped. */
function escapeWithin(stack: Stack, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => escapeWithin(stack, item));
  const choice = argumentsOf(value, 'Fn::If');
  if (choice) return { 'Fn::If': escapeWithin(stack, choice) };
  const join = argumentsOf(value, 'Fn::Join');
  if (join) return Array.isArray(join[1]) ? { 'Fn::Join': escapeWithin(stack, join) } : value;
  if (!isFreeText(stack, value)) return value;
  return SPECIAL_IN_JSON.reduce<unknown>(
    (text, special) => ({ 'Fn::Join': [JSON.stringify(special).slice(1, -1), { 'Fn::Split': [special, text] }] }),
    value,
  );
}

function isFreeText(stack: Stack, value: unknown): boolean {
  if (!isJsonObject(value)) return false;
  const attribute = argumentsOf(value, 'Fn::GetAtt')?.[1];
  if (attribute) return !IDENTIFIER_ATTRIBUTE.test(String(attribute));
  if (typeof value.Ref !== 'string') return LOOK_UPS.some((name) => name in value);
  const parameters = stack.node.findAll().filter((child) => child instanceof CfnParameter);
  return parameters.some(({ type, logicalId }) => type !== 'Number' && stack.resolve(logicalId) === value.Ref);
}

function argumentsOf(value: unknown, intrinsic: string): unknown[] | undefined {
  const found = isJsonObject(value) ? value[intrinsic] : undefined;
  return Array.isArray(found) ? found : undefined;
}
