// The property `Patches`: changes to a chart's objects that its values do not offer.
import jsonPatch, { type Operation } from 'fast-json-patch';
import { resolveSecrets } from '../../aws/secrets.ts';
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import { isJsonObject, type Json, type JsonObject, parseJson, stringifyJson } from '../../contract/json.ts';
import type { KubeClient } from '../../kube/client/client.ts';
import { textAt } from '../../kube/fields.ts';
import { CRD, groupKind, groupOf, isBuiltIn, type KubeObject, labelOf, refOf } from '../../kube/object.ts';
import type { Patch } from '../../kube/parsing/patch.ts';
import { mergePatch, strategicPatch } from '../../kube/patch/merge.ts';
import { asStored, type GivenPatch, parsePatch, patchFor } from '../../kube/patch/read.ts';
import { Failure } from '../../runtime/errors.ts';
import type { Scope } from '../../runtime/resource.ts';
import type { Rendered } from '../release/documents.ts';

const MOST_LISTED = 5;

type Entry = NonNullable<HelmReleaseProperties['Patches']>[number];
type Target = Exclude<Entry['Target'], string>;

export interface TargetedPatch {
  /** Such as `Patches[0]`. */
  label: string;
  target: Target;
  patch: GivenPatch;
}

/** With their secret references as written. */
export function parsePatches(entries: Entry[] = []): TargetedPatch[] {
  return entries.map((entry, index) => {
    const label = `Patches[${index}]`;
    try {
      return { label, target: targetOf(entry.Target), patch: parsePatch(entry) };
    } catch (error) {
      throw error instanceof Failure ? new Failure(`${label}: ${error.message}`) : error;
    }
  });
}

export async function readPatches(scope: Scope, entries?: Entry[]): Promise<TargetedPatch[]> {
  const parsed = parsePatches(entries);
  const bodies = await resolveSecrets(
    scope,
    parsed.map(({ patch }) => patch.body),
  );
  return parsed.map((one, index) => ({ ...one, patch: { ...one.patch, body: bodies[index] } as GivenPatch }));
}

/** In order, each on the result of those before it. `crds` are the chart's own, from `crds/`. */
export async function applyPatches(
  client: KubeClient,
  patches: TargetedPatch[],
  rendered: Rendered[],
  crds: KubeObject[],
): Promise<void> {
  for (const { label, target, patch } of patches) {
    const objects = rendered.flatMap(({ object }) => object ?? []);
    if (!objects.some((object) => isTarget(object, target))) throw unmatched(label, target, objects);
    const allCrds = [...crds, ...objects].filter((object) => groupKind(object) === CRD);
    for (const one of rendered) {
      if (!one.object || !isTarget(one.object, target)) continue;
      one.object = patched(one.object, await patchFor(client, refOf(one.object), patch, allCrds), label);
    }
  }
}

export function isTarget(object: KubeObject, { Kind, Name, Namespace, Group, ApiVersion }: Target): boolean {
  const { apiVersion, kind, metadata } = object;
  const fits = (wanted: string | undefined, actual: string | undefined): boolean => !wanted || wanted === actual;
  return (
    [kind, groupKind(object)].some((name) => name.toLowerCase() === Kind.toLowerCase()) &&
    fits(Name, metadata.name) &&
    fits(Namespace, metadata.namespace) &&
    fits(Group, groupOf(apiVersion)) &&
    fits(ApiVersion, apiVersion)
  );
}

/** Undefined for an object that the patch removes. */
export function patched(object: KubeObject, patch: Patch, label: string): KubeObject | undefined {
  const subject = `${label} on ${labelOf(refOf(object))}`;
  if (patch.type === 'strategic' && patch.body.$patch === 'delete') return undefined;
  const result = patch.type === 'json' ? withOperations(object, patch.body, subject) : withMerged(object, patch);
  if (['apiVersion', 'kind', 'metadata.name'].every((path) => textAt(result, path))) return result as KubeObject;
  throw new Failure(
    `${subject} leaves no apiVersion, kind or name. To drop the object, patch it with "$patch: delete"`,
  );
}

function withMerged(object: KubeObject, { type, body }: Patch & { body: JsonObject }): Json {
  // The server would let the chart's `stringData` win over the patch's `data`.
  const base = asStored(object);
  // A custom kind has no merge keys, so its lists are replaced.
  return type === 'strategic' && isBuiltIn(object) ? strategicPatch(base, body) : mergePatch(base, body);
}

function withOperations(object: KubeObject, operations: Json[], subject: string): Json {
  // As JSON has it: without the fields that are undefined.
  let result = parseJson(stringifyJson(object));
  for (const [index, operation] of operations.entries()) {
    try {
      result = jsonPatch.applyOperation(result, structuredClone(operation) as unknown as Operation, true).newDocument;
    } catch {
      // The library's message quotes the object.
      const { op, path } = isJsonObject(operation) ? operation : ({} as JsonObject);
      throw new Failure(
        `${subject}: operation ${index + 1} (${op} ${path}) does not apply. Check that the chart renders that path, ` +
          'and that each test holds',
      );
    }
  }
  return result;
}

function targetOf(given: Entry['Target']): Target {
  if (typeof given !== 'string') return given;
  const [Kind = '', ...path] = given.split('/');
  return { Kind, Name: path.at(-1), Namespace: path.at(-2) };
}

function unmatched(label: string, target: Target, objects: KubeObject[]): Failure {
  const ofKind = objects.filter((object) => isTarget(object, { Kind: target.Kind }));
  const names = (ofKind.length > 0 ? ofKind : objects).map(refOf).map(labelOf);
  const some = names.slice(0, MOST_LISTED).join(', ') + (names.length > MOST_LISTED ? ' and more' : '');
  const wanted = labelOf({ kind: target.Kind, namespace: target.Namespace, name: target.Name ?? '' });
  return new Failure(
    `${label}: the target ${wanted} matches nothing that the chart renders (${some || 'no objects'}). Correct Target. ` +
      'What is in crds/ cannot be patched, nor can a hook on Helm 3',
  );
}
