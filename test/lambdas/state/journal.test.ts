import { describe, expect, test } from '@jest/globals';
import { contentToReapply } from '../../../lambdas/kube/apply/reapply-object.ts';
import { digest } from '../../../lambdas/runtime/digest.ts';
import {
  addedBy,
  droppedFrom,
  heldBefore,
  journalToContinue,
  keysOfPages,
  newJournal,
  withWanted,
} from '../../../lambdas/state/journal/journal.ts';

/** `a b-` is a and b, of which b waits to be pruned. */
const entries = (names) =>
  (names.match(/\S+/g) ?? []).map((name) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    name: name[0],
    dropped: name[1] === '-' || undefined,
  }));
const namesOf = (found) => found.map(({ name, dropped }) => name + (dropped ? '-' : '')).join(' ');
const keys = (names) => entries(names).map(({ name }) => `Secret//${name}`);
const update = (RequestId, old) => ({
  RequestType: 'Update',
  RequestId,
  PhysicalResourceId: 'id',
  OldResourceProperties: { old },
});

describe('what an undo does with each entry', () => {
  test.each([
    // held before, absent, taken, listed now → held, added, pages
    ['changes one', 'a', '', '', 'a', 'a', '', 'a'],
    ['adds one', 'a', '', '', 'a b', 'a', 'b', 'a'],
    ['drops one', 'a b', '', '', 'a b-', 'a b', '', 'a b'],
    ['has pruned one at once', 'a b', '', '', 'a', 'a b', '', 'a b'],
    ['adopts one', 'a', '', 'b', 'a b', 'a', 'b', 'a b'],
    ['adopts one in place of its own', 'a', '', 'a', 'a', 'a', 'a', 'a'],
    ['makes one again that was deleted by hand', 'a b', 'b', '', 'a b', 'a b', 'b', 'a b'],
    ['wants back what was to be pruned', 'a b-', '', '', 'a b', 'a b-', '', 'a b'],
    ['finishes an earlier pruning', 'a b-', '', '', 'a', 'a', '', 'a b'],
  ])('when the request %s', (_name, before, absent, taken, now, held, added, pages) => {
    const opened = newJournal(
      { request: update('r', 1), token: 'g' },
      { objects: entries(before) },
      { absent: keys(absent) },
    );
    const journal = { ...opened, taken: Object.fromEntries(keys(taken).map((key) => [key, {}])) };
    const generation = { objects: entries(now) };
    expect([heldBefore(journal, generation), addedBy(journal, generation)].map(namesOf)).toEqual([held, added]);
    expect(keysOfPages(journal)).toEqual(keys(pages));
  });

  test('a Create has nothing to go back to, and pages only of what it took', () => {
    const journal = newJournal({ request: { RequestType: 'Create', RequestId: 'r' }, token: 'g' }, undefined, {});
    const generation = { objects: entries('a b') };
    expect([heldBefore(journal, generation), addedBy(journal, generation), keysOfPages(journal)]).toEqual([
      [],
      entries('a b'),
      [],
    ]);
  });

  test('an Update that found no inventory cannot be undone', () => {
    expect(newJournal({ request: update('r', 1), token: 'g' }, { objects: [] }, {}).from).toBeUndefined();
  });
});

test('an entry is dropped until it is wanted again', () => {
  expect(namesOf(droppedFrom(entries('a b c-'), entries('a d')))).toBe('b- c-');
  expect(namesOf(withWanted(entries('a b- c-'), entries('d b')))).toBe('a b c- d');
});

describe('a request goes on with the journal', () => {
  const failed = { token: 'first', generation: 'g', from: digest({ old: 1 }), before: { objects: [] }, pages: [] };
  test.each([
    ['that is its own', update('last', 1), { succeeded: true }, 'forward', true],
    ['of a failed try at the same change', update('next', 1), {}, 'forward', true],
    ['of a failed Create', update('next', 2), { before: undefined, from: undefined }, 'forward', true],
    ['of a success', update('next', 1), { succeeded: true }, 'forward', false],
    ['of a failure that the stack has moved on from', update('next', 2), {}, 'forward', false],
    ['of another generation', update('next', 1), { generation: 'h' }, 'forward', false],
    ['whose undo has begun', update('next', 1), {}, 'undo', false],
  ])('%s: %#', (_name, request, more, kind, goesOn) => {
    const record = { request: 'last', classification: { kind }, journal: { ...failed, ...more } };
    expect(journalToContinue(record, request, 'g')?.token).toBe(goesOn ? 'first' : undefined);
  });
});

describe('the content that an undo applies', () => {
  /** Each key of `data` is `[value, manager]`. */
  const configMap = (data) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    data: Object.fromEntries(Object.entries(data).map(([key, [value]]) => [key, value])),
    metadata: {
      name: 'x',
      managedFields: Object.entries(data).map(([key, [, manager = 'cfn-kube']]) => ({
        manager,
        fieldsV1: { 'f:data': { [`f:${key}`]: {} } },
      })),
    },
  });
  test.each([
    ['a changed field', { a: ['1'] }, { a: ['2'] }, { a: '1' }],
    ['a removed field', { a: ['1'], b: ['1'] }, { a: ['1'] }, { a: '1', b: '1' }],
    ['an added field', { a: ['1'] }, { a: ['1'], b: ['2'] }, { a: '1' }],
    ['a hot fix that was overwritten', { a: ['fix', 'kubectl-edit'] }, { a: ['2'] }, { a: 'fix' }],
    ["another's field", { a: ['1'], b: ['1', 'operator'] }, { a: ['2'], b: ['2', 'operator'] }, { a: '1' }],
  ])('for %s', (_name, saved, live, data) => {
    expect(contentToReapply(configMap(saved), configMap(live)).data).toEqual(data);
  });
});
