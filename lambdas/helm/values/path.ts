// The paths of Helm's --set: `a.b[0].c`, with a backslash before a character that is meant literally.

import { LIMITS } from '../../contract/limits.ts';
import type { ValuePath } from '../../kube/fields.ts';
import { Failure } from '../../runtime/errors.ts';

const HIGHEST_INDEX = 65_536;
const MOST_DOTS = 10;

export function parsePath(text: string): ValuePath {
  const bad = (why: string): Failure => new Failure(`Values has the key "${text.slice(0, 200)}", ${why}`);
  const path: ValuePath = [];
  let at = 0;
  do {
    let key = '';
    for (; at < text.length && text[at] !== '.' && text[at] !== '['; at++) {
      if (text[at] === '\\' && ++at === text.length) throw bad('which ends in a backslash. Write \\\\ for one');
      key += text[at];
    }
    if (!key) throw bad('in which a name is empty. Write \\. for a dot inside a name');
    path.push(key);
    while (text[at] === '[') {
      const end = text.indexOf(']', at);
      const digits = end < 0 ? '' : text.slice(at + 1, end);
      if (!/^\d+$/.test(digits)) throw bad('in which [ starts no index such as [0]. Write \\[ for a bracket');
      if (Number(digits) > HIGHEST_INDEX) throw bad(`whose index is above the limit of ${HIGHEST_INDEX}`);
      path.push(Number(digits));
      at = end + 1;
    }
    if (at < text.length && text[at] !== '.') throw bad('in which a dot must follow the index');
    if (path.length > LIMITS.nesting) throw bad(`which is nested deeper than the limit of ${LIMITS.nesting} levels`);
  } while (at++ < text.length);
  return path;
}

/**
 * `grafana.ini` is one key where `has` knows that key. Inside a longer path it is one only if the path would lead
 * nowhere otherwise.
 */
export function withDottedKeys(path: ValuePath, has: (path: ValuePath) => boolean): ValuePath {
  const result: ValuePath = [];
  for (let at = 0; at < path.length; ) {
    const rest = path.slice(at, at + MOST_DOTS + 1);
    const index = rest.findIndex((key) => typeof key === 'number');
    const lengths = Array.from({ length: (index < 0 ? rest.length : index) - 1 }, (_, n) => n + 2);
    const isKey = (length: number): boolean =>
      has([...result, rest.slice(0, length).join('.')]) && (length === path.length || !has([...result, rest[0] ?? '']));
    const length = lengths.findLast(isKey) ?? 1;
    result.push(length === 1 ? (rest[0] ?? '') : rest.slice(0, length).join('.'));
    at += length;
  }
  return result;
}

export function formatPath(path: ValuePath): string {
  const parts = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key.replace(/[^\w/-]/gu, '\\$&')}`));
  return parts.join('').slice(1);
}
