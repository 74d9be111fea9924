// Helm releases as they are installed, read from Helm's own records.
import pMap from 'p-map';
import { HOOK_ANNOTATION } from '../../lambdas/helm/marks.ts';
import type { ReleaseRecord } from '../../lambdas/helm/release/records.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../lambdas/kube/client/client.ts';
import { type KubeObject, keyOf, type ObjectRef, refOf } from '../../lambdas/kube/object.ts';
import { orElse } from '../../lambdas/runtime/errors.ts';
import { Holders } from '../../lambdas/state/holders.ts';
import { ManagedRelease } from '../../lambdas/state/managed-release.ts';
import { managedByTool, type Omission, ownedByStack } from '../convert/cleaner/omissions.ts';
import type { NamespaceReader } from './read-objects.ts';

export interface FoundRelease {
  name: string;
  label: string;
  /** That of the newest revision. */
  record?: ReleaseRecord;
  /** Its objects and hooks, as the chart rendered them. */
  rendered: KubeObject[];
  keys: Set<string>;
  /** Its objects, without the hooks. */
  refs: ObjectRef[];
  /** Why a stack should not take it, if it should not. */
  omission?: Omission;
}

/** Its objects as they are in the cluster, without the hooks. */
export async function liveObjectsOf(client: KubeClient, { refs }: FoundRelease): Promise<KubeObject[]> {
  // One that cannot be read must not stop the import.
  const read = async (ref: ObjectRef): Promise<KubeObject | undefined> => client.get(ref).catch(orElse(undefined));
  return (await pMap(refs, read, { concurrency: PARALLEL_CALLS })).filter((object) => object !== undefined);
}

export async function readReleases(reader: NamespaceReader): Promise<FoundRelease[]> {
  const names = new Set((await reader.releaseRecords()).flatMap(({ metadata }) => metadata.labels?.name ?? []));
  const read = (name: string): Promise<FoundRelease> => readRelease(reader.client, reader.namespace, name);
  return pMap([...names].sort(), read, { concurrency: PARALLEL_CALLS });
}

async function readRelease(client: KubeClient, namespace: string, name: string): Promise<FoundRelease> {
  const release = new ManagedRelease(client, { name, namespace }, new Holders(client, namespace));
  await release.refresh();
  const [latest] = release.history;
  const record = await release.record(latest?.number ?? 0).catch(orElse(undefined));
  const manifests = [record?.manifest, ...(record?.hooks ?? []).map(({ manifest }) => manifest)];
  const rendered = latest?.status === 'uninstalled' ? [] : await release.objectsIn(manifests.join('\n---\n'));
  const omission =
    ownedByStack(release.ownership) ?? notDeployed(latest?.status, record) ?? rendered.map(managedByTool).find(Boolean);
  const refs = rendered.filter(({ metadata }) => !metadata.annotations?.[HOOK_ANNOTATION]).map(refOf);
  return {
    name,
    label: release.label,
    record,
    rendered,
    refs,
    keys: new Set(rendered.map(refOf).map(keyOf)),
    omission,
  };
}

/** Only after a revision that worked do the record's values describe what runs. */
function notDeployed(status: string | undefined, record: ReleaseRecord | undefined): Omission | undefined {
  if (!record?.chart?.metadata?.name) return { reason: "Helm's record of it cannot be read", isFinal: true };
  if (status === 'deployed') return undefined;
  const remedy = status === 'uninstalled' ? '' : '. Finish it or run helm rollback, and import again';
  return { reason: `its newest revision is ${status}${remedy}`, isFinal: true };
}
