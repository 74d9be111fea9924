// Brings one object in line with the manifest, under this resource's claim.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import {
  GUARDED_ANNOTATION,
  HELM_FIELD_MANAGER,
  MANAGED_BY_LABEL,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
  RESOURCE_POLICY,
} from '../../helm/marks.ts';
import { applyObject, immutableFields, isApplied, sameContent } from '../../kube/apply/apply-object.ts';
import { awaitGone } from '../../kube/apply/delete-object.ts';
import type { FieldSet } from '../../kube/apply/field-set.ts';
import { leavingFields } from '../../kube/apply/ignore-fields.ts';
import { inheritingFrom } from '../../kube/apply/managed-fields.ts';
import { isResized, withSizesOf } from '../../kube/apply/volume-size.ts';
import { type ApiFailure, dependsOnAnother, hasStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import {
  type Claim,
  claimOf,
  othersThan,
  ownershipOf,
  placeClaimedBy,
  withClaim,
  withOwnership,
} from '../../state/claims.ts';
import { Cascade } from '../../state/deletion/cascade.ts';
import type { Deletion } from '../../state/deletion/decide.ts';
import { assertCreatable, decideRecreation } from '../../state/deletion/recreate.ts';
import { carryOutDeletion } from '../../state/deletion/remove.ts';
import { Superseded } from '../../state/fence.ts';
import type { Inventory } from '../../state/inventory.ts';
import { keysHeldBefore } from '../../state/journal/journal.ts';
import { withKeysOf } from '../../state/namespace-keys.ts';
import { withStackLabel } from '../../state/stack-label.ts';
import { growVolumes } from '../../state/volume-growth.ts';
import { mayBeRollback, mayRecreate } from '../lifecycle/context.ts';
import type { Desired } from './desired.ts';
import type { Claiming, ManifestClaims } from './ownership.ts';
import type { Survey } from './survey.ts';

export type Action = 'created' | 'configured' | 'recreated' | 'unchanged';

/** What a dry run found. It holds for `live` alone. */
export interface DryRun {
  action: Action;
  live?: KubeObject;
  /** What the server would store. Absent when it could not say. */
  result?: KubeObject;
  /** For a recreation: what goes with the object. */
  deletion?: Deletion;
}

/** What a release needs on an object for as long as it has a claim on it. */
const HELM_MARKS: FieldSet = {
  'f:metadata': {
    'f:labels': { [`f:${MANAGED_BY_LABEL}`]: {} },
    'f:annotations': Object.fromEntries(
      [RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, GUARDED_ANNOTATION].map((key) => [`f:${key}`, {}]),
    ),
  },
};

/** The object changed between its read and its dry run. With nothing to write, no conflict would say so. */
function isOutdated({ action, live, result }: DryRun): boolean {
  return action === 'unchanged' && live?.metadata.resourceVersion !== result?.metadata.resourceVersion;
}

export class ObjectWriter {
  readonly #client: KubeClient;
  readonly #inventory: Inventory;
  readonly #properties: KubeManifestProperties;
  readonly #claims: ManifestClaims;
  #held: Set<string> | undefined;
  readonly #started = new Map<Desired, { live: KubeObject | undefined; running: Promise<DryRun> }>();

  constructor({ step, client, inventory, claims }: Survey) {
    this.#client = client;
    this.#inventory = inventory;
    this.#properties = { ...step.properties, Recreate: mayRecreate({ step, inventory }) };
    this.#claims = claims;
  }

  /** Starts a dry run, which `dryRun` then only waits for. */
  startDryRun(desired: Desired, live: KubeObject | undefined): void {
    const running = this.#dryRun(desired, live);
    running.catch(() => undefined);
    this.#started.set(desired, { live, running });
  }

  /** A dry run. It fails where the real write would. */
  dryRun(desired: Desired, live: KubeObject | undefined): Promise<DryRun> {
    const started = this.#started.get(desired);
    this.#started.delete(desired);
    return started && started.live === live ? started.running : this.#dryRun(desired, live);
  }

  async #dryRun(desired: Desired, live: KubeObject | undefined): Promise<DryRun> {
    const claiming = await this.#claims.claim(desired, live);
    try {
      if (!live) return { action: 'created', result: await this.#apply(desired, live, claiming, true) };
      const result = await this.dryRunInPlace(desired, live);
      return { action: isApplied(result, live) ? 'unchanged' : 'configured', live, result };
    } catch (error) {
      if (!hasStatus(error, 400, 403, 404, 422, 500)) throw error;
      if (live && immutableFields(error))
        return { action: 'recreated', live, deletion: await this.planRecreation(desired, live, error) };
      if (!dependsOnAnother(error)) throw error;
      return { action: live ? 'configured' : 'created', live };
    }
  }

  /** What the server would store in place of `live`. It throws the server's refusal. */
  async dryRunInPlace(desired: Desired, live: KubeObject): Promise<KubeObject> {
    const claiming = await this.#claims.claim(desired, live);
    // The server refuses a StatefulSet with other sizes, until `growVolumes` has replaced it.
    const sameSizes = { ...desired, body: withSizesOf(live, desired.body) };
    return withSizesOf(this.#wanted(desired, live), await this.#apply(sameSizes, live, claiming, true));
  }

  /** Starts over when someone else wrote the object meanwhile. */
  async write(desired: Desired, first?: DryRun): Promise<KubeObject> {
    for (let known = first && !isOutdated(first) ? first : undefined; ; known = undefined) {
      const dryRun = known ?? (await this.#dryRunAfresh(desired));
      try {
        const stored = await this.#carryOut(desired, dryRun);
        if (dryRun.action !== 'unchanged') this.#client.scope.log.info(`${labelOf(desired)} ${dryRun.action}`);
        return stored;
      } catch (error) {
        const wasDeleted =
          dryRun.live && hasStatus(error, 404, 422) && !(await this.#isStillThere(desired, dryRun.live));
        if (!hasStatus(error, 409) && !wasDeleted) throw error;
        this.#client.scope.clock.pauseIfDue(`applying ${labelOf(desired)}, which keeps changing`);
      }
    }
  }

  async #dryRunAfresh(desired: Desired): Promise<DryRun> {
    let live = await this.#client.get(desired);
    while (live?.metadata.deletionTimestamp) {
      await awaitGone(this.#client, [live]);
      live = await this.#client.get(desired);
    }
    await this.#inventory.record.assertCurrent();
    return this.dryRun(desired, live);
  }

  async #isStillThere(desired: Desired, live: KubeObject): Promise<boolean> {
    return (await this.#client.get(desired))?.metadata.uid === live.metadata.uid;
  }

  async #carryOut(desired: Desired, { action, live, result, deletion }: DryRun): Promise<KubeObject> {
    const inventory = this.#inventory;
    const { claimant } = this.#claims;
    const claiming = await this.#claims.claim(desired, live);
    const { ownership, taken } = claiming;
    const { journal } = inventory;
    if (!journal || !inventory.hasBegun) throw new Superseded();
    const own: Claim = claimOf(ownership, claimant) ?? claimant;
    const noted = { ...claiming, ownership: withClaim(ownership, { ...own, journal: journal.token }) };
    if (!live) return this.#apply(desired, undefined, noted);

    const pages = inventory.pagesOf(journal);
    // What the journal's own requests have made, its undo removes.
    this.#held ??= keysHeldBefore(journal);
    const hasPage = Boolean(taken ?? journal.taken[keyOf(desired)]) || this.#held.has(keyOf(desired));
    // Another step, or another copy of this request, has saved it.
    const isSaved = own.journal === journal.token;
    if (isSaved && hasPage) pages.saved.add(keyOf(desired));
    if (action === 'unchanged') return live;
    if (taken) await inventory.noteTaken(keyOf(desired), taken);
    const wanted = this.#wanted(desired, live);
    if (isResized(wanted, live)) {
      if (hasPage && !isSaved) await pages.save(live);
      const mark = (set: KubeObject): KubeObject => withOwnership(set, noted.ownership);
      await growVolumes(this.#client, wanted, live, { isUndo: mayBeRollback({ inventory }), mark });
      return this.write(desired);
    }
    if (deletion) {
      // Its dry run may be long ago, and what would go with it may have changed.
      const decided = await this.#decideRecreation(
        desired,
        live,
        `${labelOf(desired)} has an immutable field that changed`,
      );
      if (hasPage) await pages.save(live, { isReleased: true });
      await awaitGone(this.#client, await carryOutDeletion(this.#client, decided));
      return this.#apply(desired, undefined, noted);
    }
    const keepsContent = result && sameContent(withOwnership(result, ownership), withOwnership(live, ownership));
    if (keepsContent && (!taken || ownership.claims.length > 1)) return this.#apply(desired, live, claiming);
    if (hasPage && !isSaved) await pages.save(live);
    return this.#apply(desired, live, noted);
  }

  /** Fails if the object must stay. It writes nothing. */
  async planRecreation(desired: Desired, live: KubeObject, refusal: ApiFailure): Promise<Deletion> {
    // The server's own message would quote the whole field, which may hold secrets.
    const problem = `${labelOf(desired)}: ${immutableFields(refusal)?.join(', ')} is immutable`;
    if (!this.#properties.Recreate) {
      throw new Failure(`${problem}. Set Recreate: true to delete and create the object, or give it a new name`);
    }
    const deletion = await this.#decideRecreation(desired, live, problem);
    await assertCreatable(this.#client, desired.body);
    return deletion;
  }

  async #decideRecreation(desired: Desired, live: KubeObject, problem: string): Promise<Deletion> {
    const { OnDelete: policy } = this.#properties;
    const isAdopting = await this.#claims.isForeign(desired, live);
    return decideRecreation(new Cascade(this.#client), { live, wanted: desired.body, policy, problem, isAdopting });
  }

  #wanted({ body }: Desired, live: KubeObject): KubeObject {
    return leavingFields(this.#properties.IgnoreFields ?? [], body, live);
  }

  #apply(desired: Desired, live: KubeObject | undefined, claiming: Claiming, dryRun = false): Promise<KubeObject> {
    const { current, ownership, taken } = claiming;
    const labelled = withStackLabel(desired.body, live, ownership);
    if (!live) return applyObject(this.#client, withOwnership(labelled, ownership), undefined, { dryRun });
    const isAdopting = !current || !ownershipOf(live);
    const others = othersThan(ownership, this.#claims.claimant);
    // When a stack moves an object from a release to a manifest, the manifest replaces what the chart said.
    const isFromRelease = taken && groupKind(live) !== 'Namespace' && others.some(placeClaimedBy);
    const base = isFromRelease ? inheritingFrom(HELM_FIELD_MANAGER, live, HELM_MARKS) : live;
    const written = leavingFields(this.#properties.IgnoreFields ?? [], labelled, base, isAdopting);
    const body = withOwnership(withKeysOf(others, written, live), ownership);
    return applyObject(this.#client, body, base, { dryRun, isAdopting });
  }
}
