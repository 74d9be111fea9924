// Carries out a change so that it may be cut short between any two writes: first the record, then the target, then the
// record again. Every write is conditional on what was read, and a lost race starts over.

import { canonicalJson } from '../../contract/json.ts';
import { mendStaleEntries } from '../../kube/apply/stale-entries.ts';
import { ApiFailure, hasStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { groupKind, type KubeObject, labelOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { hideSecretData } from '../../kube/patch/read.ts';
import { NotYet } from '../../runtime/clock.ts';
import type { Step } from '../../runtime/resource.ts';
import { differences, fingerprint } from '../../state/patches/edits.ts';
import { isOthersTurn, layersOn, type PatchRecord, savePatchRecord } from '../../state/patches/record.ts';
import type { RecordStore } from '../../state/record-store.ts';
import type { Change, Target } from './changes.ts';
import { sendPatch } from './patch.ts';

const WRITE_LEASE_MS = 15_000;

export interface Subject {
  client: KubeClient;
  store: RecordStore<PatchRecord>;
  /** Where absent, the record says. */
  ref?: ObjectRef;
}

/** The record is read first: any write that it does not announce then changes it too, and fails our save. */
export async function readTarget({ client, store, ref }: Subject): Promise<{ record?: PatchRecord; target?: Target }> {
  const record = await store.read();
  const known = ref ?? record?.target;
  const live = known && (await client.get(known));
  if (live && groupKind(live) === 'Secret') hideSecretData(client.scope.redactor, live);
  return { record, target: live && { client, live, layers: layersOn(live, record) } };
}

/** False when the target does not exist. */
export function changeTarget(
  step: Step,
  subject: Subject,
  decide: (target: Target) => Promise<Change>,
): Promise<boolean> {
  return step.clock.until(async () => {
    const { record, target } = await readTarget(subject);
    const contested = new NotYet(
      `${labelOf(target ? refOf(target.live) : subject.store.ref)} is still being changed by others`,
    );
    if (!target) return (await subject.store.erase()) ? false : contested;
    if (isOthersTurn(target.live, record, step.request.RequestId)) return contested;
    try {
      return (await carryOut(step, subject.store, record, target, await decide(target))) || contested;
    } catch (error) {
      if (hasStatus(error, 409) || (error instanceof ApiFailure && (await hasMoved(target)))) return contested;
      throw error;
    }
  });
}

/** False when someone else wrote the record first, or the target must be read again. */
async function carryOut(
  step: Step,
  store: RecordStore<PatchRecord>,
  record: PatchRecord | undefined,
  target: Target,
  change: Change,
): Promise<boolean> {
  const { client, live, layers } = target;
  const current = { target: refOf(live), uid: live.metadata.uid ?? '', layers };
  if (!change.write) {
    const next = { ...current, layers: change.layersAfter(live) };
    return canonicalJson(next) === canonicalJson(record) || savePatchRecord(store, next);
  }
  if (await mendStaleEntries(client, live)) return false;
  const { patch, expected } = change.write;
  const pending = {
    resourceVersion: live.metadata.resourceVersion ?? '',
    signs: signsOf(live, expected),
    layers: change.layersAfter(expected),
    requestId: step.request.RequestId,
    until: Math.min(step.killedAt, Date.now() + WRITE_LEASE_MS),
  };
  if (!(await savePatchRecord(store, { ...current, pending }))) return false;
  const written = await sendPatch(client, live, patch).catch(async (error) => {
    // A conflict may be our own write, repeated after a lost reply. Any other refusal is final.
    if (error instanceof ApiFailure && error.status !== 409) await savePatchRecord(store, current);
    throw error;
  });
  return savePatchRecord(store, { ...current, layers: change.layersAfter(written) });
}

function signsOf(live: KubeObject, expected: KubeObject): NonNullable<PatchRecord['pending']>['signs'] {
  const { paths, orders } = differences(live, expected);
  return [...paths, ...orders.map(({ path }) => path)].map((path) => ({ path, now: fingerprint(expected, path) }));
}

/** The server tries a JSON patch before it checks the version, so a lost race can look like a bad patch. */
async function hasMoved({ client, live }: Target): Promise<boolean> {
  return (await client.get(refOf(live)))?.metadata.resourceVersion !== live.metadata.resourceVersion;
}
