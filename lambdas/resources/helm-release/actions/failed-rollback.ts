// What a run of `helm rollback` that has failed leaves for the next.
import pMap from 'p-map';
import { withHelmsMarks } from '../../../helm/marks.ts';
import { dryRun } from '../../../helm/objects/dry-run.ts';
import type { Release } from '../../../helm/release/release.ts';
import { isRollbackTo } from '../../../helm/release/revisions.ts';
import { withoutValues } from '../../../helm/values/masking.ts';
import { isNotAdmitted, WebhookDown } from '../../../kube/client/api-failure.ts';
import { PARALLEL_CALLS } from '../../../kube/client/client.ts';
import { type KubeObject, keyOf, labelOf, refOf } from '../../../kube/object.ts';
import { caughtFailure, Failure } from '../../../runtime/errors.ts';

export function hasFailedToReach({ history }: Release, revision: number): boolean {
  const [newest] = history;
  const target = history.find(({ number }) => number === revision);
  return newest?.status === 'failed' && isRollbackTo(target, newest);
}

/** Client-side, Helm takes back what differs from the newest revision. That of a failed try says that all is back already. */
export async function correctFailedTry(release: Release, revision: number): Promise<void> {
  const [newest, previous] = release.history;
  if (!newest || !previous || !hasFailedToReach(release, revision)) return;
  const before = await release.objectsOf([previous]);
  await release.replaceObjects([newest], new Map(before.map((object) => [keyOf(refOf(object)), object])));
}

/** What admission says now to the objects of a revision. Each run of Helm costs a revision, so this tells when another is worth it. */
export async function refusalsOf(release: Release, revision: number): Promise<Failure[]> {
  const { manifest, config = {} } = (await release.record(revision)) ?? {};
  const objects = await release.objectsIn(manifest);
  const refusal = async (object: KubeObject): Promise<Failure[]> => {
    const answer = await dryRun(release, withHelmsMarks(object, release), false, { optional: true }).then(
      () => undefined,
      caughtFailure,
    );
    if (answer instanceof WebhookDown) return [answer];
    if (!answer || !isNotAdmitted(answer.message)) return [];
    // A rollback resolves no reference, so any value may be a secret.
    return [new Failure(withoutValues(answer.message, config, [labelOf(refOf(object))]))];
  };
  return (await pMap(objects, refusal, { concurrency: PARALLEL_CALLS })).flat();
}
