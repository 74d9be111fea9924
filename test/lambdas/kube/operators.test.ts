import { describe, expect, test } from '@jest/globals';
import { expectedByCrd } from '../../../lambdas/kube/readiness/expected-status.ts';
import { readinessOf } from '../../../lambdas/kube/readiness/rules.ts';
import { stuckPods } from '../../../lambdas/kube/wait/stuck-pods.ts';
import { corpusFile, corpusTest } from '../../support/corpus.ts';
import { scoreHealthCorpus } from './support/health-corpus.ts';

const object = (type, status?, spec?, metadata?) => {
  const [kind, apiVersion = 'example.com/v1'] = type.split(' ');
  return { apiVersion, kind, metadata: { name: 'x', generation: 2, ...metadata }, spec, status };
};
const widget = (status, spec?, metadata?) => object('Widget', status, spec, metadata);
/** Each as `Type=Status/Reason`. */
const having = (...texts) => ({
  conditions: texts.map((text) => text.split(/[=/]/)).map(([type, status, reason]) => ({ type, status, reason })),
});
const route = (status) => object('HTTPRoute gateway.networking.k8s.io/v1', status, { parentRefs: [{ name: 'edge' }] });
const parent = (name, ...conditions) => ({ parentRef: { name }, ...having(...conditions) });
const ended = { phase: 'Failed', completionTime: '2030-01-01T00:00:00Z' };

describe("an operator's object", () => {
  test.each([
    ['a new Certificate', object('Certificate cert-manager.io/v1'), 'no Ready condition yet'],
    ['a new ExternalSecret', object('ExternalSecret external-secrets.io/v1'), 'no Ready condition yet'],
    ['a new NodePool', object('NodePool karpenter.sh/v1'), 'no Ready condition yet'],
    ['a new Gateway', object('Gateway gateway.networking.k8s.io/v1'), 'no Accepted condition yet'],
    ['a new route', route(undefined), 'no status.parents yet'],
    ['a refused route', route({ parents: [parent('edge', 'Accepted=False/NotAllowed')] }), 'edge: Accepted=False'],
    ['one that is not available', widget(having('Available=False', 'Reconciled=True')), 'Available=False'],
    ['one with a step left', widget(having('Configured=True', 'PodsHealthy=Unknown')), 'PodsHealthy=Unknown'],
    ['one that is ready but degraded', widget(having('Ready=True', 'Degraded=True')), 'Degraded=True'],
    ['one that says NotReady', widget(having('NotReady=True')), 'NotReady=True'],
    ['one that is rolling', widget(having('Available=True', 'Progressing=True/Updated')), 'Progressing=True'],
    ['one whose phase is under way', widget({ phase: 'Setting up primary' }), 'phase Setting up primary'],
    ['one whose failure may be retried', widget({ state: 'UpdateFailed', message: 'no quota' }), 'no quota'],
    ['one with a phase deeper down', widget({ jobStatus: { state: 'DEPLOYED_NOT_READY' } }), 'jobStatus.state'],
    ['a backup that still runs', object('Backup', { phase: 'Running' }), 'phase Running'],
    ['a server that keeps a completion time', widget(ended), 'phase Failed'],
    ['one with a false flag', widget({ ready: false }), 'ready is false'],
    ['one with too few pods', widget({ readyReplicas: 1 }, { replicas: 3 }), '1/3 ready'],
    ['one with too few nodes', widget({ availableNodes: 1, expectedNodes: 2 }), '1/2 availableNodes'],
    ['one that is behind, in text', widget({ observedGeneration: '1', ...having('Ready=True') }), 'latest change'],
  ])('%s is waited for', (_name, given, reason) => {
    expect(readinessOf(given)).toEqual({ state: 'waiting', reason: expect.stringContaining(reason) });
  });

  test.each([
    ["Istio's Gateway, which gets no status", object('Gateway networking.istio.io/v1')],
    ['a NodePool from before it had conditions', object('NodePool karpenter.sh/v1beta1')],
    [
      'an OCI repository, which Flux never looks at',
      object('HelmRepository source.toolkit.fluxcd.io/v1', { observedGeneration: -1 }, { type: 'oci' }),
    ],
    [
      'a route that has left a Gateway',
      route({ parents: [parent('old', 'Accepted=False'), parent('edge', 'Accepted=True')] }),
    ],
    ['one with an optional part turned off', widget(having('Ready=True', 'BackupReady=False', 'Warning=True'))],
    ['one that is done progressing', widget(having('Available=True', 'Progressing=True/NewReplicaSetAvailable'))],
    ['one with no errors', widget(having('NoErrors=True', 'Failed=False/NotFailed', 'Active=False/Idle'))],
    ['one whose list is a history', widget(having('Available=False', 'Available=True'))],
    ['one with a phase of its own', widget({ phase: 'Enabled', lastState: 'Failed' })],
    ['a server that runs', widget({ phase: 'Running' })],
    ['a scheduled backup', object('Backup', having('Complete=False/CronJobScheduled'), { schedule: {} })],
    ['one held at a partition', widget({ updatedReplicas: 1 }, { replicas: 3, updateStrategy: { partition: 2 } })],
    ['one that is current, in text', widget({ observedGeneration: '2', ...having('Ready=True') })],
    ['a suspended one', widget({ observedGeneration: 1, ...having('Ready=False') }, { suspend: true })],
    ['one that says it has paused', widget(having('Ready=False', 'Paused=True'))],
    ['a paused Deployment', object('Deployment apps/v1', {}, { paused: true })],
    ['a suspended Job', object('Job batch/v1', {}, { suspend: true })],
    ['an exempt one', widget(having('Stalled=True'), {}, { annotations: { 'cfn-kube.io/wait': 'false' } })],
  ])('%s is ready', (_name, given) => {
    expect(readinessOf(given)).toEqual({ state: 'ready' });
  });

  test('a run that has ended badly has failed', () => {
    expect(readinessOf(object('Backup', ended))).toEqual({ state: 'failed', reason: 'phase Failed' });
  });

  corpusTest('real statuses are judged within the limits', () => {
    const over = scoreHealthCorpus(corpusFile('health.jsonl.gz')).filter(
      ({ wrong, total, limit = 1 }) => wrong.length / total > limit,
    );
    expect(over.map(({ name }) => name)).toEqual([]);
  });
});

describe('a CRD', () => {
  const open = { 'x-kubernetes-preserve-unknown-fields': true };
  const prints = (type, name = type) => ({ name, jsonPath: `.status.conditions[?(@.type == "${type}")].status` });
  const withConditions = (type = {}) => ({ properties: { conditions: { items: { properties: { type } } } } });

  test.each([
    ['prints Ready', [prints('Approved'), prints('Synced'), prints('Ready')], open, { conditions: ['Ready'] }],
    ['prints others', [prints('Available'), prints('Paused')], open, { conditions: ['Available'] }],
    ['calls a column Ready', [prints('Bound', 'READY')], open, { conditions: ['Bound'] }],
    ['prints a phase', [{ name: 'Status', jsonPath: '.status.phase' }], open, { fields: ['status.phase'] }],
    ['prints a count', [{ name: 'Ready', jsonPath: '.status.readyReplicas' }], open, { fields: ['status'] }],
    ['lists Ready as a type', [], withConditions({ enum: ['Ready'] }), { conditions: ['Ready'] }],
    ['has a default', [], { default: having('Accepted=Unknown') }, { conditions: ['Accepted'] }],
    ['only has room for conditions', [], withConditions(), { isPossible: true }],
    ['has a status and nothing more', [], open, { isPossible: false }],
    ['prints what its schema would drop', [prints('Ready')], { properties: {} }, { isPossible: false }],
  ])('that %s', (_name, additionalPrinterColumns, status, expected) => {
    const version = { name: 'v1', additionalPrinterColumns, schema: { openAPIV3Schema: { properties: { status } } } };
    const crd = { spec: { versions: [{ name: 'v0' }, version] } };
    expect(expectedByCrd(crd, 'example.com/v1')).toEqual({ conditions: [], fields: [], ...expected });
  });
});

describe('the pods that hold up a StatefulSet', () => {
  const revisions = { observedGeneration: 2, replicas: 3, currentRevision: 'current', updateRevision: 'wanted' };
  const set = (spec = {}, status = {}) =>
    object('StatefulSet apps/v1', { ...revisions, ...status }, spec, { uid: 'set' });
  const broken = { containerStatuses: [{ state: { waiting: { reason: 'ImagePullBackOff' } } }] };
  const up = having('Ready=True');
  const pod = (ordinal, revision, status, uid = 'set') =>
    object('Pod v1', status, undefined, {
      name: `db-${ordinal}`,
      labels: { 'controller-revision-hash': revision },
      ownerReferences: [{ uid }],
    });
  const failedPods = [pod(1, 'failed', broken), pod(2, 'failed', {})];

  test.each([
    ['those of a failed revision', set(), [pod(0, 'current', up), ...failedPods], ['db-1', 'db-2']],
    ['those of a current revision that is broken', set(), [pod(0, 'current', broken)], ['db-0']],
    ['none that is ready', set(), [pod(0, 'failed', up)], []],
    ['none of the wanted revision', set(), [pod(0, 'wanted', broken)], []],
    ['none of a current revision that works', set(), [pod(0, 'current', up), pod(1, 'current', broken)], []],
    ['none of a current revision that is starting', set(), [pod(0, 'current', {})], []],
    ["none of another's", set(), [pod(0, 'failed', broken, 'other')], []],
    ['none with OnDelete', set({ updateStrategy: { type: 'OnDelete' } }), failedPods, []],
    ['none below the partition', set({ updateStrategy: { rollingUpdate: { partition: 2 } } }), failedPods, ['db-2']],
    ['none before the controller has seen the change', set({}, { observedGeneration: 1 }), failedPods, []],
  ])('are %s', (_name, given, pods, names) => {
    expect(stuckPods(given, pods).map(({ metadata }) => metadata.name)).toEqual(names);
  });
});
