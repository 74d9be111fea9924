// Helm overwrites whatever has a hook's name, and deletes it before or after the hook, whoever made it and whatever it holds.
import { onStatus } from '../../kube/client/api-failure.ts';
import { CRD, groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { ownershipOf, type Stays, unclaimedOwnership } from '../../state/claims.ts';
import { Cascade } from '../../state/deletion/cascade.ts';
import { isDataKind } from '../../state/deletion/data-kinds.ts';
import { decideDeletion } from '../../state/deletion/decide.ts';
import { isMarkedRetain, policyOf } from '../../state/deletion/policy.ts';
import { removeObjects } from '../../state/deletion/remove.ts';
import { isKeptByHelm, releaseOf } from '../../state/helm-marks.ts';
import { ON_DELETE_ANNOTATION } from '../../state/names.ts';
import type { Hook } from '../release/records.ts';
import { type Operation, Release } from '../release/release.ts';
import { type Pair, withLive } from './live.ts';
import { isReleases, releasesClaim } from './ownership.ts';

export const HOOK_ANNOTATION = 'helm.sh/hook';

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

/** Helm never removes these. Charts rely on that to keep a Secret, so only a failed Create loses more than Jobs and Pods. */
export async function removeHookObjects({ release, claimant }: Operation, hasFailed: boolean): Promise<void> {
  const makers = new HookMakers(release);
  const going: (ReturnType<typeof refOf> & { uid?: string })[] = [];
  for (const { live } of await withLive(release.client, await makers.allHookObjects())) {
    const isNew = (live.metadata.creationTimestamp ?? '') >= release.claimedAt;
    const isKept = isKeptByHelm(live) || isMarkedRetain(live) || ownershipOf(live) || isDataKind(live);
    const isLeftover = live.kind === 'Job' || live.kind === 'Pod' || (hasFailed && isNew);
    if (isLeftover && !isKept && (await makers.of(live)) === 'ours')
      going.push({ ...refOf(live), uid: live.metadata.uid });
  }
  const skip: Stays = { action: 'skip' };
  await removeObjects(release.client, going, {
    claimant,
    byClaims: ({ uid }, live) =>
      uid === live.metadata.uid ? { action: 'delete', policy: 'Protect', ifKept: unclaimedOwnership() } : skip,
  });
}

async function ownersObjection(
  operation: Operation,
  makers: HookMakers,
  live: KubeObject,
): Promise<string | undefined> {
  const { step, release } = operation;
  const ownership = ownershipOf(live);
  const isShared = (ownership?.claims.length ?? 0) > (releasesClaim(operation, live) ? 1 : 0);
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

/** Helm marks no hook with its release, so only the records tell whose an object is. */
class HookMakers {
  readonly #release: Release;
  #hooks: Promise<Hook[]> | undefined;

  constructor(release: Release) {
    this.#release = release;
  }

  async allHookObjects(): Promise<KubeObject[]> {
    const hooks = (await this.#ownHooks()).filter(
      ({ events, last_run }) => last_run?.phase || !events?.includes('test'),
    );
    return this.#release.objectsIn([...new Set(hooks.map(({ manifest }) => manifest))].join('\n---\n'));
  }

  /** Undefined when no hook made it. One that an uninstalled release left behind counts as ours. */
  async of(live: KubeObject): Promise<'ours' | Release | undefined> {
    if (!live.metadata.annotations?.[HOOK_ANNOTATION]) return undefined;
    if (await ran(this.#release, await this.#ownHooks(), live)) return 'ours';
    for (const other of await this.#neighbours(live)) {
      await other.refreshHistory();
      if (await ran(other, await hooksIn(other), live)) return other;
    }
    return live.metadata.managedFields?.some(({ manager = '' }) => /helm/i.test(manager)) ? 'ours' : undefined;
  }

  #ownHooks(): Promise<Hook[]> {
    this.#hooks ??= hooksIn(this.#release);
    return this.#hooks;
  }

  /** The other releases in the object's namespace, or anywhere for a cluster-wide object. */
  async #neighbours({ metadata: { namespace } }: KubeObject): Promise<Release[]> {
    const { client, label } = this.#release;
    const options = { labelSelector: 'owner=helm,status in (deployed,failed)', metadataOnly: true, cached: true };
    const records = await client
      .list({ apiVersion: 'v1', kind: 'Secret', namespace }, options)
      .catch(onStatus([403], []));
    const releases = records.map(
      ({ metadata }) => new Release(client, { name: metadata.labels?.name ?? '', namespace: metadata.namespace ?? '' }),
    );
    return [...new Map(releases.map((other) => [other.label, other])).values()].filter(
      (other) => other.label !== label,
    );
  }
}

async function hooksIn(release: Release): Promise<Hook[]> {
  const hooks: Hook[] = [];
  for (const { number } of release.history) hooks.push(...((await release.record(number))?.hooks ?? []));
  return hooks;
}

async function ran(release: Release, hooks: Hook[], live: KubeObject): Promise<boolean> {
  for (const { manifest } of hooks.filter(({ last_run }) => last_run?.phase)) {
    if ((await release.objectsIn(manifest)).some((object) => keyOf(refOf(object)) === keyOf(refOf(live)))) return true;
  }
  return false;
}
