// Which objects hold data, or stand for data that their controller would delete with them. Pure.
import { isJsonObject, type Json } from '../../contract/json.ts';
import type { TypeRef } from '../../kube/client/discovery.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject } from '../../kube/object.ts';
import { type CloudController, cloudControllerOf, isOfStatelessService } from './cloud-controllers.ts';
import { controllersFinalizers, isJudgedByItsObjects } from './deployers.ts';
import { type Sense, senseOfKind, wordsOf } from './kind-words.ts';
import { dataInSchema, dataInSpec, dataNamedIn } from './schema-words.ts';

const VOLUMES = new Map([
  ['PersistentVolumeClaim', 'a volume claim'],
  ['PersistentVolume', 'a volume'],
  ['VolumeSnapshot.snapshot.storage.k8s.io', 'a snapshot'],
  ['VolumeSnapshotContent.snapshot.storage.k8s.io', 'a snapshot'],
  ['VolumeGroupSnapshot.groupsnapshot.storage.k8s.io', 'a snapshot'],
  ['VolumeGroupSnapshotContent.groupsnapshot.storage.k8s.io', 'a snapshot'],
]);

/** Operators agree on little, but many say "leave it" like this: `deletionPolicy: Retain`, `keepAfterDelete: true`. */
const POLICY_FIELD = /^(deletion|delete|reclaim|cleanup|removal) policy$/;
const LEAVING_POLICY = /^(retain|orphan|keep|abandon|skip)$/i;
const LEAVING_FLAG = /^(keep|retain|preserve) (on|after) delet(e|ion)$/;

export interface Data {
  /** Such as `a volume claim`, or `a bucket outside the cluster`. */
  what: string;
  /** Kubernetes itself keeps track of it. Otherwise the object only stands for the data. */
  isVolume: boolean;
  /** What an object stands for may be older than it, so having just made the object does not prove that empty. */
  mayBeOlder: boolean;
}

/** Whether the kind alone suggests data. `dataIn` has the last word on an object. */
export function isDataKind(type: TypeRef): boolean {
  return isVolume(type) || (!isBuiltIn(type) && Boolean(senseOf(type, cloudControllerOf(type))));
}

/** The same, or a kind under whose name data is found again. */
export function mayHoldData(type: TypeRef): boolean {
  return isDataKind(type) || ['StatefulSet.apps', 'Namespace'].includes(groupKind(type));
}

/** For an object of which only the kind can be seen. */
export function isKnownToHoldNothing(type: TypeRef): boolean {
  if (isBuiltIn(type)) return !mayHoldData(type) && groupKind(type) !== CRD;
  return senseOf(type, cloudControllerOf(type)) === false;
}

export function isVolume(type: TypeRef): boolean {
  return VOLUMES.has(groupKind(type));
}

/** What `dataIn` needs in order to judge an object, of which this is the metadata. Undefined if it holds nothing. */
export function neededToJudge(object: KubeObject): 'metadata' | 'spec' | 'schema' | undefined {
  if (isVolume(object)) return 'metadata';
  if (isBuiltIn(object) || isJudgedByItsObjects(object)) return undefined;
  const controller = cloudControllerOf(object, object.metadata.finalizers);
  // With no finalizer, a controller gets no chance to delete anything.
  if (!controller && controllersFinalizers(object).length === 0) return undefined;
  const sense = senseOf(object, controller);
  if (sense === undefined) return 'schema';
  return sense ? 'spec' : undefined;
}

/** What would be lost with this object, if anything. `schema` is its kind's `openAPIV3Schema`. */
export function dataIn(object: KubeObject, schema?: Json): Data | undefined {
  const volume = VOLUMES.get(groupKind(object));
  if (volume) return { what: volume, isVolume: true, mayBeOlder: false };
  if (!neededToJudge(object)) return undefined;
  const controller = cloudControllerOf(object, object.metadata.finalizers);
  if (controller ? controller.leavesData(object) : saysToLeaveData(object)) return undefined;
  const what = senseOf(object, controller) ?? hintOfData(object, schema);
  return what ? { what, isVolume: false, mayBeOlder: !controller?.hasMadeData?.(object) } : undefined;
}

/** A cloud resource holds data unless it is known not to, so only another kind can be left undecided. */
function senseOf(type: TypeRef, controller: CloudController | undefined): Sense | undefined {
  if (!controller) return senseOfKind(type, false);
  if (controller.stacks) return controller.stacks.includes(type.kind) && 'a stack of resources outside the cluster';
  const sense = senseOfKind(type, true);
  if (sense !== undefined) return sense && `${sense} outside the cluster`;
  return !isOfStatelessService(type) && 'a resource outside the cluster that may hold data';
}

function hintOfData(object: KubeObject, schema: Json | undefined): string | undefined {
  // Such as percona.com/delete-pxc-pvc. The domain names only the maker.
  const finalizer = controllersFinalizers(object).find((name) => dataNamedIn(name.split('/')[1] ?? ''));
  const hint = dataInSpec(object.spec) ?? dataInSchema(schema) ?? finalizer;
  return hint && `stored data (${hint})`;
}

function saysToLeaveData({ kind, spec }: KubeObject): boolean {
  const ownWords = wordsOf(kind);
  return Object.entries(isJsonObject(spec) ? spec : {}).some(([field, value]) => {
    // A Database's `databaseReclaimPolicy` is about itself, and its `backupReclaimPolicy` is not.
    const words = wordsOf(field).filter((word) => !ownWords.includes(word));
    if (typeof value === 'string') return POLICY_FIELD.test(words.join(' ')) && LEAVING_POLICY.test(value);
    return value === true && LEAVING_FLAG.test(words.join(' '));
  });
}
