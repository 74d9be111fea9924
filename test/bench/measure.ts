import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { packageRoot } from '../../cli/package-root.ts';
import { type Resource, stringified } from '../support/cloudformation.ts';
import type { Harness } from '../support/harness.ts';

const CORPUS = join(packageRoot(), '../shared/corpus');
export const KUBE_PROMETHEUS = process.env.KUBE_PROMETHEUS ?? join(CORPUS, 'kube-prometheus.yaml.gz');
export const ONLINE_BOUTIQUE = process.env.ONLINE_BOUTIQUE ?? join(CORPUS, 'online-boutique.yaml');

export interface Figure {
  what: string;
  ours: string;
  peer?: string;
  ratio?: string;
  /** Absent from a figure that is only reported. */
  target?: string;
  met?: boolean;
}

export function beside(what: string, ours: number, peer: number, target?: number): Figure {
  const ratio = ours <= peer ? `${(peer / ours).toFixed(1)} times faster` : `${(ours / peer).toFixed(1)} times slower`;
  const goal = target ? { target: `${target} times`, met: peer / ours >= target } : {};
  return { what, ours: milliseconds(ours), peer: milliseconds(peer), ratio, ...goal };
}

export function memoryFigure(work: string, megabytes: number, limitMb: number): Figure {
  return {
    what: `Peak memory, ${work}`,
    ours: `${Math.round(megabytes)} MB`,
    target: `under ${limitMb} MB`,
    met: megabytes < limitMb,
  };
}

/** The largest peak of any function, in MB, when `work` starts on new processes. */
export async function peakMemory({ lambda }: Harness, work: () => Promise<unknown>): Promise<number> {
  await lambda.cool();
  const before = lambda.invocations.length;
  await work();
  await lambda.idle();
  return Math.max(...lambda.invocations.slice(before).map(({ maxMemoryMb }) => maxMemoryMb ?? Number.NaN));
}

/** Times the plan of an Update to these properties, and checks that it finds a change. */
export async function diffOf({ lambda }: Harness, resource: Resource, properties: object): Promise<number> {
  const Request = {
    ...resource.identity,
    RequestType: 'Update',
    RequestId: randomUUID(),
    PhysicalResourceId: resource.physicalId,
    OldResourceProperties: resource.properties,
    ResourceProperties: { ...resource.properties, ...stringified(properties) },
  };
  const startedAt = performance.now();
  const { payload } = await lambda.invoke('gateway', { Plan: 'diff', Request });
  if (!JSON.parse(payload).changes?.length) throw new Error(`A measured diff found no change: ${payload}`);
  return performance.now() - startedAt;
}

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)];
}

export function milliseconds(ms: number): string {
  return `${Math.round(ms).toLocaleString('en-US')} ms`;
}

export function configMaps(count: number, namespace: string): object[] {
  return Array.from({ length: count }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `settings-${index}`, namespace, labels: { measured: 'yes' } },
    data: { greeting: 'hello', index: String(index) },
  }));
}

/** Runs `work` in a new namespace, and checks that it made `count` ConfigMaps there. */
export async function checked<T>(h: Harness, count: number, work: (namespace: string) => Promise<T>): Promise<T> {
  const namespace = await h.namespace('bench');
  const result = await work(namespace);
  const { items } = await h.get(`/api/v1/namespaces/${namespace}/configmaps?labelSelector=measured`);
  if (items.length !== count) throw new Error(`A measured request made ${items.length} of ${count} ConfigMaps`);
  return result;
}
