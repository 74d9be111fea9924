import type { CoreV1Event } from '@kubernetes/client-node';
import { orElse } from '../../runtime/errors.ts';
import { onStatus } from '../client/api-failure.ts';
import { textAt } from '../fields.ts';
import type { ClusterReader, KubeObject, Metadata, ObjectRef } from '../object.ts';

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

/** The UIDs of the Jobs of this name that have had an event since then, newest first. Undefined under a narrow role. */
export async function jobsSeenSince(
  reader: ClusterReader,
  { namespace, name }: ObjectRef,
  since: number,
): Promise<string[] | undefined> {
  const fieldSelector = `involvedObject.kind=Job,involvedObject.name=${name}`;
  const events = await reader
    .list({ apiVersion: 'v1', kind: 'Event', namespace }, { fieldSelector })
    .catch(onStatus([403], undefined));
  // An event's time is in whole seconds, but its name ends in nanoseconds, and a list is in the order of names.
  return events
    ?.filter(({ metadata }) => Date.parse(metadata.creationTimestamp ?? '') >= Math.floor(since / 1000) * 1000)
    .map((event) => textAt(event, 'involvedObject.uid'))
    .reverse();
}
