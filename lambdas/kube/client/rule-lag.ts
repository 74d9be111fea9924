// For a moment after a CRD, a webhook or a policy has changed, the server goes on judging objects by the old one.
import { setTimeout as sleep } from 'node:timers/promises';
import { CRD, groupKind, groupOf, type ObjectRef } from '../object.ts';
import { hasStatus, isDenial } from './api-failure.ts';

const LAG_MS = 3000;
const PAUSE_MS = 100;
const ADMISSION = 'admissionregistration.k8s.io';
/** Server-side apply reports an unknown field as a 500. */
const REFUSED = [400, 403, 422, 500];

export class RuleLag {
  /** By the API group that a changed CRD defines, or that of admission. */
  readonly #endsAt = new Map<string, number>();

  noteChanged(ref: ObjectRef): void {
    const group = groupKind(ref) === CRD ? ref.name.replace(/^[^.]*\./, '') : groupOf(ref.apiVersion);
    if (groupKind(ref) === CRD || group === ADMISSION) this.#endsAt.set(group, Date.now() + LAG_MS);
  }

  /** Believes a refusal only once what we have changed has had time to take effect. */
  async outlast<T>(ref: ObjectRef, write: () => Promise<T>): Promise<T> {
    for (;;) {
      const sentAt = Date.now();
      try {
        return await write();
      } catch (error) {
        if (!hasStatus(error, ...REFUSED)) throw error;
        if (sentAt >= (this.#endsAt.get(isDenial(error) ? ADMISSION : groupOf(ref.apiVersion)) ?? 0)) throw error;
      }
      await sleep(PAUSE_MS);
    }
  }
}
