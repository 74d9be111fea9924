import type { Harness } from '../support/harness.ts';

export interface Figure {
  what: string;
  ours: string;
  peer?: string;
  ratio?: string;
  target: string;
  met: boolean;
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
