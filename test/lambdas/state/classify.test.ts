import { describe, expect, test } from '@jest/globals';
import { phaseOf } from '../../../lambdas/aws/stack-state.ts';
import { digest } from '../../../lambdas/runtime/digest.ts';
import { classify } from '../../../lambdas/state/classify.ts';
import { verdictOn } from '../../../lambdas/state/pending/verdict.ts';

const [V1, V2, V3] = [1, 2, 3].map((version) => ({ version }));
const MINUTE = 60_000;
const generation = (id, inputs) => ({ id, token: `of ${id}`, objects: [], data: { inputs: inputs && digest(inputs) } });
const journal = (more) => ({ token: 'j', generation: 'of a', taken: {}, endedAt: 0, ...more });
const ofUpdate = (more) => journal({ from: digest(V1), physicalId: 'a', before: { objects: [] }, ...more });

describe('an Update', () => {
  const records = {
    'V1 is deployed': { generations: [generation('a', V1)], journal: journal({ succeeded: true }) },
    'V2 has failed': { generations: [generation('a')], journal: ofUpdate() },
    'V2 is deployed': { generations: [generation('a', V2)], journal: ofUpdate({ succeeded: true }) },
    'V2 has been pruned for': { generations: [generation('a', V2)] },
    'V2 has replaced V1': {
      generations: [generation('a', V1), generation('b', V2)],
      journal: ofUpdate({ generation: 'of b', before: undefined, succeeded: true }),
    },
    'the inventory is lost': undefined,
  };
  const replay = (direction) => ({ kind: 'undo', direction, returnsTo: 'a', replays: true });
  const nothing = (direction) => ({ kind: 'undo', direction, returnsTo: 'a' });
  const forward = (direction = 'forward') => ({ kind: 'forward', direction });

  test.each([
    ['V1 is deployed', V1, V2, 'forward', forward()],
    ['V1 is deployed', V1, V2, 'unknown', forward()],
    ['V1 is deployed', V2, V1, 'rollback', nothing('rollback')],
    ['V1 is deployed', V2, V1, 'unknown', nothing('unknown')],
    ['V1 is deployed', V2, V1, 'forward', forward()],
    ['V1 is deployed', V1, V1, 'unknown', forward()],
    ['V2 has failed', V2, V1, 'rollback', replay('rollback')],
    ['V2 has failed', V2, V1, 'unknown', replay('unknown')],
    ['V2 has failed', V2, V1, 'stopped', replay('unknown')],
    ['V2 has failed', V2, V1, 'forward', forward()],
    ['V2 has failed', V1, V2, 'unknown', forward()],
    ['V2 has failed', V2, V3, 'rollback', forward('rollback')],
    ['V2 is deployed', V2, V1, 'rollback', replay('rollback')],
    ['V2 is deployed', V2, V1, 'forward', forward()],
    ['V2 is deployed', V2, V1, 'committed', forward()],
    ['V2 is deployed', V2, V1, 'unknown', forward('unknown')],
    ['V2 is deployed', V1, V2, 'rollback', nothing('rollback')],
    ['V2 has been pruned for', V2, V1, 'rollback', forward('rollback')],
    ['V2 has replaced V1', V2, V1, 'rollback', replay('rollback')],
    ['V2 has replaced V1', V2, V1, 'unknown', forward('unknown')],
    ['the inventory is lost', V2, V1, 'rollback', forward('rollback')],
  ])('when %s, from %j to %j under %s', (state, from, to, phase, expected) => {
    const record = records[state];
    const ids = { RequestType: 'Update', PhysicalResourceId: record?.generations.at(-1).id };
    const request = { ...ids, OldResourceProperties: from, ResourceProperties: to };
    expect(classify({ request, requestedAt: 0, stack: { phase } }, record)).toEqual(expected);
  });
});

describe('a Delete', () => {
  const records = {
    'a Create has failed': { generations: [generation('a')], journal: journal() },
    'a Create has succeeded': { generations: [generation('a', V1)], journal: journal({ succeeded: true }) },
    'an Update has failed': { generations: [generation('a')], journal: ofUpdate() },
    'a second try has succeeded': {
      generations: [generation('a', V2)],
      journal: journal({ succeeded: true, isRetry: true }),
      requestedAt: 5000,
    },
  };
  const undo = (isJustMade) => ({ kind: 'undo', replays: true, isJustMade });
  const [teardown, obsolete] = [{ kind: 'teardown' }, { kind: 'obsolete' }];

  test.each([
    ['a Create has failed', 'rollback', {}, undo(true)],
    ['a Create has failed', 'rollback', { after: 60 * MINUTE }, undo(true)],
    ['a Create has failed', 'rollback', { after: 61 * MINUTE }, undo(false)],
    ['a Create has failed', 'unknown', {}, undo(false)],
    ['a Create has failed', 'teardown', {}, teardown],
    ['a Create has failed', 'committed', {}, teardown],
    ['a Create has failed', 'stopped', {}, teardown],
    ['a Create has succeeded', 'rollback', {}, undo(false)],
    ['a Create has succeeded', 'rollback', { id: 'made up' }, undo(true)],
    ['a Create has succeeded', 'unknown', { id: 'made up' }, undo(false)],
    ['a Create has succeeded', 'unknown', {}, teardown],
    ['an Update has failed', 'rollback', {}, teardown],
    ['a second try has succeeded', 'committed', { deployment: 4000 }, obsolete],
    ['a second try has succeeded', 'committed', { deployment: 4000, properties: V2 }, obsolete],
    ['a second try has succeeded', 'committed', { deployment: 9000, properties: V2 }, teardown],
    ['a second try has succeeded', 'teardown', { deployment: 4000, properties: V2 }, teardown],
  ])('when %s, under %s, with %j', (state, phase, { after = 0, id = 'a', properties = V1, deployment }, expected) => {
    const request = { RequestType: 'Delete', PhysicalResourceId: id, ResourceProperties: properties };
    const asked = { request, requestedAt: after, stack: { phase, deployment } };
    const { direction: _direction, ...found } = classify(asked, records[state], id !== 'a');
    expect(found).toEqual(expected);
  });
});

test.each([
  ['CREATE_IN_PROGRESS', {}, 'forward'],
  ['UPDATE_IN_PROGRESS', {}, 'forward'],
  ['IMPORT_IN_PROGRESS', {}, 'forward'],
  ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', {}, 'committed'],
  ['UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', { RootId: 'root' }, 'forward'],
  ['UPDATE_COMPLETE', {}, 'committed'],
  ['ROLLBACK_IN_PROGRESS', {}, 'rollback'],
  ['UPDATE_ROLLBACK_IN_PROGRESS', {}, 'rollback'],
  ['UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS', {}, 'rollback'],
  ['UPDATE_ROLLBACK_COMPLETE', {}, 'rolledBack'],
  ['UPDATE_FAILED', {}, 'stopped'],
  ['UPDATE_ROLLBACK_FAILED', {}, 'stopped'],
  ['DELETE_IN_PROGRESS', {}, 'teardown'],
  ['DELETE_IN_PROGRESS', { StackStatusReason: 'The following resource(s) failed to create: [A]' }, 'rollback'],
])('the status %s with %j is the phase %s', (StackStatus, more, phase) => {
  expect(phaseOf({ StackStatus, ...more })).toBe(phase);
});

test.each([
  [{}, 'forward', 1, 'wait'],
  [{}, 'committed', 1, 'prune'],
  [{}, 'teardown', 1, 'prune'],
  [{}, 'rollback', 1, 'wait'],
  [{}, 'rollback', 2, 'wait'],
  [{}, 'rolledBack', 1, 'cancel'],
  [{}, 'stopped', 1, 'hold'],
  [{}, 'unknown', undefined, 'hold'],
  [{}, 'forward', 2, 'prune'],
  [{ isHeld: true }, 'forward', 2, 'wait'],
  [{ isHeld: true }, 'committed', 2, 'prune'],
  [{ isHeld: true }, 'rolledBack', 2, 'cancel'],
  [{ isRollback: true }, 'rolledBack', 1, 'prune'],
  [{ dueAt: 1 }, 'rollback', 2, 'prune'],
  [{ queuedAt: 101 }, 'committed', 1, 'wait'],
])('what deployment 1 dropped, with %j, under %s of deployment %s: %s', (more, phase, deployment, verdict) => {
  expect(verdictOn({ queuedAt: 50, deployment: 1, ...more }, { phase, deployment, readAt: 100 })).toBe(verdict);
});

test('a rollback that has failed cancels what its deployment dropped, and holds what it dropped itself', () => {
  const stack = { phase: 'stopped', hasRollbackFailed: true, deployment: 1, readAt: 100 };
  const verdicts = [false, true].map((isRollback) => verdictOn({ queuedAt: 50, deployment: 1, isRollback }, stack));
  expect(verdicts).toEqual(['cancel', 'hold']);
});
