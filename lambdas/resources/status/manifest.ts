import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import type { ResourceReport } from '../../contract/status.ts';
import { groupKind, JOB, keyOf } from '../../kube/object.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { ownershipOf } from '../../state/claims.ts';
import { Inventory } from '../../state/inventory.ts';
import { STACK_NAME_LABEL, stackNameLabel } from '../../state/names.ts';
import { pendingIn } from '../../state/pending/report.ts';
import { withCluster } from '../cluster-access.ts';
import { readSource } from '../kube-manifest/source.ts';
import { isMadeUp } from '../lifecycle/physical-id.ts';
import { inventoryLabel, quotesTheCluster, reportOn, type Subject } from './health.ts';
import { keptBy } from './kept.ts';

const LOST = 'the inventory was deleted, or this is a new cluster; an update of the resource writes everything again';

export function manifestStatus(step: Step<KubeManifestProperties>): Promise<ResourceReport> {
  const { properties, request } = step;
  return withCluster(step, properties, async (client) => {
    const inventory = await Inventory.open(step, client, properties.StateNamespace);
    const entries = inventory.generations.flatMap(({ objects }) => objects.filter(({ dropped }) => !dropped));
    const subjects = [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()].map(
      (entry): Subject => ({
        ...entry,
        isAwaited: properties.Wait ?? groupKind(entry) === JOB,
        mayVanish: entry.ranFor !== undefined,
        isOurs: (live) =>
          live.metadata.uid === (entry.uid ?? live.metadata.uid) ||
          ownershipOf(live)?.claims.some(({ stack }) => stack === request.StackId) === true,
      }),
    );
    const report = await reportOn(client, subjects, properties);
    if (inventory.generations.length === 0 && !isMadeUp(request.PhysicalResourceId))
      report.objects.push({ object: inventoryLabel(step), health: 'missing', reason: LOST });
    // Reading the manifest teaches the redactor its secrets.
    if (quotesTheCluster(report)) await readSource(step, properties).catch(orElse(undefined));
    const namespaces = [
      properties.Namespace,
      client.connection.namespace,
      ...entries.map(({ namespace }) => namespace),
    ];
    return {
      ...report,
      pending: pendingIn(inventory.generations),
      inventory: inventoryLabel(step),
      kept: await keptBy(
        client,
        request.StackId,
        namespaces.filter((name) => name !== undefined),
      ),
      selector: `${STACK_NAME_LABEL}=${stackNameLabel(request.StackId)}`,
    };
  });
}
