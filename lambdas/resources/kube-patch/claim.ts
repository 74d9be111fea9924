// Which resource a layer belongs to, and under which physical id.
import type { KubePatchProperties } from '../../contract/kube-patch.ts';
import type { KubeClient } from '../../kube/client.ts';
import { digest } from '../../runtime/digest.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { sameAccess } from '../cluster-access.ts';
import { findRef } from '../named-object.ts';
import type { Claim, Layer } from './layers.ts';

export type PatchStep = Step<KubePatchProperties>;

export function ownerOf({ request }: PatchStep): string {
  return digest([request.StackId, request.LogicalResourceId]);
}

export function claimIn(layers: Layer[], step: PatchStep): Claim | undefined {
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
  return (claimIn(layers, step)?.requestedAt ?? 0) > step.requestedAt;
}

/** False for the Delete of an id that this resource has since exchanged for another on the same object. */
export function isReleasedBy(step: PatchStep, layers: Layer[]): boolean {
  const id = step.request.PhysicalResourceId;
  return !isOvertaken(step, layers) && (!isOurId(id) || claimIn(layers, step)?.physicalId === id);
}

function isOurId(physicalId: string | undefined): boolean {
  return physicalId?.startsWith('/api') ?? false;
}
