// Which hook held Helm up, and why.
import { textAt } from '../../kube/fields.ts';
import { type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import { conditionIs } from '../../kube/readiness/conditions.ts';
import { diagnose } from '../../kube/readiness/diagnosis.ts';
import { readinessOf } from '../../kube/readiness/rules.ts';
import { orElse } from '../../runtime/errors.ts';
import type { Hook, ReleaseRecord } from '../release/records.ts';
import type { Release } from '../release/release.ts';
import type { Run } from '../release/revisions.ts';

export interface UnfinishedHook {
  /** Such as `pre-install hook Job/shop/migrate`. */
  label: string;
  startedAt: number;
  /** Empty when the cluster has nothing to say about it. */
  cause: string;
  /** False when it has succeeded, or is gone. */
  isTroubled: boolean;
  /** It is a Job or a Pod that has not succeeded, so Helm is waiting for it. */
  isAwaited?: boolean;
}

/** Whether Helm has started every pre hook of this run, which began at `since`, and no post hook. */
export function isBetweenHooks(record: ReleaseRecord | undefined, verb: Run['verb'], since: number): boolean {
  // A rollback's record carries the times of the revision that it copies.
  const hasStarted = (hook: Hook): boolean => startOf(hook) > since - 1000;
  const isPre = (hook: Hook): boolean => eventOf(hook, verb).includes('pre-');
  return record !== undefined && hooksOf(record, verb).every((hook) => hasStarted(hook) === isPre(hook));
}

export function hooksOf(record: Pick<ReleaseRecord, 'hooks'> | undefined, verb: Run['verb']): Hook[] {
  return (record?.hooks ?? []).filter((hook) => eventOf(hook, verb));
}

export function hooksAt(record: Pick<ReleaseRecord, 'hooks'> | undefined, event: string): Hook[] {
  return (record?.hooks ?? []).filter(({ events }) => events?.includes(event));
}

/** The last hook that Helm started and did not see succeed. */
export async function unfinishedHook(
  release: Release,
  record: ReleaseRecord | undefined,
  verb: Run['verb'],
): Promise<UnfinishedHook | undefined> {
  const [hook] = hooksOf(record, verb)
    .filter(({ last_run }) => ['Running', 'Unknown', 'Failed'].includes(last_run?.phase ?? ''))
    .sort((a, b) => startOf(b) - startOf(a));
  const [object] = await release.objectsIn(hook?.manifest);
  if (!hook || !object) return undefined;
  const event = release.standsInFor?.event ?? eventOf(hook, verb);
  const found = { label: `${event} hook ${labelOf(refOf(object))}`, startedAt: startOf(hook) };
  const live = await release.client.get(refOf(object)).catch(orElse(undefined));
  if (!live) return { ...found, cause: await lastWarning(release, object, found.startedAt), isTroubled: false };
  const hasSucceeded = textAt(live, 'status.phase') === 'Succeeded' || conditionIs(live, 'Complete', 'True');
  const isAwaited = ['Job', 'Pod'].includes(live.kind) && !hasSucceeded;
  const decision = readinessOf(live);
  if (decision.state === 'ready') return { ...found, cause: '', isTroubled: false, isAwaited };
  // What a test prints is its verdict.
  const logs = event === 'test' ? release.client : undefined;
  const cause = [decision.reason, await diagnose(release.client, live, logs)].filter(Boolean).join(': ');
  return { ...found, cause, isTroubled: true, isAwaited };
}

function startOf({ last_run }: Hook): number {
  return Date.parse(last_run?.started_at ?? '');
}

function eventOf({ events = [] }: Hook, verb: Run['verb']): string {
  return events.filter((event) => event.endsWith(verb === 'uninstall' ? '-delete' : `-${verb}`)).join('/');
}

/** A hook may be deleted as soon as it fails. Its events outlive it. */
async function lastWarning({ client }: Release, { kind, metadata }: KubeObject, since: number): Promise<string> {
  const fieldSelector = `type=Warning,involvedObject.kind=${kind},involvedObject.name=${metadata.name}`;
  const type = { apiVersion: 'v1', kind: 'Event', namespace: metadata.namespace };
  const events = await client.list(type, { fieldSelector }).catch(orElse([]));
  const event = events.findLast((found) => Date.parse(textAt(found, 'lastTimestamp')) > since - 1000);
  return event ? `${event.reason}: ${event.message}` : '';
}
