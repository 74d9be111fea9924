// A release with our own Secret beside it, which has its claims and its ledger.
import type { Place } from '../helm/marks.ts';
import { Release } from '../helm/release/release.ts';
import { isOnRecord } from '../helm/release/revisions.ts';
import type { KubeClient } from '../kube/client/client.ts';
import { type Ownership, parseOwnership } from './claims.ts';
import type { Holders } from './holders.ts';
import { LEDGER_FORMAT, type Ledger, type LedgerRecord } from './ledger.ts';
import { ledgerRef, type ResourceId } from './names.ts';
import { RecordStore } from './record-store.ts';
import { createInNamespace } from './release-namespace.ts';

export class ManagedRelease extends Release {
  readonly #store: RecordStore<LedgerRecord>;
  readonly #holders: Holders;
  readonly #self: ResourceId | undefined;
  #record: LedgerRecord | undefined;
  /** With the claims that count. */
  #ownership: Ownership | undefined;

  /** `self` is the resource that asks. */
  constructor(client: KubeClient, place: Place, holders: Holders, self?: ResourceId) {
    super(client, place);
    this.#store = new RecordStore(client, ledgerRef(this), LEDGER_FORMAT);
    this.#holders = holders;
    this.#self = self;
  }

  /** When the first claim was made, by the API server's clock. */
  get claimedAt(): string {
    return this.#store.stored?.metadata.creationTimestamp ?? '';
  }

  get hasLedger(): boolean {
    return this.#record !== undefined;
  }

  get ledger(): Ledger {
    return this.#record?.ledger ?? { deployments: [] };
  }

  /** Claims do not pass to a release that someone has installed in place of ours. */
  get ownership(): Ownership | undefined {
    if (this.history.length === 0) return this.#ownership?.claims.length ? this.#ownership : undefined;
    const isSame =
      this.history.some(({ step }) => step) || this.ledger.found?.some((at) => isOnRecord(at, this.history));
    return isSame ? this.#ownership : undefined;
  }

  /** In this order, so that a write of the ledger fails whenever the history is stale by our own doing. */
  async refresh(): Promise<void> {
    this.#record = await this.#store.read();
    await this.refreshHistory();
    if (!this.#record && this.history.some(({ step }) => step)) this.#record = await this.#store.read();
    const marked = parseOwnership(this.#record?.claims);
    const claims = await this.#holders.onRelease(marked?.claims ?? [], this, this.#self);
    const isOrphaned = claims.length === 0 && !marked?.kept;
    this.#ownership = marked && { ...marked, claims, origin: isOrphaned ? 'adopted' : marked.origin };
  }

  /** False when someone else has written since the last read. */
  async save(ledger: Ledger, ownership?: Ownership): Promise<boolean> {
    const record = { ledger, claims: ownership ? JSON.stringify(ownership) : this.#record?.claims };
    if (!(await this.#store.write(record, (secret) => createInNamespace(this.client, secret)))) return false;
    this.#record = record;
    this.#ownership = ownership ?? this.#ownership;
    return true;
  }

  /** False when someone else has written since the last read. */
  eraseLedger(): Promise<boolean> {
    return this.#store.erase();
  }
}
