// For a moment after a CRD has changed, the server goes on judging its objects by the old schema.
import { setTimeout as sleep } from 'node:timers/promises';
import { textAt } from '../fields.ts';
import { CRD, groupKind, groupOf, type KubeObject, type ObjectRef } from '../object.ts';
import { hasStatus } from './api-failure.ts';

const LAG_MS = 3000;
const PAUSE_MS = 100;
/** Server-side apply reports an unknown field as a 500. */
const INVALID = [400, 422, 500];

export class SchemaLag {
  /** By API group. */
  readonly #endsAt = new Map<string, number>();

  noteWritten(stored: KubeObject): void {
    // A new CRD has no old schema.
    if (groupKind(stored) === CRD && stored.metadata.generation !== 1)
      this.#endsAt.set(textAt(stored, 'spec.group'), Date.now() + LAG_MS);
  }

  /** Believes that the object is invalid only once its CRD has had time to take effect. */
  async outlast(ref: ObjectRef, write: () => Promise<KubeObject>): Promise<KubeObject> {
    for (;;) {
      const isEarly = Date.now() < (this.#endsAt.get(groupOf(ref.apiVersion)) ?? 0);
      try {
        return await write();
      } catch (error) {
        if (!isEarly || !hasStatus(error, ...INVALID)) throw error;
      }
      await sleep(PAUSE_MS);
    }
  }
}
