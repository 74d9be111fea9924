import type { Metadata } from '../../../lambdas/kube/object.ts';
import { type AdminApi, StatusError } from '../kube-api.ts';

const RETRY_MS = 500;

/** Returns the time at which to look again, if time alone will change the object. */
export type Reconcile<T> = (kube: AdminApi, object: T) => Promise<number | undefined>;

/** Reconciles each object under `path` as it changes, one call at a time for each. */
export function control<T extends { metadata: Metadata }>(
  kube: AdminApi,
  path: string,
  reconcile: Reconcile<T>,
  signal?: AbortSignal,
): void {
  const busy = new Set<string>();
  const changed = new Map<string, T>();
  const timers = new Map<string, NodeJS.Timeout>();

  const work = async (uid: string): Promise<void> => {
    const object = changed.get(uid);
    if (!object || busy.has(uid)) return;
    changed.delete(uid);
    busy.add(uid);
    const againAt = await reconcile(kube, object).catch((error: Error) =>
      // The watch reports what happened to an object that is gone or has changed.
      (error instanceof StatusError && [404, 409, 422].includes(error.status)) || kube.isClosed
        ? undefined
        : Date.now() + RETRY_MS,
    );
    busy.delete(uid);
    if (changed.has(uid)) return work(uid);
    if (againAt) timers.set(uid, setTimeout(() => note('MODIFIED', object), againAt - Date.now()).unref());
  };
  const note = (type: string, object: T): void => {
    const uid = object.metadata.uid ?? '';
    clearTimeout(timers.get(uid));
    timers.delete(uid);
    if (type === 'DELETED') changed.delete(uid);
    else changed.set(uid, object);
    void work(uid);
  };
  kube.watch(path, note, signal);
}
