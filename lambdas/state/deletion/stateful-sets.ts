// A StatefulSet's volume claims. Its controller makes them, and may have been told to delete them with the set.
import { hasStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { numberAt, textAt, valueAt } from '../../kube/fields.ts';
import { type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { claimsUsedBy, claimTemplatesOf } from '../../kube/uses.ts';
import { NotYet } from '../../runtime/clock.ts';
import { ownershipOf } from '../claims.ts';

export const STATEFUL_SET = 'StatefulSet.apps';
const RETENTION = 'spec.persistentVolumeClaimRetentionPolicy';

/** The metadata of a namespace's volume claims, read once for all of its workloads. */
export class VolumeClaims {
  readonly #byName: Map<string | undefined, KubeObject>;
  /** By the name without the pod's number. */
  readonly #byStem: Map<string | undefined, KubeObject[]>;

  constructor(claims: KubeObject[]) {
    this.#byName = new Map(claims.map((claim) => [claim.metadata.name, claim]));
    this.#byStem = Map.groupBy(claims, ({ metadata }) => /^(.*)-\d+$/.exec(metadata.name ?? '')?.[1]);
  }

  static async in(client: KubeClient, namespace: string | undefined): Promise<VolumeClaims> {
    const type = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace };
    const keep = ({ metadata }: KubeObject): boolean => !metadata.deletionTimestamp;
    return new VolumeClaims(await client.list(type, { metadataOnly: true, keep }));
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  /** `set` is the whole object, here and below. */
  madeFrom(set: KubeObject, templates = claimTemplatesOf(set)): KubeObject[] {
    return templates.flatMap((one) => this.#byStem.get(`${textAt(one, 'metadata.name')}-${set.metadata.name}`) ?? []);
  }

  usedBy(workload: KubeObject): KubeObject[] {
    return [...this.madeFrom(workload), ...claimsUsedBy(workload).flatMap((name) => this.#byName.get(name) ?? [])];
  }
}

export function deletesItsVolumeClaims(set: KubeObject): boolean {
  return textAt(set, `${RETENTION}.whenDeleted`) === 'Delete';
}

/** Whether the controller made the volume claim for this very set, rather than finding it there. */
export function wasMadeFor(set: KubeObject, claim: KubeObject): boolean {
  const { creationTimestamp = '', managedFields = [] } = claim.metadata;
  const isControllers = managedFields.some(
    ({ manager, fieldsV1 }) => manager === 'kube-controller-manager' && valueAt(fieldsV1, 'f:spec.f:accessModes'),
  );
  return isControllers && creationTimestamp >= (set.metadata.creationTimestamp ?? '') && !ownershipOf(claim);
}

/** Makes these volume claims outlive the set. Gives the set as it is afterwards. */
export async function detachVolumeClaims(
  client: KubeClient,
  set: KubeObject,
  claims: KubeObject[],
): Promise<KubeObject> {
  const mayDelete = deletesItsVolumeClaims(set) || textAt(set, `${RETENTION}.whenScaled`) === 'Delete';
  if (!claims.some(({ metadata }) => mayDelete || metadata.ownerReferences?.length)) return set;
  const ref = refOf(set);
  let current = set;
  if (mayDelete) {
    const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' } };
    current = await client.patch(ref, 'merge', { metadata: { resourceVersion: set.metadata.resourceVersion }, spec });
  }
  // Until the controller has seen that, it would put its owner references back.
  await client.scope.clock.until(async () => {
    if (numberAt(current, 'status.observedGeneration') >= (current.metadata.generation ?? 0)) return true;
    const latest = await client.get(ref);
    if (!latest || latest.metadata.uid !== set.metadata.uid) return true;
    current = latest;
    return new NotYet(`${labelOf(ref)} cannot be deleted yet: its controller has not let go of its volume claims`);
  });
  for (const claim of claims) await removeOwners(client, claim, set);
  return current;
}

/** A volume claim is owned by the set, or by a pod that is being scaled away. */
async function removeOwners(client: KubeClient, claim: KubeObject, set: KubeObject): Promise<void> {
  for (;;) {
    const { resourceVersion, ownerReferences: all = [] } =
      (await client.get(refOf(claim), { metadataOnly: true }))?.metadata ?? {};
    const ownerReferences = all.filter(({ uid, kind }) => uid !== set.metadata.uid && kind !== 'Pod');
    if (ownerReferences.length === all.length) return;
    await client.patch(refOf(claim), 'merge', { metadata: { resourceVersion, ownerReferences } }).catch((error) => {
      if (!hasStatus(error, 404, 409)) throw error;
      client.scope.clock.pauseIfDue(`keeping ${labelOf(refOf(claim))}, which keeps changing`);
    });
  }
}
