import { describe, expect, test } from '@jest/globals';
import {
  addClaim,
  ownershipOf,
  parseOwnership,
  withdrawClaim,
  withEarlierSelfAsKept,
  withOwnership,
} from '../../../lambdas/state/claims.ts';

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
    adopt: false,
    label: 'X',
    mayBeNested: true,
  };
  const inNested = { claimant: { ...me, stack: nested('1A2B3C4D5E6F') } };

  test.each([
    ['a sibling has it', owned([sibling]), {}],
    ['we made it for anyone to use', owned([]), {}],
    [
      'it was retained, and its resource is made again',
      withEarlierSelfAsKept(owned([{ ...me, generation: 'g0' }]), me, []),
      {},
    ],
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
    ['its last claim is an orphan', adopted([]), {}, 'was not made by cfn-kube'],
    ['another stack kept it', keptBy(stranger.stack), {}, 'was kept by Web of stack theirs'],
    ['a deleted sibling kept it', keptBy(me.stack, { resource: 'Other' }), {}, 'was kept by Other'],
    ["another parent's nested stack kept it", keptBy(stackId('other-Child-ZYXWVUTSRQPON')), inNested, 'was kept by'],
    ['the names only look nested', keptBy(nested('PRODUCTION01')), { ...inNested, mayBeNested: false }, 'was kept by'],
  ])('refused when %s', (_name, current, more, message) => {
    expect(() => addClaim(current, { ...request, ...more })).toThrow(message);
  });

  test('only a thing that was nobody’s is noted as adopted', () => {
    const adopting = { ...request, adopt: true };
    expect(addClaim(undefined, adopting)).toEqual(adopted([me]));
    expect(addClaim(owned([stranger]), adopting)).toEqual(owned([stranger, me]));
  });
});

describe('when a claim goes', () => {
  const kept = { stack: 'earlier', resource: 'Web' };
  const [DELETE, RETAIN, OWNS] = [{ policy: 'Delete' }, { policy: 'Retain' }, { ownsAdopted: true }];
  const JUST_MADE = { undo: { isJustMade: true } };

  test.each([
    ['not ours', owned([stranger]), {}, { action: 'skip' }],
    ['shared', owned([me, sibling]), {}, { action: 'share', ownership: owned([sibling]) }],
    ['made', owned([me]), {}, { action: 'delete', policy: 'Protect', isJustMade: undefined }],
    ['made by a Create that is undone at once', owned([me]), JUST_MADE, { action: 'delete', isJustMade: true }],
    ['taken by that Create', owned([me]), { undo: { isJustMade: true, taken: {} } }, { isJustMade: false }],
    ['made, under Retain', owned([me]), { ...RETAIN, ...JUST_MADE }, { action: 'keep' }],
    ['adopted', adopted([me]), {}, { action: 'disown' }],
    ['adopted, under Delete', adopted([me]), DELETE, { action: 'delete' }],
    ['adopted, under Delete, in an undo', adopted([me]), { ...DELETE, undo: { taken: {} } }, { action: 'disown' }],
    ['adopted, under Delete, in a rollback', adopted([me]), { ...DELETE, isRollback: true }, { action: 'disown' }],
    ['adopted and owned', adopted([me]), OWNS, { action: 'delete', policy: 'Protect' }],
    ['adopted and owned, in an undo', adopted([me]), { ...OWNS, undo: {} }, { action: 'disown' }],
    [
      'taken back, in an undo',
      owned([me]),
      { ...DELETE, undo: { taken: { kept } } },
      { action: 'keep', ownership: { kept } },
    ],
    ['taken back', owned([me], { kept }), DELETE, { action: 'delete' }],
  ])('%s', (_name, current, more, expected) => {
    expect(withdrawClaim(current, { claimant: me, policy: 'Protect', ...more })).toMatchObject(expected);
  });

  test('what two resources took back is kept again, whichever is undone first', () => {
    const first = withdrawClaim(owned([me, sibling]), { claimant: me, ...DELETE, undo: { taken: { kept } } });
    const second = withdrawClaim(first.ownership, { claimant: sibling, ...DELETE, undo: { taken: {} } });
    expect(second).toMatchObject({ action: 'keep', ownership: { claims: [], kept } });
  });
});

test('a mark says nothing on a copy of its object', () => {
  const original = withOwnership(
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'a', name: 'x' } },
    owned([me]),
  );
  const copies = [{ name: 'y' }, { namespace: 'b' }].map((other) => ({
    ...original,
    metadata: { ...original.metadata, ...other },
  }));
  expect(ownershipOf(original).claims).toEqual([me]);
  expect([...copies, { ...original, kind: 'ConfigMap' }].map(ownershipOf)).toEqual([undefined, undefined, undefined]);
});

test.each(['{', 'null', '{"claims":3}', '{"claims":[{}]}'])('the mangled mark %s counts as none', (text) => {
  expect(parseOwnership(text)).toBeUndefined();
});

test('a mark of a later version is refused', () => {
  expect(() => parseOwnership('{"version":2}')).toThrow('Upgrade the provider');
});
