import { Failure } from '../runtime/errors.ts';
import type { Scope } from '../runtime/resource.ts';
import { type AwsCredentials, callAws } from './sdk.ts';

export type RoleCredentials = AwsCredentials & { sessionToken: string };

/** Never cached, so that one request cannot get another's credentials. */
export async function assumeRole(scope: Scope, roleArn: string, region?: string): Promise<RoleCredentials> {
  const { AssumeRoleCommand, STSClient } = await import('./clients/sts.ts');
  const call = {
    service: 'STS',
    action: 'sts:AssumeRole',
    resource: roleArn,
    doing: `assume the role ${roleArn}`,
    region,
    remedies: { AccessDenied: "Also check that the role exists, and that its trust policy names the function's role" },
  };
  const command = new AssumeRoleCommand({ RoleArn: roleArn, RoleSessionName: 'cfn-kube' });
  const { Credentials } = await callAws(scope, call, (config) => new STSClient(config).send(command));
  const { AccessKeyId, SecretAccessKey, SessionToken, Expiration } = Credentials ?? {};
  if (!AccessKeyId || !SecretAccessKey || !SessionToken) throw new Failure(`STS gave no credentials for ${roleArn}`);
  scope.redactor.add(SecretAccessKey);
  scope.redactor.add(SessionToken);
  return {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: SessionToken,
    expiration: Expiration,
  };
}
