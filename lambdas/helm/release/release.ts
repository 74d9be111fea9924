// One release as Helm's records have it.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { stringifyJson } from '../../contract/json.ts';
import { MIB } from '../../contract/limits.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { withoutSecretContent } from '../../kube/client/read-only.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import type { Step } from '../../runtime/resource.ts';
import type { Place } from '../marks.ts';
import { type Hook, objectsIn, type ReleaseRecord, readHistory, readRecord, rewriteRecord } from './records.ts';
import { hasWorked, type Revision } from './revisions.ts';

/** Characters of parsed manifests, so that memory does not grow with the history. */
const MOST_REMEMBERED = 8 * MIB;

/** One step at work on one release. */
export interface HelmOperation {
  step: Step<HelmReleaseProperties>;
  release: Release;
}

export class Release implements Place {
  readonly client: KubeClient;
  readonly name: string;
  readonly namespace: string;
  /** For a release that only runs another's hooks: how messages name that one, and the hooks' real event. */
  readonly standsInFor?: { label: string; event: string };
  /** Newest first. */
  history: Revision[] = [];
  #wasRead = false;
  readonly #objects = new Map<string, Promise<KubeObject[]>>();

  constructor(client: KubeClient, { name, namespace }: Place, standsInFor?: Release['standsInFor']) {
    this.standsInFor = standsInFor;
    this.client = client;
    this.name = name;
    this.namespace = namespace;
  }

  get label(): string {
    return this.standsInFor?.label ?? `Helm release ${this.namespace}/${this.name}`;
  }

  /** The revisions whose objects may be live: the newest one that worked, and all since. */
  liveRevisions(history = this.history): Revision[] {
    const worked = history.findIndex(hasWorked);
    return worked < 0 ? history : history.slice(0, worked + 1);
  }

  async refreshHistory(): Promise<void> {
    this.history = await readHistory(this.client, this, this.#wasRead ? this.history : undefined);
    this.#wasRead = true;
  }

  record(revision: number): Promise<ReleaseRecord | undefined> {
    return readRecord(this.client, this, revision);
  }

  objectsIn(manifest = ''): Promise<KubeObject[]> {
    const objects =
      this.#objects.get(manifest) ??
      objectsIn(this.client, manifest, this.namespace).then((all) =>
        this.client.scope.readOnly ? all.map(withoutSecretContent) : all,
      );
    const remembered = [...this.#objects.keys()].reduce((sum, { length }) => sum + length, manifest.length);
    if (remembered > MOST_REMEMBERED && !this.#objects.has(manifest)) this.#objects.clear();
    this.#objects.set(manifest, objects);
    return objects;
  }

  objectsOfHooks(hooks: Hook[] = []): Promise<KubeObject[]> {
    return this.objectsIn([...new Set(hooks.map(({ manifest }) => manifest))].join('\n---\n'));
  }

  /** Each object once, as the first of these revisions that has it wrote it. */
  async objectsOf(revisions: Pick<Revision, 'number'>[]): Promise<KubeObject[]> {
    const all = new Map<string, KubeObject>();
    for (const { number } of revisions) {
      for (const object of await this.objectsIn((await this.record(number))?.manifest)) {
        if (!all.has(keyOf(refOf(object)))) all.set(keyOf(refOf(object)), object);
      }
    }
    return [...all.values()];
  }

  /** Strikes objects from these revisions, so that Helm neither writes nor deletes them. */
  forgetObjects(revisions: Pick<Revision, 'number'>[], objects: KubeObject[]): Promise<void> {
    return this.replaceObjects(revisions, new Map(objects.map((object) => [keyOf(refOf(object)), undefined])));
  }

  /** `changes` are by `keyOf`: what stands in the object's place, if anything does. */
  async replaceObjects(
    revisions: Pick<Revision, 'number'>[],
    changes: Map<string, KubeObject | undefined>,
  ): Promise<void> {
    const isChanged = (object: KubeObject): boolean => changes.has(keyOf(refOf(object)));
    for (const { number } of changes.size > 0 ? revisions : []) {
      const { manifest: before = '' } = (await this.record(number)) ?? {};
      let manifest = '';
      for (const document of before.split(/^(?=---)/m)) {
        const all = await this.objectsIn(document);
        const rest = all.flatMap((object) => (isChanged(object) ? (changes.get(keyOf(refOf(object))) ?? []) : object));
        manifest += all.some(isChanged) ? rest.map((one) => `---\n${stringifyJson(one)}\n`).join('') : document;
      }
      if (manifest !== before) await rewriteRecord(this.client, this, number, (record) => ({ ...record, manifest }));
    }
  }
}
