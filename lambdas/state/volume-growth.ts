// Kubernetes refuses any change to a StatefulSet's volumeClaimTemplates. For a larger size we do what people do by hand:
// expand the claims, delete the set without its pods, and make it again. The apply that follows is an ordinary one.
import type { Json } from '../contract/json.ts';
import { contentOf } from '../kube/apply/apply-object.ts';
import { awaitGone } from '../kube/apply/delete-object.ts';
import { withManagersOf } from '../kube/apply/revert-object.ts';
import { bytesOf, isResized, resizesIn, sizeOf, withSizesOf } from '../kube/apply/volume-size.ts';
import { hasStatus } from '../kube/client/api-failure.ts';
import { type KubeClient, PARALLEL_CALLS } from '../kube/client/client.ts';
import { readMany } from '../kube/client/read-many.ts';
import { textAt } from '../kube/fields.ts';
import { type KubeObject, labelOf, refOf } from '../kube/object.ts';
import { NotYet } from '../runtime/clock.ts';
import { Failure } from '../runtime/errors.ts';
import { forEach } from '../runtime/parallel.ts';
import { controllersFinalizers } from './deletion/deployers.ts';
import { assertCreatable } from './deletion/recreate.ts';
import { detachVolumeClaims, VolumeClaims } from './deletion/stateful-sets.ts';

const BINDING_MS = 20_000;

/** For `diff`. */
export const GROWTH_NOTE = 'its volume claims are expanded, and it is replaced with its pods left running';

interface GrowthOptions {
  /** An undo may give the set a smaller size, while its claims keep theirs. */
  isUndo?: boolean;
  /** Edits the new set before it is made. */
  mark?(set: KubeObject): KubeObject;
}

/** A whole volume claim, and the size that it is to get. */
type Expansion = { claim: KubeObject; size: Json };

/** Fails if a volume cannot grow from `live` to `wanted`, which may be of any kind. It writes nothing. */
export async function planGrowth(
  client: KubeClient,
  wanted: KubeObject,
  live: KubeObject,
  { isUndo }: GrowthOptions = {},
): Promise<Expansion[]> {
  const resizes = resizesIn(wanted, live);
  if (resizes.length === 0) return [];
  const label = labelOf(refOf(live));
  const shrinking = !isUndo && resizes.find(({ from, to }) => bytesOf(to) < bytesOf(from));
  if (shrinking) {
    const { template, from, to } = shrinking;
    throw new Failure(
      `${label}: the volume ${textAt(template, 'metadata.name')} cannot shrink from ${from} to ${to}. ` +
        `Write ${from} or more, or give the StatefulSet a new name and copy the data`,
    );
  }
  await assertCreatable(client, copyOf(live, wanted));

  const all = await VolumeClaims.in(client, live.metadata.namespace);
  const expansions: Expansion[] = [];
  for (const { template, to: size } of isUndo ? [] : resizes) {
    for (const claim of await onceBound(client, all.madeFrom(live, [template])))
      if (bytesOf(sizeOf(claim)) < bytesOf(size)) expansions.push({ claim, size });
  }
  await forEach(expansions, PARALLEL_CALLS, (expansion) => expand(client, expansion, label, true));
  return expansions;
}

/** Gives the set as it is afterwards, which differs in its sizes alone, or undefined if someone has deleted it. */
export async function growVolumes(
  client: KubeClient,
  wanted: KubeObject,
  read: KubeObject,
  options: GrowthOptions = {},
): Promise<KubeObject | undefined> {
  if (!isResized(wanted, read)) return read;
  const [ref, expansions] = [refOf(read), await planGrowth(client, wanted, read, options)];
  const { clock, log } = client.scope;
  await forEach(expansions, PARALLEL_CALLS, async (expansion) => {
    await expand(client, expansion, labelOf(ref), false);
    log.info(`${labelOf(refOf(expansion.claim))} expanded to ${expansion.size}`);
  });
  clock.pauseIfDue(`replacing ${labelOf(ref)}`);
  const live = await client.get(ref);
  if (!live || !isResized(wanted, live)) return live;

  const claims = (await VolumeClaims.in(client, ref.namespace)).madeFrom(live);
  // Its controller could otherwise put an owner reference back on a claim, which would then go with the old set.
  await detachVolumeClaims(client, live, claims);
  await client.delete(ref, { uid: live.metadata.uid }, 'Orphan');
  await awaitGone(client, [live]);
  const copy = copyOf(live, wanted);
  const created = await client.create(options.mark?.(copy) ?? copy);
  log.info(`${labelOf(ref)} replaced, with its pods left running`);
  for (const { template, to } of resizesIn(wanted, live).filter((one) => bytesOf(one.to) < bytesOf(one.from))) {
    const name = textAt(template, 'metadata.name');
    log.warn(`${labelOf(ref)} asks for ${to} again, but its ${name} claims keep their size: a volume cannot shrink`);
  }
  // Creating it has made us the manager of every field, an autoscaler's replicas among them.
  return withManagersOf(client, created, live.metadata.managedFields ?? []);
}

/** The whole claims. Only a bound one can grow, and a new one is most often bound within seconds. */
function onceBound(client: KubeClient, claims: KubeObject[]): Promise<KubeObject[]> {
  return client.scope.clock.until(async () => {
    const found = [...(await readMany(client, claims.map(refOf))).values()];
    const isNew = ({ metadata }: KubeObject): boolean =>
      Date.now() - Date.parse(metadata.creationTimestamp ?? '') < BINDING_MS;
    const pending = found.find((claim) => !isBound(claim) && isNew(claim));
    return pending ? new NotYet(`${labelOf(refOf(pending))} has no volume yet`) : found;
  });
}

function isBound(claim: KubeObject): boolean {
  return textAt(claim, 'status.phase') === 'Bound';
}

/** Of the live set, so that what others have set stays, and no pod is restarted for it. */
function copyOf(live: KubeObject, wanted: KubeObject): KubeObject {
  const copy = withSizesOf(wanted, contentOf(live));
  // An earlier step may have begun to delete it.
  const metadata = { ...copy.metadata, finalizers: controllersFinalizers(live), deletionTimestamp: undefined };
  return { ...copy, metadata };
}

async function expand(client: KubeClient, { claim, size }: Expansion, set: string, dryRun: boolean): Promise<void> {
  const patch = { spec: { resources: { requests: { storage: size } } } };
  await client.patch(refOf(claim), 'merge', patch, { dryRun }).catch((error) => {
    if (hasStatus(error, 404)) return;
    if (!hasStatus(error, 403, 422)) throw error;
    const problem = `${set}: ${labelOf(refOf(claim))} cannot grow to ${size}`;
    if (!isBound(claim))
      throw new Failure(`${problem}, since it has no volume yet. Wait until it is bound, or delete that claim`);
    if (!/must support resize/.test(error.message)) throw new Failure(`${problem}. ${error.message}`);
    const name = textAt(claim, 'spec.storageClassName');
    const cause = name ? `the StorageClass ${name} is missing or does not allow it` : 'it has no StorageClass';
    const remedy = name ? 'Set allowVolumeExpansion: true on that class first, or keep' : 'Keep';
    throw new Failure(`${problem}, since ${cause}. ${remedy} the size at ${sizeOf(claim)}`);
  });
}
