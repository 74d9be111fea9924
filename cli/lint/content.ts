// What the properties hold: manifests, patches, values and JSONPaths, read by the functions' own readers.
import type { WaitProperties } from '../../lambdas/contract/common.ts';
import type { Contract } from '../../lambdas/contract/fields.ts';
import { helmRelease } from '../../lambdas/contract/helm-release.ts';
import { type JsonObject, mapStrings, stringsIn } from '../../lambdas/contract/json.ts';
import { kubeGet } from '../../lambdas/contract/kube-get.ts';
import { kubeManifest } from '../../lambdas/contract/kube-manifest.ts';
import { kubePatch, type PatchProperties } from '../../lambdas/contract/kube-patch.ts';
import { UNKNOWN_VALUE } from '../../lambdas/contract/plan.ts';
import { ANY_REFERENCE } from '../../lambdas/contract/secret-reference.ts';
import { validate } from '../../lambdas/contract/validate.ts';
import { readKeyring } from '../../lambdas/helm/chart/keyring.ts';
import { parseValues } from '../../lambdas/helm/values/parse.ts';
import { parsePath } from '../../lambdas/helm/values/path.ts';
import { keyOf, type ObjectRef, refOf } from '../../lambdas/kube/object.ts';
import { objectsOfMaps, objectsOfText } from '../../lambdas/kube/parsing/documents.ts';
import { compileShellJsonPath } from '../../lambdas/kube/parsing/jsonpath/compile.ts';
import { checkManifestObjects } from '../../lambdas/kube/parsing/manifest-checks.ts';
import { patchOf, patchOfText } from '../../lambdas/kube/parsing/patch.ts';
import { compileWaits } from '../../lambdas/kube/wait/expectations.ts';
import { Failure, TextFailure } from '../../lambdas/runtime/errors.ts';
import { SSM_REFERENCE } from '../template/dynamic-references.ts';
import { withoutOrigins } from '../template/stand-ins.ts';
import type { Complaint } from './problem.ts';
import { isOpen } from './properties.ts';
import { removedApisIn } from './removed-apis.ts';

export interface Content {
  complaints: Complaint[];
  /** A manifest's objects, if the template tells which they are. A name or a namespace may still be open. */
  objects?: ObjectRef[];
}

/** Where a line starts with an unknown value, that may bring any number of lines. */
const OPEN_LINE = new RegExp(`^[ \\t]*(- +)?${UNKNOWN_VALUE}(?![^\\n]*: )`, 'm');
const OPEN_MAP = new RegExp(`\\b((?:labels|annotations|metadata|data|stringData)"?: *)${UNKNOWN_VALUE}`, 'g');
const ANY_OBJECT = { apiVersion: 'v1', kind: 'Any', name: 'any' };

export function checkContent(contract: Contract, evaluated: JsonObject): Content {
  const given = mapStrings(withoutOrigins(evaluated), (text) =>
    text.replace(SSM_REFERENCE, UNKNOWN_VALUE),
  ) as JsonObject;
  const complaints: Complaint[] = [];
  const attempt = <T>(path: string[], read: () => T): T | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const hasLines = [...stringsIn(given[path[0] ?? ''])].some((text) => text.includes('\n'));
      const lineInText = hasLines && error instanceof TextFailure ? error.line : undefined;
      complaints.push({ severity: 'failure', message: error.message, path, lineInText });
      return undefined;
    }
  };
  const readText = <T>(
    name: string,
    text: string,
    read: (text: string, source: string) => T,
    path = [name],
  ): T | undefined =>
    OPEN_LINE.test(text) ? undefined : attempt(path, () => read(text.replace(OPEN_MAP, '$1{}'), name));

  const checkWaits = ({ WaitFor = [], Attributes = {} }: WaitProperties, objects?: ObjectRef[]): void => {
    const check = <T extends { Object?: string }>(
      path: string[],
      entry: T,
      waits: (entry: T) => WaitProperties,
    ): void => {
      const isSure = objects && !isOpen(entry.Object) && objects.every((ref) => isSureOf(ref, entry.Object));
      const sure = isSure ? entry : { ...entry, Object: undefined };
      attempt(path, () => compileWaits(waits(sure), isSure ? objects : [ANY_OBJECT]));
    };
    for (const [index, entry] of WaitFor.entries()) {
      // Alone, but at its own index, which the message names.
      const before = Array(index).fill({ For: 'create' });
      if (!isOpen(entry.For)) check(['WaitFor', String(index)], entry, (sure) => ({ WaitFor: [...before, sure] }));
    }
    for (const [name, entry] of Object.entries(Attributes)) {
      if (!isOpen(entry.JsonPath)) check(['Attributes', name], entry, (sure) => ({ Attributes: { [name]: sure } }));
    }
  };

  const checkPatch = (path: string[], { Patch, PatchType }: PatchProperties, isTypeOpen = false): void => {
    const body = typeof Patch === 'string' ? readText('Patch', Patch, patchOfText, path) : Patch;
    if (body && !isTypeOpen) attempt(path, () => patchOf(PatchType, body));
  };

  if (contract === kubeManifest) {
    const { properties } = validate(kubeManifest, given);
    const { Manifest, Namespace = UNKNOWN_VALUE } = properties;
    const read =
      typeof Manifest === 'string'
        ? readText('Manifest', Manifest, objectsOfText)
        : Manifest && attempt(['Manifest'], () => objectsOfMaps(Manifest));
    if (read) attempt(['Manifest'], () => checkManifestObjects(read));
    for (const message of removedApisIn(read || []))
      complaints.push({ severity: 'warning', message, path: ['Manifest'] });
    const refs = (read || []).map(({ metadata: { name, namespace }, ...object }, index) =>
      refOf({ ...object, metadata: { name: name || `${UNKNOWN_VALUE}-${index}`, namespace: namespace || Namespace } }),
    );
    // The last copy of an object wins, but two open names may differ.
    const distinct = new Map(refs.map((ref, index) => [isOpen([ref.name, ref.namespace]) ? index : keyOf(ref), ref]));
    const objects = refs.length > 0 && !refs.some(({ kind }) => isOpen(kind)) ? [...distinct.values()] : undefined;
    checkWaits(properties, objects);
    return { complaints, objects };
  }
  if (contract === helmRelease) {
    const { properties } = validate(helmRelease, given);
    const { Keyring } = properties;
    if (Keyring && !isOpen(Keyring) && !ANY_REFERENCE.test(Keyring)) attempt(['Keyring'], () => readKeyring(Keyring));
    if (properties.ValueYaml) readText('ValueYaml', properties.ValueYaml, parseValues);
    for (const key of Object.keys(properties.Values ?? {})) attempt(['Values', key], () => parsePath(key));
    for (const [index, entry] of (properties.Patches ?? []).entries())
      checkPatch(['Patches', String(index), 'Patch'], entry);
    checkWaits(properties);
  }
  if (contract === kubeGet) {
    const { JsonPath } = validate(kubeGet, given).properties;
    if (JsonPath && !isOpen(JsonPath)) attempt(['JsonPath'], () => compileShellJsonPath(JsonPath));
  }
  if (contract === kubePatch) {
    checkPatch(['Patch'], validate(kubePatch, given).properties, isOpen(given.PatchType));
  }
  return { complaints };
}

/** Whether it is known already if the selector picks this object. */
function isSureOf({ kind, name, namespace }: ObjectRef, selector = ''): boolean {
  const [selected = '', ...path] = selector.toLowerCase().split('/');
  return selected.split('.')[0] !== kind.toLowerCase() || !isOpen(path.length > 1 ? [name, namespace] : name);
}
