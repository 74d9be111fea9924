// Which object a request is about, and the physical id that stands for it.
import type { KubePatchProperties } from '../../contract/kube-patch.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { digest } from '../../runtime/digest.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { resourceIdOf, resourceKey } from '../../state/names.ts';
import type { Layer, LayerClaim } from '../../state/patches/layers.ts';
import { sameAccess } from '../cluster-access.ts';
import { isMadeUp } from '../lifecycle/physical-id.ts';
import { findRef } from '../named-object.ts';

export type PatchStep = Step<KubePatchProperties>;

/** The key of this resource's claim on a layer. */
export function ownerOf({ request }: PatchStep): string {
  return resourceKey(resourceIdOf(request));
}

export function ownClaim(step: PatchStep, layers: Layer[]): LayerClaim | undefined {
  const owner = ownerOf(step);
  return layers.find(({ claims }) => owner in claims)?.claims[owner];
}

/** The id under which this target is patched already; else its path, with a suffix if that was another cluster's id. */
export function physicalIdOf(step: PatchStep, path: string, layers: Layer[]): string {
  const { request, properties, oldProperties } = step;
  const known = ownClaim(step, layers)?.physicalId;
  const oldId = request.PhysicalResourceId;
  if (known || !oldId || pathIn(oldId) !== path) return known ?? path;
  return oldProperties && !sameAccess(oldProperties, properties) ? `${path}#${digest(request.RequestId, 8)}` : oldId;
}

export function pathIn(physicalId = ''): string {
  return physicalId.replace(/#.*/, '');
}

/** The path of the object that a Delete is about. */
export async function pathToRestore(step: PatchStep, client: KubeClient): Promise<string | undefined> {
  const id = step.request.PhysicalResourceId;
  return isMadeUp(id) ? pathNamedBy(client, step.properties) : pathIn(id);
}

/** Undefined for a name that makes no path, and so was never patched. */
export async function pathNamedBy(client: KubeClient, properties: KubePatchProperties): Promise<string | undefined> {
  const ref = properties.Name ? await findRef(client, properties) : undefined;
  return ref && client.pathOf(ref).catch(orElse(undefined));
}
