// Brings one object in line with the manifest, under this resource's claim.
import type { KubeManifestProperties } from '../../contract/kube-manifest.ts';
import { applyObject, immutableFields, sameContent } from '../../kube/apply/apply-object.ts';
import { awaitGone, deleteObject } from '../../kube/apply/delete-object.ts';
import { leavingFields } from '../../kube/apply/ignore-fields.ts';
import { foldedManagers } from '../../kube/apply/managed-fields.ts';
import { type ApiFailure, hasStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, keyOf, labelOf } from '../../kube/object.ts';
import { Failure } from '../../runtime/errors.ts';
import { declaredKeys, dropBackupIfUnused, dropBackups, saveBackup, withKeysOf } from '../../state/backups.ts';
import {
  addClaim,
  type Claim,
  type Claimant,
  isSameClaimant,
  newOwnership,
  type Ownership,
  ownershipOf,
} from '../../state/claims.ts';
import { policyOf, reasonToKeep } from '../../state/deletion/protect.ts';
import type { Entry, Generation, Inventory } from '../../state/inventory.ts';
import { currentOwnership, withOwnership } from '../../state/marks.ts';
import type { Desired } from './desired.ts';

export type Action = 'created' | 'configured' | 'recreated' | 'unchanged';

/** What a dry run found. It holds for `live` alone. */
export interface DryRun {
  action: Action;
  live?: KubeObject;
  /** What the server would store. Absent when it could not say. */
  result?: KubeObject;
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
  readonly #claimant: Claimant;
  readonly #entries: Map<string, Entry>;

  constructor(
    client: KubeClient,
    inventory: Inventory,
    properties: KubeManifestProperties,
    generation: Pick<Generation, 'token' | 'objects'>,
  ) {
    this.#client = client;
    this.#inventory = inventory;
    this.#properties = properties;
    this.#claimant = inventory.claimant(generation);
    this.#entries = new Map(generation.objects.map((entry) => [keyOf(entry), entry]));
  }

  /** The ownership that the object will have. Fails when it is someone else's. */
  ownershipAfter(desired: Desired, live: KubeObject | undefined): Ownership {
    const claimant = this.#claimant;
    const ownership = live
      ? addClaim(currentOwnership(live, this.#entries.get(keyOf(desired)), claimant), {
          claimant,
          generations: [claimant.generation, ...this.#inventory.generations.map(({ token }) => token)],
          adopt: this.#properties.Adopt,
          label: labelOf(desired),
          anyStack: groupKind(desired) === 'Namespace',
        })
      : newOwnership(claimant);
    const stamp = this.#inventory.olderMayBeWriting ? { stamp: this.#inventory.token } : {};
    const renewed = (claim: Claim): Claim => ({ ...claim, ...declaredKeys(desired.body), ...stamp, aside: undefined });
    return { ...ownership, claims: ownership.claims.map((claim) => (this.#isOwn(claim) ? renewed(claim) : claim)) };
  }

  /** A dry run. It fails where the real write would. */
  async dryRun(desired: Desired, live: KubeObject | undefined): Promise<DryRun> {
    try {
      const result = await applyObject(
        this.#client,
        this.#body(desired, live, this.ownershipAfter(desired, live)),
        live,
        true,
      );
      if (!live) return { action: 'created', result };
      const isInSync = sameContent(result, live) && !foldedManagers(live, false);
      return { action: isInSync ? 'unchanged' : 'configured', live, result };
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

  async #carryOut(desired: Desired, { action, live, result }: DryRun): Promise<KubeObject> {
    const client = this.#client;
    let ownership = this.ownershipAfter(desired, live);
    if (!live) return applyObject(client, this.#body(desired, undefined, ownership), undefined);
    if (action === 'unchanged') return live;
    if (action === 'recreated') {
      await deleteObject(client, live);
      await awaitGone(client, [live]);
      const claims = ownership.claims.map((claim) => ({ ...claim, aside: undefined }));
      return applyObject(client, this.#body(desired, undefined, { ...ownership, claims }), undefined);
    }

    const before = ownershipOf(live);
    const isOverwritten = (claim: Claim): boolean => !this.#isOwn(claim) && !claim.aside;
    const changesContent = !result || !sameContent(withOwnership(result, ownership), withOwnership(live, ownership));
    // First, so that saved content is named after the very version that the write replaces.
    const current = await this.#takeOverFields(desired, live, before === undefined);
    let aside: string | undefined;
    if (changesContent && ownership.claims.some(isOverwritten)) {
      aside = await saveBackup(client, current, this.#claimant, this.#properties.StateNamespace);
      ownership = {
        ...ownership,
        claims: ownership.claims.map((claim) => (isOverwritten(claim) ? { ...claim, aside } : claim)),
      };
    }
    try {
      const body = this.#body(desired, live, ownership);
      await dropBackups(client, before?.claims ?? [], ownership.claims);
      return await applyObject(client, body, current);
    } catch (error) {
      if (aside && hasStatus(error, 403, 409, 422)) await dropBackupIfUnused(client, aside, desired);
      throw error;
    }
  }

  async #takeOverFields(desired: Desired, live: KubeObject, isAdopting: boolean): Promise<KubeObject> {
    const managedFields = foldedManagers(live, isAdopting);
    if (!managedFields) return live;
    return this.#client.patch(desired, 'merge', {
      metadata: { resourceVersion: live.metadata.resourceVersion, managedFields },
    });
  }

  async #dryRunRecreation(desired: Desired, live: KubeObject, refusal: ApiFailure): Promise<DryRun> {
    // The server's own message would quote the whole field, which may hold secrets.
    const problem = `${labelOf(desired)}: ${immutableFields(refusal)?.join(', ')} is immutable`;
    if (!this.#properties.Recreate) {
      throw new Failure(`${problem}. Set Recreate: true to delete and create the object, or give it a new name`);
    }
    const policy = policyOf(live, 'Delete') === 'Retain' ? 'Retain' : policyOf(desired.body, this.#properties.OnDelete);
    const why =
      policy === 'Retain'
        ? 'OnDelete is Retain'
        : await reasonToKeep(this.#client, live, policy === 'Delete' ? 'none' : 'data');
    if (why)
      throw new Failure(
        `${problem}, and Recreate will not delete it because ${why}. Give it a new name, or set OnDelete: Delete in place of Protect`,
      );
    // The server validates before it looks for the name, so this proves the new object good while the old one is still there.
    await this.#client.create(desired.body, { dryRun: true }).catch((error) => {
      if (!hasStatus(error, 409) && !/already allocated|exceeded quota/.test(error.message)) throw error;
    });
    return { action: 'recreated', live };
  }

  #body(desired: Desired, live: KubeObject | undefined, ownership: Ownership): KubeObject {
    if (!live) return withOwnership(desired.body, ownership);
    const others = ownership.claims.filter((claim) => !this.#isOwn(claim));
    const body = leavingFields(this.#properties.IgnoreFields ?? [], desired.body, live);
    return withOwnership(withKeysOf(others, body, live), ownership);
  }

  #isOwn(claim: Claim): boolean {
    return isSameClaimant(claim, this.#claimant);
  }
}
