// Whether an object that is ours may be deleted, by what it holds and what would go with it. Delete, pruning, Recreate,
// Helm's hooks and `diff` all ask here. Whether it is ours is for `withdrawClaim`; `decideRemoval` asks the two in turn.

import { isKeptByHelm } from '../../helm/marks.ts';
import { onStatus } from '../../kube/client/api-failure.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { mapsAt } from '../../kube/fields.ts';
import { CRD, groupKind, type KubeObject, keyOf, labelOf, refOf } from '../../kube/object.ts';
import type { DeletionRequest } from '../claims.ts';
import { type Cascade, mayMatter } from './cascade.ts';
import { type Data, dataIn, neededToJudge } from './data-kinds.ts';
import { CannotSee } from './dependents-index.ts';
import { destroysOlderStorage } from './older-volumes.ts';
import { isMarkedRetain, policyOf } from './policy.ts';
import { describeResident, isInEveryNamespace, isPassing } from './residents.ts';
import { deletesItsVolumeClaims, STATEFUL_SET, wasMadeFor } from './stateful-sets.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
/** These get their owner's annotations, old ones included, so a mark on them says nothing. */
const COPY_ANNOTATIONS = ['ReplicaSet.apps', 'ControllerRevision.apps'];
/** How many of a kind in a namespace are listed as dependents. */
const MOST_LISTED = 250;
const FORBIDDEN = 'the role may not look at what would go with it';

/** `why` completes "It is kept because". */
export interface Keep {
  action: 'keep';
  why: string;
  /** For a Namespace or a CRD that would go but for objects in it: all of those. */
  heldBy?: KubeObject[];
}

export interface Deletion {
  action: 'delete';
  /** As it was judged. */
  object: KubeObject;
  /** What goes with it. */
  dependents: KubeObject[];
  /** A StatefulSet's volume claims that outlive it. */
  survivors: KubeObject[];
}

/** `live` needs only its metadata. It writes nothing. */
export async function decideDeletion(
  cascade: Cascade,
  live: KubeObject,
  request: DeletionRequest,
): Promise<Keep | Deletion> {
  const kind = groupKind(live);
  if (kind === 'Namespace' && SYSTEM_NAMESPACES.includes(live.metadata.name ?? ''))
    return keep('it is a system namespace');
  const object = [CRD, STATEFUL_SET].includes(kind) ? await cascade.whole(live) : live;
  if (object.metadata.deletionTimestamp) return { action: 'delete', object, dependents: [], survivors: [] };

  const data = request.policy === 'Protect' ? await dataOf(cascade, object) : undefined;
  if (data && !(request.isJustMade && (await isNew(cascade.client, object, data))))
    return keep(data.isVolume ? 'it holds data' : `it stands for ${data.what}`);

  const contents = await contentsOf(cascade, object, request).catch(ifUnseen(request));
  if (!Array.isArray(contents)) return contents;
  const owned = await cascade.dependentsOf(object, contents, request.policy === 'Protect').catch(ifUnseen(request));
  if (!Array.isArray(owned)) return owned;
  const volumes = kind === STATEFUL_SET ? await statefulVolumes(cascade, object, request, owned) : undefined;
  const isJudged = (other: KubeObject): boolean => volumes?.all.has(other.metadata.uid) === true;
  const dependents = distinct([...contents, ...owned.filter((other) => !isJudged(other))]);
  for (const dependent of dependents) {
    const what = await whyItMustSurvive(cascade, dependent, request);
    if (what) return keep(`${what} would go with it, ${labelOf(refOf(dependent))}`);
  }
  dependents.push(...(volumes?.going ?? []));
  return { action: 'delete', object, dependents, survivors: volumes?.survivors ?? [] };
}

/** What a Namespace or a CRD holds, unless that keeps it. */
async function contentsOf(
  cascade: Cascade,
  object: KubeObject,
  request: DeletionRequest,
): Promise<KubeObject[] | Keep> {
  if (groupKind(object) === 'Namespace') return namespaceContents(cascade, object.metadata.name ?? '', request);
  return groupKind(object) === CRD ? crdInstances(cascade, object, request) : [];
}

function ifUnseen({ policy }: DeletionRequest): (error: unknown) => KubeObject[] | Keep {
  const ifForbidden = onStatus([403], policy === 'Protect' ? keep(FORBIDDEN) : []);
  return (error) => (error instanceof CannotSee ? keep(error.message) : ifForbidden(error));
}

/** Whether the data came into being with its object. */
async function isNew(client: KubeClient, object: KubeObject, { isVolume, mayBeOlder }: Data): Promise<boolean> {
  return !(isVolume ? await destroysOlderStorage(client, object) : mayBeOlder);
}

async function namespaceContents(
  cascade: Cascade,
  name: string,
  { policy }: DeletionRequest,
): Promise<KubeObject[] | Keep> {
  const namespaced = new Set((await cascade.storedTypes()).filter((type) => type.namespaced).map(groupKind));
  const whose = (object: KubeObject): string | undefined =>
    policy === 'Protect' ? describeResident(object, (kind) => namespaced.has(kind)) : undefined;
  const counts = new Map<string, number>();
  const isWorthListing = (object: KubeObject): boolean => {
    const count = (counts.get(object.kind) ?? 0) + 1;
    counts.set(object.kind, count);
    return count <= MOST_LISTED && !isInEveryNamespace(object) && !isPassing(object);
  };
  const matters = (object: KubeObject): boolean => whose(object) !== undefined || mayMatter(object);
  // One resident is enough to keep it, so under Protect a long list is not read to its end.
  const limit = policy === 'Protect' ? 4 * MOST_LISTED : Infinity;
  const contents = await cascade.contentsOf(name, (object) => matters(object) || isWorthListing(object), limit);
  const isCutShort = [...Map.groupBy(contents, groupKind).values()].some(({ length }) => length >= limit);
  const residents = contents.filter(whose);
  const resident = residents.find((object) => dataIn(object)) ?? residents[0];
  if (resident) {
    const why = `it holds ${dataIn(resident)?.what ?? whose(resident)}, ${labelOf(refOf(resident))}`;
    return keep(why, isCutShort ? undefined : contents.filter(matters));
  }
  const silent = policy === 'Protect' && cascade.silentApi;
  if (silent) return keep(`the API ${silent} does not answer, and may have objects in it`);
  return isCutShort ? keep('it holds too many objects to look at') : contents;
}

async function crdInstances(cascade: Cascade, crd: KubeObject, request: DeletionRequest): Promise<KubeObject[] | Keep> {
  if (request.policy === 'Delete') return cascade.instancesOf(crd);
  if (!request.isJustMade && !mapsAt(crd, 'spec.versions').some(({ served }) => served))
    return keep('it serves no version, so its instances cannot be counted');
  const instances = await cascade.instancesOf(crd, MOST_LISTED);
  const [instance] = instances;
  if (!instance) return [];
  const why = `it still has instances, such as ${labelOf(refOf(instance))}`;
  return keep(why, instances.length < MOST_LISTED ? instances : undefined);
}

/** A StatefulSet's volume claims never keep the set, since they can be detached from it and outlive it. */
async function statefulVolumes(
  cascade: Cascade,
  set: KubeObject,
  request: DeletionRequest,
  owned: KubeObject[],
): Promise<{ all: Set<string | undefined>; going: KubeObject[]; survivors: KubeObject[] }> {
  const all = await cascade.volumeClaimsIn(set.metadata.namespace);
  const claims = all.madeFrom(set).filter((claim) => cascade.stays(claim));
  const [going, survivors]: [KubeObject[], KubeObject[]] = [[], []];
  for (const claim of claims) {
    const isCascaded = deletesItsVolumeClaims(set) || owned.some(({ metadata }) => metadata.uid === claim.metadata.uid);
    const goes =
      request.isJustMade && wasMadeFor(set, claim)
        ? !isMarkedRetain(claim) && !(await destroysOlderStorage(cascade.client, claim))
        : isCascaded && !(await whyItMustSurvive(cascade, claim, request));
    (goes ? going : survivors).push(claim);
  }
  return { all: new Set(claims.map(({ metadata }) => metadata.uid)), going, survivors };
}

/** What the dependent is, such as `a volume claim`, if it may not go with another object. */
async function whyItMustSurvive(
  cascade: Cascade,
  dependent: KubeObject,
  { policy }: DeletionRequest,
): Promise<string | undefined> {
  if (dependent.metadata.deletionTimestamp || COPY_ANNOTATIONS.includes(groupKind(dependent))) return undefined;
  if (isMarkedRetain(dependent)) return 'an object that is marked Retain';
  if (isKeptByHelm(dependent)) return 'an object that Helm is told to keep';
  if (policyOf(dependent, policy) === 'Delete' || isEphemeral(dependent)) return undefined;
  return (await dataOf(cascade, dependent))?.what;
}

/** The volume claim for a pod's `ephemeral` volume, which is meant to end with that pod. */
export function isEphemeral({ kind, metadata: { name = '', ownerReferences = [] } }: KubeObject): boolean {
  return (
    kind === 'PersistentVolumeClaim' &&
    ownerReferences.some((owner) => owner.kind === 'Pod' && owner.controller && name.startsWith(`${owner.name}-`))
  );
}

/** Reads no more of the object and its kind than it takes to tell. */
async function dataOf(cascade: Cascade, object: KubeObject): Promise<Data | undefined> {
  const needed = neededToJudge(object);
  if (needed === undefined || needed === 'metadata') return dataIn(object);
  // Without its spec, an object cannot say that it leaves its data.
  const whole = await cascade.whole(object).catch(onStatus([403], object));
  return dataIn(whole, needed === 'schema' ? await cascade.schemaOf(object) : undefined);
}

function distinct(objects: KubeObject[]): KubeObject[] {
  return [...new Map(objects.map((object) => [keyOf(refOf(object)), object])).values()];
}

function keep(why: string, heldBy?: KubeObject[]): Keep {
  return { action: 'keep', why, heldBy };
}
