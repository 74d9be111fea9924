// The rights to pull a chart from ECR.
import { Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { acknowledge } from '../acknowledge.ts';
import type { IKubeProvider } from '../provider/props.ts';
import { allow } from '../provider/provider-function.ts';

export const PUBLIC_ECR = /^oci:\/\/(public\.ecr\.aws|ecr-public\.aws\.com)(\/|$)/;
// The account, the region, the domain and the path may each be a token, and tokens have dots in them.
const PRIVATE_ECR = /^oci:\/\/([^/]+?)\.dkr\.ecr(?:-fips)?\.([a-z0-9-]+|\$\{Token\[[^\]]+\]\})\.[^/]+\/([^:@]+)/;

/** A version range needs the list of tags. */
export const PULL_ACTIONS = [
  'ecr:BatchGetImage',
  'ecr:GetDownloadUrlForLayer',
  'ecr:BatchCheckLayerAvailability',
  'ecr:ListImages',
];

/** Lets the workers pull the chart at an `oci://` URL, if that is in ECR. */
export function allowPull(scope: IConstruct, provider: IKubeProvider, url: string): void {
  if (PUBLIC_ECR.test(url)) allowPublicEcrLogin(provider);
  const [, account, region, resourceName] = PRIVATE_ECR.exec(url) ?? [];
  if (!resourceName) return;
  const repository = Stack.of(scope).formatArn({
    service: 'ecr',
    account,
    region,
    resource: 'repository',
    resourceName,
  });
  provider.grantPrincipal.addToPrincipalPolicy(allow(PULL_ACTIONS, [repository]));
  allowLogin(provider, ['ecr:GetAuthorizationToken']);
}

/** The login reads nothing private; it lifts the anonymous rate limit. */
export function allowPublicEcrLogin(provider: IKubeProvider): void {
  allowLogin(provider, ['ecr-public:GetAuthorizationToken', 'sts:GetServiceBearerToken']);
}

function allowLogin(provider: IKubeProvider, actions: string[]): void {
  provider.grantPrincipal.addToPrincipalPolicy(allow(actions, ['*']));
  acknowledge(provider, 'AwsSolutions-IAM5[Resource::*]', 'Registry logins take no resource.');
}
