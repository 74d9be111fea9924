// `diff` and `drift`. Reads and dry runs only.

import { canonicalJson } from '../../contract/json.ts';
import type { ObjectChange, Plan, PlanCall } from '../../contract/plan.ts';
import { wantsServerSide } from '../../helm/actions/apply-method.ts';
import type { Rehearsal } from '../../helm/actions/rehearse.ts';
import { render } from '../../helm/actions/render.ts';
import { crdsOf } from '../../helm/chart/subcharts.ts';
import { crdsToWrite } from '../../helm/objects/crds.ts';
import { withLive } from '../../helm/objects/live.ts';
import { hideFormerPatchSecrets } from '../../helm/post-render/former-secrets.ts';
import { withLiveFields } from '../../helm/post-render/ignored-fields.ts';
import { parsePatches } from '../../helm/post-render/patches.ts';
import type { ReleaseRecord } from '../../helm/release/records.ts';
import type { Release } from '../../helm/release/release.ts';
import { isInstalled, isOnRecord } from '../../helm/release/revisions.ts';
import { readValues } from '../../helm/values/compose.ts';
import { hideFormerSecrets } from '../../helm/values/masking.ts';
import { mayLeaveCopies } from '../../kube/apply/stale-copies.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { isBuiltIn, type KubeObject, keyOf, labelOf, numberedNames, refOf } from '../../kube/object.ts';
import { compileWaits } from '../../kube/wait/await-objects.ts';
import { Failure, isFinal, orElse } from '../../runtime/errors.ts';
import { NotOurs } from '../../state/claims.ts';
import { droppedFrom } from '../../state/journal/journal.ts';
import { pendingAsDrift } from '../../state/pending/report.ts';
import { withCluster } from '../cluster-access.ts';
import { planDelete } from '../lifecycle/inventoried.ts';
import { hideFieldsWithSecrets, isUnknown } from '../plan/field-changes.ts';
import { allEntries } from './actions/uninstall.ts';
import { checkAdoption } from './adoption.ts';
import { releaseAttributes } from './attributes.ts';
import { releaseChanges, releaseDrift, withoutDraws } from './compare.ts';
import { claimRelease, type Deploy, openRelease } from './deploy.ts';
import type { ReleaseStep } from './identity.ts';
import { checkHooksOf } from './objects/hook-objects.ts';
import { shippedElsewhere } from './objects/roles.ts';
import { planTakeovers } from './objects/takeover.ts';
import { checkVolumes } from './objects/volumes.ts';
import { intentOf } from './operation.ts';
import { objectRemovals, releaseRemoval } from './plan-removals.ts';

export function planRelease(step: ReleaseStep, mode: PlanCall['Plan']): Promise<Plan> {
  if (step.request.RequestType === 'Delete') return planDelete(step, releaseRemoval);
  return withCluster(step, step.properties, async (client) => {
    const deploy = await openRelease(withoutUnknownKeyring(step), client);
    const { id } = deploy;
    if (mode === 'drift') return { ...(await planDrift(deploy)), physicalId: id };
    const { Name, Namespace, Chart, RepoUrl, Version, ChartBucket, ChartKey, CustomValueYaml } = step.properties;
    if ([Name, Namespace].some(isUnknown)) return notKnownYet(deploy.release, 'its name or namespace');
    if ([Chart, RepoUrl, Version, ChartBucket, ChartKey, CustomValueYaml].some(isUnknown)) {
      return notKnownYet(deploy.release, 'its chart or values file');
    }
    const plan = await planDiff(deploy).catch((error) => {
      // A chart may well refuse our stand-in for a value.
      const mayBeStandIn = isFinal(error) && !(error instanceof NotOurs);
      if (!mayBeStandIn || !isUnknown(canonicalJson(step.request.ResourceProperties))) throw error;
      return notKnownYet(deploy.release, 'a value that the chart needs');
    });
    if (!step.oldProperties || id === step.request.PhysicalResourceId) return { ...plan, physicalId: id };
    const replaced = await planDelete({ ...step, properties: step.oldProperties }, releaseRemoval);
    // A suffix comes from the id of the real request.
    const physicalId = id === deploy.release.name ? id : undefined;
    return { ...plan, changes: [...plan.changes, ...replaced.changes], physicalId };
  });
}

function withoutUnknownKeyring(step: ReleaseStep): ReleaseStep {
  if (!isUnknown(step.properties.Keyring)) return step;
  step.readOnly?.skip("its chart's signature");
  return { ...step, properties: { ...step.properties, Keyring: undefined } };
}

async function planDiff(deploy: Deploy): Promise<Plan> {
  const { step, release } = deploy;
  claimRelease(deploy);
  const latest = await release.record(release.history[0]?.number ?? 0);
  const { ResourceProperties, OldResourceProperties } = step.request;
  // CloudFormation sends no Update for properties that are the same, whatever has become of the chart.
  const isSame = latest && canonicalJson(ResourceProperties) === canonicalJson(OldResourceProperties);
  if (isSame) return { ...(await describe(deploy, latest)), changes: [] };
  await checkAdoption(deploy);

  const content = await deploy.content();
  await hideSecretsOf(deploy, latest);
  const { objects, hooks } = await render(deploy, content);
  const verb = isInstalled(release.history) ? 'upgrade' : 'install';
  await checkHooksOf(deploy, { hooks }, verb);
  const crds = await crdsToWrite(
    release.client,
    crdsOf(content.chart, content.values),
    step.properties.Crds,
    release.namespace,
  );
  const named = objects.filter((object) => !isUnknown(labelOf(refOf(object))));
  await planTakeovers(deploy, await withLive(release.client, named));
  await checkVolumes(deploy, named);
  const shipped = [...objects.map(refOf), ...(await shippedElsewhere(release, { objects, hooks }, content))];
  const isClientSide = latest !== undefined && latest.apply_method !== 'ssa';
  const retired = await firstRetired(release, objects);
  if (retired)
    throw new Failure(`${release.label}: ${await release.client.discovery.explainNotServed(refOf(retired))}`);
  const isServerSide = wantsServerSide(step.properties, latest);
  const rehearsal: Rehearsal = { verb, objects, crds, content, isServerSide, mayRecreate: step.properties.Recreate };
  const applied = (await release.objectsOf(release.liveRevisions())).filter(
    (one) => isClientSide || mayLeaveCopies(one),
  );
  const summary = { revision: (latest?.version ?? 0) + 1, chart: content.chart.metadata };
  const attributes = {
    ...Object.fromEntries(numberedNames(objects.map(refOf))),
    ...releaseAttributes(release, summary),
  };
  return {
    changes: [
      ...(latest && !release.ownership ? [{ ...aboutRelease(release, 'change', 'adopted'), adopted: true }] : []),
      ...(await withoutDraws(deploy, rehearsal, await releaseChanges(deploy, rehearsal, { applied, isClientSide }))),
      ...(await objectRemovals(deploy, droppedFrom(await allEntries(deploy), shipped))),
    ],
    holds: objects.map(refOf).map(labelOf),
    attributes: Object.fromEntries(Object.entries(attributes).filter(([, value]) => !isUnknown(value))),
  };
}

/** Any other kind that is not served may come from an earlier resource. */
async function firstRetired({ client }: Release, objects: KubeObject[]): Promise<KubeObject | undefined> {
  for (const object of objects.filter(isBuiltIn)) if (!(await client.discovery.find(object))) return object;
  return undefined;
}

/** Against the revision that the stack deployed, so neither a chart that has moved on nor a random value is drift. */
async function planDrift(deploy: Deploy): Promise<Plan> {
  const { release } = deploy;
  const { history, ledger } = release;
  const ours = ledger.deployments.find(({ claim }) => claim === intentOf(deploy).claim);
  const record = await release.record((ours && isOnRecord(ours, history) ? ours.revision : history[0]?.number) ?? 0);
  if (!record) return { changes: [aboutRelease(release, 'delete', 'it is not installed')], attributes: {} };
  const latest = await release.record(history[0]?.number ?? 0);
  for (const one of [record, latest]) await hideSecretsOf(deploy, one);
  const changes = await releaseDrift(deploy, await storedObjects(deploy, record));
  if (latest && latest.manifest !== record.manifest) {
    changes.unshift(
      aboutRelease(
        release,
        'change',
        `the stack deployed revision ${record.version}, but the newest is ${latest.version}`,
      ),
    );
  }
  return {
    ...(await describe(deploy, record)),
    changes: [...changes, ...pendingAsDrift(deploy.inventory.generations)],
  };
}

/** With the ignored fields as they are live, so that those never differ. */
async function storedObjects({ step, release }: Deploy, record: ReleaseRecord | undefined): Promise<KubeObject[]> {
  return withLiveFields(release, step.properties.IgnoreFields ?? [], await release.objectsIn(record?.manifest));
}

/** A revision that is live, so that what the cluster has assigned can be read as well. */
async function describe({ step, release }: Deploy, record: ReleaseRecord): Promise<Omit<Plan, 'changes'>> {
  const objects: KubeObject[] = await release.objectsIn(record.manifest);
  const wanted = compileWaits(step.properties, objects.map(refOf)).filter(({ ref }) => ref.kind !== 'Secret');
  const live = await readMany(
    release.client,
    wanted.map(({ ref }) => ref),
  );
  const read = wanted.flatMap(({ ref, attribute }) => {
    const object = live.get(keyOf(ref));
    return attribute && object ? [[attribute.name, attribute.path.print(object)]] : [];
  });
  const own = releaseAttributes(release, { revision: record.version, chart: record.chart?.metadata });
  return {
    holds: objects.map(refOf).map(labelOf),
    attributes: { ...Object.fromEntries(numberedNames(objects.map(refOf))), ...own, ...Object.fromEntries(read) },
  };
}

/** A stored revision holds secrets as they were then, which the references may no longer give. */
async function hideSecretsOf({ step, release }: Deploy, record: ReleaseRecord | undefined): Promise<void> {
  for (const properties of [step.properties, step.oldProperties]) {
    if (!record || !properties) continue;
    hideFormerPatchSecrets(await release.objectsIn(record.manifest), parsePatches(properties.Patches), step.redactor);
    if (!record.config) continue;
    const given = await readValues(step, { ...properties, CustomValueYaml: undefined }).catch(orElse(undefined));
    hideFormerSecrets(record.config, given, step.redactor);
  }
  hideFieldsWithSecrets(step.redactor, await release.objectsIn(record?.manifest));
}

function notKnownYet(release: Release, what: string): Plan {
  const action = release.history.length > 0 ? 'change' : 'create';
  return { changes: [aboutRelease(release, action, `${what} is not known yet`)], attributes: {} };
}

function aboutRelease({ name, namespace }: Release, action: ObjectChange['action'], note: string): ObjectChange {
  return { object: labelOf({ kind: 'HelmRelease', namespace, name }), action, note, fields: [] };
}
