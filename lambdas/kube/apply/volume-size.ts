// A volume can grow, and never shrinks. So a rollback leaves a volume claim's size, or it would be refused.
import { groupKind, type KubeObject } from '../object.ts';
import { fieldAt, keysOfPointer } from './ignore-fields.ts';

export const VOLUME_SIZE = '/spec/resources/requests/storage';

/** The warning for a volume claim that is larger than written. Undefined for any other object. */
export function resizeWarning(written: KubeObject, live: KubeObject): string | undefined {
  if (groupKind(live) !== 'PersistentVolumeClaim') return undefined;
  const [wanted, size] = [written, live].map((claim) => fieldAt(claim, keysOfPointer(VOLUME_SIZE)));
  if (!(bytesOf(size) > bytesOf(wanted))) return undefined;
  return `it keeps its size of ${size}, since a volume cannot shrink. Write that size in the template`;
}

/** Of a quantity such as `1.5Gi`, `500M` or `1e9`. */
function bytesOf(quantity: unknown): number {
  const [, number, prefix = '', binary] = /^(.*?)(?:([kKMGTPE])(i)?)?$/.exec(String(quantity)) ?? [];
  const power = prefix ? 'KMGTPE'.indexOf(prefix.toUpperCase()) + 1 : 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}
