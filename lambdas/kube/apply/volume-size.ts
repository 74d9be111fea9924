// A volume can grow, and never shrinks. So a rollback leaves a volume claim's size, or it would be refused. Pure.
import type { Json } from '../../contract/json.ts';
import { keysOfPointer, textAt, valueAt, withField } from '../fields.ts';
import { groupKind, type KubeObject } from '../object.ts';
import { claimTemplatesOf } from '../uses.ts';

export const VOLUME_SIZE = '/spec/resources/requests/storage';
const SIZE = keysOfPointer(VOLUME_SIZE);

/** The warning for a volume claim that is larger than written. Undefined for any other object. */
export function resizeWarning(written: KubeObject, live: KubeObject): string | undefined {
  if (groupKind(live) !== 'PersistentVolumeClaim') return undefined;
  const [wanted, size] = [written, live].map(sizeOf);
  if (!(bytesOf(size) > bytesOf(wanted))) return undefined;
  return `it keeps its size of ${size}, since a volume cannot shrink. Write that size in the template`;
}

/** One of a StatefulSet's volumeClaimTemplates whose size changes. */
interface Resize {
  template: Json;
  from: Json;
  to: Json;
}

/** `set` with the volume sizes of `other`. For any other kind, or with the same sizes, it is `set` itself. */
export function withSizesOf(other: KubeObject, set: KubeObject): KubeObject {
  const sizes = new Map(resizesIn(set, other).map(({ template, from }) => [template, from]));
  if (sizes.size === 0) return set;
  const templates = claimTemplatesOf(set).map((one) => (sizes.has(one) ? withField(one, SIZE, sizes.get(one)) : one));
  return withField(set, ['spec', 'volumeClaimTemplates'], templates as Json) as KubeObject;
}

export function resizesIn(wanted: KubeObject, live: KubeObject): Resize[] {
  if (groupKind(live) !== 'StatefulSet.apps') return [];
  const sizes = new Map(claimTemplatesOf(live).map((one) => [textAt(one, 'metadata.name'), sizeOf(one)]));
  return claimTemplatesOf(wanted).flatMap((template) => {
    const [from = null, to] = [sizes.get(textAt(template, 'metadata.name')), sizeOf(template)];
    // What is no quantity is for the server to refuse.
    return Math.abs(bytesOf(to) - bytesOf(from)) >= 1 ? [{ template, from, to }] : [];
  });
}

export function isResized(wanted: KubeObject, live: KubeObject): boolean {
  return resizesIn(wanted, live).length > 0;
}

/** Of a volume claim, or a template for one. */
export function sizeOf(claim: Json): Json {
  return valueAt(claim, SIZE) ?? null;
}

/** Of a quantity such as `1.5Gi`, `500M` or `1e9`. */
export function bytesOf(quantity: unknown): number {
  const [, number, prefix = '', binary] = /^(.*?)(?:([kKMGTPE])(i)?)?$/.exec(String(quantity)) ?? [];
  const power = prefix ? 'KMGTPE'.indexOf(prefix.toUpperCase()) + 1 : 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}
