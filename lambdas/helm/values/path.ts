// The paths of Helm's --set: `a.b[0].c`, with a backslash before a character that is meant literally.
import { LIMITS } from '../../contract/limits.ts';
import { Failure } from '../../runtime/errors.ts';
import type { ValuePath } from '../value-tree.ts';

const HIGHEST_INDEX = 65_536;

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

export function formatPath(path: ValuePath): string {
  const parts = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key.replace(/[^\w/-]/gu, '\\$&')}`));
  return parts.join('').slice(1);
}
