// Removes fields that hold their default. The server fills in the same value again, so the object does not change.
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../../lambdas/contract/json.ts';
import { mapsAt, textAt, valueAt } from '../../../lambdas/kube/fields.ts';
import { groupKind, type KubeObject } from '../../../lambdas/kube/object.ts';
import { type Place, placesAt, placesInPod } from './paths.ts';

/** For each field, its default, which may follow from the map that holds it. */
type Defaults = Record<string, Json | ((map: JsonObject) => Json | undefined)>;
/** By the path of the map that holds the fields. */
type DefaultsByPath = Record<string, Defaults>;

const TCP = { protocol: 'TCP' };
const FILE_MODE = { defaultMode: 0o644 };
const FIELD_REF = { apiVersion: 'v1' };
const HTTP_GET = { scheme: 'HTTP' };
const PROBE = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
const NO_TIMESTAMP = { creationTimestamp: null };
const CLAIM = { volumeMode: 'Filesystem' };

const CONTAINER: DefaultsByPath = {
  '': {
    imagePullPolicy: ({ image }) => (isLatest(String(image)) ? 'Always' : 'IfNotPresent'),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    resources: {},
  },
  ports: TCP,
  'env.valueFrom.fieldRef': FIELD_REF,
  'env.valueFrom.resourceFieldRef': { divisor: '0' },
  'lifecycle.postStart.httpGet': HTTP_GET,
  'lifecycle.preStop.httpGet': HTTP_GET,
  ...under(['livenessProbe', 'readinessProbe', 'startupProbe'], {
    '': PROBE,
    httpGet: HTTP_GET,
    grpc: { service: '' },
  }),
};

const POD: DefaultsByPath = {
  metadata: NO_TIMESTAMP,
  spec: {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    schedulerName: 'default-scheduler',
    securityContext: {},
    terminationGracePeriodSeconds: 30,
    serviceAccount: ({ serviceAccountName }) => serviceAccountName,
  },
  ...under(['spec.containers', 'spec.initContainers'], CONTAINER),
  ...under(['spec.volumes'], {
    configMap: FILE_MODE,
    secret: FILE_MODE,
    projected: FILE_MODE,
    downwardAPI: FILE_MODE,
    hostPath: { type: '' },
    'downwardAPI.items.fieldRef': FIELD_REF,
    'projected.sources.downwardAPI.items.fieldRef': FIELD_REF,
    'ephemeral.volumeClaimTemplate.metadata': NO_TIMESTAMP,
    'ephemeral.volumeClaimTemplate.spec': CLAIM,
  }),
};

const rollingUpdate = (settings: JsonObject): JsonObject => ({ type: 'RollingUpdate', rollingUpdate: settings });
const hasDefaultReach = ({ clusterIP, selector }: JsonObject): boolean =>
  clusterIP !== 'None' || selector !== undefined;
const ROLE_BINDING: DefaultsByPath = { subjects: { apiGroup: '' } };
const WEBHOOKS: DefaultsByPath = {
  webhooks: {
    matchPolicy: 'Equivalent',
    namespaceSelector: {},
    objectSelector: {},
    timeoutSeconds: 10,
    reinvocationPolicy: 'Never',
  },
  'webhooks.rules': { scope: '*' },
  'webhooks.clientConfig.service': { port: 443 },
};

const KINDS: Record<string, DefaultsByPath> = {
  Pod: { spec: { enableServiceLinks: true, priority: 0, preemptionPolicy: 'PreemptLowerPriority' } },
  'Deployment.apps': {
    spec: {
      progressDeadlineSeconds: 600,
      revisionHistoryLimit: 10,
      strategy: rollingUpdate({ maxSurge: '25%', maxUnavailable: '25%' }),
    },
  },
  'DaemonSet.apps': {
    spec: { revisionHistoryLimit: 10, updateStrategy: rollingUpdate({ maxSurge: 0, maxUnavailable: 1 }) },
  },
  'StatefulSet.apps': {
    spec: {
      podManagementPolicy: 'OrderedReady',
      revisionHistoryLimit: 10,
      updateStrategy: rollingUpdate({ partition: 0 }),
      persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
    },
    'spec.volumeClaimTemplates': { apiVersion: 'v1', kind: 'PersistentVolumeClaim', status: { phase: 'Pending' } },
    'spec.volumeClaimTemplates.metadata': NO_TIMESTAMP,
    'spec.volumeClaimTemplates.spec': CLAIM,
  },
  'Job.batch': {
    spec: {
      // Each of these two has the default 1 only while the other is not set to anything else.
      completions: ({ parallelism }) => (parallelism === 1 ? 1 : undefined),
      parallelism: ({ completions }) => (completions === undefined ? undefined : 1),
      backoffLimit: ({ backoffLimitPerIndex }) => (backoffLimitPerIndex === undefined ? 6 : undefined),
      podReplacementPolicy: ({ podFailurePolicy }) => (podFailurePolicy ? 'Failed' : 'TerminatingOrFailed'),
      completionMode: 'NonIndexed',
      manualSelector: false,
      suspend: false,
    },
  },
  'CronJob.batch': {
    spec: { concurrencyPolicy: 'Allow', failedJobsHistoryLimit: 1, successfulJobsHistoryLimit: 3, suspend: false },
    'spec.jobTemplate.metadata': NO_TIMESTAMP,
  },
  Service: {
    spec: {
      type: 'ClusterIP',
      sessionAffinity: 'None',
      internalTrafficPolicy: 'Cluster',
      externalTrafficPolicy: 'Cluster',
      allocateLoadBalancerNodePorts: true,
      ipFamilyPolicy: (spec) => (hasDefaultReach(spec) ? 'SingleStack' : 'RequireDualStack'),
    },
    'spec.ports': { ...TCP, targetPort: ({ port }) => port },
  },
  PersistentVolumeClaim: { spec: CLAIM },
  PersistentVolume: { spec: CLAIM },
  'NetworkPolicy.networking.k8s.io': under(['spec.ingress', 'spec.egress'], { ports: TCP }),
  'RoleBinding.rbac.authorization.k8s.io': ROLE_BINDING,
  'ClusterRoleBinding.rbac.authorization.k8s.io': ROLE_BINDING,
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': WEBHOOKS,
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': WEBHOOKS,
  'CustomResourceDefinition.apiextensions.k8s.io': { spec: { conversion: { strategy: 'None' } } },
};

/** Changes `object`. The defaults of a custom kind come from its `crd`. */
export function removeDefaults(object: KubeObject, crd?: KubeObject): void {
  const kind = groupKind(object);
  for (const [path, defaults] of Object.entries(POD)) remove(placesInPod(object, path), defaults);
  for (const [path, defaults] of Object.entries(KINDS[kind] ?? {})) remove(placesAt(object, path), defaults);
  const version = mapsAt(crd, 'spec.versions').find(
    ({ name }) => `${textAt(crd, 'spec.group')}/${name}` === object.apiVersion,
  );
  removeSchemaDefaults(object, valueAt(version, 'schema.openAPIV3Schema'));
}

function remove(places: Place[], defaults: Defaults): void {
  for (const { map } of places) {
    const held = Object.entries(defaults).filter(([field, value]) =>
      holds(map, field, typeof value === 'function' ? value(map) : value),
    );
    for (const [field] of held) delete map[field];
  }
}

function removeSchemaDefaults(value: Json | undefined, schema: Json | undefined): void {
  if (!isJsonObject(schema)) return;
  if (Array.isArray(value)) for (const item of value) removeSchemaDefaults(item, schema.items);
  if (!isJsonObject(value)) return;
  const properties = isJsonObject(schema.properties) ? schema.properties : {};
  for (const field of Object.keys(value)) {
    if (holds(value, field, valueAt(properties[field], 'default'))) delete value[field];
    else removeSchemaDefaults(value[field], properties[field] ?? schema.additionalProperties);
  }
}

function holds(map: JsonObject, field: string, expected: Json | undefined): boolean {
  return expected !== undefined && map[field] !== undefined && canonicalJson(map[field]) === canonicalJson(expected);
}

/** An image with neither a tag nor a digest is `latest` too. */
function isLatest(image: string): boolean {
  const [name = '', digest] = image.split('@');
  const tag = /:([^/:]+)$/.exec(name)?.[1];
  return tag === 'latest' || (!tag && !digest);
}

function under(prefixes: string[], table: DefaultsByPath): DefaultsByPath {
  return Object.fromEntries(
    prefixes.flatMap((prefix) => Object.entries(table).map(([path, defaults]) => [`${prefix}.${path}`, defaults])),
  );
}
