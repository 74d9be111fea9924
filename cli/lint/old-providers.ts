// Resources that something other than cfn-kube still handles.
import { type Json, stringsIn } from '../../lambdas/contract/json.ts';
import { ROUTES } from '../../lambdas/contract/routing.ts';
import { isCustom, isKubernetesType } from '../template/resource-types.ts';
import { didYouMean } from '../template/suggest.ts';
import type { ResourceDefinition } from '../template/template.ts';

const AWSQS = /^AWSQS::Kubernetes::(Resource|Get|Helm)$/;
const CDK_KUBECTL = /^Custom::AWSCDK-EKS-(KubernetesResource|HelmChart|KubernetesPatch|KubernetesObjectValue)$/;
/** The names that the EKS Quick Start gave to its functions. */
const QUICK_START_FUNCTION = /:function:EKS-QuickStart-(KubeManifest|KubeGet|Helm)/i;

/** By its type, or where we serve that type too, by the name of its function. */
export function isOldProviders(type: string, serviceToken?: Json): boolean {
  const hasOldName = QUICK_START_FUNCTION.test([...stringsIn(serviceToken)].join(''));
  return AWSQS.test(type) || CDK_KUBECTL.test(type) || (isKubernetesType(type) && hasOldName);
}

export function otherProviderWarning({ type, properties }: ResourceDefinition): string | undefined {
  if (AWSQS.test(type)) return `${type} is not handled by cfn-kube. Move it over with "cfn-kube convert"`;
  if (CDK_KUBECTL.test(type))
    return `${type} is handled by the CDK's kubectl function. Move it over with KubectlTakeover`;
  if (isOldProviders(type, properties.ServiceToken)) {
    return `its ServiceToken is a function of the EKS Quick Start. Move it over with "cfn-kube convert --step retain"`;
  }
  const meant = isCustom(type) && !Object.hasOwn(ROUTES, type) && didYouMean(type, Object.keys(ROUTES));
  return meant ? `${type} is not a type of cfn-kube${meant}` : undefined;
}
