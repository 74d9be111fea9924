// From an object as the cluster gives it to the object as a person would write it.
import { isJsonObject, type Json, type JsonObject } from '../../../lambdas/contract/json.ts';
import { LAST_APPLIED } from '../../../lambdas/kube/apply/managed-fields.ts';
import { mapsAt } from '../../../lambdas/kube/fields.ts';
import { groupKind, JOB, type KubeObject } from '../../../lambdas/kube/object.ts';
import { CLAIMS_ANNOTATION, STACK_LABEL, STACK_NAME_LABEL } from '../../../lambdas/state/names.ts';
import { Authors } from './authors.ts';
import { removeDefaults } from './defaults.ts';
import { type Place, placesAt, placesInPod } from './paths.ts';

const BOOKKEEPING = [
  LAST_APPLIED,
  CLAIMS_ANNOTATION,
  STACK_LABEL,
  STACK_NAME_LABEL,
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
  'autoscaling.alpha.kubernetes.io/conditions',
  'autoscaling.alpha.kubernetes.io/current-metrics',
  'batch.kubernetes.io/job-tracking',
  'kubernetes.io/metadata.name',
];
const VOLUME_BINDING = /^pv\.kubernetes\.io\/|^volume\.(beta\.)?kubernetes\.io\/(storage-|selected-node)/;
const JOB_LABELS = ['controller-uid', 'job-name'].flatMap((key) => [key, `batch.kubernetes.io/${key}`]);
const CA_HOLDERS = ['webhooks.clientConfig', 'spec.conversion.webhook.clientConfig', 'spec'];
const TOKEN_VOLUME = /^kube-api-access-\w{5}$/;

/** Removes from `object` what the cluster assigned to it. */
type Cleaner = (object: KubeObject, authors: Authors) => void;

const ASSIGNED: Record<string, Cleaner> = {
  Service(object, authors) {
    for (const spec of placesAt(object, 'spec')) {
      if (spec.map.clusterIP !== 'None') removeUnwritten(spec, ['clusterIP'], authors);
      removeUnwritten(spec, ['clusterIPs', 'ipFamilies', 'healthCheckNodePort'], authors);
    }
    for (const port of placesAt(object, 'spec.ports')) removeUnwritten(port, ['nodePort'], authors);
  },
  PersistentVolumeClaim: (object, authors) => removeBinding(object, 'volumeName', authors),
  PersistentVolume: (object, authors) => removeBinding(object, 'claimRef', authors),
  Namespace: (object) => delete object.spec,
  ServiceAccount: (object) =>
    removeItems(object, 'secrets', ({ name }) => String(name).startsWith(`${object.metadata.name}-token-`)),
  'ClusterRole.rbac.authorization.k8s.io': (object) => object.aggregationRule && delete object.rules,
  [JOB](object, authors) {
    const [spec] = placesAt(object, 'spec');
    if (!spec || spec.map.manualSelector === true) return;
    delete spec.map.selector;
    for (const labels of [...placesAt(object, 'metadata.labels'), ...placesInPod(object, 'metadata.labels')]) {
      removeUnwritten(labels, JOB_LABELS, authors);
    }
  },
  Pod(object, authors) {
    const isToken = ({ name }: JsonObject): boolean => TOKEN_VOLUME.test(String(name));
    for (const spec of placesAt(object, 'spec')) {
      removeUnwritten(spec, ['nodeName', 'ephemeralContainers'], authors);
      if (spec.map.serviceAccountName === 'default')
        removeUnwritten(spec, ['serviceAccountName', 'serviceAccount'], authors);
      if (mapsAt(spec.map, 'tolerations').every(({ tolerationSeconds }) => tolerationSeconds === 300)) {
        removeUnwritten(spec, ['tolerations'], authors);
      }
      removeItems(spec.map, 'volumes', isToken);
      for (const container of [...mapsAt(spec.map, 'containers'), ...mapsAt(spec.map, 'initContainers')]) {
        removeItems(container, 'volumeMounts', isToken);
      }
    }
  },
};

/** A copy without status, and without what the server, a default or a controller set. */
export function writtenPart(live: KubeObject, crd?: KubeObject): KubeObject {
  const authors = new Authors(live);
  const { apiVersion, kind, metadata, status: _status, ...content } = structuredClone(live);
  const { name, generateName, namespace, labels, annotations } = metadata;
  const finalizers = metadata.finalizers?.filter((item, index) =>
    authors.wrote(['metadata', 'finalizers', { index, item }]),
  );
  const object: KubeObject = {
    apiVersion,
    kind,
    metadata: { name, generateName, namespace, labels, annotations, finalizers },
    ...content,
  };

  ASSIGNED[groupKind(object)]?.(object, authors);
  removeInjected(object, authors);
  for (const { map, path } of placesAt(object, 'spec')) {
    const isDefault = map.replicas === 1 && object.apiVersion === 'apps/v1';
    if (isDefault && authors.wasNotApplied([...path, 'replicas'])) delete map.replicas;
  }
  removeDefaults(object, crd);
  for (const { map } of [...placesAt(object, 'metadata'), ...placesInPod(object, 'metadata')]) removeEmpty(map);
  for (const { map } of placesAt(object, 'spec.jobTemplate')) removeEmpty(map, ['metadata']);
  for (const { map } of placesInPod(object, '')) removeEmpty(map, ['metadata']);
  return object;
}

/** Controllers keep these up to date, and a stack that wrote them would put stale values back. */
function removeInjected(object: KubeObject, authors: Authors): void {
  const isCaInjected = Object.keys(object.metadata.annotations ?? {}).some((key) => /inject-(apiserver-)?ca/.test(key));
  for (const holder of CA_HOLDERS.flatMap((path) => placesAt(object, path))) {
    if (isCaInjected || authors.isControllers([...holder.path, 'caBundle'])) delete holder.map.caBundle;
  }
  const own = ['metadata.labels', 'metadata.annotations'].flatMap((path) => placesAt(object, path));
  for (const { map } of own) {
    for (const key of Object.keys(map)) if (BOOKKEEPING.includes(key) || VOLUME_BINDING.test(key)) delete map[key];
  }
  for (const { map, path } of [...own, ...placesInPod(object, 'metadata.annotations')]) {
    for (const key of Object.keys(map)) if (authors.isControllers([...path, key])) delete map[key];
  }
}

function removeBinding(object: KubeObject, field: string, authors: Authors): void {
  if (!object.metadata.annotations?.['pv.kubernetes.io/bound-by-controller']) return;
  for (const spec of placesAt(object, 'spec')) removeUnwritten(spec, [field], authors);
}

function removeUnwritten({ map, path }: Place, fields: string[], authors: Authors): void {
  for (const field of fields) if (!authors.wrote([...path, field])) delete map[field];
}

function removeItems(map: JsonObject, field: string, matches: (item: JsonObject) => boolean): void {
  map[field] = mapsAt(map, field).filter((item) => !matches(item));
  removeEmpty(map, [field]);
}

function removeEmpty(map: JsonObject, fields = Object.keys(map)): void {
  const isEmpty = (value: Json | undefined): boolean =>
    value === undefined || ((isJsonObject(value) || Array.isArray(value)) && Object.keys(value).length === 0);
  for (const field of fields) if (isEmpty(map[field])) delete map[field];
}
