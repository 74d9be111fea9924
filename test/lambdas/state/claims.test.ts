import { describe, expect, test } from '@jest/globals';
import { addClaim, parseOwnership, withdrawClaim } from '../../../lambdas/state/claims.ts';

const stackId = (name, uuid = '1') => `arn:aws:cloudformation:us-east-1:123456789012:stack/${name}/${uuid}`;
const me = { stack: stackId('app'), resource: 'Web', generation: 'g1' };
const sibling = { ...me, resource: 'Other' };
const stranger = { ...me, stack: stackId('theirs') };
const owned = (claims, more = {}) => ({ version: 1, origin: 'made', claims, ...more });
const adopted = (claims) => owned(claims, { origin: 'adopted' });
const keptBy = (stack, more = {}) => owned([], { kept: { stack, resource: 'Web', ...more } });

describe('who may claim a thing without Adopt', () => {
  const nested = (suffix) => stackId(`root-Child-${suffix}`);
  const request = {
    claimant: me,
    generations: ['g1'],
    adopt: false,
    label: 'X',
    request: 'r',
    mayBeNested: () => true,
  };
  const inNested = { claimant: { ...me, stack: nested('1A2B3C4D5E6F') } };

  test.each([
    ['a sibling has it', owned([sibling]), {}],
    ['it is a Namespace of another stack', owned([stranger]), { anyStack: true }],
    ['an earlier stack of this name kept it', keptBy(stackId('app', '0')), {}],
    ['a sibling pruned it', keptBy(me.stack, { resource: 'Other', pruned: true }), {}],
    ['an earlier nested stack kept it', keptBy(nested('ZYXWVUTSRQPON')), inNested],
    [
      'an earlier stack nested twice kept it',
      keptBy(stackId('root-A-AAAAAAAAAAAA-B-BBBBBBBBBBBB')),
      { claimant: { ...me, stack: stackId('root-A-CCCCCCCCCCCC-B-DDDDDDDDDDDD') } },
    ],
  ])('allowed when %s', (_name, current, more) => {
    const { claimant } = { ...request, ...more };
    expect(addClaim(current, { ...request, ...more }).claims.at(-1)).toMatchObject(claimant);
  });

  test.each([
    ['it is nobody’s', undefined, {}, 'was not made by cfn-kube'],
    ['another stack has it', owned([stranger]), {}, 'belongs to Web of stack theirs'],
    ['another stack kept it', keptBy(stranger.stack), {}, 'was kept by Web of stack theirs'],
    ['a deleted sibling kept it', keptBy(me.stack, { resource: 'Other' }), {}, 'was kept by Other'],
    ["another parent's nested stack kept it", keptBy(stackId('other-Child-ZYXWVUTSRQPON')), inNested, 'was kept by'],
    [
      'the names only look nested',
      keptBy(nested('PRODUCTION01')),
      { ...inNested, mayBeNested: () => false },
      'was kept by',
    ],
  ])('refused when %s', (_name, current, more, message) => {
    expect(() => addClaim(current, { ...request, ...more })).toThrow(message);
  });

  test('only a thing that was nobody’s is noted as found', () => {
    const adopting = { ...request, adopt: true };
    expect(addClaim(undefined, adopting)).toEqual(adopted([{ ...me, found: { request: 'r' } }]));
    expect(addClaim(owned([stranger]), adopting)).toEqual(owned([stranger, me]));
  });
});

describe('when a claim goes', () => {
  const made = owned([{ ...me, made: true }]);
  const found = adopted([{ ...me, found: { request: 'r', backup: 'ns/b' } }]);
  const takenBack = owned([{ ...me, from: { stack: 'earlier', resource: 'Web' } }]);
  const [DELETE, RETAIN, OWNS] = [{ policy: 'Delete' }, { policy: 'Retain' }, { ownsAdopted: true }];
  const FAILED = { hasFailed: true };

  // No direction means that asking CloudFormation would be a mistake.
  test.each([
    ['not ours', owned([stranger]), {}, undefined, { action: 'skip' }],
    ['shared', owned([me, sibling]), {}, undefined, { action: 'share', ownership: owned([sibling]) }],
    ['made', made, {}, undefined, { action: 'delete', policy: 'Protect', isJustMade: false }],
    ['made by a failed Create', made, FAILED, undefined, { action: 'delete', isJustMade: true }],
    ['made, under Retain', made, { ...RETAIN, ...FAILED }, undefined, { action: 'keep' }],
    ['adopted long ago', adopted([me]), {}, undefined, { action: 'disown' }],
    ['adopted by a failed Create', found, { ...DELETE, ...FAILED }, undefined, { action: 'disown', restore: 'ns/b' }],
    ['adopted, in a rollback', found, DELETE, 'rollback', { action: 'disown', restore: 'ns/b' }],
    ['adopted, under Delete', found, DELETE, 'forward', { action: 'delete' }],
    ['adopted, under Delete, if we may not ask', found, DELETE, 'unknown', { action: 'delete' }],
    ['adopted and owned', found, OWNS, 'forward', { action: 'delete', policy: 'Protect' }],
    ['adopted and owned, in a rollback', found, OWNS, 'rollback', { action: 'disown', restore: 'ns/b' }],
    ['adopted and owned, if we may not ask', found, OWNS, 'unknown', { action: 'disown' }],
    ['taken back, in a rollback', takenBack, DELETE, 'rollback', { action: 'keep' }],
    ['taken back', takenBack, DELETE, 'forward', { action: 'delete' }],
  ])('%s', (_name, current, more, answer, expected) => {
    const direction = () => answer ?? expect('asked').toBe('not asked');
    const decision = withdrawClaim(current, { claimant: me, policy: 'Protect', hasFailed: false, direction, ...more });
    expect(decision).toMatchObject(expected);
    expect(decision.restore).toBe(expected.restore);
  });

  test('in a rollback, the claim that stays learns what was there', () => {
    const current = adopted([found.claims[0], sibling]);
    const { ownership } = withdrawClaim(current, { claimant: me, policy: 'Protect', ...FAILED });
    expect(ownership.claims).toEqual([{ ...sibling, found: found.claims[0].found }]);
  });
});

test.each(['{', 'null', '{"claims":3}', '{"claims":[{}]}'])('the mangled mark %s counts as none', (text) => {
  expect(parseOwnership(text)).toBeUndefined();
});

test('a mark of a later version is refused', () => {
  expect(() => parseOwnership('{"version":2}')).toThrow('Upgrade the provider');
});
