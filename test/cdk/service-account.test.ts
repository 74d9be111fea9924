import { expect, test } from '@jest/globals';
import { MissingRemovalPolicies, RemovalPolicy } from 'aws-cdk-lib';
import * as eks from 'aws-cdk-lib/aws-eks';
import * as iam from 'aws-cdk-lib/aws-iam';
import * as sqs from 'aws-cdk-lib/aws-sqs';
import { HelmRelease, KubeProvider, KubeServiceAccount } from '../../cdk/index.ts';
import { withCluster } from './clusters.ts';
import { synthesize, withImportedProvider } from './support.ts';

const ISSUER = 'oidc.eks.us-east-1.amazonaws.com/id/AB12';
const OIDC_ARN = `arn:aws:iam::123456789012:oidc-provider/${ISSUER}`;
const web = { name: 'web', namespace: 'shop' };

test('by default it has a Pod Identity, which exists before anything that uses its name', () => {
  const { stack, provider } = withImportedProvider();
  const account = new KubeServiceAccount(stack, 'Web', { provider, ...web });
  new sqs.Queue(stack, 'Queue').grantSendMessages(account);
  new HelmRelease(stack, 'App', { provider, chart: 'oci://a/b', values: { account: account.serviceAccountName } });
  const { sole, only, outliving, statementsOf } = synthesize(stack);
  const role = only('AWS::IAM::Role');
  expect(JSON.parse(sole('Custom::KubeManifest').Manifest)).toEqual([
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: web },
  ]);
  expect(sole('AWS::IAM::Role').AssumeRolePolicyDocument.Statement).toMatchObject([
    { Action: ['sts:AssumeRole', 'sts:TagSession'], Principal: { Service: 'pods.eks.amazonaws.com' } },
  ]);
  expect(sole('AWS::EKS::PodIdentityAssociation')).toEqual({
    ClusterName: 'prod',
    Namespace: 'shop',
    ServiceAccount: 'web',
    RoleArn: `<${role}.Arn>`,
  });
  expect(outliving(only('Custom::HelmRelease'))).toContain(only('AWS::EKS::PodIdentityAssociation'));
  expect(statementsOf((name) => name === `<${role}>`)[0].Action).toContain('sqs:SendMessage');
});

test('with Irsa, only this account may assume the role', () => {
  const { stack, provider } = withImportedProvider();
  new KubeServiceAccount(stack, 'Web', { provider, ...web, identity: 'Irsa', oidcProviderArn: OIDC_ARN });
  const { sole, only, idsOf } = synthesize(stack);
  const StringEquals = { [`${ISSUER}:aud`]: 'sts.amazonaws.com', [`${ISSUER}:sub`]: 'system:serviceaccount:shop:web' };
  expect(sole('AWS::IAM::Role').AssumeRolePolicyDocument.Statement).toMatchObject([
    { Action: 'sts:AssumeRoleWithWebIdentity', Principal: { Federated: OIDC_ARN }, Condition: { StringEquals } },
  ]);
  expect(JSON.parse(sole('Custom::KubeManifest').Manifest)[0].metadata.annotations).toEqual({
    'eks.amazonaws.com/role-arn': `<${only('AWS::IAM::Role')}.Arn>`,
  });
  expect(idsOf('AWS::EKS::PodIdentityAssociation')).toEqual([]);
});

test("a cluster of the app gives its OIDC provider and one agent, shared with the CDK's own accounts", () => {
  const { stack, cluster } = withCluster();
  const provider = new KubeProvider(stack, 'Kube', { cluster });
  new KubeServiceAccount(stack, 'Old', { provider, ...web, identity: 'Irsa' });
  new KubeServiceAccount(stack, 'New', { provider, name: 'new' });
  cluster.addServiceAccount('Own', { identityType: eks.IdentityType.POD_IDENTITY });
  const oidc = stack.resolve(cluster.openIdConnectProvider.openIdConnectProviderArn).Ref;
  const { sole } = synthesize(stack, { [oidc]: OIDC_ARN });
  expect(sole('AWS::EKS::Addon').AddonName).toBe('eks-pod-identity-agent');
  expect(JSON.parse(sole('Custom::AWSCDKCfnJson').Value)[`${ISSUER}:sub`]).toBe('system:serviceaccount:shop:web');
});

test('a retained account keeps all that its pods need, with the policies that grants make later', () => {
  const { stack, provider } = withImportedProvider();
  const account = new KubeServiceAccount(stack, 'Web', { provider, ...web, removalPolicy: RemovalPolicy.RETAIN });
  // Enough to overflow into a managed policy.
  for (let n = 0; n < 100; n++) {
    const resources = [`arn:aws:s3:::${'b'.repeat(60)}/${n}`];
    account.addToPrincipalPolicy(new iam.PolicyStatement({ actions: [`s3:Get${n}`], resources }));
  }
  MissingRemovalPolicies.of(stack).destroy();
  const resources = Object.values(synthesize(stack).body.Resources);
  expect(resources.map(({ Type }) => Type)).toEqual(
    expect.arrayContaining(['AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy']),
  );
  expect(resources.filter(({ DeletionPolicy }) => DeletionPolicy !== 'Retain')).toEqual([]);
});

test('adopt and ownAdopted reach its manifest', () => {
  const { stack, provider } = withImportedProvider();
  new KubeServiceAccount(stack, 'Web', { provider, ...web, adopt: 'Required', ownAdopted: true });
  expect(synthesize(stack).sole('Custom::KubeManifest')).toMatchObject({ Adopt: 'Required', OwnAdopted: true });
});

test.each([
  [{ name: undefined }, 'name must be'],
  [{ name: 'Web' }, 'name must be'],
  [{ namespace: 'a.b' }, 'namespace must be'],
  [{ identity: 'IRSA' }, 'PodIdentity or Irsa'],
  [{ identity: 'Irsa' }, 'Set oidcProviderArn'],
  [{ identity: 'Irsa', oidcProviderArn: `https://${ISSUER}` }, 'Set oidcProviderArn'],
  [{ oidcProviderArn: OIDC_ARN }, "needs identity: 'Irsa'"],
])('%j fails at synth time', (props, message) => {
  const { stack, provider } = withImportedProvider();
  expect(() => new KubeServiceAccount(stack, 'Web', { provider, ...web, ...props })).toThrow(message);
});
