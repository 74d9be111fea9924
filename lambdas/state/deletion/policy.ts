// OnDelete, and the annotation that sets it for one object.
import { DELETION_POLICIES, type DeletionPolicy } from '../../contract/common.ts';
import { type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { ON_DELETE_ANNOTATION } from '../names.ts';

/** The object's own policy, else the resource's. A misspelt one on a live object protects rather than deletes. */
export function policyOf(object: KubeObject, resourcePolicy: DeletionPolicy): DeletionPolicy {
  const own = object.metadata.annotations?.[ON_DELETE_ANNOTATION];
  return own === undefined ? resourcePolicy : (namedPolicy(own) ?? 'Retain');
}

export function isMarkedRetain(object: KubeObject): boolean {
  return policyOf(object, 'Delete') === 'Retain';
}

export function checkPolicyAnnotation(object: KubeObject): void {
  const own = object.metadata.annotations?.[ON_DELETE_ANNOTATION];
  if (own === undefined || namedPolicy(own)) return;
  throw new Failure(
    `${labelOf(refOf(object))}: the annotation ${ON_DELETE_ANNOTATION} must be ${DELETION_POLICIES.join(', ')}`,
  );
}

function namedPolicy(text: string): DeletionPolicy | undefined {
  return DELETION_POLICIES.find((policy) => policy.toLowerCase() === String(text).toLowerCase());
}
