// Makes whatever cluster and ServiceToken a template names lead to the sandbox.
import type { JsonObject } from '../../lambdas/contract/json.ts';
import { hasRefusedReference } from '../../lambdas/contract/secret-reference.ts';
import { placeholderFor } from '../runner/providers/placeholders.ts';
import { ACCOUNT_ID, DEFAULT_CLUSTER_NAME, REGION } from '../sandbox/types.ts';
import { NESTED_STACK } from '../template/nested.ts';
import { referencesIn } from '../template/references.ts';
import { isKubernetesType, SSM_PARAMETER } from '../template/resource-types.ts';
import { callOf } from '../template/source.ts';
import { holdsStandIn, holdsUnknown, placeholder } from '../template/stand-ins.ts';
import type { ResourceDefinition, Template } from '../template/template.ts';

export const SANDBOX_BUCKET = 'cfn-kube-sandbox';
export const URL_PROPERTIES = ['Url', 'Chart', 'RepoUrl', 'CustomValueYaml'];

const ACCESS = {
  ServiceToken: `arn:aws:lambda:${REGION}:${ACCOUNT_ID}:function:gateway`,
  KubeConfigPath: `s3://${SANDBOX_BUCKET}/kubeconfig`,
  KubeConfigKmsContext: 'EKSQuickStart',
  ClusterName: DEFAULT_CLUSTER_NAME,
  KubeContext: '',
  RoleArn: '',
};

export function isS3Url(value: unknown): value is string {
  return typeof value === 'string' && /^s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/|$)/.test(value);
}

export function isSandboxAccess(property: string, value: unknown): boolean {
  return Boolean(value) && value === ACCESS[property as keyof typeof ACCESS];
}

/** Undefined for a parameter that decides what reaches the cluster: only the user can give that. */
export function impliedParameter(template: Template, name: string): string | undefined {
  if (template.provisional?.awaits.includes(name)) return undefined;
  const uses = (value: JsonObject[string]): boolean => referencesIn(value).some((reference) => reference.name === name);
  const definitions = [...template.resources.values()];
  const usedIn = definitions
    .filter(({ type }) => isKubernetesType(type))
    .flatMap(({ properties }) => Object.entries(properties).filter(([, value]) => uses(value)));

  for (const [key, value] of usedIn) {
    if (!Object.hasOwn(ACCESS, key)) continue;
    const isWhole = ['Ref', 'Fn::If'].includes(callOf(value)?.[0] ?? '');
    return isWhole ? ACCESS[key as keyof typeof ACCESS] : placeholder(name);
  }
  // Local files are found by name, in any bucket and under any prefix.
  const locatesFiles = usedIn.every(
    ([key, value]) =>
      key === 'ChartBucket' || ([...URL_PROPERTIES, 'ChartKey'].includes(key) && callOf(value)?.[0] !== 'Ref'),
  );
  if (usedIn.length > 0) {
    if (locatesFiles && /bucket/i.test(name)) return SANDBOX_BUCKET;
    return locatesFiles && /prefix/i.test(name) ? '' : undefined;
  }
  // So are nested templates. A Quick Start also tests its bucket in a condition, and puts no slash after its prefix.
  const locatesTemplates = definitions.some(
    ({ type, properties }) => type === NESTED_STACK && uses(properties.TemplateURL),
  );
  if (locatesTemplates && /prefix/i.test(name)) return `${placeholder(name)}/`;
  if (locatesTemplates && /bucket/i.test(name)) return placeholder(name);
  const isStored = definitions.some(({ type, properties }) => type === SSM_PARAMETER && uses(properties));
  return isStored || uses(template.body.Conditions)
    ? undefined
    : placeholderFor(name, String(template.parameters.get(name)?.Type));
}

/** Real names stay, so that they are checked and used as written. The sandbox answers to any. */
export function withSandboxAccess(definition: ResourceDefinition, properties: JsonObject): JsonObject {
  if (!isKubernetesType(definition.type)) return properties;
  const { KubeContext: _context, RoleArn: _role, ...adapted } = properties;
  for (const [key, value] of Object.entries(ACCESS)) {
    const written = adapted[key];
    if (hasRefusedReference(String(written))) continue;
    if (key === 'KubeConfigPath' && isS3Url(written) && !holdsUnknown(written) && !written.includes('{{')) continue;
    // A placeholder tells one function from another, and CloudFormation does not let a resource change it.
    if (key === 'ServiceToken' && holdsStandIn(written) && !holdsUnknown(written)) continue;
    if (holdsStandIn(written) || String(written).includes('{{resolve:')) adapted[key] = value;
  }
  if ('ServiceToken' in definition.properties) adapted.ServiceToken ||= ACCESS.ServiceToken;
  const isLeftBlank = 'KubeConfigPath' in definition.properties || 'ClusterName' in definition.properties;
  if (isLeftBlank && !adapted.KubeConfigPath) adapted.ClusterName ||= ACCESS.ClusterName;
  return adapted;
}
