// What a stack has kept. No inventory lists it any more, so it is found by its mark, or by the Event about it.
import pMap from 'p-map';
import { stackLineage } from '../../contract/request.ts';
import type { KeptObject } from '../../contract/status.ts';
import { hasStatus, onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import type { TypeRef } from '../../kube/client/discovery.ts';
import { textAt } from '../../kube/fields.ts';
import {
  CRD,
  groupKind,
  type KubeObject,
  keyOf,
  type ListOptions,
  labelOf,
  type ObjectRef,
  refOf,
} from '../../kube/object.ts';
import { ownershipOf } from '../../state/claims.ts';
import { isDataKind } from '../../state/deletion/data-kinds.ts';
import { KEPT_BECAUSE_ANNOTATION, KEPT_BY_ANNOTATION, KEPT_EVENT } from '../../state/names.ts';

const EVENT = { apiVersion: 'v1', kind: 'Event' };

/** `namespaces` are where to look when the role may not look everywhere. */
export async function keptBy(client: KubeClient, stack: string, namespaces: string[]): Promise<KeptObject[]> {
  const listAll = (type: TypeRef, options: ListOptions): Promise<KubeObject[]> =>
    client.list(type, options).catch(async (error) => {
      if (!hasStatus(error, 403)) throw error;
      const lists = [...new Set(namespaces)].map((namespace) =>
        client.list({ ...type, namespace }, options).catch(onStatus([403], [])),
      );
      return (await Promise.all(lists)).flat();
    });
  const events = await listAll(EVENT, { fieldSelector: `reason=${KEPT_EVENT.reason}` });
  const reported = new Map(events.map((event) => [textAt(event, 'involvedObject.uid'), event]));
  const noteOn = (object: KubeObject): Record<string, string | undefined> =>
    reported.get(object.metadata.uid ?? '')?.metadata.annotations ?? {};
  const keeperOf = (object: KubeObject): string | undefined => {
    const [noted = '', resource] = noteOn(object)[KEPT_BY_ANNOTATION]?.split(' ') ?? [];
    const { kept = { stack: noted, resource }, claims = [] } = ownershipOf(object) ?? {};
    return claims.length === 0 && stackLineage(kept.stack) === stackLineage(stack) ? kept.resource : undefined;
  };
  const concurrency = PARALLEL_CALLS;
  const found = [
    ...(await pMap(
      (await client.discovery.all()).filter((type) => isDataKind(type) || ['Namespace', CRD].includes(groupKind(type))),
      (type) => listAll(type, { metadataOnly: true, cached: true, keep: (object) => keeperOf(object) !== undefined }),
      { concurrency },
    )),
    await pMap(
      reported.values(),
      (event) =>
        client.get(event.involvedObject as ObjectRef, { metadataOnly: true }).catch(onStatus([403], undefined)),
      { concurrency },
    ),
  ].flat();

  const kept = new Map<string, KeptObject>();
  for (const object of found) {
    const resource = object && keeperOf(object);
    if (!resource) continue;
    const why = noteOn(object)[KEPT_BECAUSE_ANNOTATION];
    kept.set(keyOf(refOf(object)), { object: labelOf(refOf(object)), resource, why: why ?? 'OnDelete kept it' });
  }
  return [...kept.values()];
}
