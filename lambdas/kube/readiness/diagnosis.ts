// Why an object is not ready, from its pods and events. A role that may not read them just gets less detail.
import { isJsonObject, type JsonObject } from '../../contract/json.ts';
import { orElse } from '../../runtime/errors.ts';
import { mapsAt, numberAt, textAt, valueAt } from '../fields.ts';
import { type ClusterReader, groupKind, groupOf, type KubeObject, type ObjectRef, refOf } from '../object.ts';
import { conditionIs } from './conditions.ts';
import { eventsAbout } from './events.ts';
import { readinessOf } from './rules.ts';

const PODS_EXAMINED = 200;
const STARTING = /^(ContainerCreating|PodInitializing)$/;
/** What a container, a probe or a hook printed. */
const PROGRAM_OUTPUT = /(exited with code -?\d+|probe (?:failed|errored)|^Failed\w+Hook): .+/s;
const LEFT_OUT = 'its output is left out, because the role may not read the Secrets that it may quote';

/** More is read than is quoted, so that a secret of many lines is seen whole, and masked. */
const LOG = { linesRead: 200, linesQuoted: 5, charactersQuoted: 500 };

interface LogReader {
  logOf(pod: ObjectRef, container: string, tailLines: number): Promise<string>;
}

/**
 * Such as `pod web-6d4 ImagePullBackOff: "shop/web:1.9" not found`. Empty when nothing explains it. With `logs`, it
 * quotes the end of a failed container's log.
 */
export async function diagnose(reader: ClusterReader, object: KubeObject, logs?: LogReader): Promise<string> {
  const pods = await troubledPods(reader, object);
  const worst = pods.find(podProblem) ?? pods[0];
  const { hideCredentialsIn, hideWhatItWasGiven } = await import('./last-words.ts');
  const mayQuote = await hideWhatItWasGiven(reader, worst ?? object);
  const findings = [
    conditionIs(object, 'ReplicaFailure', 'True')?.message,
    worst && (await explainPod(reader, worst, mayQuote)),
    worst && logs && mayQuote && (await endOfLog(reader, logs, worst)),
  ].filter(Boolean);
  if (findings.length === 0) findings.push(await latestEvent(reader, object));
  const finding = findings.join('; ').trim();
  hideCredentialsIn(reader.scope.redactor, finding.replace(/^pod \S+/, ''));
  // A later step may repeat it, with a redactor that has not read the Secrets.
  return reader.scope.redactor.redact(finding);
}

/** Newest first, since those run the latest spec. */
async function troubledPods(reader: ClusterReader, object: KubeObject): Promise<KubeObject[]> {
  if (groupKind(object) === 'Pod') return [object];
  const labelSelector = podSelector(object);
  if (!labelSelector) return [];
  const type = { apiVersion: 'v1', kind: 'Pod', namespace: object.metadata.namespace };
  const isJob = object.kind === 'Job';
  const keep = (pod: KubeObject): boolean =>
    readinessOf(pod).state !== 'ready' && (isJob || !pod.metadata.deletionTimestamp);
  const pods = await reader.list(type, { labelSelector, keep, limit: PODS_EXAMINED }).catch(orElse([]));
  const age = (pod: KubeObject): string => pod.metadata.creationTimestamp ?? '';
  return pods.sort((a, b) => age(b).localeCompare(age(a)));
}

export function podSelector(object: KubeObject): string {
  if (!['apps', 'batch'].includes(groupOf(object.apiVersion)) && object.kind !== 'ReplicationController') return '';
  const labels = valueAt(object, object.apiVersion === 'v1' ? 'spec.selector' : 'spec.selector.matchLabels');
  const equalities = Object.entries(isJsonObject(labels) ? labels : {}).map(([key, value]) => `${key}=${value}`);
  const expressions = mapsAt(object, 'spec.selector.matchExpressions').map(({ key, operator, values }) => {
    if (operator === 'In' || operator === 'NotIn') return `${key} ${operator.toLowerCase()} (${values})`;
    return `${operator === 'Exists' ? '' : '!'}${key}`;
  });
  return [...equalities, ...expressions].join();
}

async function explainPod(reader: ClusterReader, pod: KubeObject, mayQuote: boolean): Promise<string> {
  const said = podProblem(pod) || (await latestEvent(reader, pod));
  const problem = mayQuote ? said : said.replace(PROGRAM_OUTPUT, `$1 (${LEFT_OUT})`);
  const claims = conditionIs(pod, 'PodScheduled', 'False') ? await unboundClaim(reader, pod) : '';
  return `pod ${pod.metadata.name} ${problem || `is ${textAt(pod, 'status.phase') || 'Pending'} and not ready`}${claims}`;
}

async function endOfLog({ scope: { redactor } }: ClusterReader, logs: LogReader, pod: KubeObject): Promise<string> {
  const containers = [...mapsAt(pod, 'status.initContainerStatuses'), ...mapsAt(pod, 'status.containerStatuses')];
  const failed = containers.find(
    (one) => numberAt(valueAt(one, 'state.terminated') ?? valueAt(one, 'lastState.terminated'), 'exitCode') !== 0,
  );
  const log = failed ? await logs.logOf(refOf(pod), String(failed.name), LOG.linesRead).catch(orElse('')) : '';
  (await import('./last-words.ts')).hideCredentialsIn(redactor, log);
  const lines = redactor
    .redact(log)
    .trim()
    .split(/\s*\n\s*/)
    .slice(-LOG.linesQuoted);
  const end = lines.join(' | ').slice(-LOG.charactersQuoted);
  return end && `its log ends: ${end}`;
}

/** What the pod's own status says. */
export function podProblem(pod: KubeObject): string {
  const unscheduled = conditionIs(pod, 'PodScheduled', 'False');
  if (unscheduled) return cause(unscheduled.reason, unscheduled.message);
  const containers = [...mapsAt(pod, 'status.initContainerStatuses'), ...mapsAt(pod, 'status.containerStatuses')];
  return (
    cause(textAt(pod, 'status.reason'), textAt(pod, 'status.message')) ||
    (containers.map(containerProblem).find(Boolean) ?? '')
  );
}

function containerProblem(container: JsonObject): string {
  if (container.ready === true) return '';
  const held = textAt(container, 'state.waiting.reason');
  const ended = valueAt(container, 'state.terminated') ?? valueAt(container, 'lastState.terminated');
  const exitCode = numberAt(ended, 'exitCode');
  const exit = cause(`container ${container.name} exited with code ${exitCode}`, textAt(ended, 'message'));
  const crash = exitCode === 0 ? '' : cause(textAt(ended, 'reason'), exit);
  if (!held || STARTING.test(held)) return crash;
  return cause(held, (held === 'CrashLoopBackOff' && crash) || textAt(container, 'state.waiting.message'));
}

async function unboundClaim(reader: ClusterReader, pod: KubeObject): Promise<string> {
  const names = mapsAt(pod, 'spec.volumes').map((volume) => textAt(volume, 'persistentVolumeClaim.claimName'));
  for (const name of names.filter(Boolean)) {
    const ref = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: pod.metadata.namespace, name };
    const claim = await reader.get(ref).catch(orElse(undefined));
    if (claim && textAt(claim, 'status.phase') !== 'Bound') {
      return `; claim ${name} ${(await latestEvent(reader, claim)) || 'is not bound'}`;
    }
  }
  return '';
}

/** The latest warning. A volume claim that nobody provisions has only normal events. */
async function latestEvent(reader: ClusterReader, object: KubeObject): Promise<string> {
  const events = (await eventsAbout(reader, object.metadata)) ?? [];
  const event = events.find(({ isWarning }) => isWarning) ?? (object.kind === 'PersistentVolumeClaim' && events[0]);
  return event ? cause(event.reason, event.message) : '';
}

function cause(reason: string, message: string): string {
  return [reason, message].filter(Boolean).join(': ');
}
