// A comparison as text for a terminal, or as Markdown for a pull request.
import { structuredPatch } from 'diff';
import type { FieldChange, ObjectChange } from '../../lambdas/contract/plan.ts';
import { type Colors, oneLine, printable } from '../terminal.ts';
import type { Comparison, ResourceDiff } from './types.ts';

type Action = ObjectChange['action'];

/** The first character says what a line is, which is also how GitHub colours a `diff` block. */
const MARKS: Record<Action, string> = { create: '+', change: '~', recreate: '!', delete: '-', keep: '=' };
const VERBS: Record<Comparison['mode'], Partial<Record<Action, string>>> = {
  diff: { create: 'create', change: 'change', recreate: 'RECREATE', delete: 'DELETE', keep: 'keep' },
  drift: { change: 'edited', delete: 'DELETED' },
};

export function renderText(comparison: Comparison, colors: Colors): string {
  const { red, green, yellow, cyan, bold } = colors;
  const paints: Record<string, (text: string) => string> = { '+': green, '-': red, '!': red, '~': yellow, '=': cyan };
  const paint = (line: string): string => {
    const painted = paints[line[0] ?? '']?.(line) ?? line;
    return /^([^-+~= ]|- \S)/.test(line) ? bold(painted) : painted;
  };
  const blocks = comparison.resources.map(
    (resource) => `${linesOf(resource, comparison.mode).map(paint).join('\n')}\n\n`,
  );
  return blocks.join('') + bold(summaryOf(comparison));
}

export function renderMarkdown(comparison: Comparison): string {
  const { mode, stack, resources } = comparison;
  const lost = resources
    .flatMap(({ changes }) => changes)
    .filter(({ action }) => action === 'delete' || action === 'recreate');
  const warning = lost.map(
    ({ object, action }) => `> - ${VERBS[mode][action]} \`${oneLine(object).replaceAll('`', "'")}\``,
  );
  const body = resources.map((resource) => linesOf(resource, mode).join('\n')).join('\n\n');
  // Longer than any run of backticks inside, so that no value can end the block.
  const fence = '`'.repeat((body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  return [
    `### cfn-kube ${mode}: \`${stack}\``,
    summaryOf(comparison),
    ...(lost.length > 0 ? [['> [!WARNING]', ...warning].join('\n')] : []),
    ...(body ? [`${fence}diff\n${body}\n${fence}`] : []),
  ].join('\n\n');
}

function summaryOf({ mode, resources }: Comparison): string {
  if (resources.length === 0) return mode === 'diff' ? 'No differences.' : 'No drift.';
  const changes = resources.flatMap((resource) => resource.changes);
  const counts = Object.entries(VERBS[mode]).flatMap(([action, verb]) => {
    const { length } = changes.filter((change) => change.action === action);
    return length > 0 ? [`${length} ${mode === 'diff' ? 'to ' : ''}${verb}`] : [];
  });
  const failed = resources.filter(({ error }) => error).length;
  const objects = counts.length > 0 ? `Objects: ${counts.join(', ')}.` : 'No object is known to differ.';
  return failed > 0
    ? `${objects} ${failed} ${failed === 1 ? 'resource' : 'resources'} could not be compared.`
    : objects;
}

function linesOf({ resource, type, action, changes, note, error }: ResourceDiff, mode: Comparison['mode']): string[] {
  const remark = note ?? (changes.length === 0 && !error ? 'no object changes' : undefined);
  return [
    `${resource} (${type})${action ? `: ${action}` : ''}`,
    ...(remark ? [`  ${oneLine(remark)}`] : []),
    ...(error ? [`! error: ${oneLine(error)}`] : []),
    ...changes.flatMap((change) => [
      `${MARKS[change.action]} ${VERBS[mode][change.action] ?? change.action} ${change.object}${change.note ? `: ${oneLine(change.note)}` : ''}`,
      ...change.fields.flatMap(fieldLines),
    ]),
  ].map(printable);
}

function fieldLines({ path, before, after, manager }: FieldChange): string[] {
  const by = manager ? ` (by ${manager})` : '';
  const [from, to] = [textOf(before), textOf(after)];
  if (!from.includes('\n') && !to.includes('\n')) {
    const removed = before === undefined ? [] : [`-     ${path}: ${before}${after === undefined ? by : ''}`];
    return [...removed, ...(after === undefined ? [] : [`+     ${path}: ${after}${by}`])];
  }
  // The lack of a last newline is worth a note only when one side has it.
  const end = from.endsWith('\n') || to.endsWith('\n') ? '' : '\n';
  const patch = structuredPatch('', '', from && from + end, to && to + end, '', '', {
    context: 2,
    maxEditLength: 2000,
  });
  const whole = [...from.split('\n').map((line) => `-${line}`), ...to.split('\n').map((line) => `+${line}`)];
  const lines = patch?.hunks.flatMap((hunk, index) => (index > 0 ? [' ...', ...hunk.lines] : hunk.lines)) ?? whole;
  return [
    `      ${path}: |${by}`,
    ...lines.map((line) => `${line[0] === '\\' ? ' ' : line[0]}       ${line.slice(1)}`),
  ];
}

/** A file in a ConfigMap reads better line by line than as one JSON string. */
function textOf(json = ''): string {
  try {
    return json.startsWith('"') ? JSON.parse(json) : json;
  } catch {
    return json;
  }
}
