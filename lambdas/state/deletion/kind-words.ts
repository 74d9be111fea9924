// What the name of a kind says that it stores. As in English, the last word decides: a BucketPolicy is a policy. Pure.
import type { TypeRef } from '../../kube/client/discovery.ts';
import { groupOf } from '../../kube/object.ts';

/** What a name stands for, such as `a queue`; or false, for something that is known to hold nothing. */
export type Sense = string | false;

// An entry may be several words run together. The longest one wins, so a `routetable` is no table.
const DATA = {
  'a topic': 'topic eventhub',
  'a queue': 'queue vhost virtualhost pubsubsubscription topicssubscription',
  'a stream': 'stream',
  'a database': 'database db keyspace ledger dataset keyvalue replicationgroup',
  'a table': 'table collection',
  'an index': 'index indices',
  'a bucket': 'bucket',
  'a volume': 'volume pvc disk blockpool blockdevice',
  'a file system': 'filesystem fileshare',
  'a backup': 'backup snapshot archive',
  'a store of data': 'store datastore objectstore objectstorage storage',
  'a repository': 'repository',
  'a log': 'loggroup logsgroup cloudwatchlogsgroup',
  'a DNS zone': 'hostedzone dnszone managedzone',
  'a directory of users': 'userpool',
};

/** In a cloud these hold the only copy of something. In a cluster they mostly name a copy, or a part of something else. */
const CLOUD_DATA = {
  'a key': 'key keyversion certificateauthority',
  'a secret': 'secret secretversion ssmparameter',
  'a machine with its disks': 'ec2instance virtualmachine',
  'a machine image': 'ami image',
  'a vault': 'vault',
  'a directory of users': 'identitypool',
  'a set of resources': 'azuresubscription ekscluster',
  'a stored object': 's3object bucketobject',
};

/** A product says less than a noun does: a KafkaCluster is Kafka, but a KafkaRebalance is not. */
const PRODUCTS = {
  'a database': `sql rds postgres postgresql pg mysql mongo cassandra scylla clickhouse cockroach couchbase redis
    valkey etcd zookeeper elasticsearch opensearch solr milvus qdrant`,
  'a message broker': 'kafka redpanda rabbitmq pulsar',
  'a store of data': 'ceph minio vault',
  'a directory of users': 'realm',
};

const NOTHING = [
  // Who may do what
  `role policy permission grant acl access accessblock control user member membership identity serviceaccount principal
    administrator authentication authorization authorizer auth credential token certificate cert issuer client provider
    accesskey apikey sshkey publickey hmackey keypair serviceaccountkey tagkey usageplankey entitlement team security key secret
    workloadidentitypool`,
  // Settings, and links between other things
  `config configuration setting option parametergroup params preference profile class template definition rule binding attachment
    association assignment mapping alias tag label link connection integration subscription notification versioning logging
    encryption lifecycle quota limit budget reservation usage selector selection overlay plan schedule scheduledbackup location
    secretstore configstore truststore tlsstore revision imagecatalog inventory type flavor scope servergroup`,
  // Networks
  `vpc network subnet subnetwork gateway route router routetable policytable nat address ip eip prefix prefixlist cidr interface
    peering peer tunnel firewall endpoint accesspoint listener target loadbalancer balancer lb elb ingress proxy pooler record
    healthcheck domainname backendservice backendbucket urlmap exchange networkcontainer userpooldomain port`,
  // What runs, and can be run again
  `function functionapp containerapp webapp job jobqueue run task workflow pipeline trigger hook webhook action restore recovery migration test execution machine worker
    agent runner workload pod controller operator driver addon extension plugin autoscaler scaler scaledobject autoscaling`,
  // What moves or watches data that is stored elsewhere
  `source datasource input output filter sink connector connect bridge mirror mirrormaker federation crawler consumer collector exporter monitor probe check alert alarm metric
    download upload dashboard report flowlog trail gitrepository helmrepository ocirepository imagerepository packagerepository`,
].join(' ');

/** These take their sense from the word before: an AgentPool is agents, and a BucketClaim is a bucket. */
const WRAPPERS = new Set(wordList('set list group pool node claim request copy v'));
/** So do these, but only where that means data: a RedisCluster is Redis, and a BridgeCluster may be anything. */
const HOSTS = new Set(wordList('cluster instance server service installation deployment datacenter'));

/** The first part of an API group whose kinds only borrow such nouns: Flux's source Bucket, a scheduler's Queue. */
const BORROWERS = new Set(wordList('source scheduling kueue'));

const LONGEST_PHRASE = 3;
const NOUNS = senses(DATA);
const IN_CLUSTER = new Map<string, Sense>([...wordList(NOTHING).map((word) => [word, false] as const), ...NOUNS]);
const IN_CLOUD = new Map([...IN_CLUSTER, ...senses(CLOUD_DATA)]);
const PRODUCT_SENSES = senses(PRODUCTS);

/** Undefined if the name says nothing either way. */
export function senseOfKind(type: TypeRef, isInCloud: boolean): Sense | undefined {
  const service = serviceOf(type);
  if (BORROWERS.has(service)) return false;
  // The group often begins the name, as in Instance.database.example.com.
  const words = [service, ...wordsOf(type.kind)];
  const known = isInCloud ? IN_CLOUD : IN_CLUSTER;
  const skipped: string[] = [];
  for (; words.length > 0; skipped.push(words.pop() ?? '')) {
    // A noun for data counts wherever it stands. A product, or "nothing", counts only as the word that says what the kind is.
    const sense = lookUp(known, words);
    if (sense) return sense;
    const product = skipped.every((word) => WRAPPERS.has(word) || HOSTS.has(word)) && productIn(words);
    if (product) return product;
    if (sense === false && words.length > 1 && skipped.every((word) => WRAPPERS.has(word))) return false;
  }
  // A KafkaNodePool is Kafka. Any other node is only a machine, and costs money for as long as it stays.
  return skipped.find((word) => word === 'node' || !WRAPPERS.has(word)) === 'node' ? false : undefined;
}

/** The first part of the API group, as `s3` in `s3.services.k8s.aws`. */
export function serviceOf({ apiVersion }: TypeRef): string {
  return groupOf(apiVersion).split('.')[0] ?? '';
}

/** `DBClusterV2` has the words db, cluster and v. */
export function wordsOf(text: string): string[] {
  return (text.match(/[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase());
}

function productIn(words: string[]): string | undefined {
  return /..db$/.test(words.at(-1) ?? '') ? 'a database' : lookUp(PRODUCT_SENSES, words);
}

function lookUp<T>(known: Map<string, T>, words: string[]): T | undefined {
  for (let length = LONGEST_PHRASE; length > 0; length--) {
    const phrase = words.slice(-length).join('');
    const sense = known.get(phrase) ?? known.get(phrase.replace(/ies$/, 'y').replace(/s$/, ''));
    if (sense !== undefined) return sense;
  }
  return undefined;
}

function senses(table: Record<string, string>): Map<string, string> {
  return new Map(
    Object.entries(table).flatMap(([what, words]) => wordList(words).map((word) => [word, what] as const)),
  );
}

export function wordList(text: string): string[] {
  return text.trim().split(/\s+/);
}
