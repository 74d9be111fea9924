import { expect, test } from '@jest/globals';
import { reconcile } from '../../../cli/diff/reconcile.ts';
import { renderMarkdown } from '../../../cli/diff/render.ts';
import { NoEchoValues } from '../../../cli/stack/no-echo.ts';
import { unknownValue } from '../../../cli/template/stand-ins.ts';

const object = 'ConfigMap/shop/x';
const plan = (resource, rest) => ({ resource, cluster: 'a', changes: [], attributes: {}, ...rest });
const change = (action, rest) => ({ changes: [{ object, action, fields: [], ...rest }] });
const actionsOf = (...plans) => reconcile(plans).flatMap(({ changes }) => changes.map(({ action }) => action));

test('a move is no deletion, unless it is to another cluster', () => {
  expect(actionsOf(plan('Old', change('delete')), plan('New', { holds: [object] }))).toEqual([]);
  expect(actionsOf(plan('Old', change('delete')), plan('New', { cluster: 'b', ...change('create') }))).toEqual([
    'delete',
    'create',
  ]);
});

test('a shared object is deleted only when every holder lets go', () => {
  const [a, b] = [plan('A', change('keep', { sharedWith: ['B'] })), plan('B', change('keep', { sharedWith: ['A'] }))];
  expect(actionsOf(a)).toEqual(['keep']);
  expect(actionsOf(a, b)).toEqual(['delete']);
});

test('a Namespace is deleted when other resources delete all that holds it', () => {
  const space = plan('Base', change('keep', { object: 'Namespace/shop', heldBy: [object] }));
  expect(actionsOf(space, plan('App', change('delete')))).toEqual(['delete', 'delete']);
  expect(actionsOf(space, plan('App', change('keep')))).toEqual(['keep', 'keep']);
  expect(actionsOf(space, plan('App', change('delete')), plan('New', { holds: [object] }))).toEqual(['keep']);
});

test('a field that held a hidden parameter is masked when it goes, and its neighbours are not', () => {
  const values = new NoEchoValues();
  values.add(unknownValue('Password'));
  const mask = values.masker({ data: { password: unknownValue('Password'), mode: 'fast' } });
  expect(mask({ path: 'data.password', before: '"hunter2"' }).before).toBe('(secret)');
  expect(mask({ path: 'data.mode', before: '"fast"', after: '"slow"' }).before).toBe('"fast"');
});

test('Markdown puts deletions first, shows a file line by line, and lets no value end its block', () => {
  const fields = [{ path: 'data.readme', before: JSON.stringify('a\nb\n'), after: JSON.stringify('a\n```\u001b\n') }];
  const changes = [
    ...change('change', { fields }).changes,
    { object: 'Service/shop/old', action: 'delete', fields: [] },
  ];
  const text = renderMarkdown({
    mode: 'diff',
    stack: 'app',
    resources: [{ resource: 'A', type: 'Custom::KubeManifest', action: 'update', changes }],
  });
  expect(text).toContain('> [!WARNING]\n> - DELETE `Service/shop/old`\n\n````diff\n');
  expect(text).toContain('        a\n-       b\n+       ```\uFFFD\n');
});

test.each([
  ['a\nb', 'a\nb\nc', '        a\n        b\n+       c\n```'],
  ['a\nb\n', 'a\nb', '-       b\n+       b\n         No newline at end of file\n'],
])('from %j to %j, the last newline is mentioned only if it changes', (before, after, shown) => {
  const fields = [{ path: 'data.rule', before: JSON.stringify(before), after: JSON.stringify(after) }];
  const resource = { resource: 'A', type: 'Custom::KubeManifest', action: 'update', ...change('change', { fields }) };
  expect(renderMarkdown({ mode: 'diff', stack: 'app', resources: [resource] })).toContain(shown);
});
