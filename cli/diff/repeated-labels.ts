// A chart's upgrade changes the same version labels on each of its objects.
import type { FieldChange, ObjectChange } from '../../lambdas/contract/plan.ts';
import { fieldLines } from './field-lines.ts';

const FEWEST_OBJECTS = 3;

/** Says once each label that changes alike on several objects. A pod template's stay in place, since they restart pods. */
export function foldLabels(changes: ObjectChange[]): { lines: string[]; changes: ObjectChange[] } {
  const keyOf = (field: FieldChange): string => JSON.stringify(field);
  const labelsOf = ({ action, fields }: ObjectChange): FieldChange[] =>
    action === 'change' ? fields.filter(({ path }) => /^metadata\.labels[.[]/.test(path)) : [];
  const counts = new Map<string, number>();
  for (const key of changes.flatMap(labelsOf).map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  const repeated = new Map([...counts].filter(([, count]) => count >= FEWEST_OBJECTS));
  return {
    lines: [...repeated].flatMap(([key, count]) => [`~ on ${count} objects`, ...fieldLines(JSON.parse(key))]),
    changes: changes.map((change) => {
      const folded = labelsOf(change).filter((field) => repeated.has(keyOf(field)));
      if (folded.length === 0) return change;
      const fields = change.fields.filter((field) => !folded.includes(field));
      const note = [change.note, `${fields.length > 0 ? 'also' : 'only'} labels above`].filter(Boolean).join('; ');
      return { ...change, fields, note, adopted: undefined };
    }),
  };
}
