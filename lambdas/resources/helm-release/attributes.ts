import type { Place } from '../../state/helm-marks.ts';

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
