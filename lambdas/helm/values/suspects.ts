// A type in `Values` is a guess. When Helm or the API server complains of a type, this names the guesses that may be why.

import type { Json, JsonObject } from '../../contract/json.ts';
import { leavesOf, type ValuePath, valueAt } from '../../kube/fields.ts';
import type { Chart } from '../chart/archive.ts';
import type { GivenValues } from './compose.ts';
import { typeOf } from './declared.ts';
import { formatPath } from './path.ts';

const MOST_NAMED = 3;
/** How templates, schemas, decoders and server-side apply say which type they were given. */
const COMPLAINT =
  /(?:; got|, got|: got|given:|cannot unmarshal|of type) (?:&\S*Value:)?(?<got>bool|true|false|-?\d|number|integer|int64|float64|string|array|\[\]|null)|incompatible types for comparison/;
const TYPES: [RegExp, string][] = [
  [/bool|true|false/, 'boolean'],
  [/\d$|number|integer/, 'number'],
  [/array|\[/, 'array'],
];
const WORDS: Record<string, string> = { boolean: 'a boolean', number: 'a number', array: 'a list', string: 'text' };
const LOOKS_TYPED = /^(true|false|null|-?[\d.]+|\{.*\}|\[\])$/i;

interface Guessed {
  chart: Chart;
  settings: GivenValues['settings'];
  values: JsonObject;
}

/** `error` is in Helm's own words. The remedy never holds a value. */
export function typeRemedy(error: string, { chart, settings, values }: Guessed): string | undefined {
  const complaint = COMPLAINT.exec(error);
  if (!complaint) return undefined;
  const got = complaint.groups?.got;
  const type = got && (TYPES.find(([pattern]) => pattern.test(got))?.[1] ?? got);
  const guesses = settings
    .flatMap(({ path, resolved }) => [...leavesOf(resolved, path)])
    .filter(([, text]) => typeof text === 'string' && LOOKS_TYPED.test(text))
    .map(([path, text]) => ({ path, text, is: typeOf(valueAt(values, path) ?? null) }))
    .filter(({ is }) => !type || is === type);
  const named = guesses.filter(({ path }) => isNamedIn(`${error} ${templateLine(chart, error)}`, path));
  const quoted = guesses.filter(({ text }) => isQuotedIn(error, text));
  // Text is what a template gets wrong most often by itself, so it is blamed only on evidence.
  const suspects = [named, quoted, type === 'string' ? [] : guesses].find((found) => found.length > 0);
  if (!suspects) return undefined;
  const list = suspects.slice(0, MOST_NAMED).map(({ path, is }) => `${formatPath(path)} for ${WORDS[is] ?? is}`);
  return (
    `CloudFormation sends Values as text, and we took ${list.join(', ')}${suspects.length > MOST_NAMED ? ' and so on' : ''}. ` +
    'If that is wrong, set it in ValueYaml, which keeps types as written'
  );
}

/** An error in a pipeline names only the function that failed. The line that it points to names the value too. */
function templateLine({ files }: Chart, error: string): string {
  const [, file = '', line] = [...error.matchAll(/\/(templates\/[^\s:]+):(\d+)/g)].at(-1) ?? [];
  return String(files.get(file) ?? '').split('\n')[Number(line) - 1] ?? '';
}

function isNamedIn(error: string, path: ValuePath): boolean {
  return error.split(/[^\w-]+/).includes(String(path.findLast((key) => typeof key === 'string')));
}

function isQuotedIn(error: string, text: Json): boolean {
  return error.includes(`{Value:${text}}`);
}
