import type { Place } from '../../helm/marks.ts';
import type { ReleaseRecord } from '../../helm/release/records.ts';
import { numberedNames, type ObjectRef } from '../../kube/object.ts';
import type { WaitResult } from '../../kube/wait/await-objects.ts';
import type { Applied } from '../../runtime/resource.ts';
import type { Operation } from './operation.ts';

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

/** An undo has no record if someone has uninstalled the release. */
export function answerFor(
  { id, release }: Operation,
  record: ReleaseRecord | undefined,
  objects: ObjectRef[],
  { attributes, noEcho }: WaitResult,
): Applied {
  const own = releaseAttributes(release, { revision: record?.version ?? 0, chart: record?.chart?.metadata });
  const spareAttributes = numberedNames(objects);
  return {
    physicalId: id,
    attributes: { ...own, ...attributes },
    spareAttributes,
    truncationFlag: 'Truncated',
    noEcho,
  };
}
