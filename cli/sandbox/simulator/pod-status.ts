import type { V1Container, V1Pod } from '@kubernetes/client-node';
import type { JsonObject } from '../../../lambdas/contract/json.ts';
import type { Wire } from '../../../lambdas/kube/wire.ts';
import { behaviourOf, NODE_ADDRESS } from './behaviour.ts';

type Container = Wire<V1Container>;
/** The server fills in every part. */
export type Pod = Required<Wire<V1Pod>>;

type Outcome = 'running' | 'completed' | 'starting' | 'missing' | 'crash' | 'failed';

/** What a kubelet would report now. */
export function podStatus(pod: Pod, now: number): JsonObject & { phase: string; containerStatuses: JsonObject[] } {
  const { containers, initContainers = [], readinessGates = [], restartPolicy } = pod.spec;
  const time = new Date(now).toISOString().replace(/\.\d+/, '');
  const init = initContainers.map((container) => outcomeOf(pod, container, !container.restartPolicy, now));
  const isInitialized = init.every((outcome) => outcome === 'completed' || outcome === 'running');
  const main = containers.map((container) =>
    isInitialized ? outcomeOf(pod, container, restartPolicy !== 'Always', now) : 'starting',
  );
  const isReady = main.every((outcome) => outcome === 'running');
  const condition = (type: string, holds: boolean): JsonObject => ({
    type,
    status: holds ? 'True' : 'False',
    lastTransitionTime: time,
  });
  const statuses = (list: Container[], outcomes: Outcome[]): JsonObject[] =>
    list.map((container, index) => containerStatus(container, outcomes[index] ?? 'starting', time));
  return {
    phase: phaseOf(init, main),
    startTime: pod.metadata.creationTimestamp,
    hostIP: NODE_ADDRESS,
    podIP: `10.244.${[...Buffer.from(pod.metadata.uid ?? '', 'hex').subarray(0, 2)].join('.')}`,
    conditions: [
      condition('PodScheduled', true),
      condition('Initialized', isInitialized),
      ...['ContainersReady', 'Ready', ...readinessGates.map((gate) => gate.conditionType)].map((type) =>
        condition(type, isReady),
      ),
    ],
    initContainerStatuses: statuses(initContainers, init),
    containerStatuses: statuses(containers, main),
  };
}

function outcomeOf(pod: Pod, { image }: Container, runsOnce: boolean, now: number): Outcome {
  const { fault, readyAt } = behaviourOf(pod.metadata, image);
  if (fault === 'missing') return 'missing';
  if (fault === 'fail') return 'failed';
  if (fault === 'crash') return pod.spec.restartPolicy === 'Never' ? 'failed' : 'crash';
  if (now < readyAt) return runsOnce && pod.spec.restartPolicy !== 'Always' ? 'running' : 'starting';
  return runsOnce ? 'completed' : 'running';
}

function phaseOf(init: Outcome[], main: Outcome[]): string {
  if ([...init, ...main].includes('failed')) return 'Failed';
  if (main.every((outcome) => outcome === 'completed')) return 'Succeeded';
  return main.includes('starting') || main.includes('missing') ? 'Pending' : 'Running';
}

function containerStatus({ name, image }: Container, outcome: Outcome, time: string): JsonObject {
  const ended = (exitCode: number, reason: string): JsonObject => ({
    terminated: { exitCode, reason, startedAt: time, finishedAt: time },
  });
  const states: Record<Outcome, JsonObject> = {
    running: { running: { startedAt: time } },
    completed: ended(0, 'Completed'),
    failed: ended(1, 'Error'),
    starting: { waiting: { reason: 'ContainerCreating' } },
    missing: { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}": not found` } },
    crash: { waiting: { reason: 'CrashLoopBackOff', message: `back-off 40s restarting failed container=${name}` } },
  };
  const isRunning = outcome === 'running';
  const history = outcome === 'crash' ? { restartCount: 3, lastState: ended(1, 'Error') } : { restartCount: 0 };
  return { name, image, imageID: '', ready: isRunning, started: isRunning, state: states[outcome], ...history };
}
