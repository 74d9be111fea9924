import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Account } from '../runner/index.ts';
import type { Aws } from '../sandbox/types.ts';
import type { Inputs, TryOptions } from './inputs.ts';

/** Any CDK version accepts this one. */
const CDK_BOOTSTRAP_VERSION = '99';

/** Stores the SSM parameters and secrets that the stack expects to be there already. */
export async function seedValues(
  aws: Aws,
  account: Account,
  { templates }: Inputs,
  options: TryOptions,
): Promise<void> {
  const bootstrapVersions = templates
    .map(({ parameters }) => String(parameters.get('BootstrapVersion')?.Default))
    .filter((name) => name.startsWith('/cdk-bootstrap/'));
  for (const name of new Set(bootstrapVersions)) await account.ssm.write(name, CDK_BOOTSTRAP_VERSION, 'String', true);
  for (const [name, value] of Object.entries(options.ssm ?? {})) await account.ssm.write(name, value, 'String', true);
  for (const [Name, SecretString] of Object.entries(options.secret ?? {})) {
    account.hide(SecretString);
    await new SecretsManagerClient(aws.clientConfig).send(new CreateSecretCommand({ Name, SecretString }));
    if (/^[\w./-]+$/.test(Name)) await account.ssm.write(Name, SecretString, 'SecureString', true);
  }
}
