import { valueAt } from './fields.ts';
import { groupKind, JOB, type KubeObject } from './object.ts';

/** Whether it is a Job that Kubernetes deletes once it has ended. A null is no setting. */
export function deletesItself(object: KubeObject): boolean {
  return groupKind(object) === JOB && (valueAt(object, 'spec.ttlSecondsAfterFinished') ?? null) !== null;
}
