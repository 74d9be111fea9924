// Which objects a stack should not take, and why.

import { stackName } from '../../../lambdas/contract/request.ts';
import { HOOK_ANNOTATION, MANAGED_BY_LABEL, releaseOf } from '../../../lambdas/helm/marks.ts';
import { LAST_APPLIED } from '../../../lambdas/kube/apply/managed-fields.ts';
import { mapsAt, textAt, valueAt } from '../../../lambdas/kube/fields.ts';
import { groupKind, JOB, type KubeObject, keyOf, refOf } from '../../../lambdas/kube/object.ts';
import { deletesItself } from '../../../lambdas/kube/self-deleting.ts';
import { type Ownership, ownershipOf } from '../../../lambdas/state/claims.ts';
import { AWS_AUTH } from '../../../lambdas/state/names.ts';

export interface Omission {
  /** Follows the names of the objects. */
  reason: string;
  /** Nobody would miss it in a template, so it is counted and not named. */
  isRoutine?: boolean;
  /** Taking it could not work, so it stays out even when the user names it. */
  isFinal?: boolean;
}

const BY_CLUSTER: Omission = { reason: 'made by the cluster or a controller', isRoutine: true };

/** Kinds that record what happens, and say nothing of what should run. */
export const RECORD_KINDS = [
  'Event',
  'Event.events.k8s.io',
  'Node',
  'Lease.coordination.k8s.io',
  'ControllerRevision.apps',
  'CSIStorageCapacity.storage.k8s.io',
];
const PUBLISHED = ['kube-root-ca.crt', 'istio-ca-root-cert', 'istio-ca-crl', 'openshift-service-ca.crt'];
const CONTROLLER_MARK =
  /^(control-plane\.alpha\.kubernetes\.io\/leader|endpoints\.kubernetes\.io\/|kubernetes\.io\/(bootstrapping|service-account\.uid)|pv\.kubernetes\.io\/provisioned-by|controller\.cert-manager\.io\/fao|(ingress|service)\.k8s\.aws\/stack)/;
const CONTROLLER_NAME = /^kube-(controller-manager|apiserver)$|(operator|controller)(\.k8s\.io)?$/;

/** The labels and annotations with which other tools mark what they deploy. */
const DEPLOYERS: [mark: RegExp, tool: string][] = [
  [/^argocd\.argoproj\.io\/(tracking-id|instance)$/, 'Argo CD'],
  [/^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/, 'Flux'],
  [/^eks\.amazonaws\.com\/component$/, 'EKS'],
  [/^aws\.cdk\.eks\/prune-/, "a CDK stack's kubectl handler"],
];

/** `neighbours` are the Services and StatefulSets that it may belong to. */
export function omissionOf(object: KubeObject, neighbours: KubeObject[]): Omission | undefined {
  const { ownerReferences = [], deletionTimestamp, labels = {}, annotations = {} } = object.metadata;
  const kind = groupKind(object);
  if (ownerReferences.length > 0 || RECORD_KINDS.includes(kind)) return { ...BY_CLUSTER, isFinal: true };
  if (labels.owner === 'helm' || labels[MANAGED_BY_LABEL] === 'cfn-kube') {
    return { reason: 'records of Helm or cfn-kube', isRoutine: true, isFinal: true };
  }
  if (deletionTimestamp) return { reason: 'it is being deleted', isFinal: true };
  const owned = ownedByStack(ownershipOf(object)) ?? managedByTool(object);
  if (owned) return owned;

  const release = releaseOf(object);
  if (release) return { reason: `it belongs to the Helm release ${release.namespace}/${release.name}` };
  // `helm template | kubectl apply` leaves the annotation on ordinary objects.
  if (annotations[HOOK_ANNOTATION] && !annotations[LAST_APPLIED]) return { reason: 'it is a hook of a Helm release' };
  if (isMadeByCluster(object, neighbours)) return BY_CLUSTER;
  if (kind === 'Secret') {
    return {
      reason:
        "a Secret's content is never written out. It stays in the cluster as it is. For the stack to own it, store " +
        'each value in Secrets Manager, and add the Secret with {{resolve:secretsmanager:NAME}} under stringData',
      isFinal: true,
    };
  }
  if (keyOf(refOf(object)) === keyOf(AWS_AUTH)) {
    return { reason: 'EKS writes to it too. Add entries with the Users property' };
  }
  if (isTransient(object)) return { reason: 'it has failed, has ended or deletes itself' };
  return undefined;
}

export function ownedByStack(ownership: Ownership | undefined): Omission | undefined {
  const claim = ownership?.claims[0];
  return claim && { reason: `${claim.resource} of stack ${stackName(claim.stack)} owns it`, isFinal: true };
}

/** A stack and that tool would undo each other's changes. */
export function managedByTool(object: KubeObject): Omission | undefined {
  const tool = DEPLOYERS.find(([mark]) => marksOf(object).some((key) => mark.test(key)))?.[1];
  return tool ? { reason: `${tool} manages it` } : undefined;
}

/** Not every controller sets an owner reference. */
function isMadeByCluster(object: KubeObject, neighbours: KubeObject[]): boolean {
  const { name = '', namespace, labels = {}, managedFields = [] } = object.metadata;
  const managers = managedFields.flatMap(({ manager = '', subresource }) => (subresource ? [] : manager));
  const managedBy = Object.entries(labels).filter(([key]) => key.endsWith('kubernetes.io/managed-by'));
  const isApplied = marksOf(object).includes(LAST_APPLIED) || managers.some((manager) => manager.startsWith('kubectl'));
  if (!isApplied && managedBy.some(([, value]) => CONTROLLER_NAME.test(value))) return true;
  if (managers.length > 0 && managers.every((manager) => CONTROLLER_NAME.test(manager))) return true;
  if (marksOf(object).some((key) => CONTROLLER_MARK.test(key))) return true;

  const beside = (kind: string): KubeObject[] =>
    neighbours.filter((other) => other.kind === kind && other.metadata.namespace === namespace);
  const isApiServer = name === 'kubernetes' && namespace === 'default';
  switch (groupKind(object)) {
    case 'ConfigMap':
      return PUBLISHED.includes(name);
    case 'ServiceAccount':
      return name === 'default' && !isCustomised(object);
    case 'Service':
    case 'EndpointSlice.discovery.k8s.io':
      return isApiServer;
    case 'Endpoints':
      return (
        isApiServer || beside('Service').some((one) => one.metadata.name === name && valueAt(one, 'spec.selector'))
      );
    case 'PersistentVolumeClaim':
      return beside('StatefulSet').some((set) => claimPrefixesOf(set).includes(name.replace(/\d+$/, '')));
    default:
      return false;
  }
}

function isCustomised(account: KubeObject): boolean {
  return marksOf(account).length > 0 || 'imagePullSecrets' in account || 'automountServiceAccountToken' in account;
}

function claimPrefixesOf(set: KubeObject): string[] {
  return mapsAt(set, 'spec.volumeClaimTemplates').map(
    (template) => `${textAt(template, 'metadata.name')}-${set.metadata.name}-`,
  );
}

/** Adoption would fail on a Job that has failed, and on one that is gone by then. */
function isTransient(object: KubeObject): boolean {
  if (groupKind(object) === 'Pod') return ['Succeeded', 'Failed'].includes(textAt(object, 'status.phase'));
  const hasFailed = mapsAt(object, 'status.conditions').some(
    ({ type, status }) => type === 'Failed' && status === 'True',
  );
  return (groupKind(object) === JOB && hasFailed) || deletesItself(object);
}

function marksOf({ metadata }: KubeObject): string[] {
  return Object.keys({ ...metadata.labels, ...metadata.annotations });
}
