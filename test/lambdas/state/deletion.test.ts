import { expect, test } from '@jest/globals';
import { dataIn } from '../../../lambdas/state/deletion/data-kinds.ts';
import { DependentsIndex } from '../../../lambdas/state/deletion/dependents-index.ts';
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
  ['Cluster.ecs.services.k8s.aws', {}, {}, undefined],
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

const FINALIZER = { finalizers: ['example.com/finalizer'] };
const kinds = (text) => text.trim().split(/\s+/);

test.each(
  kinds(`Queue.sqs.services.k8s.aws HostedZone.route53.services.k8s.aws Instance.ec2.services.k8s.aws
    Cluster.eks.services.k8s.aws IdentityPool.cognitoidentity.aws.crossplane.io Server.openstack.k-orc.cloud
    AWSManagedControlPlane.controlplane.cluster.x-k8s.io Broker.mq.services.k8s.aws Unheard.of.services.k8s.aws Group.cloudwatchlogs.aws.upbound.io Parameter.ssm.aws.upbound.io
    UserPool.cognitoidp.aws.upbound.io EBSSnapshotCopy.ec2.aws.upbound.io Workspace.tf.upbound.io Release.helm.crossplane.io
    SQLInstance.sql.cnrm.cloud.google.com PubSubSubscription.pubsub.cnrm.cloud.google.com ResourceGroup.resources.azure.com
    FlexibleServer.dbforpostgresql.azure.com AtlasDeployment.atlas.mongodb.com Configuration.terraform.appvia.io
    KafkaTopic.kafka.strimzi.io KafkaNodePool.kafka.strimzi.io Queue.rabbitmq.com Vhost.rabbitmq.com
    KeyValue.jetstream.nats.io ObjectBucketClaim.objectbucket.io CephFilesystemSubVolumeGroup.ceph.rook.io
    Cluster.postgresql.cnpg.io TidbCluster.pingcap.com SearchIndices.example.com DatabaseAccount.example.com`),
)('%s is kept', (type) => {
  expect(dataIn(object(type, FINALIZER))).toMatchObject({ isVolume: false });
});

test.each(
  kinds(`Role.iam.services.k8s.aws SecurityGroup.ec2.services.k8s.aws RouteTable.ec2.services.k8s.aws
    RecordSet.route53.services.k8s.aws Function.lambda.services.k8s.aws Alias.kms.services.k8s.aws
    IAMWorkloadIdentityPool.iam.cnrm.cloud.google.com VolumeType.openstack.k-orc.cloud
    Nodegroup.eks.services.k8s.aws BucketPolicy.s3.aws.upbound.io AccessKey.iam.aws.upbound.io ProviderConfig.aws.upbound.io
    Provider.pkg.crossplane.io ComputeFirewall.compute.cnrm.cloud.google.com SQLUser.sql.cnrm.cloud.google.com
    RoleAssignment.authorization.azure.com AKSNodeClass.karpenter.azure.com AtlasDatabaseUser.atlas.mongodb.com
    Program.pulumi.com AgentPool.app.terraform.io EC2NodeClass.karpenter.k8s.aws NodePool.karpenter.sh
    NodeClaim.karpenter.sh ScaledObject.keda.sh KafkaUser.kafka.strimzi.io KafkaRebalance.kafka.strimzi.io
    TopicPermission.rabbitmq.com SecretStore.external-secrets.io VaultStaticSecret.secrets.hashicorp.com
    Bucket.source.toolkit.fluxcd.io ClusterQueue.kueue.x-k8s.io ScheduledBackup.postgresql.cnpg.io Widget.example.com`),
)('%s goes, though it has a finalizer', (type) => {
  expect(dataIn(object(type, FINALIZER))).toBeUndefined();
});

test.each([
  ['KafkaTopic.kafka.strimzi.io', {}, {}, false],
  ['KafkaTopic.kafka.strimzi.io', { finalizers: ['foregroundDeletion'] }, {}, false],
  ['Project.example.com', { finalizers: ['finalizer.managedresource.crossplane.io'] }, {}, true],
  ['Database.example.com', { finalizers: ['kro.run/finalizer'] }, {}, false],
  ['Widget.example.com', { finalizers: ['example.com/delete-pvc'] }, {}, true],
  ['Widget.example.com', { finalizers: ['database.example.com/finalizer'] }, {}, false],
  ['Widget.example.com', FINALIZER, { replicas: [{ storage: '1Gi' }] }, true],
  ['Database.postgresql.cnpg.io', FINALIZER, { databaseReclaimPolicy: 'retain' }, false],
  ['Database.postgresql.cnpg.io', FINALIZER, { databaseReclaimPolicy: 'delete' }, true],
  ['Database.example.com', FINALIZER, { backupReclaimPolicy: 'Retain' }, true],
  ['Topic.example.com', FINALIZER, { keepAfterDelete: true }, false],
  ['SQLInstance.sql.cnrm.cloud.google.com', annotated('cnrm.cloud.google.com/deletion-policy', 'abandon'), {}, false],
  ['Redis.cache.azure.com', annotated('serviceoperator.azure.com/reconcile-policy', 'detach-on-delete'), {}, false],
  ['AtlasDeployment.atlas.mongodb.com', annotated('mongodb.com/atlas-resource-policy', 'keep'), {}, false],
  ['Terraform.infra.contrib.fluxcd.io', {}, {}, false],
  ['Terraform.infra.contrib.fluxcd.io', {}, { destroyResourcesOnDeletion: true }, true],
  ['Workspace.app.terraform.io', {}, { deletionPolicy: 'retain' }, false],
  ['Workspace.app.terraform.io', {}, { deletionPolicy: 'destroy' }, true],
  ['Module.app.terraform.io', {}, { deletionPolicy: 'retain', destroyOnDeletion: true }, true],
])('%s %j %j is kept: %s', (type, metadata, spec, isKept) => {
  expect(dataIn(object(type, metadata, spec)) !== undefined).toBe(isKept);
});

const fields = (properties) => ({ properties, additionalProperties: false });
const withSpec = (properties) => fields({ spec: fields(properties) });

test.each([
  ['Widget', withSpec({ retentionDays: {} }), 'spec.retentionDays'],
  ['Widget', withSpec({ bucketName: {} }), 'spec.bucketName'],
  ['Widget', withSpec({ pools: { items: fields({ volumeClaimTemplate: {} }) } }), 'spec.pools.volumeClaimTemplate'],
  ['Widget', { description: 'A Widget is a durable queue.' }, '"queue"'],
  ['Widget', { description: 'A Widget scales pods. It may watch a queue.' }, undefined],
  ['Widget', withSpec({ extraVolumes: { items: fields({ persistentVolumeClaim: {} }) } }), undefined],
  ['Widget', withSpec({ upstreams: { items: fields({ backup: {} }) } }), undefined],
  ['WidgetClass', withSpec({ storage: {} }), undefined],
])('a %s with the schema %j is kept for %s', (kind, schema, hint) => {
  expect(dataIn(object(`${kind}.example.com`, FINALIZER), schema)?.what).toEqual(hint && expect.stringContaining(hint));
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

test.each([
  [60_000, 180_000],
  [70_000, 'the cluster has over 200,000 objects that hang on others, too many to search for what would go with it'],
])('three kinds with %d dependents each: %s', async (size, outcome) => {
  const items = Array(size).fill(object('Pod', { ownerReferences: [{ uid: 'owner' }] }));
  const client = { sample: async () => ({ size, items: [] }), list: async (_type, { keep }) => items.filter(keep) };
  const types = ['Pod', 'Secret', 'Service'].map((kind) => ({ apiVersion: 'v1', kind, namespaced: true }));
  const found = new DependentsIndex(client, async () => types).in(undefined).then(
    ({ owned }) => owned.get('owner').length,
    ({ message }) => message,
  );
  expect(await found).toBe(outcome);
});
