// What a resource holds in a cluster, as far as its properties tell, whichever provider it has.
import { isJsonObject, type Json, type JsonObject } from '../../lambdas/contract/json.ts';
import { kubeManifest } from '../../lambdas/contract/kube-manifest.ts';
import { checkContent } from '../lint/content.ts';
import { holdsUnknown } from '../template/stand-ins.ts';

/** A part that is left out is not known, and may be anything. */
export interface Target {
  form: 'object' | 'release' | 'patch';
  kind?: string;
  namespace?: string;
  name?: string;
  cluster?: string;
}

const FORMS: Record<string, Target['form']> = {
  'Custom::KubeManifest': 'object',
  'AWSQS::Kubernetes::Resource': 'object',
  'Custom::AWSCDK-EKS-KubernetesResource': 'object',
  'Custom::HelmRelease': 'release',
  'Custom::Helm': 'release',
  'AWSQS::Kubernetes::Helm': 'release',
  'Custom::AWSCDK-EKS-HelmChart': 'release',
  'Custom::KubePatch': 'patch',
  'Custom::AWSCDK-EKS-KubernetesPatch': 'patch',
};
const AWS_AUTH = { kind: 'ConfigMap', namespace: 'kube-system', name: 'aws-auth' };

export function targetsOf(type: string, properties: JsonObject): Target[] {
  const form = FORMS[type];
  if (!form) return [];
  const { Manifest, Url, Users, Name, Release, ResourceName, Namespace, ResourceNamespace } = properties;
  const cluster = known(properties.ClusterName ?? properties.ClusterID);
  if (form !== 'object') {
    const name = known(Name ?? Release ?? ResourceName)?.toLowerCase();
    return [{ form, cluster, name, namespace: known(Namespace ?? ResourceNamespace) }];
  }
  const objects = Manifest || Url ? (checkContent(kubeManifest, { Manifest, Namespace }).objects ?? [undefined]) : [];
  return [...objects, ...(isJsonObject(Users) || Array.isArray(Users) ? [AWS_AUTH] : [])].map((object) => ({
    form,
    cluster,
    kind: object?.kind,
    namespace: known(object?.namespace),
    name: known(object?.name),
  }));
}

/** From a plan's `Kind/namespace/name` or `Kind/name`. */
export function targetOfLabel(label: string): Target {
  const [kind, ...path] = label.split('/');
  return { form: 'object', kind, name: path.pop(), namespace: path.pop() };
}

export function mayBeSame(one: Target, other: Target): boolean {
  const parts = ['form', 'kind', 'namespace', 'name', 'cluster'] as const;
  return parts.every((part) => !one[part] || !other[part] || one[part] === other[part]);
}

export function describeTarget({ form, kind, namespace, name }: Target): string {
  if (!name) return form === 'object' ? 'its objects' : `its ${form}`;
  if (form === 'patch') return `the patch of ${name}`;
  return (form === 'release' ? 'the release ' : '') + [kind, namespace, name].filter(Boolean).join('/');
}

function known(value: Json | undefined): string | undefined {
  return typeof value === 'string' && !holdsUnknown(value) && !value.includes('{{resolve:') ? value : undefined;
}
