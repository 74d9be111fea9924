// Which release a request is about, and the physical id that stands for it.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { type ResourceRequest, stackLineage, stackName } from '../../contract/request.ts';
import type { Place } from '../../helm/marks.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { digest } from '../../runtime/digest.ts';
import type { Step } from '../../runtime/resource.ts';
import type { Generation, Inventory } from '../../state/inventory.ts';
import { sameAccess } from '../cluster-access.ts';

export type ReleaseStep = Step<HelmReleaseProperties>;

// Charts add their own name and more, and a Service's name has 63 characters in all.
const READABLE_PART_LENGTH = 24;
/** No release name has an underscore, so a suffixed id is never another release's id. */
const SUFFIX = /_[0-9a-f]{8}$/;

export function placeOf(
  request: ResourceRequest,
  properties: HelmReleaseProperties,
  client: KubeClient,
  namedAfter = request.StackId,
): Place {
  return {
    name: nameOf({ ...request, StackId: namedAfter }, properties),
    namespace: properties.Namespace ?? client.connection.namespace,
  };
}

export function placeIn({ data }: Generation): Place {
  return { name: String(data?.name), namespace: String(data?.namespace) };
}

/** `moving` is the request's generation when it is still in the old StateNamespace. */
export function identify(
  step: ReleaseStep,
  client: KubeClient,
  inventory: Inventory,
  { moving, namedAfter }: { moving?: Generation; namedAfter?: string },
): Pick<Generation, 'id' | 'token'> {
  const { request, properties, oldProperties } = step;
  const place = placeOf(request, properties, client, namedAfter);
  const isHere = ({ name, namespace }: Place): boolean => name === place.name && namespace === place.namespace;
  const known = [inventory.named, moving, ...inventory.generations].find((found) => found && isHere(placeIn(found)));
  if (known) return known;

  const { PhysicalResourceId } = request;
  const token = inventory.token;
  const hasOnlyLostItsInventory =
    !inventory.named &&
    oldProperties &&
    sameAccess(oldProperties, properties) &&
    isHere(placeOf(request, oldProperties, client));
  if (PhysicalResourceId && hasOnlyLostItsInventory && !isMadeUp(step)) return { id: PhysicalResourceId, token };
  const isTaken = [PhysicalResourceId, ...inventory.generations.map(({ id }) => id)].includes(place.name);
  return { id: isTaken ? `${place.name}_${digest(request.RequestId, 8)}` : place.name, token };
}

/** Whether the request's id is one that CloudFormation invented for a Create that it gave up on. */
export function isMadeUp({ request, properties }: ReleaseStep): boolean {
  return request.PhysicalResourceId?.replace(SUFFIX, '') !== nameOf(request, properties);
}

/** The same for a stack that is deleted and made again, which so finds the volumes that it kept. */
function nameOf({ StackId, LogicalResourceId }: ResourceRequest, { Name }: HelmReleaseProperties): string {
  if (Name) return Name;
  const words = `${stackName(StackId)}-${LogicalResourceId}`.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  const readable = words
    .replace(/^[^a-z]+/, '')
    .slice(0, READABLE_PART_LENGTH)
    .replace(/-$/, '');
  return `${readable || 'release'}-${digest([stackLineage(StackId), LogicalResourceId], 8)}`;
}
