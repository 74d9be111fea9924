// Helm reads every object of the revision that it leaves or returns to, and fails if the cluster no longer serves one.
import { textAt } from '../../kube/fields.ts';
import { CRD, groupKind, groupOf, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { editDocuments } from './documents.ts';
import { type Hook, rewriteRecord } from './records.ts';
import type { Release } from './release.ts';
import type { Revision } from './revisions.ts';

/** Rewrites these revisions' manifests for the cluster as it is now. */
export async function mendRevisions(release: Release, revisions: Pick<Revision, 'number'>[]): Promise<void> {
  for (const { number } of revisions) {
    const { manifest: stored = '' } = (await release.record(number)) ?? {};
    const manifest = await asServed(release, stored);
    if (manifest !== stored) await rewriteRecord(release.client, release, number, (old) => ({ ...old, manifest }));
  }
}

/** The same for stored hooks that are about to run. One may bring the CRD that the next one needs. */
export async function hooksAsServed(release: Release, hooks: Hook[]): Promise<Hook[]> {
  const coming = groupsDefinedBy(await release.objectsOfHooks(hooks));
  const served: Hook[] = [];
  for (const hook of hooks) {
    const manifest = await asServed(release, hook.manifest, coming);
    if (manifest === hook.manifest) served.push(hook);
    else if ((await release.objectsIn(manifest)).length > 0) served.push({ ...hook, manifest });
  }
  return served;
}

export function groupsDefinedBy(objects: KubeObject[]): Set<string> {
  return new Set(objects.filter((one) => groupKind(one) === CRD).map((crd) => textAt(crd, 'spec.group')));
}

/** Each object in a version that is served. One whose kind is gone is left out. */
async function asServed(release: Release, manifest: string, spared = new Set<string>()): Promise<string> {
  const { discovery, scope } = release.client;
  const isRetired = async (object: KubeObject): Promise<boolean> =>
    !spared.has(groupOf(object.apiVersion)) && !(await discovery.find(object));
  if (!(await Promise.all((await release.objectsIn(manifest)).map(isRetired))).includes(true)) return manifest;
  return editDocuments(release, manifest, async (all) => {
    for (const rendered of all) {
      const { object } = rendered;
      if (!object || !(await isRetired(object))) continue;
      const type = await discovery.findInAnyVersion(object);
      rendered.object = type && { ...object, apiVersion: type.apiVersion };
      const outcome = type ? `is read as ${type.apiVersion}` : 'is left out';
      scope.log.info(`${labelOf(refOf(object))} of a stored revision ${outcome}: ${object.apiVersion} is not served`);
    }
  });
}
