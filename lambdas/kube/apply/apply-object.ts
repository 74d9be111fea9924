// One object's server-side apply, made to accept all that `kubectl apply` accepts.
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../../contract/json.ts';
import { type ApiFailure, hasStatus } from '../client/api-failure.ts';
import type { KubeClient } from '../client/client.ts';
import { valueAt } from '../fields.ts';
import type { KubeObject } from '../object.ts';

/** No object has this version, so the apply creates the object or conflicts. */
const ONLY_IF_ABSENT = '1';
const IMMUTABLE =
  /immutable|updates to .* (are|is) forbidden|may not (be )?change|can(not|'t) (be )?change|may not be (updated|modified)/i;

const STRATEGIES = ['strategy', 'updateStrategy'];

/** Lists that kubectl lets repeat a key, though server-side apply does not. */
const LIST_KEYS = new Map<string, (item: JsonObject) => Json | undefined>([
  ['env', ({ name }) => name],
  ['imagePullSecrets', ({ name }) => name],
  ['ports', ({ containerPort, port, protocol }) => `${containerPort ?? port}/${protocol ?? 'TCP'}`],
  ['hostAliases', ({ ip }) => ip],
  ['topologySpreadConstraints', ({ topologyKey, whenUnsatisfiable }) => `${topologyKey}/${whenUnsatisfiable}`],
]);

/** Applies `body` on top of `live`. If the object has changed since `live` was read, a real write gives a 409. */
export async function applyObject(
  client: KubeClient,
  body: KubeObject,
  live: KubeObject | undefined,
  dryRun = false,
): Promise<KubeObject> {
  const precondition = { uid: live?.metadata.uid, resourceVersion: live?.metadata.resourceVersion ?? ONLY_IF_ABSENT };
  try {
    return await client.apply(dryRun ? body : { ...body, metadata: { ...body.metadata, ...precondition } }, { dryRun });
  } catch (error) {
    if (!hasStatus(error, 500, 400, 422)) throw error;
    const hasRepeats = /duplicate entries for key/.test(error.message);
    if (hasRepeats && !live) return client.create(body, { dryRun });
    const strategy = STRATEGIES.find((field) => error.message.includes(`spec.${field}.rollingUpdate: `));
    const written = strategy && valueAt(body, `spec.${strategy}`);
    // The default `rollingUpdate` has no owner, so applying another strategy does not remove it, as kubectl would.
    const hasStaleDefault = isJsonObject(written) && written.rollingUpdate === undefined;
    if (!live || !(hasRepeats || hasStaleDefault)) throw error;

    const withStrategy = (object: KubeObject, value: Json | undefined): KubeObject =>
      hasStaleDefault ? { ...object, spec: { ...(object.spec as JsonObject), [String(strategy)]: value } } : object;
    const merged = await client.apply(withStrategy(withoutRepeats(body) as KubeObject, undefined), { dryRun: true });
    const whole = withStrategy(withRepeats(merged, body) as KubeObject, written);
    const resourceVersion = dryRun ? undefined : precondition.resourceVersion;
    return client.replace(
      { ...whole, metadata: { ...whole.metadata, managedFields: undefined, resourceVersion } },
      { dryRun },
    );
  }
}

/** The fields that an update may not change, when those are the server's only complaint. */
export function immutableFields(error: ApiFailure): string[] | undefined {
  const causes = error.body.details?.causes ?? [];
  // A message may quote the value first, and a value may say anything.
  const isAboutImmutability = ({ message = '' }): boolean =>
    IMMUTABLE.test(message.replace(/^Invalid value: .*[}"\]]: /s, ''));
  if (error.status !== 422 || causes.length === 0 || !causes.every(isAboutImmutability)) return undefined;
  return [...new Set(causes.map(({ field = 'a field' }) => field))];
}

/** An object without what the server keeps for itself. */
export function contentOf(object: KubeObject): KubeObject {
  const bookkeeping = {
    uid: undefined,
    resourceVersion: undefined,
    generation: undefined,
    creationTimestamp: undefined,
  };
  return { ...object, status: undefined, metadata: { ...object.metadata, ...bookkeeping, managedFields: undefined } };
}

export function sameContent(a: KubeObject, b: KubeObject): boolean {
  return canonicalJson(contentOf(a)) === canonicalJson(contentOf(b));
}

function uniqueItems(field: string, list: Json[]): Json[] {
  const keyOfItem = LIST_KEYS.get(field);
  return keyOfItem
    ? [...new Map(list.map((item) => [isJsonObject(item) ? keyOfItem(item) : item, item])).values()]
    : list;
}

function withoutRepeats(value: Json, field = ''): Json {
  if (Array.isArray(value)) return uniqueItems(field, value).map((item) => withoutRepeats(item));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, item && withoutRepeats(item, key)]));
}

/** Puts the lists with repeated keys back, as they were written. */
function withRepeats(merged: Json, written: Json | undefined, field = ''): Json {
  if (Array.isArray(merged) && Array.isArray(written)) {
    if (uniqueItems(field, written).length < written.length) return written;
    const twinOf = (item: Json): Json | undefined =>
      written.find(
        (other) => isJsonObject(item) && isJsonObject(other) && item.name !== undefined && other.name === item.name,
      );
    return merged.map((item) => withRepeats(item, twinOf(item)));
  }
  if (!isJsonObject(merged) || !isJsonObject(written)) return merged;
  return Object.fromEntries(
    Object.entries(merged).map(([key, item]) => [key, item && withRepeats(item, written[key], key)]),
  );
}
