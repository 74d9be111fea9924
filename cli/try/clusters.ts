// How the clusters that a run's templates name differ from the one that it runs on.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { kubeManifest } from '../../lambdas/contract/kube-manifest.ts';
import { CRD, groupKind, groupOf, isBuiltIn, type KubeObject, type ObjectRef } from '../../lambdas/kube/object.ts';
import { checkContent } from '../lint/content.ts';
import { isKubernetesType } from '../template/resource-types.ts';
import { holdsUnknown } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';
import { isSandboxAccess } from './wiring.ts';

/** A resource, with its properties as far as they are known before the run. */
export interface Foreseen {
  template: Template;
  definition: ResourceDefinition;
  properties: JsonObject;
}

const CLUSTER_TYPES = ['AWS::EKS::Cluster', 'AWSQS::EKS::Cluster', 'Custom::AWSCDK-EKS-Cluster'];
const AUTO_MODE_GROUP = /\beks\.amazonaws\.com\/v1\b|\bgroup"?: *"?eks\.amazonaws\.com/;
const AUTO_MODE_KINDS = [
  ['karpenter.sh', 'NodePool', 'nodepools', 'Cluster'],
  ['karpenter.sh', 'NodeClaim', 'nodeclaims', 'Cluster'],
  ['eks.amazonaws.com', 'NodeClass', 'nodeclasses', 'Cluster'],
  ['eks.amazonaws.com', 'IngressClassParams', 'ingressclassparams', 'Cluster'],
  ['eks.amazonaws.com', 'TargetGroupBinding', 'targetgroupbindings', 'Namespaced'],
] as const;

/** `version` is that of the API server here, such as `1.34`. */
export function clusterWarnings(resources: Foreseen[], version: string): string[] {
  const minorOf = (text: string): string | undefined => /^\d+\.\d+/.exec(text)?.[0];
  const otherVersions = clustersIn(resources).flatMap(({ definition, properties }) => {
    const wanted = minorOf(String(configOf(properties).version));
    if (!wanted || wanted === minorOf(version)) return [];
    const remedy = `Give --kubernetes-version ${wanted} if conda-forge has it, or --context with such a cluster`;
    return [`${definition.logicalId} is Kubernetes ${wanted}, and this run is on ${version}. ${remedy}`];
  });
  const shared = [...new Set(resources.map(({ template }) => template))].flatMap((template) => {
    const own = resources.filter((resource) => resource.template === template);
    const count = Math.max(
      clustersIn(own).length,
      ...['ClusterName', 'KubeConfigPath', 'KubeContext'].map((name) => distinct(own, name)),
    );
    const consequence =
      'Here they are one, so objects of the same name collide, and one in the wrong cluster is not noticed';
    return count > 1 ? [`${template.source.name} has ${count} clusters. ${consequence}`] : [];
  });
  return [...otherVersions, ...shared];
}

/** The kinds that EKS Auto Mode brings, with no schema. Of a cluster that is made elsewhere, their use is the only sign. */
export function autoModeCrds(resources: Foreseen[], existing: KubeObject[]): KubeObject[] {
  const clusters = clustersIn(resources);
  const isAuto =
    clusters.length > 0
      ? clusters.some(({ properties }) => String(configOf(configOf(properties).computeconfig).enabled) === 'true')
      : resources.some(({ properties: { Manifest = '' } }) =>
          AUTO_MODE_GROUP.test(typeof Manifest === 'string' ? Manifest : JSON.stringify(Manifest)),
        );
  const brought = crdNamesIn(resources, existing);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }];
  return (isAuto ? AUTO_MODE_KINDS : [])
    .map(([group, kind, plural, scope]) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope, names: { kind, plural }, versions },
    }))
    .filter(({ metadata }) => !brought.includes(metadata.name));
}

/** No add-on or operator runs in the sandbox, so a function would wait in vain for a CRD that nothing here brings. */
export function refuseMissingKinds(resources: Foreseen[], existing: KubeObject[]): void {
  const mayBringAny = (resource: Foreseen): boolean => {
    const { Chart, ChartKey, Url, Manifest } = resource.properties;
    return (
      isKubernetesType(resource.definition.type) &&
      Boolean(Chart || ChartKey || Url || (Manifest && !objectsOf(resource)))
    );
  };
  const names = crdNamesIn(resources, existing);
  if (resources.some(mayBringAny) || holdsUnknown(names)) return;
  const groups = names.map((name) => name.slice(name.indexOf('.') + 1));
  for (const resource of resources) {
    const missing = objectsOf(resource)?.find(
      (object) =>
        !isBuiltIn(object) && !holdsUnknown(object.apiVersion) && !groups.includes(groupOf(object.apiVersion)),
    );
    if (!missing) continue;
    const { template, definition } = resource;
    throw template.source.failure(
      `${definition.logicalId}: nothing in this run brings the CRD of ${missing.kind} (${missing.apiVersion}). ` +
        'If your cluster has it, give it with --existing',
      definition.body,
    );
  }
}

function clustersIn(resources: Foreseen[]): Foreseen[] {
  return resources.filter(({ definition }) => CLUSTER_TYPES.includes(definition.type));
}

/** With keys in lower case, since the CDK's cluster has the API's names under `Config`. */
function configOf(properties: Json | undefined): JsonObject {
  if (!isJsonObject(properties)) return {};
  const config = isJsonObject(properties.Config) ? properties.Config : properties;
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [key.toLowerCase(), value]));
}

function distinct(resources: Foreseen[], property: string): number {
  const ours = resources.filter(({ definition }) => isKubernetesType(definition.type));
  // Two parameters that were given no value both get the sandbox's.
  const places = ours.map(({ definition, properties: { [property]: value } }) =>
    isSandboxAccess(property, value) ? JSON.stringify(definition.properties[property]) : value,
  );
  return new Set(places.filter(Boolean)).size;
}

function objectsOf({ definition, properties }: Foreseen): ObjectRef[] | undefined {
  return definition.type === 'Custom::KubeManifest' ? checkContent(kubeManifest, properties).objects : undefined;
}

function crdNamesIn(resources: Foreseen[], existing: KubeObject[]): string[] {
  const given = existing.map(({ apiVersion, kind, metadata }) => ({ apiVersion, kind, name: metadata.name ?? '' }));
  const objects = [...given, ...resources.flatMap((resource) => objectsOf(resource) ?? [])];
  return objects.filter((object) => groupKind(object) === CRD).map(({ name }) => name);
}
