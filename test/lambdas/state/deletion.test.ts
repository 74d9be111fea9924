import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { CLOUD_DATA, dataIn } from '../../../lambdas/state/deletion/data-kinds.ts';
import { describeResident } from '../../../lambdas/state/deletion/residents.ts';

const object = (type, metadata = {}, spec = {}) => {
  const [kind, ...group] = type.split('.');
  const apiVersion = group.length > 0 ? `${group.join('.')}/v1` : 'v1';
  return { apiVersion, kind, metadata: { name: 'x', ...metadata }, spec };
};
const annotated = (key, value = 'x') => ({ annotations: { [key]: value } });

test.each([
  ['PersistentVolumeClaim', {}, {}, 'volume claim'],
  ['VolumeSnapshot.snapshot.storage.k8s.io', {}, {}, 'snapshot'],
  ['Bucket.s3.services.k8s.aws', {}, {}, 'bucket'],
  ['Bucket.s3.services.k8s.aws', annotated('services.k8s.aws/deletion-policy', 'delete'), {}, 'bucket'],
  ['Bucket.s3.services.k8s.aws', annotated('services.k8s.aws/deletion-policy', 'retain'), {}, undefined],
  ['DBInstance.rds.services.k8s.aws', {}, {}, 'database'],
  ['DBSubnetGroup.rds.services.k8s.aws', {}, {}, undefined],
  ['Role.iam.services.k8s.aws', {}, {}, undefined],
  ['Cluster.eks.services.k8s.aws', {}, {}, undefined],
  ['Table.dynamodb.aws.upbound.io', {}, {}, 'table'],
  ['EBSVolume.ec2.aws.m.upbound.io', {}, {}, 'volume'],
  ['RDSInstance.database.aws.crossplane.io', {}, {}, 'database'],
  ['Key.kms.aws.upbound.io', {}, { deletionPolicy: 'Orphan', managementPolicies: ['*'] }, undefined],
  ['Key.kms.aws.upbound.io', {}, { managementPolicies: ['Observe', 'Create', 'Update'] }, undefined],
  ['Key.kms.aws.upbound.io', {}, { deletionPolicy: 'Orphan', managementPolicies: ['Observe', 'Delete'] }, 'key'],
  ['FileSystem.efs.aws.kubeform.com', {}, { terminationPolicy: 'DoNotTerminate' }, 'file system'],
  ['S3Bucket.aws.kubeform.com', {}, {}, 'bucket'],
  ['DbInstance.aws.kubeform.com', {}, {}, 'database'],
  ['Stack.pulumi.com', {}, { destroyOnFinalize: true }, 'stack'],
  ['Stack.pulumi.com', {}, {}, undefined],
  ['Bucket.source.toolkit.fluxcd.io', {}, {}, undefined],
  ['Secret', {}, {}, undefined],
])('%s %j %j holds %s', (type, metadata, spec, what) => {
  expect(dataIn(object(type, metadata, spec))?.what).toEqual(what && expect.stringContaining(what));
});

test.each([
  ['Bucket.s3.services.k8s.aws', {}, false],
  ['Bucket.s3.services.k8s.aws', annotated('services.k8s.aws/adoption-policy', 'adopt'), true],
  ['Bucket.s3.aws.upbound.io', {}, true],
  ['Bucket.s3.aws.upbound.io', annotated('crossplane.io/external-create-succeeded'), false],
])('the data of a new %s %j may be older than it: %s', (type, metadata, expected) => {
  expect(dataIn(object(type, metadata)).mayBeOlder).toBe(expected);
});

test('the docs list every kind that is kept', () => {
  const page = readFileSync(new URL('../../../docs/data.md', import.meta.url), 'utf8');
  const services = Object.values(CLOUD_DATA).flatMap(Object.entries);
  const missing = services.filter(
    ([service, kinds]) => !page.includes(`\`${service}\`: ${kinds.replaceAll(' ', ', ')}`),
  );
  expect(missing).toEqual([]);
});

const ownedBy = (kind, controller) => ({ ownerReferences: [{ apiVersion: 'v1', kind, controller }] });
const managedBy = (...managers) => ({ managedFields: managers.map((manager) => ({ manager })) });
const SOMEONES = "someone else's object";

test.each([
  ['Secret', {}, SOMEONES],
  ['Deployment.apps', managedBy('kubectl', 'kube-controller-manager'), SOMEONES],
  ['Secret', ownedBy('Namespace'), SOMEONES],
  ['Widget.example.com', { deletionTimestamp: 'now' }, SOMEONES],
  ['Secret', { labels: { owner: 'helm' } }, 'a Helm release'],
  ['Secret', annotated('cfn-kube.io/claims', '{"claims":[]}'), "another resource's object"],
  ['ServiceAccount', { name: 'default' }, undefined],
  ['ConfigMap', { name: 'kube-root-ca.crt' }, undefined],
  ['ConfigMap', { name: 'istio-ca-root-cert' }, undefined],
  ['Lease.coordination.k8s.io', {}, undefined],
  ['Pod', { deletionTimestamp: 'now' }, undefined],
  ['Pod', ownedBy('Service'), undefined],
  ['ConfigMap', ownedBy('Bundle', true), undefined],
  ['Secret', annotated('cert-manager.io/certificate-name'), undefined],
  ['ConfigMap', managedBy('kube-controller-manager'), undefined],
])('in a namespace, %s %j is %s', (type, metadata, expected) => {
  expect(describeResident(object(type, metadata), (kind) => kind === 'Service')).toBe(expected);
});
