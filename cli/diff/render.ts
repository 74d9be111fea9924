// A comparison as text for a terminal, or as Markdown for a pull request.
import type { ObjectChange } from '../../lambdas/contract/plan.ts';
import { type Colors, oneLine, printable } from '../terminal.ts';
import { differs, isBareAdoption, nameOf, verdictOn } from './conclusion.ts';
import { fieldLines, summarisedFieldLines } from './field-lines.ts';
import { foldLabels } from './repeated-labels.ts';
import type { Comparison, ResourceDiff } from './types.ts';

/** `usual` sums up the schemas of CRDs, encoded values and repeated labels, and `summary` has no fields at all. */
export type Detail = 'summary' | 'usual' | 'full';

type Action = ObjectChange['action'] | 'adopt';

/** The first character says what a line is, which is also how GitHub colours a `diff` block. */
const MARKS: Record<Action, string> = { create: '+', change: '~', recreate: '!', delete: '-', keep: '=', adopt: '=' };
const VERBS: Record<Comparison['mode'], Partial<Record<Action, string>>> = {
  diff: { create: 'create', change: 'change', recreate: 'RECREATE', delete: 'DELETE', keep: 'keep', adopt: 'adopt' },
  drift: { change: 'edited', delete: 'DELETED' },
};

const STAYS = 'An update will not remove what was added by hand. Remove it with kubectl, or copy it into the template.';

export function renderText(comparison: Comparison, colors: Colors, detail: Detail = 'usual'): string {
  const { red, green, yellow, cyan, bold } = colors;
  const paints: Record<string, (text: string) => string> = { '+': green, '-': red, '!': red, '~': yellow, '=': cyan };
  const paint = (line: string): string => {
    const painted = paints[line[0] ?? '']?.(line) ?? line;
    return /^([^-+~= ]|- \S)/.test(line) ? bold(painted) : painted;
  };
  const blocks = blocksOf(comparison, detail).map((lines) => `${lines.map(paint).join('\n')}\n\n`);
  const failure = verdictOn(comparison);
  return blocks.join('') + bold(summaryOf(comparison)) + (failure ? `\n${bold(red(oneLine(failure)))}` : '');
}

export function renderMarkdown(comparison: Comparison, detail: Detail = 'usual'): string {
  const { mode, stack, resources } = comparison;
  const code = (text: string): string => `\`${oneLine(text).replaceAll('`', "'")}\``;
  const lost = resources
    .flatMap(({ changes }) => changes)
    .filter(({ action }) => action === 'delete' || action === 'recreate');
  const warning = lost.map(({ object, action, dependents = [] }) => {
    const others = dependents.length > 0 ? `, with ${dependents.map(code).join(', ')}` : '';
    return `> - ${VERBS[mode][action]} ${code(object)}${others}`;
  });
  const body = blocksOf(comparison, detail)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
  // Longer than any run of backticks inside, so that no value can end the block.
  const fence = '`'.repeat((body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
  const failure = verdictOn(comparison, code);
  return [
    `### cfn-kube ${mode}: ${code(stack)}`,
    summaryOf(comparison),
    ...(lost.length > 0 ? [['> [!WARNING]', ...warning].join('\n')] : []),
    ...(body ? [`${fence}diff\n${body}\n${fence}`] : []),
    ...(failure ? [`> [!CAUTION]\n> ${failure}`] : []),
  ].join('\n\n');
}

function summaryOf(comparison: Comparison): string {
  const { mode, resources, notCompared } = comparison;
  if (resources.length === 0)
    return `No ${mode === 'diff' ? 'differences' : 'drift'}${notCompared ? ' in what was compared' : ''}.`;
  const actions = resources.flatMap((resource) => resource.changes).map(actionOf);
  const counts = Object.entries(VERBS[mode]).flatMap(([action, verb]) => {
    const { length } = actions.filter((found) => found === action);
    return length > 0 ? [`${length} ${mode === 'diff' ? 'to ' : ''}${verb}`] : [];
  });
  const objects = counts.length > 0 ? `Objects: ${counts.join(', ')}.` : 'No object is known to differ.';
  const failed = resources.filter(({ error, willFail, unsafe }) => error && !willFail && !unsafe).length;
  if (failed > 0) return `${objects} ${failed} ${failed === 1 ? 'resource' : 'resources'} could not be compared.`;
  return differs(comparison) || verdictOn(comparison) ? objects : `No differences in the cluster. ${objects}`;
}

function blocksOf({ mode, resources, newStacks = [], notCompared = [] }: Comparison, detail: Detail): string[][] {
  const notices = newStacks.map((name) => printable(`The stack ${name} does not exist yet, and would be created.`));
  const hasAdditions = resources.some(({ changes }) =>
    changes.some(({ fields }) => fields.some((one) => one.addedByHand)),
  );
  const unseen = notCompared.map((what) => `  ${oneLine(what)}`);
  return [
    ...(notices.length > 0 ? [notices] : []),
    ...resources.map((resource) => linesOf(resource, mode, detail)),
    ...(hasAdditions ? [[STAYS]] : []),
    ...(unseen.length > 0 ? [['Not compared, since --read-only reads no secret', ...unseen]] : []),
  ];
}

function linesOf(resource: ResourceDiff, mode: Comparison['mode'], detail: Detail): string[] {
  const { type, action, changes, note, warnings = [], error } = resource;
  const folded = detail === 'usual' ? foldLabels(changes) : { lines: [], changes };
  const remark = note ?? (changes.length === 0 && !error ? 'no object changes' : undefined);
  return [
    `${nameOf(resource)} (${type})${action ? `: ${action}` : ''}`,
    ...(remark ? [`  ${oneLine(remark)}`] : []),
    ...warnings.map((warning) => `  warning: ${oneLine(warning)}`),
    ...(error ? [`! error: ${oneLine(error)}`] : []),
    ...folded.lines,
    ...folded.changes.flatMap((change) => changeLines(change, mode, detail)),
  ].map(printable);
}

function changeLines(change: ObjectChange, mode: Comparison['mode'], detail: Detail): string[] {
  const { object, note, dependents = [], fields, omittedFields } = change;
  const action = actionOf(change);
  const head = `${MARKS[action]} ${VERBS[mode][action] ?? action} ${object}`;
  if (action === 'adopt') return [`${head}: no field changes`];
  const first = note ? `${head}: ${oneLine(note)}` : head;
  const radius = dependents.map((dependent, index) => `-     ${index === 0 ? 'with it:' : '        '} ${dependent}`);
  if (omittedFields) return [`${first} (${omittedFields} fields, too large to show)`, ...radius];
  if (detail === 'full') return [first, ...radius, ...fields.flatMap(fieldLines)];
  if (detail === 'usual') return [first, ...radius, ...summarisedFieldLines(change)];
  const hasCount = fields.length > 0 && action !== 'create';
  return [hasCount ? `${first} (${fields.length} ${fields.length === 1 ? 'field' : 'fields'})` : first, ...radius];
}

function actionOf(change: ObjectChange): Action {
  return isBareAdoption(change) ? 'adopt' : change.action;
}
