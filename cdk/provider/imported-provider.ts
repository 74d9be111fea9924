import { Names } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import { mistake } from '../mistake.ts';
import type { IKubeProvider, KubeProviderAttributes } from './props.ts';

export function importProvider(scope: Construct, id: string, attributes: KubeProviderAttributes): IKubeProvider {
  const { roleArn, ...connection } = attributes;
  const imported = new Construct(scope, id);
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
