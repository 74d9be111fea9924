// Helm marks no hook with its release, so only the records tell whose an object is.
import { onStatus } from '../../kube/client/api-failure.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { HOOK_ANNOTATION } from '../marks.ts';
import type { Hook } from '../release/records.ts';
import { Release } from '../release/release.ts';

const LONGEST_RUN_MS = 3_600_000;

export class HookMakers {
  readonly #release: Release;
  #hooks: Promise<Hook[]> | undefined;

  constructor(release: Release) {
    this.#release = release;
  }

  async allHookObjects(): Promise<KubeObject[]> {
    const hooks = (await this.#ownHooks()).filter(
      ({ events, last_run }) => last_run?.phase || !events?.includes('test'),
    );
    return this.#release.objectsOfHooks(hooks);
  }

  /** Undefined when no hook made it. One that an uninstalled release left behind counts as ours. */
  async of(live: KubeObject): Promise<'ours' | Release | undefined> {
    if (!live.metadata.annotations?.[HOOK_ANNOTATION]) return undefined;
    const ownRuns = await runsThatMade(this.#release, await this.#ownHooks(), live);
    if (ownRuns.some((hook) => !endedBefore(hook, live))) return 'ours';
    for (const { other, revision } of await this.#otherRevisions(live)) {
      const runs = await runsThatMade(other, (await other.record(revision))?.hooks ?? [], live);
      if (runs.some((hook) => ownRuns.length === 0 || !endedBefore(hook, live))) return other;
    }
    const isHelms = live.metadata.managedFields?.some(({ manager = '' }) => /helm/i.test(manager));
    return ownRuns.length > 0 || isHelms ? 'ours' : undefined;
  }

  #ownHooks(): Promise<Hook[]> {
    this.#hooks ??= hooksIn(this.#release);
    return this.#hooks;
  }

  /** Those of other releases in the object's namespace, and those elsewhere that were under way when it was made. */
  async #otherRevisions(live: KubeObject): Promise<{ other: Release; revision: number }[]> {
    const { client, label } = this.#release;
    const { namespace: ownNamespace } = live.metadata;
    const keep = (record: KubeObject): boolean =>
      record.metadata.namespace === ownNamespace || wasUnderWay(record, createdAt(live));
    const options = { labelSelector: 'owner=helm,status!=uninstalled', metadataOnly: true, cached: true, keep };
    const recordsIn = (namespace?: string): Promise<KubeObject[] | undefined> =>
      client.list({ apiVersion: 'v1', kind: 'Secret', namespace }, options).catch(onStatus([403], undefined));
    return ((await recordsIn()) ?? (ownNamespace ? await recordsIn(ownNamespace) : undefined) ?? [])
      .map(({ metadata: { labels = {}, namespace = '' } }) => ({
        other: new Release(client, { name: labels.name ?? '', namespace }),
        revision: Number(labels.version),
      }))
      .filter(({ other }) => other.label !== label);
  }
}

async function hooksIn(release: Release): Promise<Hook[]> {
  const hooks: Hook[] = [];
  for (const { number } of release.history) hooks.push(...((await release.record(number))?.hooks ?? []));
  return hooks;
}

/** The hooks that have run, and made an object of this name. */
async function runsThatMade(release: Release, hooks: Hook[], live: KubeObject): Promise<Hook[]> {
  const runs: Hook[] = [];
  for (const hook of hooks.filter(({ last_run }) => last_run?.phase)) {
    const objects = await release.objectsIn(hook.manifest);
    if (objects.some((object) => keyOf(refOf(object)) === keyOf(refOf(live)))) runs.push(hook);
  }
  return runs;
}

/** If so, the object has been made again since. Helm writes the year 1 for a hook that has not ended. */
function endedBefore({ last_run }: Hook, live: KubeObject): boolean {
  const endedAt = Date.parse(last_run?.completed_at ?? '');
  return endedAt > 0 && endedAt < createdAt(live);
}

/** Helm writes a record before the hooks of its revision, and again after them. */
function wasUnderWay(record: KubeObject, time: number): boolean {
  const age = time - createdAt(record);
  const { labels, managedFields = [] } = record.metadata;
  const wasWrittenSince = managedFields.some((entry) => Date.parse(String(entry.time)) >= time);
  return age >= 0 && age < LONGEST_RUN_MS && (wasWrittenSince || labels?.status?.startsWith('pending-') === true);
}

function createdAt({ metadata }: KubeObject): number {
  return Date.parse(metadata.creationTimestamp ?? '');
}
