// The `Name` and `Namespace` of the types that point at an object which they do not own.
import type { KubeClient } from '../kube/client/client.ts';
import type { ObjectRef } from '../kube/object.ts';
import { TransientFailure } from '../runtime/errors.ts';

/** How long something that another resource is just making may take to show up. */
export const ARRIVAL_PATIENCE_MS = 20_000;

interface Named {
  /** `kind/name` or `kind name`. A kind alone, or with a selector, gives a ref with an empty name. */
  Name: string;
  Namespace?: string;
}

/** Undefined when the cluster has no such kind. */
export async function findRef(client: KubeClient, { Name, Namespace }: Named): Promise<ObjectRef | undefined> {
  const [kindName = '', name = ''] = Name.replace(/\s+-.*/, '').split(/[/\s]+/);
  const type = await client.discovery.byName(kindName);
  if (!type) return undefined;
  const namespace = type.namespaced ? (Namespace ?? client.connection.namespace) : undefined;
  return { apiVersion: type.apiVersion, kind: type.kind, namespace, name };
}

export async function requireRef(
  client: KubeClient,
  named: Named,
  patienceMs = ARRIVAL_PATIENCE_MS,
): Promise<ObjectRef> {
  const ref = await findRef(client, named);
  if (ref) return ref;
  throw new TransientFailure(`${named.Name}: the cluster has no such kind. Check Name, or install its CRD first`, {
    patienceMs,
  });
}
