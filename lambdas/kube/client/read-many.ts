import pMap from 'p-map';
import { type ClusterReader, CRD, groupKind, type KubeObject, keyOf, type ObjectRef, refOf } from '../object.ts';
import { ApiFailure } from './api-failure.ts';

const PARALLEL_READS = 8;
/** Forbidden, kind not served, or a kind that cannot be listed. */
const CANNOT_LIST = [403, 404, 405];

interface Batch {
  type: Omit<ObjectRef, 'name'>;
  refs: ObjectRef[];
}

/** Those of `refs` that exist, by `keyOf`. With `metadataOnly`, an object may lack its other fields. */
export async function readMany(
  reader: ClusterReader,
  refs: ObjectRef[],
  { metadataOnly }: { metadataOnly?: boolean } = {},
): Promise<Map<string, KubeObject>> {
  const found = new Map<string, KubeObject>();
  const unread = new Map(refs.map((ref) => [keyOf(ref), ref]));

  const list = async (batch: Batch): Promise<void> => {
    const keys = new Set(batch.refs.map(keyOf));
    try {
      const keep = (object: KubeObject): boolean => keys.has(keyOf(refOf(object)));
      for (const object of await reader.list(batch.type, { metadataOnly, keep }))
        found.set(keyOf(refOf(object)), object);
      for (const key of keys) unread.delete(key);
    } catch (error) {
      if (!(error instanceof ApiFailure && CANNOT_LIST.includes(error.status))) throw error;
    }
  };
  const get = async ([key, ref]: [string, ObjectRef]): Promise<void> => {
    const object = await reader.get(ref);
    if (object) found.set(key, object);
  };

  const concurrency = PARALLEL_READS;
  await pMap(largeBatches([...unread.values()], 'one namespace', metadataOnly), list, { concurrency });
  await pMap(largeBatches([...unread.values()], 'all namespaces', metadataOnly), list, { concurrency });
  await pMap(unread, get, { concurrency });
  return found;
}

/** A list also carries other people's objects, so it must replace more calls the more of those it may carry. */
function largeBatches(refs: ObjectRef[], reach: 'one namespace' | 'all namespaces', metadataOnly = false): Batch[] {
  const isWide = reach === 'all namespaces';
  const batches = new Map<string, Batch>();
  for (const ref of refs.filter(({ namespace }) => namespace || !isWide)) {
    const type = { apiVersion: ref.apiVersion, kind: ref.kind, namespace: isWide ? undefined : ref.namespace };
    const key = JSON.stringify(type);
    const batch = batches.get(key) ?? { type, refs: [] };
    batch.refs.push(ref);
    batches.set(key, batch);
  }
  const isHeavy = ({ type }: Batch): boolean => isWide || (groupKind(type) === CRD && !metadataOnly);
  return [...batches.values()].filter((batch) => batch.refs.length > (isHeavy(batch) ? 50 : PARALLEL_READS));
}
