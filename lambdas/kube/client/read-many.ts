// Reads many objects at a cost that follows their number and size, whatever else their namespace holds.
import pMap from 'p-map';
import { type ClusterReader, type KubeObject, keyOf, type ObjectRef, type ReadOptions, refOf } from '../object.ts';
import { onStatus } from './api-failure.ts';
import { PARALLEL_CALLS } from './client.ts';

/** A poll stops at the first this many gets that show nothing new. */
const GETS_PER_TURN = 8;
/** Each is left out of a list by its name, and a proxy on the way may refuse a long URL. */
const MOST_NEIGHBOURS = 24;
/** A selector that an aggregated API does not take, Forbidden, or a kind that cannot be listed. */
const CANNOT_LIST = [400, 403, 405];

/** By `keyOf`. An object that does not exist has its key, with no value. */
export type Readings = Map<string, KubeObject | undefined>;

/** Those of `refs` that exist, by `keyOf`. */
export async function readMany(
  reader: ClusterReader,
  refs: ObjectRef[],
  options: ReadOptions = {},
): Promise<Map<string, KubeObject>> {
  const readings = await listWhereCheap(reader, refs, options);
  await getEach(reader, unread(refs, readings), options, readings);
  return new Map([...readings].filter((reading): reading is [string, KubeObject] => reading[1] !== undefined));
}

/** Reads the same objects round after round, with a few calls a round while none of them changes. */
export class Poller {
  readonly #reader: ClusterReader;
  readonly #options: ReadOptions;
  readonly #seen = new Map<string, { version: string | undefined; round: number }>();
  #round = 0;

  constructor(reader: ClusterReader, options: ReadOptions = {}) {
    this.#reader = reader;
    this.#options = options;
  }

  /**
   * Objects that cannot be listed cheaply take turns, so some may be left out of a round, though never of their first.
   * The turns go on while they find changes, so the round after the last object has changed reads them all.
   */
  async poll(refs: ObjectRef[]): Promise<Readings> {
    const readings = await listWhereCheap(this.#reader, refs, this.#options);
    const lastRound = (ref: ObjectRef): number => this.#seen.get(keyOf(ref))?.round ?? 0;
    const hasChanged = (ref: ObjectRef): boolean =>
      this.#seen.get(keyOf(ref))?.version !== readings.get(keyOf(ref))?.metadata.resourceVersion;
    const queue = unread(refs, readings).sort((a, b) => lastRound(a) - lastRound(b));
    let turn = queue.splice(0, Math.max(GETS_PER_TURN, queue.findLastIndex((ref) => lastRound(ref) === 0) + 1));
    while (turn.length > 0) {
      await getEach(this.#reader, turn, this.#options, readings);
      turn = turn.some(hasChanged) ? queue.splice(0, GETS_PER_TURN) : [];
    }
    const round = ++this.#round;
    for (const [key, object] of readings) this.#seen.set(key, { version: object?.metadata.resourceVersion, round });
    return readings;
  }
}

function unread(refs: ObjectRef[], readings: Readings): ObjectRef[] {
  return refs.filter((ref) => !readings.has(keyOf(ref)));
}

async function getEach(reader: ClusterReader, refs: ObjectRef[], options: ReadOptions, into: Readings): Promise<void> {
  await pMap(refs, async (ref) => into.set(keyOf(ref), await reader.get(ref, options)), {
    concurrency: PARALLEL_CALLS,
  });
}

async function listWhereCheap(reader: ClusterReader, refs: ObjectRef[], options: ReadOptions): Promise<Readings> {
  const collections = Map.groupBy(refs, ({ apiVersion, kind, namespace }) => `${apiVersion} ${kind} ${namespace}`);
  // Gets that all fit in flight at once are quicker than a look and a list.
  const large = [...collections.values()].filter(({ length }) => length > PARALLEL_CALLS);
  const lists = await pMap(large, (batch) => listIfFewOthers(reader, batch, options).catch(onStatus(CANNOT_LIST, [])), {
    concurrency: 4,
  });
  return new Map(lists.flat());
}

/** `refs` are of one collection. Even for a list of metadata, the server reads each body, so its size comes first. */
async function listIfFewOthers(
  reader: ClusterReader,
  refs: ObjectRef[],
  { metadataOnly }: ReadOptions,
): Promise<[string, KubeObject | undefined][]> {
  const collection = refs[0] as ObjectRef;
  const { size, items } = await reader.sample(collection);
  if (size > refs.length + Math.min(refs.length / 2, MOST_NEIGHBOURS)) return [];
  const all = size === items.length ? items : await reader.list(collection, { metadataOnly: true });

  const names = new Set(refs.map(({ name }) => name));
  const neighbours = all.map((object) => refOf(object).name).filter((name) => !names.has(name));
  let objects = all;
  if (!metadataOnly && neighbours.length < all.length) {
    if (neighbours.length > MOST_NEIGHBOURS) return [];
    const fieldSelector = neighbours.map((name) => `metadata.name!=${name.replace(/[\\,=]/g, '\\$&')}`).join();
    objects = await reader.list(collection, { fieldSelector: fieldSelector || undefined });
  }
  const byName = new Map(objects.map((object) => [object.metadata.name, object]));
  return refs.map((ref) => [keyOf(ref), byName.get(ref.name)]);
}
