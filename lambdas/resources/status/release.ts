import { resolveSecrets } from '../../aws/secrets.ts';
import type { ObjectHealth, ResourceReport } from '../../contract/status.ts';
import { readinessInput } from '../../helm/actions/monitor.ts';
import type { ReleaseRecord } from '../../helm/release/records.ts';
import { Release } from '../../helm/release/release.ts';
import { isUnderWay } from '../../helm/release/revisions.ts';
import { readValues } from '../../helm/values/compose.ts';
import { hideFormerSecrets } from '../../helm/values/masking.ts';
import { keyOf, labelOf, refOf } from '../../kube/object.ts';
import { orElse } from '../../runtime/errors.ts';
import { Inventory } from '../../state/inventory.ts';
import { pendingIn } from '../../state/pending/report.ts';
import { withCluster } from '../cluster-access.ts';
import { placeIn, placeOf, type ReleaseStep } from '../helm-release/identity.ts';
import { inventoryLabel, quotesTheCluster, reportOn, type Subject } from './health.ts';
import { keptBy } from './kept.ts';

export function releaseStatus(step: ReleaseStep): Promise<ResourceReport> {
  const { properties, request } = step;
  return withCluster(step, properties, async (client) => {
    const { generations } = await Inventory.open(step, client, properties.StateNamespace);
    const places = generations.length > 0 ? generations.map(placeIn) : [placeOf(request, properties, client)];
    const reports = await Promise.all(places.map((place) => reportOnRelease(step, new Release(client, place))));
    return {
      objects: reports.flatMap(({ objects }) => objects),
      waitingFor: reports.flatMap(({ waitingFor }) => waitingFor),
      pending: pendingIn(generations),
      inventory: inventoryLabel(step),
      kept: await keptBy(
        client,
        request.StackId,
        places.map(({ namespace }) => namespace),
      ),
    };
  });
}

async function reportOnRelease(step: ReleaseStep, release: Release): Promise<ResourceReport> {
  const object = labelOf({ kind: 'HelmRelease', namespace: release.namespace, name: release.name });
  await release.refreshHistory();
  const [latest] = release.history;
  const record = latest && (await release.record(latest.number));
  if (!record) return { objects: [{ object, health: 'missing', reason: 'it is not installed' }], waitingFor: [] };

  const objects = await release.objectsIn(record.manifest);
  const { selfDeleting = [] } = readinessInput(objects);
  const vanishing = new Set(selfDeleting.map(({ ref }) => keyOf(ref)));
  const hooks = isUnderWay(latest) ? await runningHooks(release, record) : [];
  const own = objects
    .map(refOf)
    .map((ref) => ({ ...ref, isAwaited: step.properties.Wait, mayVanish: vanishing.has(keyOf(ref)) }));
  const report = await reportOn(release.client, [...hooks, ...own], step.properties);

  const version = record.chart?.metadata?.version;
  const reason = `revision ${latest.number} is ${latest.status}${version ? `, chart version ${version}` : ''}`;
  const health: ObjectHealth['health'] =
    latest.status === 'deployed' ? 'ready' : isUnderWay(latest) ? 'unready' : 'failed';
  // Helm's description of a failure is left out, since it may quote an object's content.
  report.objects.unshift({ object, health, reason });
  if (isUnderWay(latest)) report.waitingFor.push(`Helm, as ${object} is ${latest.status}`);
  if (quotesTheCluster(report)) await learnSecrets(step, record);
  return report;
}

async function runningHooks(release: Release, { hooks = [] }: ReleaseRecord): Promise<Subject[]> {
  const running = hooks.filter(({ last_run }) => last_run?.phase === 'Running');
  const objects = await Promise.all(running.map(({ manifest }) => release.objectsIn(manifest)));
  return objects.flat().map((hook) => ({ ...refOf(hook), isAwaited: true, mayVanish: true }));
}

/** Those that the references give now, and those that the revision was given. */
async function learnSecrets(step: ReleaseStep, record: ReleaseRecord): Promise<void> {
  await resolveSecrets(step, step.request.ResourceProperties).catch(orElse(undefined));
  const given = await readValues(step, step.properties).catch(orElse(undefined));
  if (record.config) hideFormerSecrets(record.config, given, step.redactor);
}
