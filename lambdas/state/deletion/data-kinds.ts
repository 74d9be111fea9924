// Which objects hold data, or stand for data that is stored outside the cluster. Pure.
import type { TypeRef } from '../../kube/client/discovery.ts';
import { textAt, valueAt } from '../../kube/fields.ts';
import { groupKind, groupOf, type KubeObject } from '../../kube/object.ts';

const VOLUMES: Record<string, string> = {
  PersistentVolumeClaim: 'a volume claim',
  PersistentVolume: 'a volume',
  'VolumeSnapshot.snapshot.storage.k8s.io': 'a snapshot',
  'VolumeSnapshotContent.snapshot.storage.k8s.io': 'a snapshot',
  'VolumeGroupSnapshot.groupsnapshot.storage.k8s.io': 'a snapshot',
  'VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io': 'a snapshot',
};

/**
 * The cloud resources that hold data: what each is, and its kinds by service. The service is the first part of the API
 * group, as `s3` in `s3.services.k8s.aws`. ACK, Crossplane and Kubeform name some differently, so all spellings are here.
 */
export const CLOUD_DATA: Record<string, Record<string, string>> = {
  bucket: {
    s3: 'Bucket DirectoryBucket Object BucketObject',
    s3control: 'Bucket',
    s3tables: 'TableBucket',
    s3vectors: 'VectorBucket',
    glacier: 'Vault',
    backup: 'BackupVault Vault',
    storage: 'Bucket Account Container',
  },
  database: {
    rds: 'DBInstance DBCluster GlobalCluster DBSnapshot DBClusterSnapshot Instance Cluster ClusterInstance Snapshot ClusterSnapshot',
    db: 'Instance Snapshot ClusterSnapshot',
    database: 'RDSInstance CloudSQLInstance',
    docdb: 'DBInstance DBCluster Cluster ClusterInstance ClusterSnapshot GlobalCluster',
    documentdb: 'DBInstance DBCluster',
    neptune: 'DBCluster Cluster ClusterInstance ClusterSnapshot',
    dsql: 'Cluster',
    redshift: 'Cluster',
    redshiftserverless: 'RedshiftServerlessNamespace Namespace',
    elasticache: 'CacheCluster Cluster ReplicationGroup ServerlessCache Snapshot',
    cache: 'CacheCluster ReplicationGroup',
    memorydb: 'Cluster Snapshot',
    opensearchservice: 'Domain',
    opensearch: 'Domain',
    opensearchserverless: 'Collection',
    elasticsearch: 'Domain',
    keyspaces: 'Keyspace',
    timestreamwrite: 'Database',
    qldb: 'Ledger',
    cognitoidentityprovider: 'UserPool',
    cognitoidp: 'UserPool',
    sql: 'DatabaseInstance Database',
  },
  table: { dynamodb: 'Table GlobalTable Backup', keyspaces: 'Table', s3tables: 'Table', timestreamwrite: 'Table' },
  volume: { ec2: 'Volume EBSVolume Snapshot EBSSnapshot', ebs: 'Volume Snapshot', compute: 'Disk ManagedDisk' },
  'file system': {
    efs: 'FileSystem',
    fsx: 'FileSystem LustreFileSystem OntapFileSystem OpenzfsFileSystem WindowsFileSystem Backup',
  },
  stream: {
    kinesis: 'Stream',
    kinesisvideo: 'Stream',
    firehose: 'DeliveryStream',
    kafka: 'Cluster ServerlessCluster',
    msk: 'Cluster',
    cloudwatchlogs: 'LogGroup Group',
    cloudwatch: 'LogGroup',
  },
  repository: {
    ecr: 'Repository',
    ecrpublic: 'Repository',
    codecommit: 'Repository',
    codeartifact: 'Domain Repository',
  },
  key: { kms: 'Key ExternalKey ReplicaKey CryptoKey', acmpca: 'CertificateAuthority' },
  secret: { secretsmanager: 'Secret', secretmanager: 'Secret', ssm: 'Parameter' },
};

interface Controller {
  group: RegExp;
  /** The object tells its controller to leave the data when the object goes. */
  leavesData(object: KubeObject): boolean;
  /** The object may stand for something that was there before the object was. */
  mayHaveFoundData(object: KubeObject): boolean;
}

const ACK: Controller = {
  group: /\.services\.k8s\.aws$/,
  leavesData: (object) =>
    annotation(object, 'services.k8s.aws/deletion-policy') === 'retain' ||
    annotation(object, 'services.k8s.aws/read-only') === 'true',
  mayHaveFoundData: (object) =>
    ['adopted', 'adoption-policy'].some((key) => annotation(object, `services.k8s.aws/${key}`)),
};

const CROSSPLANE: Controller = {
  group: /\.(upbound|crossplane)\.io$/,
  leavesData(object) {
    const policies = valueAt(object, 'spec.managementPolicies');
    // Policies other than the default, `*`, win over deletionPolicy. An empty list only pauses the object.
    if (Array.isArray(policies) && policies.length > 0 && !policies.includes('*')) return !policies.includes('Delete');
    return textAt(object, 'spec.deletionPolicy') === 'Orphan';
  },
  // It takes over whatever has the right name, and notes only what it made itself.
  mayHaveFoundData: (object) => !annotation(object, 'crossplane.io/external-create-succeeded'),
};

// Its `terminationPolicy: DoNotTerminate` refuses the deletion rather than leaving the data.
const KUBEFORM: Controller = { group: /\.kubeform\.com$/, leavesData: () => false, mayHaveFoundData: () => false };

const PULUMI: Controller = {
  group: /^pulumi\.com$/,
  leavesData: (object) => valueAt(object, 'spec.destroyOnFinalize') !== true,
  mayHaveFoundData: () => true,
};

/** By service and kind run together, which is also the kind in Kubeform's first API: `S3Bucket` in `aws.kubeform.com`. */
const BY_NAME = new Map(
  Object.entries(CLOUD_DATA).flatMap(([what, services]) =>
    Object.entries(services).flatMap(([service, kinds]) =>
      kinds.split(' ').map((kind) => [`${service}${kind}`.toLowerCase(), what] as const),
    ),
  ),
);

export function isDataKind(type: TypeRef): boolean {
  return Object.hasOwn(VOLUMES, groupKind(type)) || cloudDataOf(type) !== undefined;
}

/** The same, or a kind under whose name data is found again. */
export function mayHoldData(type: TypeRef): boolean {
  return isDataKind(type) || ['StatefulSet.apps', 'Namespace'].includes(groupKind(type));
}

/** Whether `dataIn` needs more of such an object than its metadata. */
export function isCloudDataKind(type: TypeRef): boolean {
  return cloudDataOf(type) !== undefined;
}

export interface Data {
  /** Such as `a volume claim`, or `a bucket outside the cluster`. */
  what: string;
  isOutside: boolean;
  /** Data outside may be older than the object, so having just made the object does not prove it empty. */
  mayBeOlder: boolean;
}

/** What would be lost with this object, if anything. */
export function dataIn(object: KubeObject): Data | undefined {
  const kind = groupKind(object);
  if (Object.hasOwn(VOLUMES, kind)) return { what: String(VOLUMES[kind]), isOutside: false, mayBeOlder: false };
  const cloud = cloudDataOf(object);
  if (!cloud || cloud.controller.leavesData(object)) return undefined;
  const mayBeOlder = cloud.controller.mayHaveFoundData(object);
  return { what: `a ${cloud.what} outside the cluster`, isOutside: true, mayBeOlder };
}

function cloudDataOf({ apiVersion, kind }: TypeRef): { what: string; controller: Controller } | undefined {
  const group = groupOf(apiVersion);
  const controller = [ACK, CROSSPLANE, KUBEFORM, PULUMI].find((one) => one.group.test(group));
  if (controller === PULUMI) return kind === 'Stack' ? { what: 'stack of resources', controller } : undefined;
  const [service] = group.split('.');
  const what = controller && BY_NAME.get(`${service === 'aws' ? '' : service}${kind}`.toLowerCase());
  return controller && what ? { what, controller } : undefined;
}

function annotation({ metadata }: KubeObject, key: string): string {
  return String(metadata.annotations?.[key] ?? '').toLowerCase();
}
