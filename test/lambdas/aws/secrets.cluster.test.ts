import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect, test } from '@jest/globals';
import { assumeRole } from '../../../lambdas/aws/assume-role.ts';
import { resolveSecrets } from '../../../lambdas/aws/secrets.ts';
import { UNKNOWN_VALUE } from '../../../lambdas/contract/plan.ts';
import { startHarness, unique } from '../../support/index.ts';
import { failureOf, newScope } from './scope.ts';

const { aws } = await startHarness();
Object.assign(process.env, aws.env);
const calls = [];
aws.observe(({ operation }) => calls.push(operation));

const reference = (rest) => `{{resolve:secretsmanager:${rest}}}`;
const clientIn = (region = 'us-east-1') => new SecretsManagerClient({ ...aws.clientConfig, region });
const store = (SecretString, region) =>
  clientIn(region).send(new CreateSecretCommand({ Name: unique('db/login'), SecretString }));

test('references anywhere in a value are resolved with one call for each secret, and are masked from then on', async () => {
  const { Name } = await store('{"user": "admin", "password": "pa$&word", "id": 9007199254740993}');
  const key = (name) => reference(`${Name}:SecretString:${name}`);
  const scope = newScope();
  calls.length = 0;
  const value = { url: `db://${key('user')}:${key('password')}@host`, list: [key('id'), 7] };
  expect(await resolveSecrets(scope, value)).toEqual({
    url: 'db://admin:pa$&word@host',
    list: ['9007199254740993', 7],
  });
  expect(await resolveSecrets(scope, key('user'))).toBe('admin');
  expect(calls).toEqual(['GetSecretValue']);
  expect(scope.redactor.redact('it is pa$&word')).toBe('it is ***');
});

test('versions are chosen by stage or id, and a later request sees a rotation', async () => {
  const { Name, VersionId } = await store('first');
  expect(await resolveSecrets(newScope(), reference(Name))).toBe('first');
  await clientIn().send(new PutSecretValueCommand({ SecretId: Name, SecretString: 'second' }));
  const forms = [Name, `${Name}::::`, `${Name}:SecretString::AWSPREVIOUS`, `${Name}::::${VersionId}`];
  expect(await resolveSecrets(newScope(), forms.map(reference))).toEqual(['second', 'second', 'first', 'first']);
});

test('an ARN is read in its own region', async () => {
  const { ARN } = await store('{"key": "far away"}', 'eu-west-1');
  expect(await resolveSecrets(newScope(), reference(`${ARN}:SecretString:key`))).toBe('far away');
});

test('secure parameters are decrypted, at the latest or a given version', async () => {
  const Name = `/${unique('app')}/token`;
  const ssm = new SSMClient(aws.clientConfig);
  for (const Value of ['one', 'two'])
    await ssm.send(new PutParameterCommand({ Name, Value, Type: 'SecureString', Overwrite: true }));
  expect(await resolveSecrets(newScope(), `{{resolve:ssm-secure:${Name}}} {{resolve:ssm-secure:${Name}:1}}`)).toBe(
    'two one',
  );
});

test('a reference inside a secret stays text', async () => {
  const inner = reference((await store('inner')).Name);
  const outer = reference((await store(inner)).Name);
  expect(await resolveSecrets(newScope(), `${outer} ${inner}`)).toBe(`${inner} inner`);
});

test('other braces, and references to what is not known yet, cost no call', async () => {
  const value = { template: '{{ .Values.x }} {{resolve:ssm:plain}}' };
  calls.length = 0;
  expect(await resolveSecrets(newScope(), value)).toBe(value);
  expect(await resolveSecrets(newScope(), reference(UNKNOWN_VALUE))).toBe(UNKNOWN_VALUE);
  expect(calls).toEqual([]);
});

test.each([
  ['hunter2', ':SecretString:key', 'is not a JSON object'],
  ['{"other": "hunter2"}', ':SecretString:constructor', 'has no key "constructor"'],
  ['hunter2', '-gone', 'ResourceNotFoundException'],
])('the secret %s with %s fails by name, without its value', async (secret, rest, message) => {
  const { Name } = await store(secret);
  const error = await failureOf(resolveSecrets(newScope(), reference(Name + rest)));
  expect(error.message).toContain(message);
  expect(error.message).toContain(Name);
  expect(error.message).not.toContain('hunter2');
});

test("an assumed role's credentials are masked", async () => {
  const scope = newScope();
  const { secretAccessKey, sessionToken } = await assumeRole(scope, 'arn:aws:iam::123456789012:role/deployer');
  expect(scope.redactor.redact(`${secretAccessKey} ${sessionToken}`)).toBe('*** ***');
});
