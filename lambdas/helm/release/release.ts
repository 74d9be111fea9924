// One release as it stands: Helm's records, and beside them our own Secret with its claims and its ledger.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { stringifyJson } from '../../contract/json.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import type { Step } from '../../runtime/resource.ts';
import { type Claimant, type Ownership, parseOwnership } from '../../state/claims.ts';
import type { Place } from '../../state/helm-marks.ts';
import type { Inventory } from '../../state/inventory.ts';
import { LEDGER_FORMAT, type Ledger, type LedgerRecord } from '../../state/ledger.ts';
import { ledgerRef } from '../../state/names.ts';
import { RecordStore } from '../../state/record-store.ts';
import { createInNamespace } from './namespace.ts';
import { objectsIn, type ReleaseRecord, readHistory, readRecord, rewriteRecord } from './records.ts';
import { hasWorked, isOnRecord, type Revision } from './state.ts';

/** One resource at work on one release. */
export interface Operation {
  step: Step<HelmReleaseProperties>;
  inventory: Inventory;
  release: Release;
  claimant: Claimant;
}

export class Release implements Place {
  readonly client: KubeClient;
  readonly name: string;
  readonly namespace: string;
  /** For a release that only runs another's hooks: how messages name that one, and the hooks' real event. */
  readonly standsInFor?: { label: string; event: string };
  /** Newest first. */
  history: Revision[] = [];
  readonly #store: RecordStore<LedgerRecord>;
  #record: LedgerRecord | undefined;
  #wasRead = false;
  readonly #objects = new Map<string, Promise<KubeObject[]>>();

  constructor(client: KubeClient, { name, namespace }: Place, standsInFor?: Release['standsInFor']) {
    this.standsInFor = standsInFor;
    this.client = client;
    this.name = name;
    this.namespace = namespace;
    this.#store = new RecordStore(client, ledgerRef(this), LEDGER_FORMAT);
  }

  get label(): string {
    return this.standsInFor?.label ?? `Helm release ${this.namespace}/${this.name}`;
  }

  /** When the first claim was made, by the API server's clock. */
  get claimedAt(): string {
    return this.#store.stored?.metadata.creationTimestamp ?? '';
  }

  get ledger(): Ledger {
    return this.#record?.ledger ?? { deployments: [] };
  }

  /** Claims do not pass to a release that someone has installed in place of ours. */
  get ownership(): Ownership | undefined {
    const ownership = parseOwnership(this.#record?.claims);
    if (this.history.length === 0) return ownership?.claims.length ? ownership : undefined;
    const isSame =
      this.history.some(({ step }) => step) || this.ledger.found?.some((at) => isOnRecord(at, this.history));
    return isSame ? ownership : undefined;
  }

  /** The revisions whose objects may be live: the newest one that worked, and all since. */
  liveRevisions(history = this.history): Revision[] {
    const worked = history.findIndex(hasWorked);
    return worked < 0 ? history : history.slice(0, worked + 1);
  }

  /** In this order, so that a write of the ledger fails whenever the history is stale by our own doing. */
  async refresh(): Promise<void> {
    this.#record = await this.#store.read();
    await this.refreshHistory();
    if (!this.#record && this.history.some(({ step }) => step)) this.#record = await this.#store.read();
  }

  async refreshHistory(): Promise<void> {
    this.history = await readHistory(this.client, this, this.#wasRead ? this.history : undefined);
    this.#wasRead = true;
  }

  record(revision: number): Promise<ReleaseRecord | undefined> {
    return readRecord(this.client, this, revision);
  }

  objectsIn(manifest = ''): Promise<KubeObject[]> {
    const objects = this.#objects.get(manifest) ?? objectsIn(this.client, manifest, this.namespace);
    this.#objects.set(manifest, objects);
    return objects;
  }

  /** Each object once, as the first of these revisions that has it wrote it. */
  async objectsOf(revisions: Revision[]): Promise<KubeObject[]> {
    const all = new Map<string, KubeObject>();
    for (const { number } of revisions) {
      for (const object of await this.objectsIn((await this.record(number))?.manifest)) {
        if (!all.has(keyOf(refOf(object)))) all.set(keyOf(refOf(object)), object);
      }
    }
    return [...all.values()];
  }

  /** Strikes objects from these revisions, so that Helm neither writes nor deletes them. */
  async forgetObjects(revisions: Revision[], objects: KubeObject[]): Promise<void> {
    const keys = new Set(objects.map(refOf).map(keyOf));
    for (const { number } of keys.size > 0 ? revisions : []) {
      const { manifest: before = '' } = (await this.record(number)) ?? {};
      let manifest = '';
      for (const document of before.split(/^(?=---)/m)) {
        const all = await this.objectsIn(document);
        const rest = all.filter((object) => !keys.has(keyOf(refOf(object))));
        manifest += rest.length === all.length ? document : rest.map((one) => `---\n${stringifyJson(one)}\n`).join('');
      }
      if (manifest !== before) await rewriteRecord(this.client, this, number, (record) => ({ ...record, manifest }));
    }
  }

  /** False when someone else has written since the last read. */
  async save(ledger: Ledger, ownership?: Ownership): Promise<boolean> {
    const record = { ledger, claims: ownership ? JSON.stringify(ownership) : this.#record?.claims };
    const isSaved = await this.#store.write(record, (secret) => createInNamespace(this.client, secret));
    if (isSaved) this.#record = record;
    return isSaved;
  }

  /** False when someone else has written since the last read. */
  eraseLedger(): Promise<boolean> {
    return this.#store.erase();
  }
}
