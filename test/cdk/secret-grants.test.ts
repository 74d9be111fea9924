import { expect, test } from '@jest/globals';
import { Fn, SecretValue, Stack } from 'aws-cdk-lib';
import * as iam from 'aws-cdk-lib/aws-iam';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { HelmRelease, KubeManifest } from '../../cdk/index.ts';
import { configMap, warningsIn, withImportedProvider, withProvider } from './support.ts';

const ARN = 'arn:aws:secretsmanager:us-east-1:123456789012:secret:';
const attached = (secret) =>
  secret.attach({ asSecretAttachmentTarget: () => ({ targetId: 'db', targetType: 'AWS::RDS::DBInstance' }) });

/** Each gives what to grant, and the value that needs it. */
const SECRETS = {
  made: (stack, id) => new Secret(stack, id),
  attached: (stack, id) => attached(new Secret(stack, id)),
  byName: (stack, id) => Secret.fromSecretNameV2(stack, id, `prod/${id}`),
  byArn: (stack, id) => Secret.fromSecretCompleteArn(stack, id, `${ARN}${id}-AbCdEf`),
  madeAndNamed: (stack, id) => [new Secret(stack, id, { secretName: id }), SecretValue.secretsManager(id)],
  parameter: (stack, id) => [
    StringParameter.fromSecureStringParameterAttributes(stack, id, { parameterName: `/${id}` }),
    SecretValue.ssmSecure(`/${id}`),
  ],
};

function use(stack, provider, id, value) {
  const manifest = { ...configMap, data: { password: `is ${value.unsafeUnwrap()}` } };
  return new KubeManifest(stack, `Uses${id}`, { provider, manifest });
}

const warned = (app) => {
  app.synth();
  return app.node
    .findAll()
    .filter((it) => (it instanceof KubeManifest || it instanceof HelmRelease) && warningsIn(it).length > 0)
    .map(({ node }) => node.id);
};

test.each(['the same', 'another'])('in %s stack, just the secrets with no grant are warned of', (where) => {
  const { app, stack: first, provider } = withProvider();
  const stack = where === 'another' ? new Stack(app, 'Other') : first;
  for (const [kind, make] of Object.entries(SECRETS)) {
    for (const id of [`${kind}Granted`, `${kind}Forgotten`]) {
      const [secret, value = secret.secretValueFromJson('password')] = [make(stack, id)].flat();
      use(stack, provider, id, value);
      if (id.endsWith('Granted')) secret.grantRead(provider);
    }
  }
  expect(warned(app)).toEqual(Object.keys(SECRETS).map((kind) => `Uses${kind}Forgotten`));
});

test('the warning names the secret and the remedy, for a password too', () => {
  const { app, stack, provider } = withProvider();
  const secret = new Secret(stack, 'Login');
  secret.grantRead(provider.gatewayFunction);
  const repoCredentials = { username: 'ci', password: secret.secretValue };
  new HelmRelease(stack, 'App', { provider, chart: 'oci://host/app', repoCredentials });
  use(stack, provider, 'Import', SecretValue.secretsManager(Fn.importValue('arn')));
  expect(warned(app)).toEqual(['App', 'UsesImport']);
  expect(warningsIn(stack)[0]).toMatch(/may not read the secret Shop\/Login.*secret\.grantRead\(provider\)/);
});

const allow = (action, resource) => (role) =>
  role.addToPrincipalPolicy(new iam.PolicyStatement({ actions: [action], resources: [resource] }));

test.each([
  ['a wildcard', allow('secretsmanager:Get*', `${ARN}prod/*`), []],
  ['everything', allow('*', '*'), []],
  ['an import', allow('secretsmanager:GetSecretValue', Fn.importValue('arn')), []],
  ['a managed policy', (role) => role.addManagedPolicy(iam.ManagedPolicy.fromAwsManagedPolicyName('Any')), []],
  ['another wildcard', allow('secretsmanager:Get*', `${ARN}test/*`), ['UsesDb']],
  ['another action', allow('secretsmanager:DescribeSecret', '*'), ['UsesDb']],
])('with a grant of %s', (_, grant, expected) => {
  const { app, stack, provider } = withProvider();
  use(stack, provider, 'Db', SecretValue.secretsManager('prod/db'));
  grant(provider.role);
  expect(warned(app)).toEqual(expected);
});

test("an imported provider is warned only of the app's own secrets", () => {
  const { stack, provider } = withImportedProvider();
  const [granted, forgotten] = ['Granted', 'Forgotten'].map((id) => new Secret(stack, id));
  granted.grantRead(provider);
  use(stack, provider, 'Granted', granted.secretValue);
  use(stack, provider, 'Forgotten', forgotten.secretValue);
  use(stack, provider, 'Outside', SecretValue.secretsManager('db'));
  expect(warned(stack.node.root)).toEqual(['UsesForgotten']);
});
