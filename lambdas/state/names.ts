// Every name, label and annotation that we store in a cluster. Released versions wrote these, so none may change.
import { stackName } from '../contract/request.ts';
import type { ObjectRef } from '../kube/object.ts';
import { digest } from '../runtime/digest.ts';

/** One resource of one stack: the stack's id, and the logical id. */
export type ResourceId = { stack: string; resource: string };

/** On inventories, so that a resource can find those of its siblings. */
export const STACK_LABEL = 'cfn-kube.io/stack';
/** On a manifest's objects, for people: no decision rests on it. */
export const STACK_NAME_LABEL = 'cfn-kube.io/stack-name';
/** On a page of a journal: the journal's token. */
export const JOURNAL_LABEL = 'cfn-kube.io/journal';
/** On a backup of 0.2.0 or earlier: the resource that saved it. */
export const BACKUP_LABEL = 'cfn-kube.io/set-aside-by';

export const CLAIMS_ANNOTATION = 'cfn-kube.io/claims';
export const ON_DELETE_ANNOTATION = 'cfn-kube.io/on-delete';
export const TOMBSTONE_ANNOTATION = 'cfn-kube.io/tombstone';
/** On a patch record, and on a page of a journal: the object that it is about. */
export const PATCHED_ANNOTATION = 'cfn-kube.io/patched';
export const SAVED_ANNOTATION = 'cfn-kube.io/saved';
/** On `aws-auth`: whose each mapping is. */
export const USERS_ANNOTATION = 'cfn-kube.io/users';
/** On a namespace that was made for releases. It changes whenever a release is installed there. */
export const ENTERED_ANNOTATION = 'cfn-kube.io/entered';
/** On the Event about a kept object: why it was kept. */
export const KEPT_BECAUSE_ANNOTATION = 'cfn-kube.io/kept-because';
/** On that Event: the stack's id and the logical id. A StatefulSet's volume claim has no mark that would say so. */
export const KEPT_BY_ANNOTATION = 'cfn-kube.io/kept-by';

export const KEPT_EVENT = { reason: 'Kept', generateName: 'cfn-kube-kept-' };
export const QUEUE_PREFIX = 'cfn-kube-commit-';
export const LEDGER_PREFIX = 'cfn-kube.release.';
export const SECRET_TYPES = {
  page: 'cfn-kube.io/undo',
  ledger: 'cfn-kube.io/release',
  patchRecord: 'cfn-kube.io/patch.v1',
};

export const AWS_AUTH = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'kube-system', name: 'aws-auth' };

export function resourceIdOf(request: { StackId: string; LogicalResourceId: string }): ResourceId {
  return { stack: request.StackId, resource: request.LogicalResourceId };
}

/** The value of `STACK_LABEL`. */
export function stackKey(stack: string): string {
  return digest(stack);
}

/** The value of `STACK_NAME_LABEL`. A stack's name may have 128 characters and end in a hyphen, and a label may not. */
export function stackNameLabel(stack: string): string {
  const name = stackName(stack);
  if (/^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i.test(name)) return name;
  return `${
    name
      .replace(/[^\w.-]/g, '-')
      .replace(/^[_.-]*/, '')
      .slice(0, 54) || 'stack'
  }-${digest(name, 8)}`;
}

/** Stands for a resource in `BACKUP_LABEL` and in a patch record. */
export function resourceKey({ stack, resource }: ResourceId): string {
  return digest([stack, resource]);
}

/** Stands for a request, and for the generation that the request makes. */
export function requestToken(requestId: string): string {
  return digest(requestId, 12);
}

export function inventoryName({ stack, resource }: ResourceId): string {
  return `cfn-kube-${digest([stack, resource], 24)}`;
}

export function inventoryRef(namespace: string, id: ResourceId): ObjectRef {
  return { apiVersion: 'v1', kind: 'ConfigMap', namespace, name: inventoryName(id) };
}

export function ledgerRef({ name, namespace }: { name: string; namespace: string }): ObjectRef {
  return secretRef(namespace, LEDGER_PREFIX + name);
}

/** `path` is the patched object's API path in any version, with or without a physical id's suffix. */
export function patchRecordRef(namespace: string, path: string): ObjectRef {
  const unversioned = path.replace(/^(\/apis\/[^/]+)\/[^/]+/, '$1').replace(/#.*/, '');
  return secretRef(namespace, `cfn-kube-patch-${digest(unversioned)}`);
}

/** `key` is the object's `keyOf`. Beside its object, a page's content gets no new readers. */
export function pageRef(journal: string, key: string, stateNamespace: string): ObjectRef {
  return secretRef(key.split('/')[1] || stateNamespace, `cfn-kube-undo-${digest([journal, key], 24)}`);
}

export function secretRef(namespace: string | undefined, name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name };
}
