import pMap from 'p-map';
import { isJsonObject, type Json, mapStrings, parseJson, stringifyJson, stringsIn } from '../contract/json.ts';
import { UNKNOWN_VALUE } from '../contract/plan.ts';
import {
  ANY_REFERENCE,
  parseReference,
  referencesIn,
  replaceReferences,
  type SecretReference,
  type SecretSource,
} from '../contract/secret-reference.ts';
import { Failure } from '../runtime/errors.ts';
import { withUnknownReferences } from '../runtime/read-only.ts';
import type { Redactor } from '../runtime/redactor.ts';
import type { Scope } from '../runtime/resource.ts';
import { callAws, regionOfArn } from './sdk.ts';

export { hasSecretReference } from '../contract/secret-reference.ts';

// Keyed by the redactor, which lives exactly as long as a request's step: no other request can see these.
const fetched = new WeakMap<Redactor, Map<string, Promise<string>>>();

/** A copy with each `secretsmanager` and `ssm-secure` reference replaced, or `value` itself if it has none. */
export async function resolveSecrets<T extends Json>(scope: Scope, value: T): Promise<T> {
  const found = new Set<string>();
  for (const text of stringsIn(value)) for (const reference of referencesIn(text)) found.add(reference);
  if (found.size === 0) return value;
  if (scope.readOnly) return withUnknownReferences(value);

  const parsed = [...found].map((text) => {
    const reference = parseReference(text);
    if ('problem' in reference) throw new Failure(reference.problem);
    return { text, reference };
  });
  const values = new Map(
    await pMap(
      parsed,
      // A diff cannot read a secret that the same deployment has yet to create.
      async ({ text, reference }) =>
        [text, text.includes(UNKNOWN_VALUE) ? UNKNOWN_VALUE : await resolve(scope, reference)] as const,
      { concurrency: 5 },
    ),
  );
  return mapStrings(value, (text) => {
    const resolved = replaceReferences(text, (reference) => values.get(reference) ?? reference);
    if (resolved === text || ANY_REFERENCE.test(text)) return resolved;
    // The references were in base64, in which neither a secret nor the mark of an unknown value can be recognised.
    if (referencesIn(text).some((reference) => reference.includes(UNKNOWN_VALUE))) return UNKNOWN_VALUE;
    scope.redactor.add(resolved);
    return resolved;
  }) as T;
}

async function resolve(scope: Scope, { source, jsonKey }: SecretReference): Promise<string> {
  const cache = fetched.get(scope.redactor) ?? new Map<string, Promise<string>>();
  fetched.set(scope.redactor, cache);
  const key = JSON.stringify(source);
  const fetching =
    cache.get(key) ?? (source.service === 'ssm-secure' ? readParameter(scope, source) : readSecret(scope, source));
  cache.set(key, fetching);
  const whole = await fetching.catch((error) => {
    cache.delete(key);
    throw error;
  });
  const secret = jsonKey === undefined ? whole : pickKey(whole, jsonKey, source.id);
  scope.redactor.add(secret);
  return secret;
}

function pickKey(secret: string, key: string, id: string): string {
  let fields: Json = null;
  try {
    fields = parseJson(secret);
  } catch {
    // Reported below: the parser's own message would quote the secret.
  }
  if (!isJsonObject(fields)) {
    throw new Failure(
      `The secret ${id} is not a JSON object, so it has no key "${key}". Leave the key out of the reference`,
    );
  }
  const value = Object.hasOwn(fields, key) ? fields[key] : undefined;
  if (value === undefined) throw new Failure(`The secret ${id} has no key "${key}". Add it, or correct the reference`);
  return typeof value === 'string' ? value : stringifyJson(value);
}

async function readSecret(scope: Scope, source: SecretSource & { service: 'secretsmanager' }): Promise<string> {
  const { GetSecretValueCommand, SecretsManagerClient } = await import('./clients/secrets-manager.ts');
  const call = {
    service: 'Secrets Manager',
    action: 'secretsmanager:GetSecretValue',
    resource: source.id,
    doing: `read the secret ${source.id}`,
    region: regionOfArn(source.id),
    remedies: {
      ResourceNotFoundException: 'Check its name, region and version',
      DecryptionFailure: "Grant kms:Decrypt on the secret's key to the function's role",
    },
  };
  const command = new GetSecretValueCommand({
    SecretId: source.id,
    VersionStage: source.versionStage,
    VersionId: source.versionId,
  });
  const { SecretString } = await callAws(scope, call, (config) => new SecretsManagerClient(config).send(command));
  if (SecretString === undefined) throw new Failure(`The secret ${source.id} is binary. Store it as a SecretString`);
  return SecretString;
}

async function readParameter(scope: Scope, { id, version }: SecretSource & { service: 'ssm-secure' }): Promise<string> {
  const { GetParameterCommand, SSMClient } = await import('./clients/ssm.ts');
  const Name = version ? `${id}:${version}` : id;
  const call = {
    service: 'SSM',
    action: 'ssm:GetParameter',
    resource: id,
    doing: `read the parameter ${Name}`,
    region: regionOfArn(id),
    remedies: {
      ParameterNotFound: 'Check its name and region',
      ParameterVersionNotFound: 'Check the version',
      AccessDeniedException: 'A key of your own also needs kms:Decrypt',
    },
  };
  const command = new GetParameterCommand({ Name, WithDecryption: true });
  const { Parameter } = await callAws(scope, call, (config) => new SSMClient(config).send(command));
  if (Parameter?.Value === undefined)
    throw new Failure(`The parameter ${Name} has no value. Check its name and version`);
  return Parameter.Value;
}
