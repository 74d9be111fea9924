// Helm overwrites whatever has a hook's name, and deletes it before or after the hook, whoever made it and whatever it holds.

import { hooksAt, hooksOf } from '../../../helm/actions/hooks.ts';
import { isKeptByHelm, releaseOf } from '../../../helm/marks.ts';
import { HookMakers } from '../../../helm/objects/hook-makers.ts';
import { type Pair, withLive } from '../../../helm/objects/live.ts';
import type { Hook } from '../../../helm/release/records.ts';
import type { Run } from '../../../helm/release/revisions.ts';
import { CRD, groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../../../kube/object.ts';
import { Failure } from '../../../runtime/errors.ts';
import { othersThan, ownershipOf, type Stays, unclaimedOwnership } from '../../../state/claims.ts';
import { Cascade } from '../../../state/deletion/cascade.ts';
import { isDataKind } from '../../../state/deletion/data-kinds.ts';
import { decideDeletion } from '../../../state/deletion/decide.ts';
import { isMarkedRetain, policyOf } from '../../../state/deletion/policy.ts';
import { removeObjects } from '../../../state/deletion/remove.ts';
import { leaving, type Remover } from '../../../state/deletion/remover.ts';
import { ON_DELETE_ANNOTATION } from '../../../state/names.ts';
import { holdingOn, isReleases, type Operation, runsTests } from '../operation.ts';

type Leftover = ObjectRef & { uid?: string };

/** The hooks that may not run, each with a message that names the object, the cause and the remedy. */
export async function objectionsTo(operation: Operation, hooks: Hook[]): Promise<Map<Hook, string>> {
  const { release } = operation;
  const [cascade, makers] = [new Cascade(release.client), new HookMakers(release)];
  const objections = new Map<Hook, string>();
  for (const hook of hooks) {
    // Helm never deletes a CRD that is a hook.
    const objects = (await release.objectsIn(hook.manifest)).filter((object) => groupKind(object) !== CRD);
    for (const pair of await withLive(release.client, objects)) {
      const objection = (await ownersObjection(operation, makers, pair.live)) ?? (await loss(operation, cascade, pair));
      if (objection) objections.set(hook, objection);
    }
  }
  return objections;
}

export async function checkHooks(operation: Operation, hooks: Hook[]): Promise<void> {
  const [objection] = (await objectionsTo(operation, hooks)).values();
  if (objection) throw new Failure(objection);
}

/** Those of an install or an upgrade, and the tests that are to follow it. */
export function checkHooksOf(operation: Operation, rendered: { hooks: Hook[] }, verb: Run['verb']): Promise<void> {
  return checkHooks(operation, [
    ...hooksOf(rendered, verb),
    ...(runsTests(operation) ? hooksAt(rendered, 'test') : []),
  ]);
}

/** Helm never removes these. Charts rely on that to keep a Secret, so only a failed Create loses more than Jobs and Pods. */
export async function leftoverHookObjects({ release }: Operation, hasFailed: boolean): Promise<Leftover[]> {
  const makers = new HookMakers(release);
  const going: Leftover[] = [];
  for (const { live } of await withLive(release.client, await makers.allHookObjects())) {
    const isNew = (live.metadata.creationTimestamp ?? '') >= release.claimedAt;
    const isKept = isKeptByHelm(live) || isMarkedRetain(live) || ownershipOf(live) || isDataKind(live);
    const isLeftover = live.kind === 'Job' || live.kind === 'Pod' || (hasFailed && isNew);
    if (isLeftover && !isKept && (await makers.of(live)) === 'ours')
      going.push({ ...refOf(live), uid: live.metadata.uid });
  }
  return going;
}

export async function removeHookObjects(operation: Operation, hasFailed: boolean): Promise<void> {
  const { release, claimant } = operation;
  const skip: Stays = { action: 'skip' };
  const remover: Remover = {
    claimant,
    ownershipOf: async () => undefined,
    decide: ({ uid }, live) =>
      uid === live.metadata.uid ? { action: 'delete', policy: 'Protect', ifKept: unclaimedOwnership() } : skip,
  };
  await removeObjects(release.client, leaving(await leftoverHookObjects(operation, hasFailed), remover));
}

async function ownersObjection(
  operation: Operation,
  makers: HookMakers,
  live: KubeObject,
): Promise<string | undefined> {
  const { step, release } = operation;
  const holding = holdingOn(operation);
  const ownership = ownershipOf(live) && (await holding.holders.of(live, { ...holding, entry: refOf(live) }));
  const isShared = othersThan(ownership, holding.claimant).length > 0;
  const isOurs = isReleases(operation, live);
  if (isOurs && !isShared && ownership?.origin !== 'adopted') return undefined;
  const maker = isOurs || isShared ? undefined : (releaseOf(live) ?? (await makers.of(live)));
  if (maker === 'ours') return undefined;

  const subject = labelOf(refOf(live));
  const problem = `a hook of ${release.label} would replace it`;
  if (maker || isShared) {
    const owner = maker ? `the Helm release ${maker.namespace}/${maker.name}` : 'another resource';
    return `${subject} belongs to ${owner}, and ${problem}. Give the hook another name through the chart's values`;
  }
  if (step.properties.Adopt && policyOf(live, step.properties.OnDelete) === 'Delete') return undefined;
  return `${subject} already exists, and ${problem}. Use another name, or allow that with Adopt: true and OnDelete: Delete`;
}

async function loss(
  { step, release }: Operation,
  cascade: Cascade,
  { written, live }: Pair,
): Promise<string | undefined> {
  const subject = labelOf(refOf(live));
  const problem =
    `a hook of ${release.label} would delete it and make it again. Turn that hook off in the chart's values, ` +
    `or allow it with the annotation ${ON_DELETE_ANNOTATION}: Delete`;
  // A chart that marks all of its objects Retain marks its hooks too, and they must still run.
  if (isMarkedRetain(live) && !isMarkedRetain(written)) return `${subject} is marked Retain, and ${problem}`;
  const policy = policyOf(live, step.properties.OnDelete) === 'Delete' ? 'Delete' : 'Protect';
  const decision = await decideDeletion(cascade, live, { policy });
  const [claim] = decision.action === 'delete' ? decision.survivors.filter((one) => one.metadata.ownerReferences) : [];
  if (decision.action === 'delete') return claim && `${subject} owns ${labelOf(refOf(claim))}, and ${problem}`;
  return isDataKind(live)
    ? `${subject} holds data, and ${problem}`
    : `${subject} must stay, because ${decision.why}, but ${problem}`;
}
