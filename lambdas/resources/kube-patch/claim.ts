// Which resource a layer belongs to, and under which physical id.
import type { KubePatchProperties } from '../../contract/kube-patch.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { digest } from '../../runtime/digest.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { InventoryStore } from '../../state/inventory-store.ts';
import { sameAccess } from '../cluster-access.ts';
import { findRef } from '../named-object.ts';
import type { Claim, Layer } from './layers.ts';

const REMEMBERED_REQUESTS = 10;

export type PatchStep = Step<KubePatchProperties>;

export function ownerOf({ request }: PatchStep): string {
  return digest([request.StackId, request.LogicalResourceId]);
}

function claimIn(layers: Layer[], step: PatchStep): Claim | undefined {
  const owner = ownerOf(step);
  return layers.find(({ claims }) => owner in claims)?.claims[owner];
}

/** The id under which this target is patched already; else its path, with a suffix if that was another cluster's id. */
export function physicalIdOf(step: PatchStep, path: string, layers: Layer[]): string {
  const { request, properties, oldProperties } = step;
  const known = claimIn(layers, step)?.physicalId;
  const oldId = request.PhysicalResourceId;
  if (known || !oldId || oldId.split('#')[0] !== path) return known ?? path;
  return oldProperties && !sameAccess(oldProperties, properties) ? `${path}#${digest(request.RequestId, 8)}` : oldId;
}

/** The path of the object that a Delete is about. After a cancelled Create, CloudFormation makes up an id. */
export async function pathToRestore(
  { request, properties }: PatchStep,
  client: KubeClient,
): Promise<string | undefined> {
  if (isOurId(request.PhysicalResourceId)) return request.PhysicalResourceId;
  const ref = properties.Name ? await findRef(client, properties) : undefined;
  // A name that makes no path was never patched.
  return ref && client.pathOf(ref).catch(orElse(undefined));
}

/** Whether this is a late event: a newer one has been carried out already. */
export function isOvertaken(step: PatchStep, layers: Layer[]): boolean {
  const { requestedAt = 0, requests = [] } = claimIn(layers, step) ?? {};
  return requestedAt > step.requestedAt || requests.slice(0, -1).includes(step.request.RequestId);
}

export function claimFor(step: PatchStep, physicalId: string, layers: Layer[]): Claim {
  const requests = new Set([...(claimIn(layers, step)?.requests ?? []), step.request.RequestId]);
  return { physicalId, requestedAt: step.requestedAt, requests: [...requests].slice(-REMEMBERED_REQUESTS) };
}

/** Whether the resource was deleted after this request was made. */
export async function isBuried(step: PatchStep, client: KubeClient): Promise<boolean> {
  const { deletedAt = 0, requests = [] } = (await tombstones(step, client).readTombstone()) ?? {};
  return step.requestedAt < deletedAt || requests.includes(step.request.RequestId);
}

/** Shuts out a Create that is late or still running. A repeated Delete leaves the first one's mark. */
export async function bury(step: PatchStep, client: KubeClient, layers: Layer[]): Promise<void> {
  const claim = claimIn(layers, step);
  if (claim ? !isReleasedBy(step, layers) : isOurId(step.request.PhysicalResourceId)) return;
  const tombstone = { deletedAt: step.requestedAt, requests: claim?.requests ?? [] };
  await tombstones(step, client).writeTombstone(tombstone, step.request.LogicalResourceId);
}

/** False for the Delete of an id that this resource has since exchanged for another on the same object. */
export function isReleasedBy(step: PatchStep, layers: Layer[]): boolean {
  const id = step.request.PhysicalResourceId;
  return !isOvertaken(step, layers) && (!isOurId(id) || claimIn(layers, step)?.physicalId === id);
}

function isOurId(physicalId: string | undefined): boolean {
  return physicalId?.startsWith('/api') ?? false;
}

function tombstones({ request, properties }: PatchStep, client: KubeClient): InventoryStore {
  return new InventoryStore(client, properties.StateNamespace, request.StackId, request.LogicalResourceId);
}
