// Deletes objects that leave a release, as far as Protect allows, and waits until they are gone.

import { isJsonObject, type Json } from '../../contract/json.ts';
import { awaitGone, deleteObject } from '../../kube/apply/delete-object.ts';
import { inStages } from '../../kube/apply/stages.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { forEach } from '../../runtime/parallel.ts';
import type { Decision } from '../../state/claims.ts';
import { isProtectable, reasonToKeep, reportKept } from '../../state/deletion/protect.ts';
import { CLAIMS_ANNOTATION } from '../../state/names.ts';
import type { Operation } from '../release/release.ts';
import { annotate, type Pair, unguard, unguarding, withLive } from './guard.ts';
import { decideFor, isHomeOf, type Leaving, RELEASE_NAME, RELEASE_NAMESPACE } from './ownership.ts';

/** A decision in which Protect has had its say. */
export type FinalDecision = Exclude<Decision, { action: 'delete' }> | { action: 'delete' };

export async function decide(
  operation: Operation,
  { written, live }: Pair,
  leaving: Leaving,
  goingFirst?: ReadonlySet<string>,
): Promise<FinalDecision> {
  const { release } = operation;
  const decision = decideFor(operation, written, live, leaving);
  if (decision.action !== 'delete' || !isProtectable(live) || live.metadata.deletionTimestamp) return decision;
  // The release's records are still in it. It goes last of all, once it is empty.
  if (isHomeOf(live, release)) return { action: 'share', ownership: { ...decision.ifKept, kept: undefined } };
  const whole = (await release.client.get(refOf(live))) ?? live;
  const why = await reasonToKeep(release.client, whole, decision.guard, goingFirst);
  return why ? { action: 'keep', ownership: decision.ifKept, why } : decision;
}

export async function sweep(operation: Operation, objects: KubeObject[], leaving: Leaving): Promise<void> {
  const { client } = operation.release;
  for (const stage of inStages(objects).reverse()) {
    operation.step.clock.pauseIfDue(`deleting the objects of ${operation.release.label}`);
    const deleted: KubeObject[] = [];
    await forEach(await withLive(client, stage), PARALLEL_CALLS, async (pair) => {
      deleted.push(...(await dispose(operation, pair, leaving)));
    });
    await awaitGone(client, deleted);
  }
}

/** After a run of Helm: settles what it dropped, or was kept from dropping, and takes the guards off the rest. */
export async function prune(operation: Operation, current: KubeObject[], isUndo: boolean): Promise<void> {
  const { release } = operation;
  const earlier = await release.objectsOf(release.liveRevisions(release.history.slice(1)));
  await sweep(operation, without(earlier, current), { isRollback: false, pruned: true, isUndo });
  await dropStaleSecretKeys(release.client, earlier, current);
  await unguard(operation, earlier.length > 0 ? current : current.filter(isProtectable));
}

export function without(objects: KubeObject[], others: KubeObject[]): KubeObject[] {
  const keys = new Set(others.map(refOf).map(keyOf));
  return objects.filter((object) => !keys.has(keyOf(refOf(object))));
}

/** Server-side apply does not remove what left a Secret's `stringData`. */
async function dropStaleSecretKeys(client: KubeClient, earlier: KubeObject[], current: KubeObject[]): Promise<void> {
  const keysOf = (map: Json | undefined): string[] => (isJsonObject(map) ? Object.keys(map) : []);
  for (const before of earlier.filter((object) => groupKind(object) === 'Secret')) {
    const now = current.find((object) => keyOf(refOf(object)) === keyOf(refOf(before)));
    const stale = keysOf(before.stringData).filter(
      (key) => ![now?.stringData, now?.data].flatMap(keysOf).includes(key),
    );
    if (!now || stale.length === 0) continue;
    const data = Object.fromEntries(stale.map((key) => [key, null]));
    await client.patch(refOf(now), 'merge', { data }).catch(onStatus([404, 422], undefined));
  }
}

/** Gives the object if it is now being deleted. */
async function dispose(operation: Operation, pair: Pair, leaving: Leaving): Promise<KubeObject[]> {
  const { client } = operation.release;
  const { written, live } = pair;
  const decision = await decide(operation, pair, leaving);
  if (decision.action === 'delete') {
    if (
      live.metadata.deletionTimestamp ||
      (await deleteObject(client, live).then(() => true, onStatus([409], false)))
    ) {
      return [live];
    }
    operation.step.clock.pauseIfDue(`deleting the objects of ${operation.release.label}`);
    const [changed] = await withLive(client, [written]);
    return changed ? dispose(operation, changed, leaving) : [];
  }
  const annotations = { ...unguarding(pair), ...marksFor(decision) };
  if (Object.keys(annotations).length > 0) await annotate(client, live, annotations);
  if (decision.action === 'keep') await reportKept(client, live, decision.why);
  return [];
}

/** Helm's marks come off a kept object too, or any release of this name could take it unasked. */
function marksFor(decision: Exclude<Decision, { action: 'delete' }>): Record<string, string | null> {
  if (decision.action === 'skip') return {};
  const claims = { [CLAIMS_ANNOTATION]: decision.action === 'disown' ? null : JSON.stringify(decision.ownership) };
  return { ...claims, [RELEASE_NAME]: null, [RELEASE_NAMESPACE]: null };
}
