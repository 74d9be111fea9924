// `--store-credentials`: from the cluster straight to Secrets Manager, so that no file or terminal sees them.
import {
  CreateSecretCommand,
  GetSecretValueCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { callAws, ignoring } from '../../../lambdas/aws/sdk.ts';
import { isJsonObject, type JsonObject, parseJson, stringifyJson } from '../../../lambdas/contract/json.ts';
import { Failure } from '../../../lambdas/runtime/errors.ts';
import { commandScope, configuredRegion } from '../../publish/aws.ts';

const MOST_SECRET_BYTES = 65_536;

/** Adds to a secret that exists, and never changes a value in it: a stack may be using that. Says what it did. */
export async function storeCredentials(secretId: string, values: Map<string, string>): Promise<string> {
  const region = await configuredRegion();
  const call = <T>(action: string, send: (client: SecretsManagerClient) => Promise<T>): Promise<T> =>
    callAws(
      commandScope(),
      {
        service: 'Secrets Manager',
        action: `secretsmanager:${action}`,
        resource: secretId,
        doing: `store the credentials in ${secretId}`,
      },
      (config) => send(new SecretsManagerClient(config)),
    );

  const existing = await call('GetSecretValue', (client) =>
    client.send(new GetSecretValueCommand({ SecretId: secretId })),
  ).catch(ignoring('ResourceNotFoundException'));
  const stored = existing ? keysOf(existing.SecretString, secretId) : {};
  const differing = [...values].filter(([key, value]) => (stored[key] ?? value) !== value).map(([key]) => key);
  if (differing.length > 0) {
    throw new Failure(
      `The secret ${secretId} has other values for ${differing.join(', ')}. Remove those keys, or choose another --name`,
    );
  }
  const SecretString = stringifyJson({ ...stored, ...Object.fromEntries(values) });
  if (Buffer.byteLength(SecretString) > MOST_SECRET_BYTES) {
    throw new Failure(
      `The credentials are over the limit of 64 KiB for the secret ${secretId}. Take the objects in parts, each with its own --name`,
    );
  }
  if (!existing)
    await call('CreateSecret', (client) => client.send(new CreateSecretCommand({ Name: secretId, SecretString })));
  else if ([...values.keys()].some((key) => stored[key] === undefined)) {
    await call('PutSecretValue', (client) =>
      client.send(new PutSecretValueCommand({ SecretId: secretId, SecretString })),
    );
  }
  const count = `${values.size} value${values.size === 1 ? '' : 's'}`;
  return `Stored ${count} in the Secrets Manager secret ${secretId}, in ${region}. Let the provider read it before you deploy.`;
}

function keysOf(text: string | undefined, secretId: string): JsonObject {
  try {
    const keys = parseJson(text ?? '');
    if (isJsonObject(keys)) return keys;
  } catch {
    // Reported below: the parser's own message would quote the secret.
  }
  throw new Failure(`The secret ${secretId} exists, and is no JSON object. Choose another --name`);
}
