// Brings one object in line with the manifest, under this resource's claim.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { applyObject, immutableFields, isApplied, sameContent } from '../../kube/apply/apply-object.ts';
import { awaitGone } from '../../kube/apply/delete-object.ts';
import { leavingFields } from '../../kube/apply/ignore-fields.ts';
import { inheritingFrom } from '../../kube/apply/managed-fields.ts';
import { resizeWarning, VOLUME_SIZE } from '../../kube/apply/volume-size.ts';
import { type ApiFailure, hasStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { backUp, dropBackupIfUnused, dropReplacedBackups } from '../../state/backups.ts';
import { claimOf, type Ownership, ownershipOf } from '../../state/claims.ts';
import { Cascade } from '../../state/deletion/cascade.ts';
import type { Deletion } from '../../state/deletion/decide.ts';
import { assertCreatable, decideRecreation } from '../../state/deletion/recreate.ts';
import { carryOutDeletion } from '../../state/deletion/remove.ts';
import { HELM_FIELD_MANAGER, HELM_MARKS, isReleasesClaim } from '../../state/helm-marks.ts';
import type { Inventory } from '../../state/inventory.ts';
import { withOwnership } from '../../state/marks.ts';
import { withKeysOf } from '../../state/namespace-keys.ts';
import { withStackLabel } from '../../state/stack-label.ts';
import type { Desired } from './desired.ts';
import type { ManifestClaims } from './ownership.ts';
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

/** The server judges this object against one that is not there yet, and may be written before it. */
const DEPENDS_ON_ANOTHER = /not found|does ?n[o']t exist|does not support dry run/i;

/** The object changed between its read and its dry run. With nothing to write, no conflict would say so. */
function isOutdated({ action, live, result }: DryRun): boolean {
  return action === 'unchanged' && live?.metadata.resourceVersion !== result?.metadata.resourceVersion;
}

export class ObjectWriter {
  readonly #client: KubeClient;
  readonly #inventory: Inventory;
  readonly #properties: KubeManifestProperties;
  readonly #claims: ManifestClaims;
  readonly #started = new Map<Desired, Promise<DryRun>>();

  constructor({ step, client, inventory, claims }: Survey, Recreate = step.properties.Recreate) {
    this.#client = client;
    this.#inventory = inventory;
    this.#properties = { ...step.properties, Recreate };
    this.#claims = claims;
  }

  /** Starts the dry run for an object that is not there, which `dryRun` then only waits for. */
  startDryRun(desired: Desired): void {
    const running = this.#dryRun(desired, undefined);
    running.catch(() => undefined);
    this.#started.set(desired, running);
  }

  /** A dry run. It fails where the real write would. */
  dryRun(desired: Desired, live: KubeObject | undefined): Promise<DryRun> {
    const started = live ? undefined : this.#started.get(desired);
    this.#started.delete(desired);
    return started ?? this.#dryRun(desired, live);
  }

  async #dryRun(desired: Desired, live: KubeObject | undefined): Promise<DryRun> {
    try {
      const result = await this.#apply(desired, live, this.#claims.ownershipAfter(desired, live), true);
      if (!live) return { action: 'created', result };
      return { action: isApplied(result, live) ? 'unchanged' : 'configured', live, result };
    } catch (error) {
      if (!hasStatus(error, 400, 403, 404, 422, 500)) throw error;
      if (live && immutableFields(error)) return this.#dryRunRecreation(desired, live, error);
      if (!DEPENDS_ON_ANOTHER.test(error.body.message ?? '')) throw error;
      return { action: live ? 'configured' : 'created', live };
    }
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
    await this.#inventory.assertCurrent();
    return this.dryRun(desired, live);
  }

  async #isStillThere(desired: Desired, live: KubeObject): Promise<boolean> {
    return (await this.#client.get(desired))?.metadata.uid === live.metadata.uid;
  }

  async #carryOut(desired: Desired, { action, live, result, deletion }: DryRun): Promise<KubeObject> {
    const client = this.#client;
    const ownership = this.#claims.ownershipAfter(desired, live);
    if (!live) return this.#apply(desired, undefined, ownership);
    if (action === 'unchanged') return live;
    if (deletion) {
      // Its dry run may be long ago, and what would go with it may have changed.
      const problem = `${labelOf(desired)} has an immutable field that changed`;
      await awaitGone(client, await carryOutDeletion(client, await this.#decideRecreation(desired, live, problem)));
      const claims = ownership.claims.map((claim) => ({ ...claim, aside: undefined, found: undefined }));
      return this.#apply(desired, undefined, { ...ownership, claims });
    }

    const before = ownershipOf(live);
    const changesContent = !result || !sameContent(withOwnership(result, ownership), withOwnership(live, ownership));
    const { StateNamespace: stateNamespace } = this.#properties;
    const overwrite = { live, ownership, writer: this.#claims.claimant, stateNamespace };
    const saved = changesContent ? await backUp(client, overwrite) : { ownership };
    try {
      await dropReplacedBackups(client, before, saved.ownership);
      return await this.#apply(desired, live, saved.ownership);
    } catch (error) {
      if (saved.backup && hasStatus(error, 403, 409, 422)) await dropBackupIfUnused(client, saved.backup, desired);
      throw error;
    }
  }

  async #dryRunRecreation(desired: Desired, live: KubeObject, refusal: ApiFailure): Promise<DryRun> {
    // The server's own message would quote the whole field, which may hold secrets.
    const problem = `${labelOf(desired)}: ${immutableFields(refusal)?.join(', ')} is immutable`;
    if (!this.#properties.Recreate) {
      throw new Failure(`${problem}. Set Recreate: true to delete and create the object, or give it a new name`);
    }
    const deletion = await this.#decideRecreation(desired, live, problem);
    await assertCreatable(this.#client, desired.body);
    return { action: 'recreated', live, deletion };
  }

  #decideRecreation(desired: Desired, live: KubeObject, problem: string): Promise<Deletion> {
    const { OnDelete: policy } = this.#properties;
    const isAdopting = this.#claims.isForeign(desired, live);
    return decideRecreation(new Cascade(this.#client), { live, wanted: desired.body, policy, problem, isAdopting });
  }

  #apply(desired: Desired, live: KubeObject | undefined, ownership: Ownership, dryRun = false): Promise<KubeObject> {
    const labelled = withStackLabel(desired.body, live, ownership);
    if (!live) return applyObject(this.#client, withOwnership(labelled, ownership), undefined, { dryRun });
    const isAdopting = !ownershipOf(live);
    const others = ownership.claims.filter((claim) => !this.#claims.isOwn(claim));
    // When a stack moves an object from a release to a manifest, the manifest replaces what the chart said.
    const isTaking = !claimOf(ownershipOf(live), this.#claims.claimant) && groupKind(live) !== 'Namespace';
    const base = isTaking && others.some(isReleasesClaim) ? inheritingFrom(HELM_FIELD_MANAGER, live, HELM_MARKS) : live;
    const written = leavingFields(this.#ignoredFields(labelled, live, dryRun), labelled, base, isAdopting);
    const body = withOwnership(withKeysOf(others, written, live), ownership);
    return applyObject(this.#client, body, base, { dryRun, isAdopting });
  }

  #ignoredFields(written: KubeObject, live: KubeObject, dryRun: boolean): string[] {
    const { IgnoreFields = [] } = this.#properties;
    const warning = this.#inventory.undoesLastRequest && resizeWarning(written, live);
    if (!warning || this.#inventory.direction() !== 'rollback') return IgnoreFields;
    if (dryRun) this.#client.scope.log.warn(warning);
    return [...IgnoreFields, VOLUME_SIZE];
  }
}
