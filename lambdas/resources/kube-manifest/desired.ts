// Makes the source's objects ready to apply: typed, named and placed.
import { isJsonObject } from '../../contract/json.ts';
import { type ResourceRequest, stackLineage, stackName } from '../../contract/request.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { type ApiType, objectPath } from '../../kube/client/discovery.ts';
import { mapsAt, textAt } from '../../kube/fields.ts';
import { CRD, groupKind, isBuiltIn, type KubeObject, keyOf, type ObjectRef, refOf } from '../../kube/object.ts';
import { restoreTypes } from '../../kube/schema/restore-types.ts';
import { digest } from '../../runtime/digest.ts';
import { Failure, TransientFailure } from '../../runtime/errors.ts';
import { checkPolicyAnnotation } from '../../state/deletion/policy.ts';
import { CLAIMS_ANNOTATION } from '../../state/names.ts';
import { isUnknown, UNKNOWN_IN_SECRET } from '../plan/field-changes.ts';
import type { Source } from './source.ts';

export interface Desired extends ObjectRef {
  body: KubeObject;
  path: string;
  /** For an object with a generated name: the name that one more of its like would get. */
  series?: { next: string };
}

type Series = { count: number; next: string };
type Placement = Pick<ApiType, 'apiVersion' | 'plural' | 'namespaced'>;

const SERVER_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'selfLink',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
];
/** Short enough for the strictest kind, the CronJob, whose name may have 52 characters. */
const LONGEST_PREFIX = 44;
const SUFFIX_LENGTH = 8;

export interface NamingContext {
  request: ResourceRequest;
  namespace: string;
  /** For a plan: a kind that is not served yet may come from another resource. */
  assumeServed?: boolean;
}

export async function desiredObjects(client: KubeClient, source: Source, context: NamingContext): Promise<Desired[]> {
  const crds = source.objects.filter((object) => groupKind(object) === CRD);
  const placements = await Promise.all(source.objects.map((object) => placementOf(client, object, crds)));
  const unserved = source.objects.filter((_, index) => !placements[index]);
  if (unserved[0] && (!context.assumeServed || isBuiltIn(unserved[0]))) throw await notServed(client, unserved[0]);
  const served = source.objects.filter((_, index) => placements[index]);
  const typed = (source.isStringified ? await restoreTypes(served, client, client.scope.log) : served).values();

  const nameless = new Map<string, Series>();
  const desired = source.objects.map((written, index): Desired => {
    const object = (placements[index] && typed.next().value) || written;
    const placement = placements[index] ?? {
      apiVersion: object.apiVersion,
      plural: `${object.kind.toLowerCase()}s`,
      namespaced: true,
    };
    const namespace = placement.namespaced ? object.metadata.namespace || context.namespace : undefined;
    const { name, series } = object.metadata.name
      ? { name: object.metadata.name, series: undefined }
      : generatedName(object, context.request, nameless);
    const body = withDataOnly({ ...object, metadata: { ...userMetadata(object), namespace, name } });
    checkPolicyAnnotation(body);
    return { ...refOf(body), body, path: objectPath(placement, refOf(body)), series };
  });
  // As with kubectl, the last copy of an object wins.
  return [...new Map(desired.map((object) => [keyOf(object), object])).values()];
}

export function refOnly({ apiVersion, kind, namespace, name }: ObjectRef): ObjectRef {
  return { apiVersion, kind, namespace, name };
}

async function placementOf(client: KubeClient, object: KubeObject, crds: KubeObject[]): Promise<Placement | undefined> {
  const { apiVersion, kind } = object;
  const defines = (crd: KubeObject): boolean =>
    textAt(crd, 'spec.names.kind') === kind &&
    mapsAt(crd, 'spec.versions').some(({ name }) => `${textAt(crd, 'spec.group')}/${name}` === apiVersion);
  const crd = crds.find(defines);
  if (!crd) return client.discovery.find(object);
  return { apiVersion, plural: textAt(crd, 'spec.names.plural'), namespaced: textAt(crd, 'spec.scope') !== 'Cluster' };
}

/** An operator that was just installed may still be about to register its CRDs. */
async function notServed(client: KubeClient, object: KubeObject): Promise<Failure> {
  const message = await client.discovery.explainNotServed(refOf(object));
  return isBuiltIn(object) ? new Failure(message) : new TransientFailure(message);
}

/** The same on every event, and in a stack made again under the same name. `seen` counts like objects. */
function generatedName(
  object: KubeObject,
  { StackId, LogicalResourceId }: ResourceRequest,
  seen: Map<string, Series>,
): { name: string; series: Series } {
  const { generateName } = object.metadata;
  const stack = stackName(StackId)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-');
  const prefix = generateName
    ? generateName.slice(0, 63 - SUFFIX_LENGTH)
    : `${`cfn-${stack}`.slice(0, LONGEST_PREFIX - 1).replace(/-$/, '')}-`;
  const likeness = `${groupKind(object)} ${prefix}`;
  const nameAt = (ordinal: number): string =>
    prefix + digest([stackLineage(StackId), LogicalResourceId, likeness, ordinal], SUFFIX_LENGTH);
  const series = seen.get(likeness) ?? { count: 0, next: '' };
  const name = nameAt(series.count++);
  series.next = nameAt(series.count);
  seen.set(likeness, series);
  return { name, series };
}

/** A manifest exported from a cluster still carries that cluster's bookkeeping. */
function userMetadata({ metadata }: KubeObject): KubeObject['metadata'] {
  const kept = Object.fromEntries(Object.entries(metadata).filter(([key]) => !SERVER_METADATA.includes(key)));
  if (!isJsonObject(metadata.annotations)) return kept;
  const { [CLAIMS_ANNOTATION]: _copied, ...annotations } = metadata.annotations;
  return { ...kept, annotations };
}

/** Server-side apply never removes a key that was sent as `stringData`. */
function withDataOnly(object: KubeObject): KubeObject {
  const { stringData, data, ...rest } = object;
  if (groupKind(object) !== 'Secret' || !isJsonObject(stringData)) return object;
  const encoded = Object.entries(stringData).map(([key, value]) => [
    key,
    isUnknown(value) ? UNKNOWN_IN_SECRET : value === null ? null : Buffer.from(String(value ?? '')).toString('base64'),
  ]);
  return { ...rest, data: { ...(isJsonObject(data) ? data : {}), ...Object.fromEntries(encoded) } } as KubeObject;
}
