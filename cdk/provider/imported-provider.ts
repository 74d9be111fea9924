import { Names } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { mistake, type PropNames, warnOfUnknownProps } from '../mistake.ts';
import type { IKubeProvider, KubeProviderAttributes } from './props.ts';

const ATTRIBUTES: PropNames<KubeProviderAttributes> = {
  serviceToken: true,
  clusterName: true,
  kubeConfigPath: true,
  kubeConfigKmsContext: true,
  kubeContext: true,
  clusterRoleArn: true,
  stateNamespace: true,
  roleArn: true,
};

export function importProvider(scope: Construct, id: string, attributes: KubeProviderAttributes): IKubeProvider {
  const { roleArn, ...connection } = attributes;
  const imported = new Construct(scope, id);
  warnOfUnknownProps(imported, attributes, ATTRIBUTES);
  if (!connection.serviceToken) throw mistake(imported, "Set serviceToken to the gateway's ARN");
  if (!connection.clusterName && !connection.kubeConfigPath) {
    throw mistake(imported, 'Set clusterName or kubeConfigPath to say which cluster to use');
  }
  // Stacks that import one role would otherwise overwrite each other's policy.
  const defaultPolicyName = Names.uniqueResourceName(imported, { maxLength: 128 });
  const grantPrincipal = roleArn
    ? iam.Role.fromRoleArn(imported, 'Role', roleArn, { defaultPolicyName })
    : new iam.UnknownPrincipal({ resource: imported });
  return Object.assign(imported, connection, { grantPrincipal });
}
