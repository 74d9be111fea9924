import type { KubeClient } from '../../kube/client/client.ts';
import { type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { orElse } from '../../runtime/errors.ts';
import { KEPT_BECAUSE_ANNOTATION, KEPT_BY_ANNOTATION, KEPT_EVENT, type ResourceId } from '../names.ts';

/** Says what was kept, in the log and in an Event. `why` completes "because". */
export async function reportKept(client: KubeClient, object: KubeObject, why: string, by?: ResourceId): Promise<void> {
  const ref = refOf(object);
  const message = `Kept ${labelOf(ref)}, because ${why}. To remove it, delete it with kubectl`;
  client.scope.log.warn(message);
  const now = new Date().toISOString();
  const event = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: {
      namespace: ref.namespace ?? 'default',
      generateName: KEPT_EVENT.generateName,
      annotations: {
        [KEPT_BECAUSE_ANNOTATION]: why,
        ...(by && { [KEPT_BY_ANNOTATION]: `${by.stack} ${by.resource}` }),
      },
    },
    involvedObject: { ...ref, uid: object.metadata.uid },
    source: { component: 'cfn-kube' },
    type: 'Warning',
    reason: KEPT_EVENT.reason,
    message,
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await client.create(event, { optional: true }).catch(orElse(undefined));
}
