// One release as it stands: Helm's records, and beside them our own Secret with its claims and its ledger.
import type { DeletionPolicy } from '../../contract/common.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import { type KubeObject, keyOf, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Step } from '../../runtime/resource.ts';
import { CLAIMS_ANNOTATION, type Claimant, type Ownership, ownershipOf } from '../../state/claims.ts';
import type { Ledger } from './ledger.ts';
import { createInNamespace } from './namespace.ts';
import { objectsIn, type Place, type ReleaseRecord, readHistory, readRecord } from './records.ts';
import { hasWorked, isOnRecord, type Revision } from './state.ts';

const LEDGER_VERSION = 1;

/** One resource at work on one release. */
export interface Operation {
  step: Step;
  release: Release;
  claimant: Claimant;
  policy: DeletionPolicy;
}

export class Release implements Place {
  readonly client: KubeClient;
  readonly name: string;
  readonly namespace: string;
  /** Newest first. */
  history: Revision[] = [];
  #secret: KubeObject | undefined;
  readonly #objects = new Map<string, Promise<KubeObject[]>>();

  constructor(client: KubeClient, { name, namespace }: Place) {
    this.client = client;
    this.name = name;
    this.namespace = namespace;
  }

  get label(): string {
    return `Helm release ${this.namespace}/${this.name}`;
  }

  get ledgerRef(): ObjectRef {
    return { apiVersion: 'v1', kind: 'Secret', namespace: this.namespace, name: `cfn-kube.release.${this.name}` };
  }

  /** When the first claim was made, by the API server's clock. */
  get claimedAt(): string {
    return this.#secret?.metadata.creationTimestamp ?? '';
  }

  get ledger(): Ledger {
    const text = Buffer.from(textAt(this.#secret, 'data.ledger'), 'base64').toString();
    let stored: Ledger & { version: number };
    try {
      stored = { deployments: [], ...JSON.parse(text || '{}') };
    } catch {
      throw new Failure(`${labelOf(this.ledgerRef)} is damaged. Delete it, and update with Adopt: true`);
    }
    if (stored.version > LEDGER_VERSION)
      throw new Failure(`A newer cfn-kube manages ${this.label}. Upgrade the provider`);
    return stored;
  }

  /** Claims do not pass to a release that someone has installed in place of ours. */
  get ownership(): Ownership | undefined {
    const ownership = this.#secret && ownershipOf(this.#secret);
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
    this.#secret = await this.client.get(this.ledgerRef);
    await this.refreshHistory();
    if (!this.#secret && this.history.some(({ step }) => step)) this.#secret = await this.client.get(this.ledgerRef);
  }

  async refreshHistory(): Promise<void> {
    this.history = await readHistory(this.client, this);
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

  /** False when someone else has written since the last read. */
  async save(ledger: Ledger, ownership?: Ownership): Promise<boolean> {
    const { apiVersion, kind, ...identity } = this.ledgerRef;
    const old = this.#secret?.metadata;
    const annotations = { ...old?.annotations, ...(ownership && { [CLAIMS_ANNOTATION]: JSON.stringify(ownership) }) };
    const secret = {
      apiVersion,
      kind,
      metadata: { ...old, ...identity, labels: { 'app.kubernetes.io/managed-by': 'cfn-kube' }, annotations },
      type: 'cfn-kube.io/release',
      data: { ledger: Buffer.from(JSON.stringify({ ...ledger, version: LEDGER_VERSION })).toString('base64') },
    };
    const writing = old ? this.client.replace(secret) : createInNamespace(this.client, secret);
    const saved = await writing.catch(onStatus(old ? [404, 409] : [409], undefined));
    this.#secret = saved ?? this.#secret;
    return saved !== undefined;
  }

  /** False when someone else has written since the last read. */
  async eraseLedger(): Promise<boolean> {
    if (!this.#secret) return true;
    const { uid, resourceVersion } = this.#secret.metadata;
    return this.client.delete(this.ledgerRef, { uid, resourceVersion }).then(() => true, onStatus([409], false));
  }
}
