// CloudFormation sends every scalar of `Values` as a string. This gives each its type back.

import { exactInteger, type Json } from '../../contract/json.ts';
import type { ValuePath } from '../../kube/fields.ts';
import type { Chart } from '../chart/archive.ts';
import { type Declared, declaredAt, typeOf } from './declared.ts';
import { formatPath } from './path.ts';

const TEXT_MAP = /(annotations|labels|nodeSelectors?)$/i;
const TEXT_VALUE_LIST = /(env|envs|envVars|tolerations)$/i;
// JSON text and Go templates also start with a brace.
const LIST_FORM = /^\{[^{}"]*\}$/;
const LOOKS_TYPED = /^(true|false|null|\[\]|-?(0|[1-9]\d*)(\.\d+)?)$/i;
const TYPE_WORDS: Record<string, string> = { array: 'list', string: 'text' };

const EXACT_TYPES = 'To choose the type yourself, set it in ValueYaml, with Fn::ToJsonString if it needs a Ref';

/** The value of a `--set` path, a value inside a map or a list, or what a reference gave. */
export type Origin = 'path' | 'nested' | 'secret';

export interface Typed {
  value: Json;
  /** The text may have been written as another type, and nothing says which. */
  isGuess: boolean;
}

/** With no chart, as for `lint`, only the text and its place decide. */
export function typedValue(chart: Chart | undefined, path: ValuePath, text: string, origin: Origin = 'path'): Typed {
  const declared = chart ? declaredAt(chart, path) : { bySchema: [], byDefault: undefined };
  const { bySchema, byDefault } = declared;
  const read = (): Json => {
    for (const type of typesToTry(declared, path, origin)) {
      if (type === 'string') break;
      if (type === 'array' && text === '[]' && [byDefault, ...bySchema].includes(type)) return [];
      if (type === 'array' && LIST_FORM.test(text) && origin !== 'secret') {
        return itemsOf(text).map((item, index) => typedValue(chart, [...path, index], item).value);
      }
      const value = convert(text, type, declared);
      if (value !== undefined) return value;
    }
    return text;
  };
  const value = read();
  const allowed = new Set(bySchema.map((type) => type.replace('integer', 'number')).filter((type) => type !== 'null'));
  const isTold = allowed.size === 1 || typeOf(value) === byDefault || (value === text && holdsText(path));
  // `null` is how a default is removed.
  const isRemoval = value === null && byDefault !== undefined;
  return { value, isGuess: origin !== 'secret' && !isTold && !isRemoval && (value !== text || LOOKS_TYPED.test(text)) };
}

/** It names no value, since any may be a secret. */
export function describeGuess(path: ValuePath, value: Json): string {
  return `${formatPath(path)} (${TYPE_WORDS[typeOf(value)] ?? typeOf(value)})`;
}

export function describeGuesses(guesses: string[], cause = 'the chart does not give'): string {
  return `Values: ${cause} the type of ${guesses.join(', ')}, so it is guessed from the text. ${EXACT_TYPES}`;
}

/** A secret's text is never taken for a list or a number on looks alone. */
function typesToTry({ bySchema, byDefault }: Declared, path: ValuePath, origin: Origin): string[] {
  // A default that is a boolean is a switch, such as `labels.enabled`, and no label.
  const isText = holdsText(path) && byDefault !== 'boolean';
  const bySetRule = origin === 'secret' ? [] : ['boolean', 'null', 'integer', ...(origin === 'path' ? ['array'] : [])];
  const preferred = isText ? ['string'] : [...(byDefault ? [byDefault] : []), ...bySetRule, 'string'];
  if (bySchema.length === 0) return preferred;
  const isAllowed = (type: string): boolean =>
    bySchema.includes(type) || (type === 'integer' && bySchema.includes('number'));
  // Helm drops a null before it checks the schema.
  return [...preferred.filter(isAllowed), ...bySchema, 'null'];
}

/** Where Kubernetes takes nothing but text. */
function holdsText(path: ValuePath): boolean {
  if (path.slice(0, -1).some((key) => TEXT_MAP.test(String(key)))) return true;
  return path.at(-1) === 'value' && typeof path.at(-2) === 'number' && TEXT_VALUE_LIST.test(String(path.at(-3)));
}

function convert(text: string, type: string, { bySchema }: Declared): Json | undefined {
  if (type === 'boolean') return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
  if (type === 'null') return /^null$/i.test(text) ? null : undefined;
  if (type === 'object') return text === '{}' ? {} : undefined;
  if (type !== 'integer' && type !== 'number') return undefined;
  if (/^(0|-?[1-9]\d{0,18})$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text)) return exactInteger(text);
  if (type === 'integer' || !/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text) || !Number.isFinite(Number(text)))
    return undefined;
  // A tag of 1.10 must not become 1.1 just because the chart's default is 1.9.
  const mustBeNumber = bySchema.length > 0 && !bySchema.includes('string');
  return mustBeNumber || String(Number(text)) === text ? Number(text) : undefined;
}

function itemsOf(list: string): string[] {
  const inside = list.slice(1, -1);
  return inside ? inside.split(/(?<!\\),/).map((item) => item.replaceAll('\\,', ',')) : [];
}
