// The intrinsic functions that need nothing but their evaluated arguments.
import { isIPv4 } from 'node:net';
import { isJsonObject, type Json, stringifyJson } from '../../lambdas/contract/json.ts';
import { MIB } from '../../lambdas/contract/limits.ts';
import { holdsStandIn, holdsUnknown, placeholder, unknownValue } from './stand-ins.ts';

/** Its message goes on from the function's name. The evaluator adds that, and the line. */
export class BadArgument extends Error {}

export function asText(value: Json | undefined): string {
  if (value === undefined) return '';
  if (typeof value === 'object') throw new BadArgument(`needs text, and got a ${isJsonObject(value) ? 'map' : 'list'}`);
  return String(value);
}

export function asList(value: Json | undefined): Json[] {
  if (Array.isArray(value)) return value;
  if (typeof value === 'string' && holdsStandIn(value)) return value.split(',');
  throw new BadArgument('needs a list');
}

/** Checked before it is built, since a few nested functions can ask for gigabytes. */
export function joinBounded(parts: string[], delimiter: string): string {
  if (parts.reduce((length, part) => length + part.length + delimiter.length, 0) > MIB + delimiter.length) {
    throw new BadArgument('gives more than 1 MB of text');
  }
  return parts.join(delimiter);
}

function wholeNumber(value: Json | undefined): number {
  if (!/^\d{1,9}$/.test(asText(value))) throw new BadArgument('needs a whole number');
  return Number(value);
}

function select([index, list]: Json[]): Json {
  if (holdsUnknown(index)) return unknownValue('Select', index ?? '', list ?? '');
  const items = asList(list);
  // A stand-in has fewer parts than the real value would.
  const item =
    items[wholeNumber(index)] ?? (holdsUnknown(items) ? unknownValue(index ?? '', items) : items.find(holdsStandIn));
  if (item === undefined) throw new BadArgument(`cannot take item ${index} from a list of ${items.length}`);
  return item;
}

function cidr([block, count, hostBits]: Json[]): Json {
  const [address = '', prefix] = asText(block).split('/');
  if (holdsUnknown([block, count, hostBits])) return unknownValue('Cidr', block ?? '', count ?? '', hostBits ?? '');
  if (holdsStandIn(block) || address.includes(':')) return placeholder('cidr');
  if (!isIPv4(address) || wholeNumber(prefix) > 32) throw new BadArgument('needs a block such as 10.0.0.0/16');
  const [length, size, room] = [wholeNumber(count), 2 ** wholeNumber(hostBits), 2 ** (32 - Number(prefix))];
  if (length < 1 || length > 256 || length * size > room)
    throw new BadArgument(`cannot fit ${length} blocks into ${block}`);
  const start = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
  return Array.from({ length }, (_, index) => {
    const first = start - (start % room) + index * size;
    return `${[24, 16, 8, 0].map((shift) => (first >>> shift) & 255).join('.')}/${32 - Number(hostBits)}`;
  });
}

function split([delimiter, text]: Json[]): Json {
  if (asText(delimiter) === '') throw new BadArgument('needs a delimiter');
  return asText(text).split(asText(delimiter));
}

export const PURE_FUNCTIONS: Record<string, (argument: Json) => Json> = {
  'Fn::Base64': (text) =>
    holdsUnknown(text) ? unknownValue('Base64', text) : Buffer.from(asText(text)).toString('base64'),
  'Fn::Cidr': (items) => cidr(asList(items)),
  'Fn::Join': (items) => joinBounded(asList(asList(items)[1]).map(asText), asText(asList(items)[0])),
  'Fn::Length': (list) => (holdsUnknown(list) ? unknownValue('Length', list) : asList(list).length),
  'Fn::Select': (items) => select(asList(items)),
  'Fn::Split': (items) => split(asList(items)),
  'Fn::ToJsonString': (value) => joinBounded([stringifyJson(value)], ''),
};
