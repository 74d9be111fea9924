// What the cluster holds of one history.
import { canonicalJson } from '../../../lambdas/contract/json.ts';

const COLLECTIONS = [
  ['/api/v1', 'configmaps'],
  ['/api/v1', 'secrets'],
  ['/api/v1', 'services'],
  ['/api/v1', 'persistentvolumeclaims'],
  ['/apis/apps/v1', 'statefulsets'],
  ['/apis/batch/v1', 'jobs'],
];

export const holdsData = ({ kind }) => kind === 'PersistentVolumeClaim';
export const isHook = ({ metadata }) => 'helm.sh/hook' in (metadata.annotations ?? {});
export const isJournal = ({ metadata }) => 'cfn-kube.io/journal' in (metadata.labels ?? {});
export const labelOf = ({ kind, metadata }) => [kind, metadata.namespace, metadata.name].filter(Boolean).join('/');

/** A thing has its value as a label. A Secret's password comes from a secret store, and must agree. */
export function valueIn({ metadata: { labels }, data }) {
  const password = data?.password && atob(data.password);
  return password && password !== labels.value ? `${labels.value} with the password ${password}` : labels.value;
}

/** All that a user would call the object's content: not our marks, nor Kubernetes' notes of its own progress. */
export function contentOf({ metadata, status: _status, spec: { volumeName: _bound, ...spec } = {}, ...content }) {
  const written = (map = {}, pattern) => Object.entries(map).filter(([key]) => !pattern.test(key));
  const labels = written(metadata.labels, /^cfn-kube\.io\//);
  const annotations = written(metadata.annotations, /^cfn-kube\.io\/|kubernetes\.io\//);
  return canonicalJson({ ...content, spec, labels, annotations });
}

/** By name, all that has a value and is not being deleted. A CRD has the namespace in its group. */
export async function readThings(h, namespace) {
  const paths = COLLECTIONS.map(([api, plural]) => `${api}/namespaces/${namespace}/${plural}?labelSelector=value`);
  const crds = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions?labelSelector=history%3D${namespace}`;
  const lists = await Promise.all([...paths, crds].map(h.get));
  const objects = lists.flatMap(({ kind, items }) => items.map((item) => ({ ...item, kind: kind.slice(0, -4) })));
  const living = objects.filter(({ metadata }) => !metadata.deletionTimestamp);
  return new Map(living.map((object) => [object.metadata.name.split('.')[0], object]));
}

/** The names of what the provider and Helm keep in the namespace. */
export async function bookkeepingOf(h, namespace) {
  const list = async (plural) => (await h.get(`/api/v1/namespaces/${namespace}/${plural}?labelSelector=!value`)).items;
  const [configMaps, secrets] = await Promise.all(['configmaps', 'secrets'].map(list));
  const names = (objects) => objects.map(({ metadata }) => metadata.labels?.name ?? metadata.name);
  const isQueue = ({ metadata }) => metadata.name.startsWith('cfn-kube-commit-');
  return {
    inventories: names(configMaps.filter((map) => map.metadata.labels?.['cfn-kube.io/stack'] && !isQueue(map))),
    queues: names(configMaps.filter(isQueue)),
    journals: names(secrets.filter(isJournal)),
    releases: [...new Set(names(secrets.filter((secret) => !isJournal(secret))))].sort(),
  };
}

/** Sees every Job of the namespace, however briefly it lives. */
export function watchJobs(h, namespace, signal) {
  const seen = new Map();
  h.kube.watch(`/apis/batch/v1/namespaces/${namespace}/jobs`, (_type, job) => seen.set(job.metadata.uid, job), signal);
  const workOf = ({ metadata, spec }) => `${metadata.name} ${spec.template.spec.containers[0].image}`;
  return {
    /** A later Job that does the work of this one, if this one had succeeded. */
    rerunOf(job, successor) {
      if (job.kind !== 'Job' || !job.status.succeeded) return undefined;
      const all = [...seen.values(), successor ?? job];
      const later = all.slice(all.findIndex(({ metadata }) => metadata.uid === job.metadata.uid) + 1);
      return later.find((other) => other.metadata.uid !== job.metadata.uid && workOf(other) === workOf(job));
    },
  };
}
