// Which physical id a request gets, and so whether an Update is a replacement.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { keyOf } from '../../kube/object.ts';
import type { Step } from '../../runtime/resource.ts';
import type { Generation, Inventory } from '../../state/inventory.ts';
import { sameAccess } from '../cluster-access.ts';
import { isMadeUp } from '../lifecycle/physical-id.ts';
import type { Desired } from './desired.ts';

/** The id of a resource that has only `Users`. */
const AWS_AUTH = '/api/v1/namespaces/kube-system/configmaps/aws-auth';

/** `moving` is the request's generation when it is still in the old StateNamespace. */
export function chooseId(
  step: Step<KubeManifestProperties>,
  inventory: Inventory,
  desired: Desired[],
  moving?: Generation,
): string {
  const { request, properties, oldProperties, fixedId } = step;
  const wanted = new Set(desired.map(keyOf));
  const overlaps = ({ objects }: Generation): boolean => objects.some((entry) => wanted.has(keyOf(entry)));
  const path = desired[0]?.path ?? AWS_AUTH;
  const own = fixedId ?? inventory.generations.find(({ token }) => token === inventory.token)?.id;
  if (own || request.RequestType === 'Create') return own ?? path;

  const current = inventory.named ?? moving;
  if (current && (overlaps(current) || (wanted.size === 0 && current.objects.length === 0))) return current.id;
  // The reverse of a replacement goes back to the set that is still there.
  const earlier = inventory.generations.find(overlaps);
  if (earlier) return earlier.id;
  const isSameCluster = oldProperties && sameAccess(oldProperties, properties);
  // An Update may follow a Create that failed, when the stack was not rolled back.
  const id = request.PhysicalResourceId ?? '';
  if (isMadeUp(id)) return path;
  // The inventory was lost, so nothing tells what the id stood for.
  if (!current && isSameCluster) return id;
  const isTaken = path === id || inventory.generations.some((generation) => generation.id === path);
  return isTaken ? `${path}#${inventory.token}` : path;
}
