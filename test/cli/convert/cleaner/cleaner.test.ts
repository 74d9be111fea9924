import { describe, expect, test } from '@jest/globals';
import { Cleaner } from '../../../../cli/convert/cleaner/cleaner.ts';

const object = (type, metadata = {}, rest = {}) => {
  const [kind, apiVersion = 'v1'] = type.split(' ');
  return { apiVersion, kind, metadata: { name: 'a', namespace: 'shop', uid: '1', ...metadata }, ...rest };
};
const cleaned = (live, known = []) => new Cleaner({ name: 'App', known }).clean(live)?.object;
const applied = (content) => ({
  annotations: { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(content) },
});
const setBy = (manager, fieldsV1) => ({ manager, operation: 'Update', fieldsV1 });

describe('objects', () => {
  test.each([
    ["an operator's child", object('Service', { ownerReferences: [{ kind: 'Kafka' }] }), 'controller'],
    [
      'one without an owner',
      object('ConfigMap', { labels: { 'app.kubernetes.io/managed-by': 'kafka-operator' } }),
      'controller',
    ],
    ["a release's", object('Service', { annotations: { 'meta.helm.sh/release-name': 'web' } }), 'Helm release'],
    ['a hook', object('Job batch/v1', { annotations: { 'helm.sh/hook': 'pre-install' } }), 'hook'],
    ["Argo CD's", object('Service', { annotations: { 'argocd.argoproj.io/tracking-id': 'x' } }), 'Argo CD'],
    ["the CDK's", object('Service', { labels: { 'aws.cdk.eks/prune-c8': '' } }), 'CDK'],
    ['one that is going', object('Service', { deletionTimestamp: '2025-01-01T00:00:00Z' }), 'being deleted'],
    [
      'a Job that deletes itself',
      object('Job batch/v1', {}, { spec: { ttlSecondsAfterFinished: 60 } }),
      'deletes itself',
    ],
    ['aws-auth', object('ConfigMap', { name: 'aws-auth', namespace: 'kube-system' }), 'Users'],
  ])('leaves out %s', (_what, live, reason) => {
    const cleaner = new Cleaner({ name: 'App', known: [] });
    expect(cleaner.clean(live)).toBeUndefined();
    expect(cleaner.nothingLeft().message).toContain(reason);
  });

  test.each([
    [
      'what helm template rendered',
      object('Service', { ...applied({}), labels: { 'app.kubernetes.io/managed-by': 'Helm' } }),
    ],
    ['a default account with a role', object('ServiceAccount', { name: 'default', annotations: { role: 'x' } })],
    ['Endpoints written by hand', object('Endpoints')],
  ])('takes %s', (_what, live) => expect(cleaned(live)).toBeDefined());
});

describe('fields', () => {
  test('keeps an address and a node port that a person chose', () => {
    const spec = { clusterIP: '10.0.0.9', ports: [{ port: 80, nodePort: 30080 }, { port: 81 }] };
    const live = {
      clusterIP: '10.0.0.9',
      clusterIPs: ['10.0.0.9'],
      ports: [spec.ports[0], { port: 81, nodePort: 31999 }],
    };
    expect(cleaned(object('Service', applied({ spec }), { spec: live })).spec).toEqual(spec);
  });

  test("keeps a person's finalizer, and not a controller's", () => {
    const metadata = { ...applied({ metadata: { finalizers: ['mine'] } }), finalizers: ['theirs', 'mine'] };
    expect(cleaned(object('ConfigMap', metadata)).metadata).toEqual({
      name: 'a',
      namespace: 'shop',
      finalizers: ['mine'],
    });
  });

  test('keeps a restart mark that adoption would otherwise remove, which would restart the pods', () => {
    const key = 'kubectl.kubernetes.io/restartedAt';
    const spec = { template: { metadata: { annotations: { [key]: 'noon' } } } };
    const fields = { 'f:spec': { 'f:template': { 'f:metadata': { 'f:annotations': { [`f:${key}`]: {} } } } } };
    const managedFields = [setBy('kubectl-client-side-apply', fields)];
    expect(cleaned(object('Deployment apps/v1', { managedFields }, { spec })).spec).toEqual(spec);
  });

  test("drops an injected CA bundle, and keeps a person's", () => {
    const webhooks = [{ name: 'w', clientConfig: { url: 'https://w', caBundle: 'Q0E=' } }];
    const bundle = { 'f:webhooks': { 'k:{"name":"w"}': { 'f:clientConfig': { 'f:caBundle': {} } } } };
    const bundleWith = (metadata) =>
      cleaned(object('ValidatingWebhookConfiguration admissionregistration.k8s.io/v1', metadata, { webhooks }))
        .webhooks[0].clientConfig.caBundle;
    expect(bundleWith({ annotations: { 'cert-manager.io/inject-ca-from': 'a/b' } })).toBeUndefined();
    expect(
      bundleWith({ managedFields: [setBy('kubectl-create', { 'f:x': {} }), setBy('certgen', bundle)] }),
    ).toBeUndefined();
    expect(bundleWith({ managedFields: [setBy('kubectl-create', bundle)] })).toBe('Q0E=');
  });

  test("drops the defaults of a custom kind's schema", () => {
    const items = { properties: { weight: { default: 1 } } };
    const openAPIV3Schema = { properties: { spec: { properties: { mode: { default: 'a' }, routes: { items } } } } };
    const spec = {
      group: 'example.com',
      names: { kind: 'Route' },
      versions: [{ name: 'v1', schema: { openAPIV3Schema } }],
    };
    const crd = object('CustomResourceDefinition apiextensions.k8s.io/v1', {}, { spec });
    const live = object('Route example.com/v1', {}, { spec: { mode: 'a', routes: [{ weight: 1 }, { weight: 2 }] } });
    expect(cleaned(live, [crd]).spec).toEqual({ routes: [{}, { weight: 2 }] });
  });

  test.each([
    ['web', 'Always', undefined],
    ['registry:5000/web', 'Always', undefined],
    ['web:latest', 'IfNotPresent', 'IfNotPresent'],
    ['web:1', 'Always', 'Always'],
    ['web@sha256:ab', 'IfNotPresent', undefined],
  ])('knows the default pull policy of %s', (image, imagePullPolicy, expected) => {
    const { spec } = cleaned(object('Pod', {}, { spec: { containers: [{ image, imagePullPolicy }] } }));
    expect(spec.containers[0].imagePullPolicy).toBe(expected);
  });
});
