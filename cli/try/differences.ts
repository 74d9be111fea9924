// What a rollback left different from how it was before the update.
import { canonicalJson } from '../../lambdas/contract/json.ts';
import { type KubeObject, labelOf, refOf } from '../../lambdas/kube/object.ts';
import { isClustersOwn } from './leftovers.ts';

export interface Difference {
  object: string;
  change: 'new' | 'deleted' | 'made again' | 'changed';
}

/** Helm's records and ours tell of the update that was undone, so they differ by right. */
const RECORD_NAME = /^(cfn-kube[-.]|sh\.helm\.release\.)/;

export function differencesOf(before: KubeObject[], after: KubeObject[]): Difference[] {
  const [old, current] = [byLabel(before), byLabel(after)];
  return [...new Set([...old.keys(), ...current.keys()])].sort().flatMap((object) => {
    const change = changeOf(old.get(object), current.get(object));
    return change ? [{ object, change }] : [];
  });
}

function byLabel(objects: KubeObject[]): Map<string, KubeObject> {
  const shown = objects.filter((object) => !isClustersOwn(object) && !RECORD_NAME.test(object.metadata.name ?? ''));
  return new Map(shown.map((object) => [labelOf(refOf(object)), object]));
}

function changeOf(before: KubeObject | undefined, after: KubeObject | undefined): Difference['change'] | undefined {
  if (!before) return 'new';
  if (!after || after.metadata.deletionTimestamp) return 'deleted';
  if (before.metadata.uid !== after.metadata.uid) return 'made again';
  return contentOf(before) === contentOf(after) ? undefined : 'changed';
}

/** Without annotations, where controllers count an object's revisions. */
function contentOf({ metadata: { labels }, status: _status, ...content }: KubeObject): string {
  return canonicalJson({ ...content, labels });
}
