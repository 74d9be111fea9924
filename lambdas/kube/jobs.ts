import { valueAt } from './fields.ts';
import { groupKind, JOB, type KubeObject } from './object.ts';

export function deletesItself(object: KubeObject): boolean {
  return groupKind(object) === JOB && (valueAt(object, 'spec.ttlSecondsAfterFinished') ?? null) !== null;
}
