// A chart ships an object as a template, as a hook or in crds/, and its next version may choose another role.
import type { Content } from '../../../helm/actions/content.ts';
import { hooksAt } from '../../../helm/actions/hooks.ts';
import type { Rendered } from '../../../helm/actions/render.ts';
import { crdsOf } from '../../../helm/chart/subcharts.ts';
import { HELM_FIELD_MANAGER, releaseOf } from '../../../helm/marks.ts';
import { HookMakers } from '../../../helm/objects/hook-makers.ts';
import { without } from '../../../helm/objects/live.ts';
import { type ReleaseRecord, rewriteRecord } from '../../../helm/release/records.ts';
import type { Release } from '../../../helm/release/release.ts';
import { CRD, groupKind, type KubeObject, keyOf, refOf } from '../../../kube/object.ts';
import { ownershipOf } from '../../../state/claims.ts';
import type { Entry } from '../../../state/inventory.ts';
import { entriesOf } from '../operation.ts';

/** What the chart ships besides its templates. Nothing in crds/ is ever deleted. */
export async function shippedElsewhere(release: Release, rendered: Rendered, content: Content): Promise<Entry[]> {
  const { objects, hooks } = rendered;
  const crds = crdsOf(content.chart, content.values).filter((one) => groupKind(one) === CRD);
  return [
    ...entriesOf(without(await release.objectsOfHooks(hooks), objects)),
    ...without(crds, objects).map((crd) => ({ ...refOf(crd), namespace: undefined, keep: true })),
  ];
}

/** The entries, of which those that have gone to another role are marked so. */
export function withRoles(entries: Entry[], elsewhere: Entry[]): Entry[] {
  const moved = new Map(elsewhere.map((entry) => [keyOf(entry), entry]));
  return entries.map((entry) => {
    const now = moved.get(keyOf(entry));
    return now
      ? { ...entry, keep: now.keep, dropped: undefined, isElsewhere: true }
      : { ...entry, isElsewhere: undefined };
  });
}

/**
 * A hook that replaces a former template takes our guard with it, and Helm would then delete the hook's object. So the
 * earlier revisions lack these while Helm runs. A rollback needs them again.
 */
export async function sparingHooks<T>(release: Release, rendered: Rendered, run: () => Promise<T>): Promise<T> {
  const replacing = await release.objectsOfHooks(hooksAt(rendered, 'pre-upgrade'));
  const keys = new Set(without(replacing, rendered.objects).map(refOf).map(keyOf));
  const manifests = new Map<number, string | undefined>();
  for (const { number } of keys.size > 0 ? release.liveRevisions() : []) {
    const { manifest } = (await release.record(number)) ?? {};
    if ((await release.objectsIn(manifest)).some((one) => keys.has(keyOf(refOf(one))))) manifests.set(number, manifest);
  }
  try {
    for (const number of manifests.keys()) await release.forgetObjects([{ number }], replacing);
    return await run();
  } finally {
    for (const [number, manifest] of manifests)
      await rewriteRecord(release.client, release, number, (record) => ({ ...record, manifest }));
  }
}

/** Whether the release made this object, which bears nobody's marks, as a hook or from crds/. */
export async function wasMadeInAnotherRole(release: Release, live: KubeObject): Promise<boolean> {
  if (releaseOf(live) || ownershipOf(live) || release.history.length === 0) return false;
  if ((await new HookMakers(release).of(live)) === 'ours') return true;
  const isByHelm = live.metadata.managedFields?.some(({ manager = '' }) => manager.startsWith(HELM_FIELD_MANAGER));
  if (groupKind(live) !== CRD || !isByHelm) return false;
  for (const { number } of release.liveRevisions())
    if (mayHaveShipped(await release.record(number), refOf(live).name)) return true;
  return false;
}

/** A record has the chart's own files, but none of its subcharts'. */
function mayHaveShipped(record: ReleaseRecord | undefined, crd: string): boolean {
  const { files, metadata } = record?.chart ?? {};
  const shipped = (files ?? []).filter(({ name }) => name.startsWith('crds/'));
  return shipped.some(({ data }) => atob(data ?? '').includes(crd)) || Boolean(metadata?.dependencies?.length);
}
