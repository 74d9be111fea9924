// Data travels as JSON text: in map form CloudFormation would turn numbers into strings and refuse nulls.
import { CfnParameter, Lazy, Stack, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  mapStrings,
  stringifyJson,
  stringsIn,
} from '../../lambdas/contract/json.ts';

// The backslash goes first, or it would escape the other escapes.
const SPECIAL_IN_JSON = ['\\', '"', '\n', '\r', '\t'];
const LOOK_UPS = ['Fn::ImportValue', 'Fn::GetStackOutput', 'Fn::FindInMap'];
const INTEGER_MARK = 'cfn-kube.io/integer:';
const MARKED_INTEGER = new RegExp(`"${INTEGER_MARK}(-?\\d+)"`, 'g');
const IDENTIFIER_ATTRIBUTE = /(arn|id|name|namespace|url|uri|endpoint|address|port|version|\d)$/i;

export function hasTokens(value: unknown): boolean {
  if (Token.isUnresolved(value)) return true;
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, item]) => Token.isUnresolved(key) || hasTokens(item));
}

/** Takes what `plainData` gives. */
export function toJsonText(scope: IConstruct, data: unknown): string {
  if (!hasTokens(data)) return stringifyJson(data);
  const stack = Stack.of(scope);
  const text = stack.toJsonString(withMarkedIntegers(data));
  return Lazy.uncachedString({ produce: (context) => escapeLateText(stack, context.resolve(text)) as string });
}

/** CDK's writer gives `{}` for a bigint. */
function withMarkedIntegers(value: unknown): unknown {
  if (typeof value === 'bigint') return `${INTEGER_MARK}${value}`;
  if (typeof value !== 'object' || value === null || Token.isUnresolved(value)) return value;
  if (Array.isArray(value)) return value.map(withMarkedIntegers);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withMarkedIntegers(item)]));
}

/**
 * CDK pastes a token's value between the quotes as it is, so a quote or a line break in a parameter would break the
 * JSON, or add fields to it. This has CloudFormation escape each value that can be free text.
 */
function escapeLateText(stack: Stack, resolved: unknown): unknown {
  if (typeof resolved === 'string') return resolved.replace(MARKED_INTEGER, '$1');
  const parts = argumentsOf(resolved, 'Fn::Join')?.[1];
  if (!Array.isArray(parts)) return resolved;
  let isInString = false;
  const escaped = parts.map((part) => {
    if (typeof part !== 'string') return isInString ? escapeWithin(stack, part) : part;
    for (const [match] of part.matchAll(/\\.|"/gs)) if (match === '"') isInString = !isInString;
    return part.replace(MARKED_INTEGER, '$1');
  });
  return { 'Fn::Join': ['', escaped] };
}

/**
 * CDK has already escaped the literals inside a function. That is right where they are only pasted together, and must be
 * undone where the function reads them: Base64 would encode the backslashes, and Split would look for them.
 */
function escapeWithin(stack: Stack, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => escapeWithin(stack, item));
  const choice = argumentsOf(value, 'Fn::If');
  if (choice) return { 'Fn::If': escapeWithin(stack, choice) };
  const join = argumentsOf(value, 'Fn::Join');
  if (join) return Array.isArray(join[1]) ? { 'Fn::Join': escapeWithin(stack, join) } : value;
  if (!isJsonObject(value)) return value;
  const written = mapStrings(value, (text): Json => JSON.parse(`"${text}"`));
  if ('Fn::Base64' in value) return written;
  const hasEscapes = [...stringsIn(value)].some((text) => text.includes('\\'));
  if (!hasEscapes && !isFreeText(stack, value)) return value;
  return SPECIAL_IN_JSON.reduce<unknown>(
    (text, special) => ({ 'Fn::Join': [escapeOf(special), { 'Fn::Split': [special, text] }] }),
    written,
  );
}

/** A function of a synthesized text, as it was before `escapeLateText`. */
export function unescaped(value: Json): Json {
  const [joiner, list] = argumentsOf(value, 'Fn::Join') ?? [];
  const [special, inner] = argumentsOf(list, 'Fn::Split') ?? [];
  if (typeof special === 'string' && joiner === escapeOf(special)) return unescaped(inner as Json);
  if (Array.isArray(value)) return value.map(unescaped);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unescaped(item ?? null)]));
}

function escapeOf(special: string): string {
  return JSON.stringify(special).slice(1, -1);
}

function isFreeText(stack: Stack, value: JsonObject): boolean {
  if ('Fn::Sub' in value) return true;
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
