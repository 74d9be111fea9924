// Create and Update. A patch has no inventory: its fence is in its claim on a layer of the patch record.
import type { KubeClient } from '../../kube/client/client.ts';
import { labelOf, type ObjectRef } from '../../kube/object.ts';
import type { Patch } from '../../kube/parsing/patch.ts';
import { digest } from '../../runtime/digest.ts';
import { TransientFailure } from '../../runtime/errors.ts';
import type { Applied } from '../../runtime/resource.ts';
import { directionOf, findsNothingToUndo, isUndoOf } from '../../state/classify.ts';
import { advanced, isSuperseded, Superseded, stampOf, type Tombstone, withSuperseded } from '../../state/fence.ts';
import { resourceIdOf } from '../../state/names.ts';
import { claimWith, fenceIn, journalOf, type Layer } from '../../state/patches/layers.ts';
import { patchRecordStore } from '../../state/patches/record.ts';
import { TombstoneStore } from '../../state/tombstones.ts';
import { sameAccess } from '../cluster-access.ts';
import { applyInPhases, type Fenced, type Phases } from '../lifecycle/phases.ts';
import { ARRIVAL_PATIENCE_MS, requireRef } from '../named-object.ts';
import { type Change, noChange, reclaiming, restoring, type Target, undoing } from './changes.ts';
import { ownClaim, ownerOf, type PatchStep, pathIn, pathNamedBy, physicalIdOf } from './identity.ts';
import { readPatch } from './patch.ts';
import { removePatch } from './remove.ts';
import { patchingOnce, readRestorePatch } from './restore-patch.ts';
import { changeTarget, type Subject } from './write.ts';

export async function applyPatch(step: PatchStep): Promise<Applied> {
  let phases: PatchPhases | undefined;
  try {
    return await applyInPhases(step, async (client) => {
      phases = await PatchPhases.open(step, client);
      return phases;
    });
  } catch (error) {
    // Nothing waits for the answer to a superseded request, and a patch has no attributes to get wrong.
    if (error instanceof Superseded && phases) return { physicalId: phases.physicalId };
    throw error;
  }
}

class PatchPhases implements Phases, Fenced {
  readonly record: Fenced = this;
  physicalId: string;
  readonly #step: PatchStep;
  readonly #subject: Required<Subject>;
  readonly #path: string;
  #patches: Promise<[patch: Patch, restore: Patch | undefined]> | undefined;
  readonly #tombstones: TombstoneStore;
  #tombstone: Tombstone | undefined;

  static async open(step: PatchStep, client: KubeClient): Promise<PatchPhases> {
    const ref = await requireRef(client, step.properties);
    const phases = new PatchPhases(step, client, ref, await client.pathOf(ref));
    // A mistake in the patch is told before any wait for its object. An undo needs no patch, and so no secret.
    if (directionOf(step.stack) === 'forward') await phases.#readPatches();
    phases.#tombstone = await phases.#tombstones.read();
    return phases;
  }

  private constructor(step: PatchStep, client: KubeClient, ref: ObjectRef, path: string) {
    const { StateNamespace } = step.properties;
    this.#step = step;
    this.#subject = { client, store: patchRecordStore(client, StateNamespace, path), ref };
    this.#path = path;
    this.#tombstones = new TombstoneStore(client, StateNamespace, resourceIdOf(step.request));
    this.physicalId = path;
  }

  get isSuperseded(): boolean {
    return isSuperseded(stampOf(this.#step), undefined, this.#tombstone);
  }

  /** Leaves the old StateNamespace, or the new record would take our own values for the original ones. */
  async begin(): Promise<void> {
    const { properties, oldProperties: old } = this.#step;
    if (!old || old.StateNamespace === properties.StateNamespace) return;
    const { client } = this.#subject;
    const store = patchRecordStore(client, old.StateNamespace, this.#path);
    await changeTarget(this.#step, { client, store }, (target) => {
      this.#assertCurrent(target.layers);
      return restoring(target, ownerOf(this.#step));
    });
  }

  async work(): Promise<Applied> {
    const step = this.#step;
    const exists = await changeTarget(step, this.#subject, async (target) => {
      this.physicalId = physicalIdOf(step, this.#path, target.layers);
      this.#assertCurrent(target.layers);
      const change = await this.#changeOf(target);
      step.fixId(this.physicalId);
      return change;
    });
    if (exists) return { physicalId: this.physicalId };
    const { PhysicalResourceId: id } = step.request;
    // With the object gone, there is nothing to undo.
    if (id && directionOf(step.stack) === 'rollback')
      return { physicalId: pathIn(id) === this.#path ? id : this.#path };
    await this.#readPatches();
    const message = `${labelOf(this.#subject.ref)} does not exist. Check Name and Namespace, or depend on what creates it`;
    throw new TransientFailure(message, { patienceMs: ARRIVAL_PATIENCE_MS });
  }

  /** The rollback of a cancelled move to another object names only the old id, so no Delete will come for the new one. */
  async cleanUp(): Promise<void> {
    const { request, properties, oldProperties: old } = this.#step;
    if (!old || !sameAccess(old, properties) || pathIn(request.PhysicalResourceId) !== this.#path) return;
    const abandoned = await pathNamedBy(this.#subject.client, old);
    if (!abandoned || abandoned === this.#path) return;
    await removePatch({ ...this.#step, properties: old }, this.#subject.client, abandoned);
  }

  /** A Delete leaves its tombstone and then looks for our record. We have written our record, and now look for that. */
  async commit(): Promise<undefined> {
    this.#tombstone = await this.#tombstones.read();
    if (this.isSuperseded) throw new Superseded();
  }

  async retract(): Promise<void> {
    if (!this.isSuperseded || !this.#tombstone?.paths?.includes(this.#path)) return;
    const step = this.#step;
    await changeTarget(step, this.#subject, async (target) => {
      const isOwnWrite = fenceIn(ownClaim(step, target.layers))?.request === step.request.RequestId;
      return isOwnWrite ? restoring(target, ownerOf(step)) : noChange(target);
    });
  }

  async noteSuperseded(): Promise<void> {
    const step = this.#step;
    if (this.isSuperseded) return this.#tombstones.noteSuperseded(step.request.RequestId);
    await changeTarget(step, this.#subject, async (target) => {
      const claim = ownClaim(step, target.layers);
      const fence = fenceIn(claim);
      const noted = fence && withSuperseded(fence, step.request.RequestId);
      return claim && noted
        ? reclaiming(target, ownerOf(step), { ...claim, ...claimWith(claim.physicalId, noted) })
        : noChange(target);
    });
  }

  /** A patch is one write, so a request that has a journal has succeeded. */
  async #changeOf(target: Target): Promise<Change> {
    const step = this.#step;
    const { RequestId, ResourceProperties, OldResourceProperties: old } = step.request;
    const [owner, before] = [ownerOf(step), ownClaim(step, target.layers)];
    // A second copy would overwrite what came since.
    if (fenceIn(before)?.request === RequestId) return noChange(target);
    const fence = advanced(fenceIn(before), stampOf(step));
    const claim = { ...claimWith(this.physicalId, fence), inputs: digest(ResourceProperties) };
    if (before?.journal && isUndoOf(step, { from: before.journal.from, hasFailed: false }))
      return undoing(target, owner, claim, before.journal);
    if (findsNothingToUndo(step, before?.inputs)) return reclaiming(target, owner, claim);

    const journal = old && journalOf({ object: target.live, layers: target.layers }, owner, digest(old));
    return patchingOnce(target, ...(await this.#readPatches()), owner, { ...claim, journal });
  }

  #readPatches(): Promise<[patch: Patch, restore: Patch | undefined]> {
    const [step, { client, ref }] = [this.#step, this.#subject];
    this.#patches ??= readPatch(client, ref, step.properties).then(async (patch) => [
      patch,
      await readRestorePatch(step, client, ref),
    ]);
    return this.#patches;
  }

  #assertCurrent(layers: Layer[]): void {
    if (isSuperseded(stampOf(this.#step), fenceIn(ownClaim(this.#step, layers)))) throw new Superseded();
  }
}
