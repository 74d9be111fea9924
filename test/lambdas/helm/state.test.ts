import { classify, obstacleOf, writtenUnder } from '../../../lambdas/helm/release/state.ts';
import { withDeployment } from '../../../lambdas/state/ledger.ts';

/** Statuses from revision 1 on. */
const historyOf = (...statuses) =>
  statuses.map((status, index) => ({ number: index + 1, status, uid: `uid${index + 1}`, step: 'old' })).reverse();
const deployed = (revision, inputs, more = {}) => ({
  claim: 'me',
  request: `request${revision}`,
  inputs,
  revision,
  uid: `uid${revision}`,
  ...more,
});
const intent = (inputs, from, more = {}) => ({ claim: 'me', request: 'now', inputs, from, ...more });
const [a, b] = [deployed(1, 'A'), deployed(2, 'B', { from: 'A' })];

test.each([
  ['nothing is installed', [], [], intent('A'), { is: 'absent' }],
  ['the first install failed', ['failed'], [], intent('A'), { is: 'unfinished' }],
  ['it was uninstalled with its history kept', ['superseded', 'uninstalled'], [a], intent('A'), { is: 'unfinished' }],
  ['the properties are new', ['deployed'], [a], intent('B', 'A'), { is: 'outdated' }],
  [
    'the event comes again',
    ['superseded', 'deployed'],
    [b, a],
    intent('B', 'A', { request: 'request2' }),
    { is: 'current' },
  ],
  ['an update that changed nothing is rolled back', ['deployed'], [a], intent('A', 'B'), { is: 'current' }],
  ['a failed upgrade is rolled back', ['deployed', 'failed'], [a], intent('A', 'B'), { is: 'reverted', revision: 1 }],
  [
    'a good upgrade is rolled back',
    ['superseded', 'deployed'],
    [b, a],
    intent('A', 'B'),
    { is: 'reverted', revision: 1 },
  ],
  ['an update is tried again', ['superseded', 'deployed'], [b, a], intent('B', 'A'), { is: 'outdated', fallback: 2 }],
  [
    'an update is tried again after its rollback',
    ['superseded', 'superseded', 'deployed'],
    [deployed(3, 'A', { from: 'B', isRestored: true }), b],
    intent('B', 'A'),
    { is: 'outdated', fallback: 2 },
  ],
  [
    'the revision is of an earlier install',
    ['deployed'],
    [{ ...a, uid: 'other' }],
    intent('A', 'B'),
    { is: 'outdated' },
  ],
  ['another resource deployed the same', ['deployed'], [{ ...a, claim: 'other' }], intent('A'), { is: 'outdated' }],
])('when %s', (_name, statuses, deployments, wanted, state) => {
  expect(classify({ history: historyOf(...statuses), ledger: { deployments } }, wanted)).toEqual(state);
});

describe('a pending revision', () => {
  const lease = { ...intent('B'), step: 'holder', killedAt: 100, verb: 'upgrade', revision: 2 };
  const history = historyOf('deployed', 'pending-upgrade');

  test.each([
    ['with no lease of ours', undefined, 999, [], 'locked'],
    ['whose holder may be alive', lease, 99, ['another'], 'busy'],
    ['whose holder is known to be dead', lease, 99, ['holder'], 'abandoned'],
    ["past its holder's last moment", lease, 101, [], 'abandoned'],
  ])('%s', (_name, held, now, endedSteps, is) => {
    expect(obstacleOf({ history, ledger: { lease: held, deployments: [] }, now, endedSteps }).is).toBe(is);
  });

  test('is not ours just because it inherited our labels and has the number that we expected', () => {
    expect(writtenUnder(lease, history)).toBeUndefined();
    expect(writtenUnder({ ...lease, step: 'old' }, history)).toBe(history[0]);
    expect(writtenUnder({ ...lease, verb: 'rollback' }, history)).toBeUndefined();
  });
});

test('the ledger keeps two deployments for each claim', () => {
  const other = deployed(1, 'X', { claim: 'other' });
  const c = deployed(3, 'C');
  expect(withDeployment({ deployments: [b, other, a] }, c)).toEqual([c, b, other]);
});
