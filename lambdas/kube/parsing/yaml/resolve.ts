// What a scalar's text means to kubectl: YAML 1.1, less dates and base 60, with Go's syntax for integers.
import { exactInteger, type Json } from '../../../contract/json.ts';
import { formatGoFloat } from '../go-format.ts';
import { YamlError } from './cursor.ts';

export interface Scalar {
  text: string;
  line: number;
  isPlain: boolean;
  tag?: string;
}

/** Here every integer is a bigint, and every number a float. */
type Resolved = null | boolean | bigint | number | string;

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NULL = /^(|~|null|Null|NULL)$/;
const INFINITY = /^[-+]?\.(inf|Inf|INF)$/;
const NOT_A_NUMBER = /^\.(nan|NaN|NAN)$/;
const SMALL_INTEGER = /^[1-9]\d{0,14}$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const INT64_END = 2n ** 63n;
const TAG_TYPES: Record<string, string> = { bool: 'boolean', int: 'bigint', float: 'number', null: 'object' };

export function resolveScalar(scalar: Scalar): Json {
  if (scalar.isPlain && !scalar.tag && SMALL_INTEGER.test(scalar.text)) return Number(scalar.text);
  const value = resolve(scalar);
  if (typeof value === 'bigint') return value < INT64_END ? exactInteger(String(value)) : Number(value);
  if (typeof value !== 'number') return value;
  if (!Number.isFinite(value)) throw new YamlError('JSON has no .inf or .nan. Put the value in quotes', scalar.line);
  return value === 0 ? 0 : value;
}

/** The number that unquoted `text` would be, if any. */
export function numberOf(text: string): number | bigint | undefined {
  const value = resolveNumber(text);
  return value === undefined ? undefined : (resolveScalar({ text, line: 0, isPlain: true }) as number | bigint);
}

export function keyText(scalar: Scalar): string {
  const key = resolve(scalar);
  if (key === null || (typeof key === 'bigint' && key >= INT64_END)) {
    throw new YamlError('a key is empty, null or too large a number. Put it in quotes', scalar.line);
  }
  return typeof key === 'number' ? floatKey(Math.fround(key)) : String(key);
}

/** kubectl writes a float key with the fewest digits that identify it in single precision. */
function floatKey(key: number): string {
  if (Number.isNaN(key)) return '.nan';
  if (!Number.isFinite(key)) return key > 0 ? '.inf' : '-.inf';
  let digits = 1;
  while (Math.fround(Number(key.toPrecision(digits))) !== key) digits++;
  return formatGoFloat(key && Number(key.toPrecision(digits)));
}

function resolve({ text, line, isPlain, tag }: Scalar): Resolved {
  if (!tag) return isPlain ? resolvePlain(text) : text;
  const name = /^!(?:!|<tag:yaml\.org,2002:)(\w+)>?$/.exec(tag)?.[1] ?? '';
  if (name === 'binary') return decodeBinary(text, line);
  if (!Object.hasOwn(TAG_TYPES, name)) return text;
  const value = resolvePlain(text);
  if (name === 'float' && typeof value === 'bigint' && value < INT64_END) return Number(value);
  if (typeof value !== TAG_TYPES[name]) throw new YamlError(`the value does not fit its tag !!${name}`, line);
  return value;
}

function decodeBinary(text: string, line: number): string {
  const base64 = text.replace(/[\r\n]/g, '');
  if (base64.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(base64)) return Buffer.from(base64, 'base64').toString();
  throw new YamlError('a !!binary value is not base64', line);
}

function resolvePlain(text: string): Resolved {
  if (text.length <= 5) {
    if (TRUE.test(text)) return true;
    if (FALSE.test(text)) return false;
    if (NULL.test(text)) return null;
    if (NOT_A_NUMBER.test(text)) return Number.NaN;
    if (INFINITY.test(text)) return text[0] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  }
  return resolveNumber(text) ?? text;
}

function resolveNumber(text: string): bigint | number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  // After a leading dot, an underscore must stand between digits. Elsewhere it may stand anywhere.
  const bare = text[0] === '.' ? text.replace(/(?<=\d)_(?=\d)/g, '') : text.replaceAll('_', '');
  const [, sign, digits] = INTEGER.exec(bare.replace(/^0b([-+])/, '$10b')) ?? [];
  if (digits && digits.length < 100) {
    const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
    if (sign === '-' && size <= INT64_END) return -size;
    if (sign !== '-' && size < (sign ? INT64_END : 2n * INT64_END)) return size;
  }
  return FLOAT.test(bare) && Number.isFinite(Number(bare)) ? Number(bare) : undefined;
}
