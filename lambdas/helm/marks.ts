// What Helm's labels and annotations say about an object.
import type { KubeObject } from '../kube/object.ts';

export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const HOOK_ANNOTATION = 'helm.sh/hook';
export const RESOURCE_POLICY = 'helm.sh/resource-policy';
export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';
/** On Helm's records. Helm copies labels to the next revision, so only the step that this names tells who wrote one. */
export const STEP_LABEL = 'cfn-kube.io/step';
/** Says that the `helm.sh/resource-policy: keep` beside it is ours, and not the chart's or the user's. */
export const GUARDED_ANNOTATION = 'cfn-kube.io/guarded';

/** How Helm signs the fields that it sets. */
export const HELM_FIELD_MANAGER = 'helm';

/** Which release: its name, and its namespace. */
export type Place = { name: string; namespace: string };

/** The release that Helm has marked a live object for. */
export function releaseOf({ metadata: { annotations = {} } }: KubeObject): Place | undefined {
  const name = annotations[RELEASE_NAME];
  return name ? { name, namespace: annotations[RELEASE_NAMESPACE] ?? '' } : undefined;
}

export function belongsTo(live: KubeObject, { name, namespace }: Place): boolean {
  const place = releaseOf(live);
  return place?.name === name && place.namespace === namespace;
}

export function isKeptByHelm({ metadata: { annotations = {} } }: KubeObject): boolean {
  return String(annotations[RESOURCE_POLICY]).trim().toLowerCase() === 'keep' && !annotations[GUARDED_ANNOTATION];
}

/** The object as Helm sends it. */
export function withHelmsMarks(object: KubeObject, { name, namespace }: Place): KubeObject {
  const labels = { ...object.metadata.labels, [MANAGED_BY_LABEL]: 'Helm' };
  const annotations = { ...object.metadata.annotations, [RELEASE_NAME]: name, [RELEASE_NAMESPACE]: namespace };
  return { ...object, metadata: { ...object.metadata, labels, annotations } };
}

/** The annotations that take our guard off, if it is on. `keeps`: the chart itself tells Helm to keep the object. */
export function unguarding(live: KubeObject, keeps = false): Record<string, null> {
  if (!live.metadata.annotations?.[GUARDED_ANNOTATION]) return {};
  return { [GUARDED_ANNOTATION]: null, ...(!keeps && { [RESOURCE_POLICY]: null }) };
}
