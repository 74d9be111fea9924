import { expect, test } from '@jest/globals';
import { FieldBudget } from '../../../lambdas/runtime/field-budget.ts';

test('a plan that Lambda could not return loses the fields of its largest changes, and no more', () => {
  const budget = new FieldBudget();
  const changes = [1, 3, 0.001, 2].map((megabytes) =>
    budget.add({
      object: 'ConfigMap/a/b',
      action: 'create',
      fields: [{ path: 'a', after: 'x'.repeat(megabytes * 1e6) }],
    }),
  );
  expect(changes.map(({ fields, omittedFields }) => omittedFields ?? fields[0].path)).toEqual(['a', 1, 'a', 'a']);
});
