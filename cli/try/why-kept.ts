import { HELM_FIELD_MANAGER, HOOK_ANNOTATION, RELEASE_NAME, RESOURCE_POLICY } from '../../lambdas/helm/marks.ts';
import { textAt } from '../../lambdas/kube/fields.ts';
import { CRD, groupKind, type KubeObject, labelOf, refOf } from '../../lambdas/kube/object.ts';
import { ownershipOf } from '../../lambdas/state/claims.ts';
import { inventoryName, KEPT_BECAUSE_ANNOTATION } from '../../lambdas/state/names.ts';
import type { Resource } from '../runner/types.ts';

/**
 * Why an object outlived its stack, if that was meant. `events` are those in which the functions said what they kept,
 * and `left` is everything that outlived it.
 */
export function whyKept(
  object: KubeObject,
  events: KubeObject[],
  retained: Resource[],
  left: KubeObject[] = [],
): string | undefined {
  const { uid, annotations = {}, managedFields = [] } = object.metadata;
  const event = events.findLast((candidate) => textAt(candidate, 'involvedObject.uid') === uid);
  const said = event?.metadata.annotations?.[KEPT_BECAUSE_ANNOTATION];
  if (said) return said;
  if (ownershipOf(object)?.kept) return 'OnDelete keeps it';
  const keeper = retained.find((resource) => belongsTo(object, resource));
  if (keeper) return `${keeper.definition.logicalId} is retained`;
  if (annotations[RESOURCE_POLICY] === 'keep') return 'it is marked helm.sh/resource-policy: keep';
  if (annotations[HOOK_ANNOTATION]) return "Helm does not delete a chart's hooks";
  const isFromHelm = managedFields.some(({ manager }) => manager === HELM_FIELD_MANAGER);
  if (groupKind(object) === CRD && isFromHelm && !annotations[RELEASE_NAME]) {
    return "what is in a chart's crds/ is never deleted";
  }
  const isFromController = managedFields.every(
    ({ manager, subresource }) => subresource || manager === 'kube-controller-manager',
  );
  if (object.kind === 'PersistentVolumeClaim' && isFromController) return "Kubernetes keeps a StatefulSet's claims";
  if (object.kind !== 'Namespace') return undefined;
  const held = left.find((one) => one.metadata.namespace === object.metadata.name && whyKept(one, events, retained));
  return held && `it holds ${labelOf(refOf(held))}`;
}

function belongsTo(object: KubeObject, { stackId, definition, attributes }: Resource): boolean {
  const { labels = {}, annotations = {} } = object.metadata;
  const release = annotations[RELEASE_NAME] ?? (labels.owner === 'helm' ? labels.name : undefined);
  if (release !== undefined && release === attributes.Name) return true;
  const { logicalId } = definition;
  if (object.metadata.name === inventoryName({ stack: stackId, resource: logicalId })) return true;
  return (
    ownershipOf(object)?.claims.some(({ stack, resource }) => stack === stackId && resource === logicalId) ?? false
  );
}
