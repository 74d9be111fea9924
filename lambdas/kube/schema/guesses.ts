// Where no schema gives a type, `retype` goes by the text. That may be wrong, so the template's author is told.
import { isJsonObject, type Json } from '../../contract/json.ts';
import { mayNeedRetyping, retype, shapeOfField } from './retype.ts';
import { type Shape, TEXT } from './shape.ts';

/** Each such field, as `spec.values.replicas (number)`. Values are left out, since they may be secret. */
export function guessesIn(value: Json | undefined, shape: Shape | undefined, path = ''): string[] {
  if (shape === TEXT) return [];
  if (typeof value === 'string') {
    if (shape?.scalar || !mayNeedRetyping(value)) return [];
    return [`${path} (${(typeof retype(value, shape)).replace('bigint', 'number')})`];
  }
  if (Array.isArray(value)) return value.flatMap((item, index) => guessesIn(item, shape?.items, `${path}[${index}]`));
  return Object.entries(isJsonObject(value) ? value : {}).flatMap(([key, field]) =>
    guessesIn(field, shapeOfField(shape, key), path ? `${path}.${key}` : key),
  );
}

export function describeGuesses(subject: string, guesses: string[]): string {
  return (
    `${subject}: no schema gives the type of ${guesses.join(', ')}, so it is guessed ` +
    'from the text. To choose the type yourself, write it as YAML text in place of a map'
  );
}
