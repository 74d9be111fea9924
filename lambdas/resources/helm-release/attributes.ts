import type { Place } from '../../helm/release/records.ts';
import type { KubeObject } from '../../kube/object.ts';

export interface Summary {
  revision: number;
  chart?: { version?: unknown; appVersion?: unknown };
}

export function releaseAttributes({ name, namespace }: Place, { revision, chart }: Summary): Record<string, string> {
  return {
    Name: name,
    Namespace: namespace,
    Revision: String(revision),
    ChartVersion: String(chart?.version ?? ''),
    AppVersion: String(chart?.appVersion ?? ''),
  };
}

/** `Service0` and the like, with the high indexes last, since those are dropped first. */
export function objectAttributes(objects: KubeObject[]): [name: string, value: string][] {
  return [...Map.groupBy(objects, ({ kind }) => kind).values()]
    .flatMap((ofKind) => ofKind.map((object, index) => ({ object, index })))
    .sort((a, b) => a.index - b.index)
    .map(({ object, index }) => [`${object.kind}${index}`, object.metadata.name ?? '']);
}
