import type { CoreV1Event } from '@kubernetes/client-node';
import { orElse } from '../../runtime/errors.ts';
import { textAt } from '../fields.ts';
import type { ClusterReader, KubeObject, Metadata } from '../object.ts';

export interface KubeEvent extends Required<Pick<CoreV1Event, 'reason' | 'message'>> {
  isWarning: boolean;
}

/** Newest first. Undefined when they cannot be read, as under a narrow role. */
export async function eventsAbout(
  reader: ClusterReader,
  { namespace = 'default', uid }: Pick<Metadata, 'namespace' | 'uid'>,
): Promise<KubeEvent[] | undefined> {
  if (!uid) return undefined;
  const events = await reader
    .list({ apiVersion: 'v1', kind: 'Event', namespace }, { fieldSelector: `involvedObject.uid=${uid}` })
    .catch(orElse(undefined));
  const timeOf = (event: KubeObject): string => textAt(event, 'lastTimestamp') || textAt(event, 'eventTime');
  return events
    ?.sort((a, b) => timeOf(a).localeCompare(timeOf(b)))
    .reverse()
    .map((event) => ({
      isWarning: event.type === 'Warning',
      reason: textAt(event, 'reason'),
      message: textAt(event, 'message'),
    }));
}
