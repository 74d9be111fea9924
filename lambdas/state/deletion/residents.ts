// Whether an object in a namespace is somebody's, or only something that Kubernetes or a controller made by itself. Pure.
import { groupKind, isBuiltIn, type KubeObject } from '../../kube/object.ts';
import { ownershipOf } from '../claims.ts';
import { JOURNAL_LABEL, LEDGER_PREFIX, QUEUE_PREFIX, STACK_LABEL } from '../names.ts';

/** Kubernetes, or a service mesh, puts these into every namespace. */
const IN_EVERY_NAMESPACE = [
  'ServiceAccount/default',
  'ConfigMap/kube-root-ca.crt',
  'ConfigMap/istio-ca-root-cert',
  'ConfigMap/istio-ca-crl',
];
/** What controllers write about other things, and write again when it is gone. */
const TRACES = ['Endpoints', 'Lease.coordination.k8s.io'];
/** Labels and annotations by which a controller that sets no owner reference signs what it made. */
const CONTROLLERS_MARKS = [
  'control-plane.alpha.kubernetes.io/leader',
  'kubernetes.io/service-account.uid',
  'cert-manager.io/certificate-name',
  'generate.kyverno.io/policy-name',
  'reflector.v1.k8s.emberstack.com/auto-reflects',
  'replicator.v1.mittwald.de/replicated-at',
  'hnc.x-k8s.io/inherited-from',
];

/** Whose the object is, such as `a Helm release`. Undefined if nobody would miss it. */
export function describeResident(object: KubeObject, isNamespaced: (kind: string) => boolean): string | undefined {
  const { labels = {}, annotations = {}, ownerReferences = [], deletionTimestamp } = object.metadata;
  const kind = groupKind(object);
  // A custom object's controller may still need the namespace to finish deleting it.
  if (deletionTimestamp && isBuiltIn(object)) return undefined;
  // An owner in the namespace is judged itself. Controllers copy annotations, so a claim here would prove nothing.
  const isDependent = ownerReferences.every((owner) => owner.controller || isNamespaced(groupKind(owner)));
  if (ownerReferences.length > 0 && isDependent) return undefined;

  if (ownershipOf(object) || (kind === 'ConfigMap' && labels[STACK_LABEL])) return "another resource's object";
  if (['Secret', 'ConfigMap'].includes(kind) && labels.owner === 'helm') return 'a Helm release';
  if (isInEveryNamespace(object) || TRACES.includes(kind) || isPassing(object)) return undefined;
  if (CONTROLLERS_MARKS.some((key) => key in labels || key in annotations)) return undefined;
  return isMadeByKubernetes(object) ? undefined : "someone else's object";
}

/** An inventory, a ledger or a record of Helm's. It goes with what it describes. */
export function isBookkeeping(object: KubeObject): boolean {
  const { name = '', labels = {} } = object.metadata;
  if (groupKind(object) === 'ConfigMap') return STACK_LABEL in labels;
  return groupKind(object) === 'Secret' && (labels.owner === 'helm' || name.startsWith(LEDGER_PREFIX));
}

/** A page of a journal, or the queue of a deployment. Neither is of use once its namespace is to go. */
export function isPassing(object: KubeObject): boolean {
  const { name = '', labels = {} } = object.metadata;
  if (groupKind(object) === 'ConfigMap') return name.startsWith(QUEUE_PREFIX);
  return groupKind(object) === 'Secret' && JOURNAL_LABEL in labels;
}

export function isInEveryNamespace(object: KubeObject): boolean {
  return IN_EVERY_NAMESPACE.includes(`${groupKind(object)}/${object.metadata.name}`);
}

function isMadeByKubernetes({ metadata: { managedFields = [] } }: KubeObject): boolean {
  return managedFields.length > 0 && managedFields.every(({ manager }) => manager === 'kube-controller-manager');
}
