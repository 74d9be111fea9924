// The stored form of an inventory: one ConfigMap for each logical id.
import { gunzipSync, gzipSync } from 'node:zlib';
import { isJsonObject } from '../contract/json.ts';
import { MANAGED_BY_LABEL } from '../helm/marks.ts';
import type { ObjectRef } from '../kube/object.ts';
import type { Taken, Terms } from './claims.ts';
import type { Fence } from './fence.ts';
import { type ResourceId, requestToken, STACK_LABEL, stackKey } from './names.ts';
import type { RecordFormat } from './record-store.ts';

const PACK_ABOVE_BYTES = 200_000;
const PLAIN_KEY = 'inventory.json';
const PACKED_KEY = 'inventory.json.gz';

export type Entry = ObjectRef & {
  /** Tells our object from a later one of the same name, even if its claims were wiped. Set on success. */
  uid?: string;
  adopted?: boolean;
  /** For a Job that deletes itself: the token of the request that ran it. */
  ranFor?: string;
  /** It has left the manifest or the chart, and waits to be pruned. */
  dropped?: boolean;
  /** The chart tells Helm to keep it. */
  keep?: boolean;
  /** It was a template, and the chart now ships it as a hook or in `crds/`. */
  isElsewhere?: boolean;
};

/** What one physical id stands for. A resource has two during a replacement. */
export interface Generation {
  id: string;
  /** Names this generation in claims. It is the token of the request that made it. */
  token: string;
  /** The physical id that it was made to replace; absent when a Create made it. */
  replaces?: string;
  /** A Create or Update of it has succeeded. */
  committed?: boolean;
  /** CloudFormation has named it in a request, and so knows of it. */
  acknowledged?: boolean;
  objects: Entry[];
  data?: GenerationData;
  /** There while any entry is `dropped`. */
  pending?: Pending;
}

/** How the dropped entries are to be pruned, by someone who has none of the resource's properties. */
export interface Pending extends Omit<Terms, 'pruned'> {
  /** The token of the request that recorded this. */
  request: string;
  timeoutMs: number;
  /** Why the last try at pruning failed. */
  failure?: string;
}

export interface GenerationData {
  /** A digest of the properties that last succeeded, until a later request begins to write. */
  inputs?: string;
  /** A manifest has mappings in `aws-auth`. */
  users?: boolean;
  /** A release's name and namespace. */
  name?: string;
  namespace?: string;
  /** The revision that last succeeded. */
  revision?: number;
  /** The id of the earlier nested stack whose generated names this one goes on with. */
  namedAfter?: string;
}

/** What a request that can still be undone has done. The earlier content of each object is on a page; see journal/. */
export interface Journal {
  /** The token of its request, or of the first of several that failed in a row. It names the pages, and stands in claims. */
  token: string;
  /** The token of the generation that it wrote to. */
  generation: string;
  /** The request's old properties, as a digest, and its physical id. Its undo asks for these. */
  from?: string;
  physicalId?: string;
  /** The generation as it was. Absent if the request made it. `absent` are the keys of entries that had no object. */
  before?: Pick<Generation, 'objects' | 'data' | 'pending'> & { absent?: string[] };
  /** By `keyOf`: what was there, and not this generation's. It is recorded before the write. */
  taken: Record<string, Taken>;
  /** If the request may be a rollback: what the one before it took, which it must not delete. */
  spared?: Record<string, Taken>;
  /** The keys that have a page, once that is known. Until then, any that was held or taken may have one. */
  pages?: string[];
  /** A release before Helm ran: its newest revision, the one to go back to, and the keys of what was not ready. */
  release?: { latest: number; deployed?: { revision: number; uid: string }; unready?: string[] };
  /** The labels of what it changed from a chart's `crds/`, which no undo takes back. */
  crds?: string[];
  succeeded?: boolean;
  /** It has been replayed, and its pages are being dropped. */
  isUndone?: boolean;
  /** When the request ended, or at the latest will, on CloudFormation's clock. Of several, the first. */
  endedAt: number;
  /** A Create went on where a failed one had stopped. */
  isRetry?: boolean;
  /** The request was served by 0.2.0 or earlier, which kept backups in place of pages; see journal/backups.ts. */
  hasBackups?: boolean;
}

export type Direction = 'forward' | 'rollback' | 'unknown';

/** See classify.ts. */
export interface Classification {
  /** `obsolete`: the Delete of a failed Create whose id a later Create has answered too. */
  kind: 'forward' | 'undo' | 'teardown' | 'obsolete';
  /** Of the deployment. A rollback that has no journal deploys its properties, so its kind is forward. */
  direction: Direction;
  /** For the undo of an Update: the physical id to answer. */
  returnsTo?: string;
  /** False for the undo of a request that never began. */
  replays?: boolean;
  /** What the journal's request made holds no data yet. */
  isJustMade?: boolean;
}

export interface InventoryRecord extends ResourceId, Fence {
  version: number;
  /** What the newest request is. */
  classification: Classification;
  /** It has ended. */
  settled: boolean;
  /** Its Reason, masked, if it has failed. */
  failure?: string;
  /** It began while an older one was still at work. */
  overtook?: boolean;
  journal?: Journal;
  /** The UID of the ConfigMap that this was written to. A backup restored into another cluster gets a new one. */
  configMapUid?: string;
  generations: Generation[];
}

export const INVENTORY_FORMAT: RecordFormat<InventoryRecord> = {
  version: 1,
  remedy: 'Delete it, and the next update records the objects again',

  decode({ data, binaryData }) {
    const packed = isJsonObject(binaryData) && binaryData[PACKED_KEY];
    const text = packed ? gunzipSync(Buffer.from(String(packed), 'base64')) : isJsonObject(data) && data[PLAIN_KEY];
    const { home: configMapUid, ...stored } = JSON.parse(String(text || ''));
    const record: InventoryRecord = { ...stored, configMapUid };
    return {
      version: record.version,
      record: record.version === 1 && !record.classification ? withJournal(record) : record,
    };
  },

  encode({ configMapUid: home, ...record }) {
    const text = JSON.stringify({ ...record, home });
    const metadata = { labels: { [MANAGED_BY_LABEL]: 'cfn-kube', [STACK_LABEL]: stackKey(record.stack) } };
    if (text.length <= PACK_ABOVE_BYTES) return { metadata, data: { [PLAIN_KEY]: text } };
    return { metadata, binaryData: { [PACKED_KEY]: gzipSync(text).toString('base64') } };
  },
};

/** What 0.2.0 and earlier stored about the newest request. `leaves` is the digest of its old properties. */
type Unclassified = Omit<InventoryRecord, 'generations'> & {
  leaves?: string;
  generations: (Generation & { committedBy?: string })[];
};

/** Gives such a record the journal that its newest request would have had, as far as the record tells. */
function withJournal(record: Unclassified): InventoryRecord {
  const { request, requestedAt, settled, leaves: from, generations } = record;
  const classification = { kind: 'forward', direction: 'forward' } as const;
  const made = generations.find(({ token, committed }) => token === requestToken(request) || !committed);
  const written = made ?? generations.find(({ committedBy }) => committedBy === request) ?? generations.at(-1);
  if (!written) return { ...record, classification };
  const succeeded = made ? made.committed : written.committedBy ? written.committedBy === request : settled;
  if (!succeeded) delete written.data?.inputs;
  const journal = {
    token: made?.token ?? requestToken(request),
    generation: written.token,
    from,
    physicalId: made ? made.replaces : written.id,
    before: made ? undefined : { objects: written.objects.filter(({ uid }) => uid), data: written.data },
    taken: {},
    succeeded,
    endedAt: requestedAt,
    hasBackups: true,
  };
  return { ...record, classification, journal };
}
