import type { KubeApi } from '../types.ts';
import { behaviourOf, NODE } from './behaviour.ts';
import { type Pod, podStatus } from './pod-status.ts';
import { SELECTED_NODE } from './volumes.ts';

const NO_ROOM = '0/1 nodes are available: 1 Insufficient cpu.';

/** Plays scheduler and kubelet. */
export async function reconcilePod(kube: KubeApi, pod: Pod): Promise<number | undefined> {
  const { metadata, spec, status } = pod;
  const hasEnded = status.phase === 'Succeeded' || status.phase === 'Failed';
  if (metadata.deletionTimestamp) {
    if (!hasEnded) await setStatus(kube, pod, { phase: 'Failed' });
    else await kube.call('DELETE', pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } });
    return undefined;
  }
  const images = [...(spec.initContainers ?? []), ...spec.containers].map(({ image }) => image);
  const behaviours = images.map((image) => behaviourOf(metadata, image));
  const faults = behaviours.map(({ fault }) => fault);
  if (hasEnded || faults.includes('pending') || spec.schedulingGates?.length) return undefined;
  if (faults.includes('unschedulable')) return refuse(kube, pod, NO_ROOM);
  if (!spec.nodeName) return schedule(kube, pod);

  const now = Date.now();
  const wanted = podStatus(pod, now);
  if (summarize(wanted.containerStatuses) !== summarize(status.containerStatuses) || wanted.phase !== status.phase) {
    await setStatus(kube, pod, wanted);
    const missing = images[faults.indexOf('missing')];
    if (missing) await warn(kube, pod, 'Failed', `Failed to pull image "${missing}": not found`);
    if (faults.includes('crash')) await warn(kube, pod, 'BackOff', 'Back-off restarting failed container');
  }
  return behaviours.map(({ readyAt }) => readyAt).find((readyAt) => readyAt > now);
}

async function schedule(kube: KubeApi, pod: Pod): Promise<number | undefined> {
  const { name, namespace, uid } = pod.metadata;
  for (const { persistentVolumeClaim: claim } of pod.spec.volumes ?? []) {
    if (!claim) continue;
    const path = `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${claim.claimName}`;
    const { status } = await kube.request('PATCH', path, { metadata: { annotations: { [SELECTED_NODE]: NODE } } });
    if (status !== 404) continue;
    await refuse(kube, pod, `0/1 nodes are available: persistentvolumeclaim "${claim.claimName}" not found.`);
    return Date.now() + 1000;
  }
  await kube.call('POST', `${pathOf(pod)}/binding`, { metadata: { name, uid }, target: { kind: 'Node', name: NODE } });
  return undefined;
}

async function refuse(kube: KubeApi, pod: Pod, message: string): Promise<undefined> {
  if (pod.status.conditions?.length) return;
  await setStatus(kube, pod, {
    conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
  });
  await warn(kube, pod, 'FailedScheduling', message);
}

/** The images and states, without their times. */
function summarize(statuses: { image?: unknown; state?: unknown }[] = []): string {
  return JSON.stringify(
    statuses.map(({ image, state }) => [image, state]),
    ['running', 'waiting', 'terminated', 'reason'],
  );
}

function pathOf({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

function setStatus(kube: KubeApi, pod: Pod, status: object): Promise<unknown> {
  return kube.call('PATCH', `${pathOf(pod)}/status`, { metadata: { uid: pod.metadata.uid }, status });
}

function warn(kube: KubeApi, { metadata }: Pod, reason: string, message: string): Promise<unknown> {
  const { name, namespace, uid } = metadata;
  const now = new Date().toISOString();
  return kube.request('POST', `/api/v1/namespaces/${namespace}/events`, {
    metadata: { generateName: `${name}-` },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
    source: { component: NODE },
    type: 'Warning',
    reason,
    message,
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
  });
}
