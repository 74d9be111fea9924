// The controller that ends a finalizer may be one of the workloads that are being deleted.
import { isWorkload, mayGoBeforeWorkloads } from '../../kube/apply/stages.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { readMany } from '../../kube/client/read-many.ts';
import type { ObjectRef } from '../../kube/object.ts';

/** The control plane ends these by itself. */
const OF_KUBERNETES = /^(orphan|foregroundDeletion|(batch\.)?kubernetes\.io\/.*)$/;

/** By `keyOf`: those among the objects that must be gone before the workloads among them go. */
export async function awaitingControllers(client: KubeClient, refs: ObjectRef[]): Promise<Set<string>> {
  if (refs.length < 2 || !refs.some(isWorkload)) return new Set();
  const live = await readMany(client, refs.filter(mayGoBeforeWorkloads), { metadataOnly: true });
  const waiting = [...live].filter(([, { metadata }]) => metadata.finalizers?.some((one) => !OF_KUBERNETES.test(one)));
  return new Set(waiting.map(([key]) => key));
}
