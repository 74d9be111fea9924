// `Adopt: Required`.
import { render } from '../../helm/actions/render.ts';
import { withLive, without } from '../../helm/objects/live.ts';
import { isInstalled } from '../../helm/release/revisions.ts';
import { labelOf, refOf } from '../../kube/object.ts';
import { claimOf } from '../../state/claims.ts';
import { isDataKind } from '../../state/deletion/data-kinds.ts';
import { hasLostInventory, requireAdoptable } from '../lifecycle/adoption.ts';
import type { Deploy } from './deploy.ts';

/** The release must be there, and so must the chart's volume claims and the like when it is first adopted. */
export async function checkAdoption(deploy: Deploy): Promise<void> {
  const { step, release, claimant, inventory } = deploy;
  if (step.properties.Adopt !== 'Required' || hasLostInventory(deploy, deploy.id)) return;
  // It speaks of the adoption. What has been ours, and is gone, is made again.
  if (inventory.generations.some(({ token, committed }) => token === claimant.generation && committed)) return;
  if (!isInstalled(release.history)) return requireAdoptable(deploy, [release.label]);
  if (claimOf(release.ownership, claimant)) return;
  const data = (await render(deploy, await deploy.content())).objects.filter(isDataKind);
  const present = (await withLive(release.client, data)).map(({ written }) => written);
  requireAdoptable(deploy, without(data, present).map(refOf).map(labelOf));
}
