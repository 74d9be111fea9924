// The resource types that the commands treat in a way of their own.
import { routeOf } from '../../lambdas/contract/routing.ts';

export const SSM_PARAMETER = 'AWS::SSM::Parameter';

export function isCustom(type: string): boolean {
  return type.startsWith('Custom::') || type === 'AWS::CloudFormation::CustomResource';
}

export function isKubernetesType(type: string): boolean {
  const runsIn = routeOf(type)?.runsIn;
  return runsIn === 'manifest' || runsIn === 'helm';
}
