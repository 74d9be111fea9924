// The label by which people find a stack's objects with kubectl. It follows the newest claim.
import { isJsonObject, type JsonObject } from '../contract/json.ts';
import { valueAt } from '../kube/fields.ts';
import { groupKind, isBuiltIn, JOB, type KubeObject } from '../kube/object.ts';
import type { Ownership } from './claims.ts';
import { STACK_NAME_LABEL, stackNameLabel } from './names.ts';

/** A custom object that exists does not gain it: its operator may copy its labels to its pods, and so restart them. */
export function withStackLabel(object: KubeObject, live: KubeObject | undefined, ownership: Ownership): KubeObject {
  if (live && !isBuiltIn(object) && live.metadata.labels?.[STACK_NAME_LABEL] === undefined) return object;
  const written = object.metadata.labels ?? {};
  const own = Object.keys(written).length > 0 ? written : defaultLabels(object);
  const labels = { ...own, [STACK_NAME_LABEL]: labelFor(ownership) } as Record<string, string>;
  return { ...object, metadata: { ...object.metadata, labels } };
}

/** For a merge patch, when a claim goes and `ownership` remains. `passesToHelm` ends the label, which is a manifest's. */
export function stackLabelPatch(live: KubeObject, ownership: Ownership | undefined, passesToHelm: boolean): JsonObject {
  if (live.metadata.labels?.[STACK_NAME_LABEL] === undefined) return {};
  return { [STACK_NAME_LABEL]: (!passesToHelm && labelFor(ownership)) || null };
}

function labelFor(ownership: Ownership | undefined): string | undefined {
  const newest = ownership?.claims.at(-1);
  return newest && stackNameLabel(newest.stack);
}

/** What the server gives an object that has no labels, and would not once it has ours. */
function defaultLabels(object: KubeObject): JsonObject {
  const kind = groupKind(object);
  if (kind !== JOB && kind !== 'ReplicationController') return {};
  const ofPods = valueAt(object, 'spec.template.metadata.labels');
  const { name } = object.metadata;
  const isNamed = kind === JOB && valueAt(object, 'spec.manualSelector') !== true;
  return {
    ...(isNamed && { 'job-name': name, 'batch.kubernetes.io/job-name': name }),
    ...(isJsonObject(ofPods) && ofPods),
  };
}
