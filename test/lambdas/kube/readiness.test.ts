import { describe, expect, test } from '@jest/globals';
import { readinessOf } from '../../../lambdas/kube/readiness/rules.ts';

const make =
  (apiVersion, kind, defaultSpec = {}) =>
  (status, spec = {}, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'x', generation: 2, ...metadata },
    spec: { ...defaultSpec, ...spec },
    status,
  });
const is = (type, status = 'True', more = {}) => ({ type, status, ...more });
const having = (...conditions) => ({ conditions });

const deployment = make('apps/v1', 'Deployment', { replicas: 2 });
const statefulSet = make('apps/v1', 'StatefulSet', { replicas: 2 });
const daemonSet = make('apps/v1', 'DaemonSet');
const job = make('batch/v1', 'Job');
const pod = make('v1', 'Pod');
const service = make('v1', 'Service');
const claim = make('v1', 'PersistentVolumeClaim');
const crd = make('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const custom = make('example.com/v1', 'Widget');
const ack = make('s3.services.k8s.aws/v1alpha1', 'Bucket');
const crossplane = make('s3.aws.upbound.io/v1beta1', 'Bucket', { forProvider: {} });
const kubeform = make('s3.aws.kubeform.com/v1alpha1', 'Bucket');
const pulumi = make('pulumi.com/v1', 'Stack');

const up = { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
const available = { ...up, ...having(is('Available')) };
const overdue = {
  ...up,
  availableReplicas: 0,
  ...having(is('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' })),
};
const partitioned = { updateStrategy: { rollingUpdate: { partition: 1 } } };
const onNodes = { observedGeneration: 2, desiredNumberScheduled: 3, numberReady: 3, numberAvailable: 3 };
const deleting = { deletionTimestamp: '2030-01-01T00:00:00Z' };

describe('readiness', () => {
  test.each([
    ['a rolled-out Deployment', deployment(available)],
    ['a Deployment scaled to zero', deployment({ observedGeneration: 2, ...having(is('Available')) }, { replicas: 0 })],
    [
      'a StatefulSet updated down to its partition',
      statefulSet({ ...up, updatedReplicas: 1, updateRevision: 'b' }, partitioned),
    ],
    ['a DaemonSet on every node', daemonSet({ ...onNodes, updatedNumberScheduled: 3 })],
    ['a DaemonSet that fits no node', daemonSet({ observedGeneration: 2 })],
    ['a complete Job that is being cleaned up', job(having(is('Complete')), {}, deleting)],
    ['a pod that has finished', pod({ phase: 'Succeeded' })],
    ['a ClusterIP Service', service({})],
    [
      'a load balancer with a name',
      service({ loadBalancer: { ingress: [{ hostname: 'h' }] } }, { type: 'LoadBalancer' }),
    ],
    ['a bound claim', claim({ phase: 'Bound' })],
    ['an established CRD', crd(having(is('Established')))],
    ['a custom object with no status', custom(undefined)],
    ['a custom object whose status has another shape', custom({ conditions: 'fine', observedGeneration: 'abc' })],
    ['a custom kind named like a built-in one', make('example.com/v1', 'Job')(undefined)],
    ['a synced ACK object', ack(having(is('ACK.ResourceSynced'), is('ACK.Terminal', 'False')))],
    ['a ready Crossplane object', crossplane(having(is('Ready'), is('Synced')))],
    ['a current Kubeform object', kubeform({ phase: 'Current' })],
    ['a ready Pulumi stack', pulumi(having(is('Ready')))],
  ])('%s is ready', (_name, object) => {
    expect(readinessOf(object)).toEqual({ state: 'ready' });
  });

  test.each([
    ['a Deployment with no status', deployment({}), 'has not seen the latest change'],
    [
      'a Deployment whose failure was about its previous spec',
      deployment({ ...overdue, observedGeneration: 1 }),
      'latest change',
    ],
    ['a Deployment with no pod up', deployment({ ...available, availableReplicas: 0 }), '0/2 available'],
    ['a Deployment half rolled out', deployment({ ...available, updatedReplicas: 1 }), '1/2 updated'],
    ['a Deployment with an old pod left', deployment({ ...available, replicas: 3 }), '1 old still running'],
    ['a StatefulSet between revisions', statefulSet({ ...up, currentRevision: 'a', updateRevision: 'b' }), 'rollout'],
    ['a DaemonSet half rolled out', daemonSet({ ...onNodes, updatedNumberScheduled: 1 }), '1/3 updated'],
    ['a running Job with a failed try', job({ active: 1, failed: 1 }), '0/1 completed'],
    ['a crashing pod', pod({ phase: 'Running', ...having(is('Ready', 'False')) }), 'Running'],
    ['a load balancer with no address', service({ loadBalancer: {} }, { type: 'LoadBalancer' }), 'address'],
    ['an Ingress with no address', make('networking.k8s.io/v1', 'Ingress')({}), 'address'],
    ['an unbound claim', claim({ phase: 'Pending' }), 'Pending'],
    ['an object being deleted', custom(undefined, {}, deleting), 'being deleted'],
    ['a custom object that says so', custom(having(is('Ready', 'False', { message: 'no quota' }))), 'no quota'],
    [
      'a custom object that was ready before its change',
      custom(having(is('Ready', 'True', { observedGeneration: 1 }))),
      'latest change',
    ],
    ['a reconciling object', custom(having(is('Reconciling'))), 'Reconciling'],
    ['an ACK object that no controller has seen', ack(undefined), 'check that its controller runs'],
    ['an ACK object being retried', ack(having(is('ACK.Recoverable', 'True', { message: 'throttled' }))), 'throttled'],
    ['a new Crossplane object', crossplane(undefined), 'no Ready condition'],
    [
      'a Crossplane object whose update is being retried',
      crossplane(having(is('Ready'), is('Synced', 'False', { message: 'cannot resolve references' }))),
      'references',
    ],
    ['a Kubeform object in progress', kubeform({ phase: 'InProgress' }), 'InProgress'],
    ['a new Pulumi stack', pulumi(undefined), 'no Ready condition'],
  ])('%s is waited for', (_name, object, reason) => {
    expect(readinessOf(object)).toEqual({ state: 'waiting', reason: expect.stringContaining(reason) });
  });

  test.each([
    ['a Deployment past its deadline', deployment(overdue), 'progress deadline exceeded'],
    ['a failed Job', job(having(is('Failed', 'True', { reason: 'BackoffLimitExceeded' }))), 'BackoffLimitExceeded'],
    [
      'a Job about to fail',
      job(having(is('FailureTarget', 'True', { reason: 'DeadlineExceeded' }))),
      'DeadlineExceeded',
    ],
    ['an evicted pod', pod({ phase: 'Failed', reason: 'Evicted' }), 'Evicted'],
    ['a CRD whose names are taken', crd(having(is('NamesAccepted', 'False', { message: 'in use' }))), 'in use'],
    [
      'a terminal ACK object',
      ack(having(is('ACK.Terminal', 'True', { message: 'InvalidBucketName' }))),
      'InvalidBucketName',
    ],
    [
      'a Crossplane object that gave up',
      crossplane(having(is('Synced', 'False', { message: 'cannot determine creation result' }))),
      'creation result',
    ],
    ['a failed Kubeform object', kubeform({ phase: 'Failed' }), 'Failed'],
    [
      'a stalled Pulumi stack',
      pulumi(having(is('Stalled', 'True', { message: 'no such project' }))),
      'no such project',
    ],
  ])('%s has failed', (_name, object, reason) => {
    expect(readinessOf(object)).toEqual({ state: 'failed', reason: expect.stringContaining(reason) });
  });

  test('an unbound claim is ready when it waits for its first consumer', () => {
    expect(readinessOf(claim({ phase: 'Pending' }), { waitsForConsumer: true })).toEqual({ state: 'ready' });
  });
});
