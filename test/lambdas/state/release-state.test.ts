import { writtenBy } from '../../../lambdas/helm/release/revisions.ts';
import { withDeployment } from '../../../lambdas/state/ledger.ts';
import { obstacleOf, stateOf } from '../../../lambdas/state/release-state.ts';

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
const intent = (inputs, more = {}) => ({ claim: 'me', request: 'now', inputs, ...more });
const [a, b] = [deployed(1, 'A'), deployed(2, 'B')];

test.each([
  ['nothing is installed', [], [], intent('A'), 'absent'],
  ['the first install failed', ['failed'], [], intent('A'), 'absent'],
  ['it was uninstalled with its history kept', ['superseded', 'uninstalled'], [a], intent('A'), 'absent'],
  ['the properties are new', ['deployed'], [a], intent('B'), 'outdated'],
  ['the event comes again', ['superseded', 'deployed'], [b], intent('B', { request: 'request2' }), 'current'],
  ['another request has the same properties', ['superseded', 'deployed'], [b], intent('B'), 'outdated'],
  ['someone has upgraded since', ['superseded', 'deployed'], [a], intent('A', { request: 'request1' }), 'outdated'],
  [
    'the revision is of an earlier install',
    ['deployed'],
    [{ ...a, uid: 'x' }],
    intent('A', { request: 'request1' }),
    'outdated',
  ],
  ['another resource deployed the same', ['deployed'], [{ ...a, claim: 'other' }], intent('A'), 'outdated'],
])('when %s', (_name, statuses, deployments, wanted, is) => {
  expect(stateOf({ history: historyOf(...statuses), ledger: { deployments } }, wanted)).toEqual({ is });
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
    expect(writtenBy(lease, history)).toBeUndefined();
    expect(writtenBy({ ...lease, step: 'old' }, history)).toBe(history[0]);
    expect(writtenBy({ ...lease, verb: 'rollback' }, history)).toBeUndefined();
  });
});

test('the ledger keeps the last deployment of each claim', () => {
  const other = deployed(1, 'X', { claim: 'other' });
  const c = deployed(3, 'C');
  expect(withDeployment({ deployments: [b, other, a] }, c)).toEqual([c, other]);
});
