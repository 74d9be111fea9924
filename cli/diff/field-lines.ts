// An object's changed fields, as lines that a person can review.
import { diffArrays, structuredPatch } from 'diff';
import { type Json, parseJson, stringifyJson } from '../../lambdas/contract/json.ts';
import type { FieldChange, ObjectChange } from '../../lambdas/contract/plan.ts';

const MOST_EDITS = 2000;
const REMOVALS_NAMED = 5;
/** Base64 such as a `caBundle`, which nobody can review. */
const ENCODED = /[A-Za-z0-9+/]{256,}={0,2}/g;
const SCHEMA_PATH = /^(spec\.versions\[[^\]]*\]\.schema)\.openAPIV3Schema(.*)$/s;

export function fieldLines(field: FieldChange): string[] {
  const { path, before, after, manager, addedByHand } = field;
  const by = addedByHand ? ` (added by ${manager ?? 'hand'})` : manager ? ` (by ${manager})` : '';
  const [from, to] = [valueIn(before), valueIn(after)];
  if (Array.isArray(from) && Array.isArray(to)) {
    const lines = itemLines(path, from, to, by);
    if (lines) return lines;
  }
  // A file in a ConfigMap reads better line by line than as one JSON string.
  const [old = '', next = ''] = [typeof from === 'string' ? from : before, typeof to === 'string' ? to : after];
  if (old.includes('\n') || next.includes('\n')) return [`      ${path}: |${by}`, ...textLines(old, next)];
  const removed = before === undefined ? [] : [`-     ${path}: ${before}${after === undefined ? by : ''}`];
  return [...removed, ...(after === undefined ? [] : [`+     ${path}: ${after}${by}`])];
}

/** As `fieldLines`, but the schema of each version of a CRD is only counted, and so is a long encoded value. */
export function summarisedFieldLines({ object, fields }: ObjectChange): string[] {
  const isCrd = object.startsWith('CustomResourceDefinition/');
  const schemas = new Map<string, FieldChange[]>();
  const lines = fields.flatMap((field) => {
    const [, schema, path = ''] = (isCrd && SCHEMA_PATH.exec(field.path)) || [];
    if (!schema) return fieldLines(field).map((line) => line.replace(ENCODED, counted));
    if (!schemas.has(schema)) schemas.set(schema, []);
    schemas.get(schema)?.push({ ...field, path });
    return [];
  });
  return [...lines, ...[...schemas].flatMap(([schema, inside]) => schemaLines(schema, inside))];
}

function counted(encoded: string): string {
  return `(${encoded.length} characters of base64)`;
}

function schemaLines(schema: string, fields: FieldChange[]): string[] {
  const added = fields.filter(({ before }) => before === undefined).length;
  const removed = fields.filter(({ after }) => after === undefined);
  const counts = Object.entries({ added, changed: fields.length - added - removed.length, removed: removed.length })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `${count} ${what}`);
  // The server drops such a property from each object that it next writes, so these are worth a name.
  const properties = removed.flatMap(({ path }) => /^(.*)\.type$/s.exec(path)?.[1] || []);
  const outermost = properties.filter((path) => !properties.some((outer) => path.startsWith(`${outer}.`)));
  const names = outermost.map((path) => path.replace(/\.properties(?=[.[])/g, '').replace(/^\./, ''));
  const more = names.length > REMOVALS_NAMED ? ` and ${names.length - REMOVALS_NAMED} more` : '';
  return [
    `~     ${schema}: entries ${counts.join(', ')} (--full shows them)`,
    ...(names.length > 0 ? [`-       no longer has ${names.slice(0, REMOVALS_NAMED).join(', ')}${more}`] : []),
  ];
}

/** Only the items that come or go, each with its place in its own list. */
function itemLines(path: string, from: Json[], to: Json[], by: string): string[] | undefined {
  const next = { '-': 0, '+': 0 };
  const runs = diffArrays(from.map(stringifyJson), to.map(stringifyJson), { maxEditLength: MOST_EDITS });
  const hasAdditions = runs?.some(({ added }) => added);
  return runs?.flatMap(({ added, removed, value }) => {
    const mark = added ? '+' : '-';
    const first = next[mark];
    if (!added) next['-'] += value.length;
    if (!removed) next['+'] += value.length;
    if (!added && !removed) return [];
    return value.map(
      (item, offset) => `${mark}     ${path}[${first + offset}]: ${item}${added || !hasAdditions ? by : ''}`,
    );
  });
}

function textLines(from: string, to: string): string[] {
  // The lack of a last newline is worth a note only when one side has it.
  const end = from.endsWith('\n') || to.endsWith('\n') ? '' : '\n';
  const patch = structuredPatch('', '', from && from + end, to && to + end, '', '', {
    context: 2,
    maxEditLength: MOST_EDITS,
  });
  const whole = [...from.split('\n').map((line) => `-${line}`), ...to.split('\n').map((line) => `+${line}`)];
  const lines = patch?.hunks.flatMap((hunk, index) => (index > 0 ? [' ...', ...hunk.lines] : hunk.lines)) ?? whole;
  return lines.map((line) => `${line[0] === '\\' ? ' ' : line[0]}       ${line.slice(1)}`);
}

/** Undefined for a masked value, which is not JSON. */
function valueIn(json: string | undefined): Json | undefined {
  try {
    return parseJson(json ?? '');
  } catch {
    return undefined;
  }
}
