import { expect, test } from '@jest/globals';
import picocolors from 'picocolors';
import { differs } from '../../../cli/diff/conclusion.ts';
import { renderMarkdown, renderText } from '../../../cli/diff/render.ts';
import { diffObjects } from '../../../lambdas/resources/plan/field-changes.ts';

const comparisonOf = (changes, rest) => ({
  mode: 'diff',
  stack: 'app',
  resources: [{ resource: 'A', type: 'Custom::KubeManifest', action: 'update', changes, ...rest }],
});
const textOf = (comparison, detail) => renderText(comparison, picocolors.createColors(false), detail).split('\n');

/** The lines under an object whose `spec` goes from one value to another. */
function linesFor(kind, before, after, detail) {
  const [from, to] = [before, after].map((spec) => ({ apiVersion: 'v1', kind, metadata: {}, spec }));
  const change = { object: `${kind}/x`, action: 'change', fields: diffObjects(from, to) };
  return textOf(comparisonOf([change]), detail).slice(2, -2);
}

const rule = (name) => ({ resources: [name], verbs: ['get'] });

test.each([
  [
    ['a', 'b', 'c'],
    ['a', 'x', 'c', 'd'],
    ['- spec[1]: "b"', '+ spec[1]: "x"', '+ spec[3]: "d"'],
  ],
  [
    ['a', 'b'],
    ['b', 'a'],
    ['- spec[0]: "a"', '+ spec[1]: "a"'],
  ],
  [
    [rule('a'), rule('b')],
    [rule('new'), rule('a'), rule('b')],
    ['+ spec[0].resources: ["new"]', '+ spec[0].verbs: ["get"]'],
  ],
  [[rule('a'), rule('b')], [rule('b')], ['- spec[0].resources: ["a"]', '- spec[0].verbs: ["get"]']],
  [[rule('a'), rule('b')], [rule('a'), { ...rule('b'), verbs: ['get', 'list'] }], ['+ spec[1].verbs[1]: "list"']],
])('from %j to %j, only the changed items show', (before, after, shown) => {
  expect(linesFor('Role', before, after).map((line) => line.replace(/ +/, ' '))).toEqual(shown);
});

test("a CRD's schema is counted and its lost properties are named, unless all is asked for", () => {
  const text = { type: 'string' };
  const crd = (served, properties) => ({
    versions: [{ name: 'v1', served, schema: { openAPIV3Schema: { properties: { spec: { properties } } } } }],
  });
  const before = crd(true, { size: text, old: { type: 'object', properties: { inner: text } } });
  const after = crd(false, { size: { type: 'integer' }, colour: text });
  expect(linesFor('CustomResourceDefinition', before, after)).toEqual([
    '-     spec.versions[name=v1].served: true',
    '+     spec.versions[name=v1].served: false',
    '~     spec.versions[name=v1].schema: entries 1 added, 1 changed, 2 removed (--full shows them)',
    '-       no longer has spec.old',
  ]);
  expect(linesFor('CustomResourceDefinition', before, after, 'full')).toHaveLength(7);
  expect(linesFor('CustomResourceDefinition', before, after, 'summary')).toEqual([]);
});

test('even a summary says what goes with a deletion, and why an object is kept', () => {
  const comparison = comparisonOf([
    { object: 'Deployment/a/web', action: 'delete', dependents: ['ReplicaSet/a/web-1', 'Pod/a/web-1-x'], fields: [] },
    { object: 'Namespace/a', action: 'keep', note: 'it holds Secret/a/theirs', fields: [] },
  ]);
  expect(textOf(comparison, 'summary').slice(1, 5)).toEqual([
    '- DELETE Deployment/a/web',
    '-     with it: ReplicaSet/a/web-1',
    '-              Pod/a/web-1-x',
    '= keep Namespace/a: it holds Secret/a/theirs',
  ]);
  expect(renderMarkdown(comparison)).toContain(
    '> - DELETE `Deployment/a/web`, with `ReplicaSet/a/web-1`, `Pod/a/web-1-x`',
  );
});

test('adoption alone is no difference, but adoption with a changed field is', () => {
  const adoption = (fields) => comparisonOf([{ object: 'Service/a/web', action: 'change', adopted: true, fields }]);
  expect(textOf(adoption([])).slice(1)).toEqual([
    '= adopt Service/a/web: no field changes',
    '',
    'No differences in the cluster. Objects: 1 to adopt.',
  ]);
  expect([adoption([]), adoption([{ path: 'spec.type', after: '"NodePort"' }])].map(differs)).toEqual([false, true]);
});

test('a long encoded value is counted, unless all is asked for', () => {
  const [before, after] = ['A', 'B'].map((letter) => ({ caBundle: letter.repeat(1500) }));
  expect(linesFor('APIService', before, after)).toEqual([
    '-     spec.caBundle: "(1500 characters of base64)"',
    '+     spec.caBundle: "(1500 characters of base64)"',
  ]);
  expect(linesFor('APIService', before, after, 'full')[1]).toContain(after.caBundle);
});

test("a label that changes on many objects is said once, but a pod template's stays", () => {
  const label = (prefix) => ({
    path: `${prefix}metadata.labels["helm.sh/chart"]`,
    before: '"web-1"',
    after: '"web-2"',
  });
  const comparison = comparisonOf([
    { object: 'Deployment/a', action: 'change', fields: [label(''), label('spec.template.')] },
    ...['b', 'c'].map((name) => ({ object: `Service/${name}`, action: 'change', fields: [label('')] })),
  ]);
  expect(textOf(comparison).slice(1)).toEqual([
    '~ on 3 objects',
    '-     metadata.labels["helm.sh/chart"]: "web-1"',
    '+     metadata.labels["helm.sh/chart"]: "web-2"',
    '~ change Deployment/a: also labels above',
    '-     spec.template.metadata.labels["helm.sh/chart"]: "web-1"',
    '+     spec.template.metadata.labels["helm.sh/chart"]: "web-2"',
    '~ change Service/b: only labels above',
    '~ change Service/c: only labels above',
    '',
    'Objects: 3 to change.',
  ]);
  expect(textOf(comparison, 'full').filter((line) => line.includes('web-2'))).toHaveLength(4);
});
